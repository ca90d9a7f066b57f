"""MiLD as published, with each patient weighted by the size of their estimated benefit."""

from reportgen.learning.mild import published_mild
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {"label": "MiLD-V", "weighs_burden": True, "compared": 1}


def fit(training: TrainingSet) -> Fitted:
    return published_mild(training, power=1)
