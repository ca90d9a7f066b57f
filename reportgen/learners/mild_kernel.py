"""This program's extension, after the MiLD paper's Remark 1: MiLD on the stacked first stage, with random features
that stand in for a Gaussian kernel.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.arrays import Floats
from reportgen.learning.benefit_sample import benefit_sample
from reportgen.learning.classes import Hyperplane, as_fitted, better_for_all, between_two_arms, class_moments
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.learning.tuned import ONE_ARM, valued_threshold
from reportgen.numerics.minimax import minimax_boundary
from reportgen.policies.linear import FourierFeature

ABOUT = {"label": "MiLD-kernel", "several_arms": False, "linear": False, "weighs_burden": True}

_N_FEATURES = 200  # so that memory is linear in n, and the saved rule holds no patient
_ROBUSTNESS = 0.001  # b; the linear rules' 0.1 would flatten the curves that this rule exists to find
_ANGLE_VARIANCE = 1.5  # of a feature, over the patients


def fit(training: TrainingSet) -> Fitted:
    sample, rng = benefit_sample(training), np.random.default_rng(training.seed)
    p, height = sample.z.shape[1], np.sqrt(2 / _N_FEATURES)
    # The kernel is narrow along the covariates that matter, and wide along the rest.
    reach = np.sqrt(sample.relevance / sample.relevance.sum())
    frequencies = rng.normal(size=(p, _N_FEATURES)) * reach[:, None] * np.sqrt(_ANGLE_VARIANCE)
    phases = rng.uniform(0, 2 * np.pi, _N_FEATURES)
    features = np.hstack([sample.z * reach, height * np.cos(sample.z @ frequencies + phases)])
    plane = between_two_arms(
        training, features, sample.benefits, partial(_hyperplane, features, sample.weights)
    )
    fitted = as_fitted(training, replace(plane, slopes=plane.slopes[:p] * reach), sample.spread)
    waves = [
        FourierFeature(weight=height * slope, angle=training.units.form(phase, frequency / sample.spread))
        for slope, phase, frequency in zip(plane.slopes[p:], phases, frequencies.T, strict=True)
        if slope
    ]
    return replace(
        fitted, policy=training.policy([fitted.policy.scores[0].model_copy(update={"waves": waves})])
    )


def _hyperplane(features: Floats, weights: Floats, benefit: Floats) -> Hyperplane:
    stake = benefit * weights
    classes = class_moments(features, benefit, np.abs(stake))
    if classes is None:
        return better_for_all(features, stake, ONE_ARM)
    upper, lower = (side.widened(_ROBUSTNESS * side.size) for side in classes)
    slopes = minimax_boundary(upper, lower).slopes
    cut = valued_threshold(features @ slopes, stake)
    return better_for_all(features, stake, ONE_ARM) if np.isinf(cut) else Hyperplane(-cut, slopes)
