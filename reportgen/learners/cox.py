"""A Cox model with each covariate's interaction with the arm. Its score is a log hazard ratio, signed so that
positive is better.
"""

from dataclasses import replace

from reportgen.learning.interactions import fitted_contrasts
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {"label": "Cox", "outcomes": ["survival"], "compared": 3}

_NO_HAZARD = "A utility has no hazard, so this is a linear regression of it, and its score is a difference."


def fit(training: TrainingSet) -> Fitted:
    fitted = fitted_contrasts(training)
    return fitted if training.cohort.event is not None else replace(fitted, notes=(_NO_HAZARD,))
