"""What each further covariate adds to the sparse rule, and what rounding it to a points card costs."""

from functools import partial

import numpy as np

from reportgen.analyses.wording import card_of
from reportgen.contracts.extensions import PointsCard, SparseResults, SparseStep
from reportgen.learners import for_saving, for_trial, mild_sparse
from reportgen.learning.burden import within_cap
from reportgen.learning.populations import trial_population
from reportgen.learning.training import Fitted, Method, TrainingSet
from reportgen.policies.card import CardScore
from reportgen.trial import Trial
from reportgen.validation import CrossValidation

SPARSE = "mild-sparse"
CARD = "points-card"


def sparse_methods(trial: Trial) -> dict[str, Method]:
    if SPARSE not in trial.study.rule_names:
        return {}
    sizes = range(1, mild_sparse.most_covariates(trial.training) + 1)
    return {_step_key(size): partial(_step, size) for size in sizes} | {CARD: partial(for_trial, CARD)}


def _step_key(size: int) -> str:
    return f"{SPARSE} on {size}"


def _step(size: int, training: TrainingSet) -> Fitted:
    whole = for_trial(SPARSE, training)
    if whole.failed or not (steps := mild_sparse.path(training)):
        return whole
    return within_cap(steps[:size][-1].fitted, training.settings.max_share, trial_population(training))


def describe_sparse(trial: Trial, fitted: Fitted, validation: CrossValidation) -> SparseResults:
    training, specs = trial.training, trial.cohort.covariates.specs
    path, steps = [] if fitted.failed else mild_sparse.path(training), []
    for size in range(1, mild_sparse.most_covariates(training) + 1):
        recommended = validation.recommendations(_step_key(size))
        steps.append(
            SparseStep(
                n_covariates=size,
                added=specs[path[size - 1].added].label if size <= len(path) else None,
                value=trial.evaluator.value(recommended).value,
                gain=trial.evaluator.gain(recommended),
            )
        )
    chosen = [spec.label for spec in specs if spec.name in fitted.policy.uses()]
    return SparseResults(chosen=chosen, steps=steps, card=_describe_card(trial, fitted, validation))


def _describe_card(trial: Trial, fitted: Fitted, validation: CrossValidation) -> PointsCard | None:
    features = trial_population(trial.training).features
    policy = for_saving(CARD, trial.training).policy
    if not isinstance(card := policy.scores[0], CardScore) or not policy.tailors(features):
        return None
    return PointsCard(
        **dict(card_of(policy, card)),
        agreement=float(np.mean(policy.choose(features) == fitted.policy.choose(features))),
        rounding_cost=trial.evaluator.lead(
            validation.recommendations(SPARSE), validation.recommendations(CARD)
        ),
    )
