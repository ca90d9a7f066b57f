"""Cut points that a clinician could remember."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.limits import LEAST_SHOWN

# Of the way to the next quantile, that a cut may move to become round; less where one quantile is a rule's threshold.
_REACH, _REACH_IF_DECIDING = 0.5, 0.1
_STEPS = (100, 50, 20, 10, 5, 2, 1)  # times a power of ten


def round_cuts(values: Floats, n_bands: int, deciding: Floats | None = None) -> Floats:
    """Rising cuts, each the start of a band, near the quantiles of `deciding` (by default all the values).

    No band has too few patients to be shown, and no cut is a value that only a few of them share, unless it is round.
    """
    ordered = np.sort(values)
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) <= n_bands and np.median(counts) >= LEAST_SHOWN:
        cuts = distinct[1:][counts[1:] >= LEAST_SHOWN]
    elif deciding is None:
        levels = (np.arange(n_bands + 1) * (1 - 0.5 / n_bands) + 0.25) / n_bands
        cuts = _rounded(np.unique(np.quantile(ordered, levels, method="higher")), distinct, _REACH)
    else:
        quantiles = np.quantile(deciding, np.arange(n_bands) / n_bands, method="higher")
        cuts = _rounded(np.unique(quantiles), distinct, _REACH_IF_DECIDING)
    kept, start = [], 0
    for cut, below in zip(cuts, np.searchsorted(ordered, cuts), strict=True):
        if min(below - start, len(ordered) - below) >= LEAST_SHOWN:
            kept.append(cut)
            start = below
    return np.array(kept, float)


def _rounded(quantiles: Floats, distinct: Floats, share: float) -> Floats:
    """The roundest number near each quantile but the first. Where they crowd together, the cuts are finer."""
    gaps = np.diff(quantiles)
    if not len(gaps):
        return np.asarray(distinct[1:][distinct[:-1] == quantiles[0]])
    reach = share * np.minimum(gaps, np.append(gaps[1:], gaps[-1]))[:, None]
    steps = 10.0 ** np.floor(np.log10(2 * reach) + 1e-9) * np.array(_STEPS)
    candidates = np.round(quantiles[1:, None] / steps) * steps
    is_near = np.abs(candidates - quantiles[1:, None]) <= reach * (1 + 1e-9)
    chosen = candidates[np.arange(len(gaps)), is_near.argmax(axis=1)]
    if (distinct == distinct.round()).all():
        chosen = np.ceil(chosen.round(6))
    return np.unique([float(f"{cut:.12g}") + 0.0 for cut in chosen])
