"""`cox` and `q-learning`: the outcome's usual regression, with each covariate's interaction with the arm."""

import numpy as np

from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.regression import with_intercept

_PENALTY = 0.01  # too small to move an ordinary fit; it keeps a collinear or separated one finite


def fitted_contrasts(training: TrainingSet) -> Fitted:
    """The score is the fitted contrast: a log hazard ratio, log odds ratio or difference, with positive better."""
    models, modifiers = training.models, with_intercept(training.z)
    cohort, adjusters = models.working, models.adjusters
    # Centred indicators, so that the penalty does not depend on which arm is control.
    contrasts = [(cohort.arm == arm) - 1 / cohort.n_arms for arm in range(1, cohort.n_arms)]
    design = np.hstack([adjusters, *(modifiers * contrast[:, None] for contrast in contrasts)])
    slopes = models.outcome.regress(design, cohort, np.full(design.shape[1], _PENALTY))
    interactions = models.outcome.sign * slopes[adjusters.shape[1] :].reshape(cohort.n_arms - 1, -1)
    return training.linear(interactions[:, 0], interactions[:, 1:])
