"""The tree of at most two levels with the best value, by exhaustive search over binned columns."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.numerics.compiled import compiled


@compiled
def best_tree(bins: Ints, values: Floats, costs: Floats, least: int, most_splits: int) -> Ints:
    """(3, 2): the column and the cut of the root, of its lower branch and of its upper one; −1 for no split.

    Each leaf takes the arm with the largest sum of `values` (n, arms), and holds at least `least` patients. Cut c of a
    column of `bins` (columns, n) parts bins 0 to c from the rest, at the price in `costs` (columns, cuts).
    """
    tree = np.full((3, 2), -1)
    best = values.sum(axis=0).max()
    # The same two questions in either order tie, and rounding must not choose between them.
    rounding = 1e-10 * np.abs(values).sum()
    n_columns, n_cuts = costs.shape
    for root in range(n_columns):
        gains, splits = np.zeros((n_cuts, 2)), np.full((n_cuts, 2, 2), -1)
        unsplit = np.full(n_cuts, -np.inf)
        for column in range(n_columns):
            sums = _cumulative_sums(bins[root], bins[column], values, n_cuts + 1)
            for cut in range(n_cuts):
                sides = (sums[cut], sums[-1] - sums[cut])
                if np.isinf(costs[root, cut]) or min(sides[0][-1, -1], sides[1][-1, -1]) < least:
                    continue
                unsplit[cut] = sides[0][-1, :-1].max() + sides[1][-1, :-1].max() - costs[root, cut]
                for side in range(2):
                    gain, at = _best_split(sides[side], costs[column], least)
                    if gain > gains[cut, side]:
                        gains[cut, side], splits[cut, side, 0], splits[cut, side, 1] = gain, column, at
        for cut in range(n_cuts):
            if most_splits < 3:
                lesser = np.argmin(gains[cut])
                gains[cut, lesser], splits[cut, lesser] = 0.0, -1
            value = unsplit[cut] + gains[cut].sum()
            if value > best + rounding:
                best, tree[0, 0], tree[0, 1], tree[1:] = value, root, cut, splits[cut]
    return tree


@compiled
def _cumulative_sums(first: Ints, second: Ints, values: Floats, n_bins: int) -> Floats:
    """(bins, bins, arms + 1) over the patients up to each bin of both columns. The last entry counts them."""
    sums = np.zeros((n_bins, n_bins, values.shape[1] + 1))
    for row in range(len(values)):
        sums[first[row], second[row], -1] += 1
        for arm in range(values.shape[1]):
            sums[first[row], second[row], arm] += values[row, arm]
    for entry in range(sums.shape[2]):
        for one in range(n_bins):
            running = 0.0
            for other in range(n_bins):
                running += sums[one, other, entry]
                sums[one, other, entry] = running + (sums[one - 1, other, entry] if one else 0.0)
    return sums


@compiled
def _best_split(sums: Floats, costs: Floats, least: int) -> tuple[float, int]:
    """What the best cut of these (bins, arms + 1) cumulative sums gains beyond its price, and where it is."""
    whole = sums[-1, :-1].max()
    best, at = 0.0, -1
    for cut in range(len(costs)):
        if min(sums[cut, -1], sums[-1, -1] - sums[cut, -1]) < least:
            continue
        lower = upper = -np.inf
        for arm in range(sums.shape[1] - 1):
            lower, upper = max(lower, sums[cut, arm]), max(upper, sums[-1, arm] - sums[cut, arm])
        gain = lower + upper - whole - costs[cut]
        if gain > best:
            best, at = gain, cut
    return best, at
