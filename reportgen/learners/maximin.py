"""The direction that best serves the worst-served group, from A-learning in each group. The threshold
maximises the doubly robust value, each group counting equally.
"""

from reportgen.learning.grouped import learned, maximin_fit, nothing_learned
from reportgen.learning.training import Fitted, TrainingSet

ABOUT = {
    "label": "Maximin",
    "several_arms": False,
    "needs_groups": True,
    "weighs_burden": True,
    "compared": 5,
}


def fit(training: TrainingSet) -> Fitted:
    if (models := learned(training)) is None:
        return nothing_learned(training)
    rule = maximin_fit(training)
    if rule.conflict:
        return training.one_arm(
            training.best_arm, "No direction suits every group, so everyone gets the better arm."
        )
    return training.linear(rule.intercept, models.fits.whitener @ rule.slopes)
