"""A regression of the outcome, with each covariate's interaction with the arm. Its score is the fitted
contrast.
"""

from reportgen.learning.interactions import fitted_contrasts
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {"label": "Q-learning", "outcomes": ["continuous", "binary"], "compared": 3}


def fit(training: TrainingSet) -> Fitted:
    return fitted_contrasts(training)
