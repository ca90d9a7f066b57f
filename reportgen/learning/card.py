"""Rounding a linear two-arm rule to a bedside points card."""

import math

import numpy as np

from reportgen.learning.cuts import round_cuts
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.threshold import best_threshold
from reportgen.policies.card import Bands, CardScore
from reportgen.policies.linear import LinearScore

_MOST_POINTS = 10  # for the covariate that matters most
_BANDS = 6


def points_card(fitted: Fitted, capped: Fitted, training: TrainingSet) -> Fitted:
    """Of a rule before any cap, and the same rule within it. A rule that does not tailor stays as it is."""
    linear, features = fitted.policy.scores[0], training.features
    if not isinstance(linear, LinearScore) or not capped.policy.tailors(features):
        return fitted
    score, slopes = linear.evaluate(features), training.units.standardised_slopes(linear)
    owner = np.array([column.covariate for column in training.encoder.columns])
    # Bands are finest where they decide: among as many patients on each side of the threshold as there are.
    n_below = int(np.sum(capped.policy.choose(features) == 0))
    reach = min(n_below, len(score) - n_below)
    deciding = np.argsort(score, kind="stable")[n_below - reach : n_below + reach]
    banded = []
    for covariate in np.unique(owner[slopes != 0]):
        spec = training.encoder.specs[covariate]
        values = features.column(spec.name)
        cuts = (
            round_cuts(values, _BANDS, values[deciding])
            if spec.levels is None
            else np.arange(1.0, len(spec.levels))
        )
        band = np.searchsorted(cuts, values, side="right")
        part, counts = (
            training.z @ (slopes * (owner == covariate)),
            np.bincount(band, minlength=len(cuts) + 1),
        )
        # Beyond what the other covariates could outweigh, more points would only coarsen the scale.
        limits = np.concatenate([part[deciding], part - score])
        part = np.clip(part, limits.min(), limits.max())
        # A level that no training patient has is scored as the rule scores it: like the commonest.
        means = np.bincount(band, part, len(counts)) / np.maximum(counts, 1)
        means = np.where(counts > 0, means, means[np.argmax(counts)])
        banded.append((spec.name, cuts, means - means[np.argmax(counts)]))
    unit = max(np.ptp(means) for *_, means in banded) / _MOST_POINTS or 1.0
    # Rounded about the commonest band, so that the card is the same whichever arm is control.
    rounded = [(name, cuts, np.rint(means / unit)) for name, cuts, means in banded]
    items = [
        Bands(covariate=name, cuts=cuts.tolist(), points=(points - points.min()).tolist())
        for name, cuts, points in rounded
    ]
    card = CardScore(arm=linear.arm, intercept=0, items=[item for item in items if any(item.points)])
    total = card.evaluate(features)
    threshold = math.floor(np.clip(best_threshold(total, score), -1, total.max())) + 1
    return Fitted(training.policy([card]).raised([threshold - 0.5]))
