"""The compiled loops that grow random trees.

No tree is stored. The rows that a tree did not sample ride down it as it grows, and collect their leaf's estimate.
Every total is an integer, so the result does not depend on how the trees are shared between threads.
"""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.numerics.compiled import compiled

N_BINS = 32
UNIT = 1 << 16  # the integer that stands for 1.0
_COUNT_BITS = 22  # a histogram entry is (sum of scores << _COUNT_BITS) + count, so one addition updates both
_COUNT_MASK = (1 << _COUNT_BITS) - 1
_FEW_CUTS = 6  # with more, it is quicker to rank all the bins at once


@compiled
def _scramble(state: int) -> int:
    """31 random bits from a counter, by SplitMix64."""
    bits = np.uint64(state) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(33))  # type: ignore[return-value]


@compiled
def count_below(edges: Floats, values: Floats) -> Ints:
    """`np.searchsorted`, but with so few edges it is quicker to compare them all."""
    counts = np.zeros(len(values), np.uint8)
    for edge in edges:
        for row in range(len(values)):
            counts[row] += edge < values[row]
    return counts


@compiled
def _partition(rows: Ints, start: int, stop: int, column: Ints, cut: int, spare: Ints) -> int:
    """Put the rows at or under the cut first, in their order, with no branch to mispredict."""
    left, right = np.uint64(start), np.uint64(0)
    for position in range(np.uint64(start), np.uint64(stop)):
        row = rows[position]
        goes_left = np.uint64(column[row] <= cut)
        rows[left] = row
        spare[right] = row
        left += goes_left
        right += np.uint64(1) - goes_left
    for position in range(right):
        rows[left + position] = spare[position]
    return np.int64(left)  # type: ignore[return-value]


@compiled
def _rank(left: int, everyone: int, leaf_size: int, cut: int) -> int:
    """A cut's gain, from histogram entries. It is an integer, so that the best is found by vector instructions.

    Positive floats have the order of their bits. The last few are given to the cut, and favour the lowest.
    """
    n_left, size = left & _COUNT_MASK, everyone & _COUNT_MASK
    excess = float(left >> _COUNT_BITS) * size - float(everyone >> _COUNT_BITS) * n_left
    gain = np.float64(excess * excess / (float(n_left) * (size - n_left)))
    rank = (gain.view(np.int64) | (N_BINS - 1)) - cut
    return rank if min(n_left, size - n_left) >= leaf_size else 0  # type: ignore[return-value]


@compiled
def grow_trees(  # type: ignore[no-untyped-def]
    bins,  # (p, rows) uint8; the first n rows are the training rows
    exits,  # (n,) uint8: twice the number of cells at risk, plus 1 for an event in the last of them
    units,  # (n,) int64: the rows of one unit are sampled together
    response,  # (n,) int64 in UNITs; used when there are no cells
    cell_value,  # (m + 1,) float64: the outcome of an event in each cell, then of outliving them
    extra_at_risk,
    sample_share,
    n_tried,
    leaf_size,
    seed,
    first_tree,
    last_tree,
    totals,  # (rows, 2) int64: the sum of leaf means, and the number of trees
    curve_totals,  # (n, m) int32: the sum of leaf survival at the end of each cell
) -> None:
    n_columns, n_rows = bins.shape
    n_training, n_cells = len(exits), len(cell_value) - 1
    bag, riders, spare = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    packed = np.empty(n_training, np.int64)
    histogram, below = np.zeros(N_BINS, np.int64), np.zeros(N_BINS, np.int64)
    top_bin = np.zeros(n_columns, np.int64)
    for index in range(n_columns):
        for row in range(n_training):
            top_bin[index] = max(top_bin[index], bins[index, row])
    n_exits = np.zeros(2 * n_cells + 2, np.int64)
    score_of_exit = np.zeros(2 * n_cells + 2, np.int64)
    curve = np.zeros(n_cells, np.int32)
    columns = np.empty(n_columns, np.int64)
    pending = np.empty((n_training + 2, 4), np.int64)
    inverse = np.zeros(n_training + 2)
    inverse_at_risk = np.zeros(n_training + 2)
    for count in range(1, n_training + 2):
        inverse[count] = 1.0 / count
        inverse_at_risk[count] = 1.0 / (count + extra_at_risk)
    sampled_below = np.int64(sample_share * 2.0**31)

    for tree in range(first_tree, last_tree):
        draw = _scramble((seed << 20) + tree) << 31
        n_bag = n_riders = 0
        for row in range(n_training):
            sampled = int(_scramble(draw + 1 + units[row]) < sampled_below)
            bag[n_bag] = riders[n_riders] = row
            n_bag += sampled
            n_riders += 1 - sampled
        draw += n_training
        if n_bag == 0:
            continue
        for row in range(n_training, n_rows):
            riders[n_riders] = row
            n_riders += 1
        for index in range(n_columns):
            columns[index] = index

        start, stop, first_rider, last_rider, n_pending = 0, n_bag, 0, n_riders, 0
        while True:
            size = stop - start
            node = bag[start:stop]
            if n_cells:
                for index in range(len(n_exits)):
                    n_exits[index] = 0
                for index in range(size):
                    n_exits[exits[node[index]]] += 1

            best_gain, best_column, best_cut = 0, -1, 0
            if size >= 2 * leaf_size:
                everyone = 0
                if n_cells:
                    # A patient's log-rank score is the event less the node's Nelson-Aalen hazard.
                    n_at_risk, hazard = size - n_exits[0], 0.0
                    score_of_exit[0] = 1
                    for cell in range(1, n_cells + 1):
                        hazard += n_exits[2 * cell + 1] * inverse[n_at_risk]
                        score = -np.int64(hazard * UNIT)
                        score_of_exit[2 * cell] = (score << _COUNT_BITS) + 1
                        score_of_exit[2 * cell + 1] = ((score + UNIT) << _COUNT_BITS) + 1
                        n_at_risk -= n_exits[2 * cell] + n_exits[2 * cell + 1]
                    for index in range(size):
                        packed[index] = score_of_exit[exits[node[index]]]
                        everyone += packed[index]
                else:
                    for index in range(size):
                        packed[index] = (response[node[index]] << _COUNT_BITS) + 1
                        everyone += packed[index]

                for tried in range(n_tried):
                    draw += 1
                    pick = tried + ((_scramble(draw) * (n_columns - tried)) >> 31)
                    columns[tried], columns[pick] = columns[pick], columns[tried]
                    column = bins[columns[tried]]
                    n_cuts = top_bin[columns[tried]]
                    if n_cuts == 1:
                        # A plain sum is several times as quick as filling two bins.
                        above = 0
                        for index in range(size):
                            above += packed[index] * column[node[index]]
                        below[0] = everyone - above
                    else:
                        for index in range(size):
                            histogram[column[node[index]]] += packed[index]
                        running = 0
                        for cut in range(n_cuts + 1):
                            running += histogram[cut]
                            below[cut], histogram[cut] = running, 0
                    rank = 0
                    for cut in range(N_BINS if n_cuts > _FEW_CUTS else n_cuts):
                        rank = max(rank, _rank(below[cut], everyone, leaf_size, cut) if cut < n_cuts else 0)
                    if rank // N_BINS > best_gain:
                        best_gain, best_column, best_cut = rank // N_BINS, columns[tried], ~rank % N_BINS

            if best_column >= 0:
                column = bins[best_column]
                middle = _partition(bag, start, stop, column, best_cut, spare)
                middle_rider = _partition(riders, first_rider, last_rider, column, best_cut, spare)
                pending[n_pending, 0], pending[n_pending, 1] = middle, stop
                pending[n_pending, 2], pending[n_pending, 3] = middle_rider, last_rider
                n_pending += 1
                stop, last_rider = middle, middle_rider
                continue

            mean = 0.0
            if n_cells:
                n_at_risk, survival = size - n_exits[0], 1.0
                for cell in range(n_cells):
                    hazard = n_exits[2 * cell + 3] * inverse_at_risk[n_at_risk]
                    mean += survival * hazard * cell_value[cell]
                    survival *= 1.0 - hazard
                    curve[cell] = np.int32(survival * UNIT + 0.5)
                    n_at_risk -= n_exits[2 * cell + 2] + n_exits[2 * cell + 3]
                mean = (mean + survival * cell_value[n_cells]) * UNIT
            else:
                for index in range(size):
                    mean += response[node[index]]
                mean /= size
            leaf_mean = np.int64(mean * UNIT)
            for position in range(np.uint64(first_rider), np.uint64(last_rider)):
                rider = riders[position]
                totals[rider, 0] += leaf_mean
                totals[rider, 1] += 1
                if rider < n_training:
                    for cell in range(n_cells):
                        curve_totals[rider, cell] += curve[cell]

            if n_pending == 0:
                break
            n_pending -= 1
            start, stop = pending[n_pending, 0], pending[n_pending, 1]
            first_rider, last_rider = pending[n_pending, 2], pending[n_pending, 3]
