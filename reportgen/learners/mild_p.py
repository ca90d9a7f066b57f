"""MiLD as published, with each patient weighted equally."""

from reportgen.learning.mild import published_mild
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {"label": "MiLD-P", "weighs_burden": True, "compared": 2}


def fit(training: TrainingSet) -> Fitted:
    return published_mild(training, power=0)
