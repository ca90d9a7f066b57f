"""Cells to labels: which are missing, which are spellings of one level, and which look like slips."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Ints
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.intake.faults import Faults
from reportgen.intake.labels import MISSING_NUMBERS, as_number, fold, natural_order, tidy
from reportgen.intake.near_misses import near_pairs, report_near_miss
from reportgen.intake.table import Column
from reportgen.intake.wording import shown

_GAP = re.compile(r"#N/A|NaN|nan|NULL|<NA>|\.[A-Za-z_]")  # as Excel, pandas, SQL, R, SAS and Stata write one


@dataclass(frozen=True)
class Factor:
    levels: list[str]
    index: Ints  # (n,) into `levels`, or -1 where missing
    notes: list[str]


def missing_spellings(column: Column, *, na_is_missing: bool | None = None) -> Bools:
    """Which of the column's spellings mean missing.

    NA may be a word, such as North America. By default it is a gap among numbers, or where the file shows it to be.
    """
    folded = [fold(text) for text in column.spellings]
    blanks = {"."} if "" in column.value_labels else {"", "."}  # a flag's blank means no
    missing = np.array([text in blanks for text in folded], dtype=bool)
    missing |= np.array([bool(_GAP.fullmatch(text)) for text in column.spellings], dtype=bool)
    if column.missing_codes:
        codes = set(map(fold, column.missing_codes))
        numbers = set(map(as_number, codes)) - {None}
        missing |= np.array([text in codes or as_number(text) in numbers for text in folded], dtype=bool)
    is_na = np.array([bool(text) and text in MISSING_NUMBERS for text in folded], dtype=bool)
    if na_is_missing is None:
        words = (folded[i] for i in np.flatnonzero(~missing & ~is_na))
        is_gap = column.na_is_text is False or all(as_number(text) is not None for text in words)
        na_is_missing = is_gap and not _lists_na(column)
    return missing | is_na if na_is_missing else missing


def _lists_na(column: Column) -> bool:
    """Whether the study says that NA is a value."""
    return "na" in map(fold, [*column.distinct, *column.value_labels])


def shareable(column: Column, named: Sequence[str] = ()) -> Bools:
    """Which of the column's spellings may be published: enough patients share them, or the study names them."""
    keys = [fold(text) for text in column.meanings]
    totals: Counter[str] = Counter()
    for key, n in zip(keys, column.counts.tolist(), strict=True):
        totals[key] += n
    is_common = np.array([totals[key] >= LEAST_SHOWN for key in keys], dtype=bool)
    return np.asarray(is_common | (column.match(named) >= 0))


def is_na_in_doubt(column: Column, factor: Factor) -> bool:
    return "NA" in factor.levels and not column.na_is_text and not _lists_na(column)


def require_plain_labels(column: Column, factor: Factor, faults: Faults) -> None:
    """No level that the study leaves to the data may be a gap in disguise, or a commoner level mistyped."""
    name = column.name.strip()
    spelling = np.zeros(len(factor.levels), dtype=np.intp)
    spelling[factor.index[factor.index >= 0]] = column.index[factor.index >= 0]
    if is_na_in_doubt(column, factor):
        faults.cells(
            column,
            factor.index == factor.levels.index("NA"),
            "this could be a gap, as R writes one, or a word such as North America",
            f"Add `missing: {{codes: {{{name}: NA}}}}` if it is a gap, or `distinct: {{{name}: NA}}` if it is not.",
        )
    for level, commoner in near_pairs(
        factor.levels, np.bincount(factor.index[factor.index >= 0]), column.distinct
    ):
        report_near_miss(column, int(spelling[level]), factor.levels[commoner], faults)


def read_factor(column: Column) -> Factor:
    """The levels that the column holds, in an order that does not depend on the order of its rows."""
    spelt: dict[str, list[int]] = {}
    for i in np.flatnonzero(~missing_spellings(column)).tolist():
        spelt.setdefault(fold(column.meanings[i]), []).append(i)
    declared = {fold(level): rank for rank, level in enumerate(column.order)}

    def rank(key: str) -> tuple[object, ...]:
        code = min(natural_order(fold(column.spellings[i])) for i in spelt[key])
        return (declared.get(key, len(declared)), code)

    levels: list[str] = []
    notes = []
    level_of = np.full(len(column.spellings), -1)
    for key in sorted(spelt, key=rank):
        uses: dict[str, int] = {}
        for i in spelt[key]:
            uses[tidy(column.meanings[i])] = uses.get(tidy(column.meanings[i]), 0) + int(column.counts[i])
        level = min(uses, key=lambda text: (-uses[text], text))
        is_common = sum(uses.values()) >= LEAST_SHOWN  # notes are published
        if len(uses) > 1 and is_common:
            notes.append(f"{column.name}: {len(uses)} spellings were read as one level, {shown(level)}.")
        if key in MISSING_NUMBERS and is_common and not _lists_na(column):
            notes.append(
                f"{column.name}: {shown(level)} is a level. If it means missing, use `missing.codes`."
            )
        level_of[spelt[key]] = len(levels)
        levels.append(level)
    return Factor(levels, level_of[column.index], notes[:5])


def could_identify(n_values: int, n_patients: int) -> bool:
    """Whether a column has so many values that they may single patients out."""
    return n_values > max(10, n_patients / 2)
