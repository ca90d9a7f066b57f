"""Cells to numbers. A cell that could mean two numbers is never guessed."""

import re
import unicodedata
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Floats
from reportgen.intake.faults import Faults
from reportgen.intake.labels import MISSING_NUMBERS, as_number, says_no_value
from reportgen.intake.notation import OTHER, SAMPLE, SIGN, Readings, column_mark
from reportgen.intake.table import Column

_SAS_MISSING = [f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz_"]
_MISSING_CODE = re.compile(r"-9|-?(9+[6-9]|8{3,}|7{3,})")


@dataclass(frozen=True)
class Numbers:
    values: Floats  # (n,) NaN where missing, unreadable or ambiguous
    unreadable: Bools  # (n,)
    ambiguous: Bools  # (n,) such as 1,234, with nothing to show the decimal mark
    notes: list[str] = field(default_factory=list)

    @property
    def missing(self) -> Bools:
        return np.isnan(self.values) & ~self.unreadable & ~self.ambiguous


def parse_numbers(column: Column) -> Numbers:
    values = _plain_numbers(column)
    if values is None:
        numbers = _parse_spellings(column)
    else:
        numbers = Numbers(values, np.zeros(len(values), dtype=bool), np.zeros(len(values), dtype=bool))
    if codes := [code for code in map(as_number, column.missing_codes) if code is not None]:
        return replace(numbers, values=np.where(np.isin(numbers.values, codes), np.nan, numbers.values))
    return numbers


def _plain_numbers(column: Column) -> Floats | None:
    """The quick way, for a column that holds nothing but plain numbers and blanks."""
    cells = column.cells
    if column.holds_text:
        if not column.notation.trusts_point or None in map(as_number, column.missing_codes):
            return None
        cells = pc.if_else(pc.is_in(cells, pa.array(["", ".", "NA"])), pa.scalar(None, pa.string()), cells)
    elif pa.types.is_float32(cells.type):
        cells = cells.cast(pa.string())  # so that a stored 0.1 is the 0.1 that was typed
    try:
        cells[:SAMPLE].cast(pa.float64(), safe=False)  # fails sooner
        return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def _parse_spellings(column: Column) -> Numbers:
    texts = column.encoded.dictionary
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pa.array(map(_plain_digits, column.spellings), pa.string())
    blanks = [*MISSING_NUMBERS, *_SAS_MISSING, *(code.strip().lower() for code in column.missing_codes)]
    missing = np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(blanks)))
    cells = Readings.of(texts, missing)
    mark, ambiguous = column_mark(cells, column.notation)
    is_read = cells.by[mark] & ~ambiguous
    plain = pc.replace_substring_regex(texts.filter(pa.array(is_read)), f"[{SIGN[OTHER[mark]]} '+]", "")
    values = np.full(len(texts), np.nan)
    values[is_read] = np.asarray(pc.replace_substring(plain, SIGN[mark], ".").cast(pa.float64()))
    notes = [
        f"{column.name}: the {OTHER[mark]} was read as a thousands separator, as in 1{SIGN[OTHER[mark]]}000."
    ] * bool((is_read & cells.bearing(OTHER[mark])).any())
    unreadable = ~is_read & ~ambiguous & ~missing
    return Numbers(values[column.index], unreadable[column.index], ambiguous[column.index], notes)


def _plain_digits(text: str) -> str:
    """Wide digits, typographic minus signs and thin spaces as ASCII. NFKC alone would make 10³ into 103."""
    plain = (c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in text)
    return "".join(plain).replace("−", "-").replace("’", "'")


def read_numbers(column: Column, faults: Faults, remedy: str | None = None) -> Numbers:
    """The column's numbers, with every cell that is not one reported."""
    numbers = parse_numbers(column)
    report_unread(column, numbers, faults, remedy)
    return numbers


def report_unread(column: Column, numbers: Numbers, faults: Faults, remedy: str | None = None) -> None:
    remedy = remedy or "Correct the cell, or list its text under `missing.codes` if it means missing."
    faults.cells(column, numbers.unreadable, "not a number", remedy)
    faults.cells(
        column,
        numbers.ambiguous,
        "the mark could be a decimal mark or a thousands separator",
        "Save numbers without separators, or name the decimal mark, `point` or `comma`: as `decimal` "
        "beside `file` in a study, or with `--decimal` for `predict`.",
    )
    codes = [as_number(code) for code, label in column.value_labels.items() if _is_no_value(code, label)]
    faults.cells(
        column,
        np.isin(numbers.values, [code for code in codes if code is not None]),
        "this code's label suggests that there is no value",
        "List the code under `missing.codes`. If it is a true value, label it as itself in `value_labels`.",
    )


def _is_no_value(code: str, label: str) -> bool:
    """By its words, or in any language by a code such as 999, unless the label is like "99 or over"."""
    return says_no_value(label) or bool(_MISSING_CODE.fullmatch(code) and not re.search(r"\d", label))
