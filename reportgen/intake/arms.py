"""Each patient's arm."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Ints
from reportgen.contracts.checks import Exclusion
from reportgen.contracts.study_data import Treatment
from reportgen.intake.factors import missing_spellings, shareable
from reportgen.intake.faults import Faults
from reportgen.intake.labels import natural_order, tidy
from reportgen.intake.near_misses import require_no_near_misses
from reportgen.intake.table import Column
from reportgen.intake.wording import did_you_mean, shown

MOST_ARM_VALUES = 1_000


@dataclass(frozen=True)
class Arms:
    labels: tuple[str, ...]
    index: Ints  # (n,) into `labels`, or -1 for a patient in none of them
    n_missing: int
    exclusions: list[Exclusion]


def read_arms(treatment: Treatment, column: Column, faults: Faults) -> Arms:
    if (n_distinct := len(column.encoded.dictionary)) > MOST_ARM_VALUES:
        faults.add(
            f"{column.place} has {n_distinct:,} different values, too many for arms. Name another column."
        )
        faults.raise_any()
    values = [value for arm in treatment.arm_values for value in arm]
    arm_of_value = np.array([arm for arm, pooled in enumerate(treatment.arm_values) for _ in pooled] + [-1])
    found = column.match(values)
    missing = missing_spellings(column, na_is_missing=True) & (found < 0)
    others = (found < 0) & ~missing
    for index, value in enumerate(values):
        if index not in found:
            hint = did_you_mean(value, [column.meanings[i] for i in np.flatnonzero(others)])
            faults.add(
                f"{column.place}: no patient is in the arm {shown(value)}. "
                f"{hint}The column holds {column.commonest()}. Name the arms as the file does."
            )
    require_no_near_misses(column, others, values, faults, are_arms=True)

    names = np.array(column.names(values), dtype=object)
    labels = [" or ".join(names[arm_of_value[:-1] == arm]) or "(blank)" for arm in range(treatment.n_arms)]
    n_missing = int(column.counts[missing].sum())
    steps = [("No arm recorded", n_missing), (_other_arms(column, others), int(column.counts[others].sum()))]
    exclusions = [Exclusion(reason=reason, n=n) for reason, n in steps if n]
    return Arms(tuple(labels), arm_of_value[found][column.index], n_missing, exclusions)


def _other_arms(column: Column, others: Bools) -> str:
    common = others & shareable(column)
    names = sorted({tidy(column.meanings[i])[:60] for i in np.flatnonzero(common)}, key=natural_order)
    has_more = len(names) > 6 or bool((others & ~common).any())
    return f"In another arm ({', '.join(names[:6])}{', …' * has_more})" if names else "In another arm"
