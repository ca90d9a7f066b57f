"""What the three group rules share: the pooling, and A-learning in each group."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from reportgen.arrays import Bools, Floats
from reportgen.groups.data import GroupData
from reportgen.groups.learning import Learned
from reportgen.groups.maximin import MaximinFit, fit_maximin
from reportgen.groups.pooling import Pooling, pool_groups
from reportgen.learning.training import Fitted, TrainingSet, computed_once
from reportgen.outcomes import Binary, Survival

NOTHING_TO_LEARN = "No group, nor their pool, has enough patients and variation for a model of its own"


@computed_once
def group_data(training: TrainingSet) -> GroupData:
    cohort, encoder = training.cohort, training.encoder
    assert cohort.group is not None, "the study names its groups"
    # Each group recalibrates the study's model of assignment, if that tells its patients apart.
    log_odds = logit(np.minimum(training.models.chances[:, 1], 1 - 1e-6))
    within = (
        log_odds
        - (np.bincount(cohort.group, log_odds) / np.maximum(np.bincount(cohort.group), 1))[cohort.group]
    )
    return GroupData(
        z=training.z,
        adjusters=training.models.adjusters,
        arm=cohort.arm,
        outcome=training.scores.pseudo,
        group=cohort.group,
        n_groups=len(cohort.group_labels),
        covariate_of_term=tuple(encoder.specs[column.covariate].name for column in encoder.columns),
        n_arms=cohort.n_arms,
        assignment=within[:, None] / within.std() if within.std() > 1e-9 else None,
        counted=_counted(training),
        cluster=cohort.cluster,
    )


@computed_once
def pooling(training: TrainingSet) -> Pooling:
    return pool_groups(group_data(training))


@computed_once
def learned(training: TrainingSet) -> Learned | None:
    return Learned.of(group_data(training), pooling(training))


@computed_once
def maximin_fit(training: TrainingSet) -> MaximinFit:
    models = learned(training)
    assert models is not None, "there are groups to learn from"
    return fit_maximin(models.fits, training.settings.maximin, training.settings.min_benefit)


def nothing_learned(training: TrainingSet) -> Fitted:
    return training.one_arm(training.best_arm, f"{NOTHING_TO_LEARN}, so everyone gets the better arm.")


def from_benefit(training: TrainingSet, coefficients_of: Callable[[Learned], Floats]) -> Fitted:
    """Treat where a model of the benefit, in whitened coordinates, exceeds the least that is worth it."""
    if (models := learned(training)) is None:
        return nothing_learned(training)
    coefficients = coefficients_of(models)
    return training.linear(
        coefficients[0] - training.settings.min_benefit, models.fits.whitener @ coefficients[1:]
    )


def _counted(training: TrainingSet) -> dict[str, Bools]:
    cohort, outcome = training.cohort, training.models.outcome
    if isinstance(outcome, Survival):
        return {"events before the horizon": outcome.early_events(cohort)}
    if isinstance(outcome, Binary):
        return {"events": cohort.response == 1, "patients without the event": cohort.response == 0}
    return {}
