"""The effect by quarter of baseline risk, as the PATH statement recommends (Kent and others, 2020)."""

import numpy as np

from reportgen.analyses.partitions import partition
from reportgen.arrays import Floats, Ints
from reportgen.contracts.benefit import Partition
from reportgen.numerics.newton import UnsolvedError
from reportgen.numerics.regression import folds_of
from reportgen.trial import Trial

_LABELS = ["Lowest", "Second", "Third", "Highest"]
_FOLDS = 5
_PENALTY = (
    16.0  # a prior spread of 0.25 in the log hazard, log odds or residual SD, for one SD of a covariate
)
_EDGE = 3.0  # standard deviations, beyond which a value would decide its own slope
_MOST_FITTED = 20_000


def risk_groups(trial: Trial, adjusted: bool) -> Partition | None:
    """None if no covariate varies, or no model of risk can be fitted."""
    if not trial.models.encoder.columns:
        return None
    try:
        quarters = np.floor(risk_quantiles(trial) * len(_LABELS))
    except UnsolvedError:
        return None
    return partition(trial, "Baseline risk", _LABELS, quarters, adjusted)


def risk_quantiles(trial: Trial) -> Floats:
    """(n,) of the predicted chance of a bad outcome, from a model that sees neither the arm nor the patient's fold.

    Patients are ranked within their fold, because one fold's model is moved by every other fold's outcomes.
    """
    cohort, outcome, rng = trial.cohort, trial.outcome, np.random.default_rng(trial.study.validation.seed)
    fold, shuffled = folds_of(len(cohort), cohort.cluster) % _FOLDS, rng.permutation(len(cohort))
    baseline, quantiles = cohort.all_covariates.values, np.empty(len(cohort))

    def columns(rows: Ints) -> Floats:
        return np.clip(trial.models.encoder.transform(baseline[rows]), -_EDGE, _EDGE)

    for number in np.unique(fold):
        own = shuffled[fold[shuffled] == number]
        others = shuffled[(trial.design.usable & (fold != number))[shuffled]][:_MOST_FITTED]
        design = columns(others)
        slopes = outcome.regress(
            design, outcome.working(cohort.take(others)), np.full(design.shape[1], _PENALTY)
        )
        risk = -outcome.sign * columns(own) @ slopes / (np.linalg.norm(slopes) or 1)
        quantiles[own[np.argsort(risk.round(9), kind="stable")]] = (np.arange(len(own)) + 0.5) / len(own)
    return quantiles
