"""What each further covariate adds to the sparse rule, and what rounding it to a points card costs."""

from functools import partial
from itertools import pairwise

import numpy as np

from reportgen.contracts.extensions import CardBand, CardItem, PointsCard, SparseResults, SparseStep
from reportgen.learners import for_trial, mild_sparse
from reportgen.learning.burden import within_cap
from reportgen.learning.card import points_card
from reportgen.learning.populations import intended_population, trial_population
from reportgen.learning.training import Fitted, Method, TrainingSet
from reportgen.policies.card import Bands, CardScore
from reportgen.policies.features import RuleCovariate
from reportgen.trial import Trial
from reportgen.validation import CrossValidation

SPARSE = "mild-sparse"
_CARD = "the sparse rule's card"


def sparse_methods(trial: Trial) -> dict[str, Method]:
    if SPARSE not in trial.study.rule_names:
        return {}
    sizes = range(1, mild_sparse.most_covariates(trial.training) + 1)
    return {_step_key(size): partial(_step, size) for size in sizes} | {_CARD: _card_for_trial}


def _step_key(size: int) -> str:
    return f"{SPARSE} on {size}"


def _step(size: int, training: TrainingSet) -> Fitted:
    whole = for_trial(SPARSE, training)
    if whole.failed or not (steps := mild_sparse.path(training)):
        return whole
    return within_cap(steps[:size][-1].fitted, training.settings.max_share, trial_population(training))


def _card_for_trial(training: TrainingSet) -> Fitted:
    return points_card(for_trial(SPARSE, training), training, trial_population(training))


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
    policy = points_card(fitted, trial.training, intended_population(trial.training)).policy
    if not isinstance(card := policy.scores[0], CardScore) or not policy.tailors(features):
        return None
    covariates = {covariate.name: covariate for covariate in policy.covariates}
    return PointsCard(
        items=[_card_item(item, covariates[item.covariate]) for item in card.items],
        threshold=round(0.5 - card.intercept),
        arm=card.arm,
        agreement=float(np.mean(policy.choose(features) == fitted.policy.choose(features))),
        rounding_cost=trial.evaluator.lead(
            validation.recommendations(SPARSE), validation.recommendations(_CARD)
        ),
    )


def _card_item(item: Bands, covariate: RuleCovariate) -> CardItem:
    inner = [f"{low:g} to <{high:g}" for low, high in pairwise(item.cuts)]
    labels = covariate.levels or [f"<{item.cuts[0]:g}", *inner, f"≥{item.cuts[-1]:g}"]
    return CardItem(
        label=f"{covariate.label} ({covariate.unit})" if covariate.unit else covariate.label,
        bands=[
            CardBand(label=label, points=points) for label, points in zip(labels, item.points, strict=True)
        ],
    )
