"""Which patients train a rule, and which test it."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Ints
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study import Study


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints


def fold_numbers(cohort: Cohort, study: Study) -> Ints:
    """(repeats, n): folds of whole clusters, balanced by arm, then by group.

    They are not balanced by event. That would hand each training set the whole trial's event rates, held-out
    patients' included, and flatter every rule that learns which arm is better.
    """
    units = np.arange(len(cohort)) if cohort.cluster is None else _by_first_appearance(cohort.cluster)
    first, unit = np.unique(units, return_inverse=True)
    levels = [cohort.arm] if cohort.group is None else [cohort.arm, cohort.group]
    keys = [_by_first_appearance(level)[first] for level in reversed(levels)]
    rng = np.random.default_rng(study.validation.seed)
    folds = np.empty((study.validation.repeats or 1, len(first)), np.int8)
    for repeat in folds:
        repeat[np.lexsort([rng.random(len(first)), *keys])] = np.arange(len(first)) % study.validation.folds
    return folds[:, unit]


def _by_first_appearance(codes: Ints) -> Ints:
    """Codes that stay the same when the labels are swapped."""
    _, first, position = np.unique(codes, return_index=True, return_inverse=True)
    return first[position]


def cross_validation_splits(folds: Ints) -> list[Split]:
    """Every fold of the first repeat, then of the second, and so on."""
    return [
        Split(np.flatnonzero(repeat != fold), np.flatnonzero(repeat == fold))
        for repeat in folds
        for fold in range(int(repeat.max()) + 1)
    ]


def shifted_splits(healthier: Ints, sicker: Ints, repeats: int, seed: int) -> list[Split]:
    """Train on 2/5 of these rows, 2/3 of them healthier, and test on the rest: the MiLD paper's section 5."""
    rng, everyone = np.random.default_rng(seed), np.union1d(healthier, sicker)
    # Where ties at the median leave one side small, at most 4/5 of it is trained on.
    size = min(2 / 5 * len(everyone), 4 / 5 * len(healthier) * 3 / 2, 4 / 5 * len(sicker) * 3)
    splits = []
    for _ in range(repeats):
        draws = [
            rng.choice(rows, round(size * share), replace=False)
            for rows, share in ((healthier, 2 / 3), (sicker, 1 / 3))
        ]
        splits.append(Split(np.union1d(*draws), np.setdiff1d(everyone, np.concatenate(draws))))
    return splits
