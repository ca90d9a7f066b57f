"""This program's extension of MiLD. Its first stage stacks the initial estimate with a regression, an additive
model of the benefit and an average over subgroups, all shrunk towards a constant effect. MiLD's direction is
refined on the smoothed estimated value. The threshold is set by that value, then moved towards an even split
where the data allow. It is free to give everyone one arm.
"""

from functools import partial

from reportgen.learning.benefit_sample import benefit_sample
from reportgen.learning.classes import from_pairs
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.learning.tuned import tuned_hyperplane

ABOUT = {"label": "MiLD-tuned", "weighs_burden": True}


def fit(training: TrainingSet) -> Fitted:
    sample = benefit_sample(training)
    return from_pairs(training, sample.z, sample.benefits, partial(tuned_hyperplane, sample), sample.spread)
