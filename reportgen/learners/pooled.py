"""One A-learning model for all groups together."""

from reportgen.learning.grouped import from_benefit
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {"label": "Pooled", "several_arms": False, "needs_groups": True, "weighs_burden": True, "compared": 6}


def fit(training: TrainingSet) -> Fitted:
    return from_benefit(training, lambda models: models.pooled.coefficients)
