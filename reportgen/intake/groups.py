"""Each patient's group and cluster."""

import math
from collections.abc import Collection
from itertools import count

import numpy as np

from reportgen.arrays import Ints
from reportgen.contracts.limits import LEAST_SHOWN, MAX_GROUPS
from reportgen.intake.factors import Factor, could_identify, read_factor, require_plain_labels
from reportgen.intake.faults import Faults
from reportgen.intake.labels import fold
from reportgen.intake.table import Column

_BEYOND_CHANCE = 1e-4
_NEARLY_ALL = 0.8  # a few patients of a cluster trial may have crossed over


def read_groups(column: Column, arm: Ints, faults: Faults) -> Factor:
    name = column.name.strip()
    as_clusters = (
        f"If these patients were randomised together, write `clusters: {name}` in place of `groups`."
    )
    n_spellings = len(column.encoded.dictionary)
    groups = read_factor(column) if n_spellings <= 10 * MAX_GROUPS else None
    if groups and _are_clusters(groups.index[groups.index >= 0], arm[groups.index >= 0]):
        faults.add(
            f"{column.place}: nearly every group has one arm only, so no group shows an effect of treatment, "
            f"and its patients are not independent. {as_clusters}"
        )
    elif groups is None or len(groups.levels) > MAX_GROUPS:
        faults.add(
            f"{column.place} names {len(groups.levels) if groups else n_spellings:,} groups, past the limit "
            f"of {MAX_GROUPS:,}. Use a coarser column for `groups`, such as the region. {as_clusters}"
        )
    elif could_identify(len(groups.levels), len(column)):
        faults.add(
            f"{column.place} has {len(groups.levels):,} values among {len(column):,} patients, so it looks like "
            f"an identifier. `groups` names the centre, region or period. {as_clusters}"
        )
    else:
        require_plain_labels(column, groups, faults)
        return groups
    return Factor([name], np.zeros(len(column), dtype=np.intp), [])


def _are_clusters(group: Ints, arm: Ints) -> bool:
    """Whether nearly all groups have a single arm, and more of them than chance would give."""
    if len(group) == 0:
        return False
    n_arms = int(arm.max()) + 1
    counts = np.bincount(group * n_arms + arm, minlength=(group.max() + 1) * n_arms).reshape(-1, n_arms)
    counts = counts[counts.sum(axis=1) > 1]
    sizes = counts.sum(axis=1)
    is_pure = counts.max(axis=1, initial=0) >= 0.95 * sizes
    if not is_pure.any() or sizes[is_pure].sum() < _NEARLY_ALL * sizes.sum():
        return False
    shares = np.bincount(arm) / len(arm)
    # Chernoff's bound on the chance of each pure group, times the ways of choosing which are pure.
    mix = counts[is_pure] / sizes[is_pure, None]
    divergence = (mix * np.log(np.maximum(mix, 1e-300) / np.maximum(shares, 1e-300))).sum(axis=1)
    exact = (shares ** sizes[is_pure, None]).sum(axis=1)
    chances = np.where(mix.max(axis=1) == 1, exact, n_arms * np.exp(-sizes[is_pure] * divergence))
    log_chance = np.log(np.clip(chances, 1e-300, 1)).sum() + math.log(
        math.comb(len(sizes), int(is_pure.sum()))
    )
    return bool(log_chance < math.log(_BEYOND_CHANCE))


def group_labels(labels: list[str], group: Ints, named: Collection[str]) -> tuple[str, ...]:
    """A group too small to be named gets a number, unless it is among the folded `named`."""
    numbers = count(1)
    return tuple(
        label if size >= LEAST_SHOWN or fold(label) in named else f"(small group {next(numbers)})"
        for label, size in zip(labels, np.bincount(group).tolist(), strict=True)
    )


def read_clusters(column: Column) -> Ints:
    """A code for each patient, in the order of the labels, or -1. The labels go no further."""
    return read_factor(column).index
