"""A Cox model with each covariate's interaction with the arm. Its score is a log hazard ratio, signed so that
positive is better.
"""

from reportgen.learning.interactions import fitted_contrasts
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {"label": "Cox", "outcomes": ["survival"], "compared": 3}


def fit(training: TrainingSet) -> Fitted:
    return fitted_contrasts(training)
