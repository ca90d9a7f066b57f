"""MiLD-sparse rounded to a bedside card: whole points for each covariate's band, added up."""

from reportgen.learners import for_saving, uncapped
from reportgen.learning.card import points_card
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {
    "label": "Points card",
    "several_arms": False,
    "linear": False,
    "weighs_burden": True,
    "asks_only_for_used": True,
    "rounds": True,
}


def fit(training: TrainingSet) -> Fitted:
    return points_card(uncapped("mild-sparse")(training), for_saving("mild-sparse", training), training)
