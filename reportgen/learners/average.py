"""The average of the groups' A-learning models."""

from reportgen.learning.grouped import from_benefit
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {
    "label": "Average",
    "several_arms": False,
    "needs_groups": True,
    "weighs_burden": True,
    "compared": 7,
}


def fit(training: TrainingSet) -> Fitted:
    return from_benefit(training, lambda models: models.average)
