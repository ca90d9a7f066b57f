"""The targeting curve, as a description: held-out priorities against doubly robust scores."""

from functools import partial

import numpy as np

from reportgen.analyses.subgroups import baseline_subgroups, benefit_among
from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.findings import BandPoint, Heterogeneity
from reportgen.evaluation import Evaluator
from reportgen.learners import for_trial
from reportgen.learning.training import Fitted, Method, TrainingSet
from reportgen.numerics.regression import least_squares
from reportgen.splits import Split
from reportgen.trial import Trial
from reportgen.validation import CrossValidation, HeldOut

_SHARES = np.arange(1, 11) / 10
_QUANTILES = np.arange(1, 6) / 5
_RANKING = "the ranking by benefit"


def ranking_methods(trial: Trial) -> dict[str, Method]:
    primary = trial.study.rules.primary
    return {} if primary in trial.cohort.stated else {_RANKING: partial(_ranking, primary)}


def _ranking(primary: str, training: TrainingSet) -> Fitted:
    """The primary rule's score for each arm or, where that is constant, a ridge fit to the training scores."""
    scores = for_trial(primary, training).policy.scores
    if not all(score.uses() for score in scores):
        benefits = training.scores.benefits
        slopes = least_squares(training.z, benefits - benefits.mean(axis=0), len(benefits) / 2).T
        ridge = training.linear(benefits.mean(axis=0), slopes).policy.scores
        scores = [own if own.uses() else other for own, other in zip(scores, ridge, strict=True)]
    return Fitted(training.policy(scores))


def _priorities(trial: Trial, held_out: HeldOut, split: Split) -> Floats:
    """(test rows, arms - 1) quantiles of the ranking. Ties are broken at random."""
    policy = held_out.policy
    scores = policy.score_matrix(policy.features(trial.cohort.covariates.take(split.test)))[:, 1:]
    return _quantiles(scores, np.random.default_rng([trial.study.validation.seed, *split.test[:8]]))


def _quantiles(scores: Floats, rng: np.random.Generator) -> Floats:
    tie_break = rng.random(len(scores))
    return np.column_stack([(np.argsort(np.lexsort([tie_break, own])) + 0.5) / len(own) for own in scores.T])


def describe_heterogeneity(trial: Trial, validation: CrossValidation) -> list[Heterogeneity]:
    if fixed := validation.fixed.get(trial.study.rules.primary):
        rng = np.random.default_rng(trial.study.validation.seed)
        priorities = np.array([_quantiles(fixed.scores[:, 1:], rng) for _ in validation.fold])
        evaluator, allowance = trial.evaluator.of(fixed.recommended), 0
    else:
        priorities = validation.by_patient(_RANKING, partial(_priorities, trial))
        # With no heterogeneity, a ranking depends wholly on its training set. Two repeats' training sets differ in
        # only 1/K of their patients, so the spread over repeats is counted K times more.
        evaluator, allowance = trial.evaluator, trial.study.validation.folds + 1
    arms = range(1, trial.cohort.n_arms)
    return [_for_arm(trial, evaluator, priorities[:, :, arm - 1], allowance, arm) for arm in arms]


def _for_arm(trial: Trial, evaluator: Evaluator, priority: Floats, allowance: int, arm: int) -> Heterogeneity:
    shares = evaluator.sampling.shares
    benefit, net = evaluator.scores.benefits[:, arm - 1], evaluator.net[:, arm] - evaluator.net[:, 0]
    average = float(shares @ benefit)
    centred = benefit - average

    def normalised(emphasis: Floats) -> Floats:
        total = (emphasis @ shares)[:, None]
        return np.asarray(np.where(total > 0, emphasis / np.where(total > 0, total, 1), 1.0))

    def excess(emphasis: Floats) -> Estimate:
        """How far the benefit, averaged with the weights `emphasis` (repeats, n), exceeds its plain average."""
        return evaluator.mean((normalised(emphasis) - 1) * centred, allowance)

    def in_band(upper: float) -> Estimate:
        band = normalised(1.0 * ((priority > upper - _QUANTILES[0]) & (priority <= upper)))
        band_mean = float((band * centred).mean(axis=0) @ shares)
        return evaluator.mean(average + band_mean + band * (centred - band_mean), allowance)

    whole = (
        Estimate(reason=evaluator.obstacle)
        if evaluator.obstacle
        else Estimate(value=0, se=0, lower=0, upper=0)
    )
    toc = [BandPoint(share=share, estimate=excess(1.0 * (priority > 1 - share))) for share in _SHARES[:-1]]
    return Heterogeneity(
        arm=trial.cohort.arm_labels[arm],
        average_benefit=benefit_among(trial, np.ones(len(benefit)), arm),
        toc=[*toc, BandPoint(share=1.0, estimate=whole)],
        autoc=excess(-np.log1p(-priority)),  # ∫ TOC(q) dq weights a patient at quantile u by −log(1 − u)
        by_quantile=[BandPoint(share=upper, estimate=in_band(upper)) for upper in _QUANTILES],
        gain_by_share=[
            BandPoint(
                share=share, estimate=evaluator.mean((priority > 1 - share) * net, allowance, share * net)
            )
            for share in _SHARES
        ],
        subgroups=baseline_subgroups(trial, arm),
    )
