"""Tables laid out by hand: the rows under the header that hold no patient."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Bools, Ints
from reportgen.intake.labels import PLACEHOLDERS, fold
from reportgen.intake.notation import matches, notation_of
from reportgen.intake.readers.header import HEAD_ROWS
from reportgen.intake.table import Column, Table, as_strings
from reportgen.intake.units import units_in

_BLANK_OR_RULE = r"^[\s\p{Z}\x1a]*([-=_*]{3,}|```\w*)?\s*$"
_UNITS = "a second row of headings"
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?")


def grid_table(
    name: str,
    header: Sequence[str],
    cells: Sequence[pa.Array],
    first_row: int,
    separator: str = "",
    known: Mapping[int, Mapping[str, Any]] | None = None,
) -> Table:
    """The table under a header. `first_row` is the number of the row that follows the header.

    `known` has what else the format says of some columns: fields of `Column`, by the column's place.
    """
    rows = np.arange(first_row, first_row + len(cells[0]), dtype=np.int32)
    notation = notation_of(cells, separator)
    columns = [
        Column(heading, name, rows, own, notation=notation, **(known or {}).get(index, {}))
        for index, (heading, own) in enumerate(zip(header, cells, strict=True))
    ]
    columns = [column for column in columns if column.name.strip() or not _is_blank(column.cells).all()]
    if not columns:
        return Table(name, [])
    keep, empty, asides = _patient_rows(columns)
    for row in asides.get(_UNITS, ()):
        units = _row(columns, row)
        columns = [replace(column, unit=unit or None) for column, unit in zip(columns, units, strict=True)]
    inside = empty[empty < np.flatnonzero(keep).max(initial=0)]
    # Never quoted: notes are published, and a footnote may name a patient.
    notes = [f"{name}: row {rows[i]} was skipped as {kind}." for kind, own in asides.items() for i in own[:5]]
    return Table(name, columns, notes, empty_rows=rows[inside].tolist()).take(keep)


def _is_blank(cells: pa.Array) -> Bools:
    if pa.types.is_string(cells.type):
        return matches(cells.fill_null(""), _BLANK_OR_RULE)
    return np.asarray(cells.is_null())


def _patient_rows(columns: list[Column]) -> tuple[Bools, Ints, dict[str, Ints]]:
    """The rows to keep, those that are empty, and the others by their kind."""
    first = columns[0]
    bare: Ints = np.arange(len(first))  # the rows with nothing after their first cell
    for column in columns[1:]:
        if len(bare):
            bare = bare[_is_blank(column.cells if len(bare) == len(first) else column.cells.take(bare))]
    keep = np.ones(len(first), dtype=bool)
    is_empty = _is_blank(first.cells.take(bare))
    keep[bare[is_empty]] = False
    asides: dict[str, Ints] = {}
    if len(columns) > 2:
        full = np.delete(np.arange(len(first)), bare)
        empty, lone = bare[is_empty], bare[~is_empty]
        gaps = empty[empty > full[-1]] if len(full) else empty[:0]
        is_comment = matches(as_strings(first.cells.take(lone)), r"^\s*#\s*[^\d\s]")
        asides["a note"] = lone[is_comment | (lone > (gaps[0] if len(gaps) else len(first)))]
        keep[asides["a note"]] = False
    body = np.flatnonzero(keep)
    if len(body) > 3:
        if _is_total(columns, body):
            asides["a total"] = body[-1:]
        if _is_units(columns, body):
            asides[_UNITS] = body[:1]
    for rows in asides.values():
        keep[rows] = False
    return keep, bare[is_empty], asides


def _row(columns: list[Column], row: int) -> list[str]:
    return [as_strings(column.cells[row : row + 1])[0].as_py().strip() for column in columns]


def _is_total(columns: list[Column], body: Ints) -> bool:
    """The last row opens with "Total", which is no level of that column, and has only numbers besides."""
    filled = [(column, text) for column, text in zip(columns, _row(columns, body[-1]), strict=True) if text]
    column, text = filled[0]
    if not _TOTAL.fullmatch(fold(text)) or any(re.search(r"[^\W\d]{2}", other) for _, other in filled[1:]):
        return False
    return column.spellings.count(text) == 1 and int(column.counts[column.spellings.index(text)]) == 1


def _is_units(columns: list[Column], body: Ints) -> bool:
    """The first row shares no value with the rows below, and has words where they have numbers.

    One such word is enough if it is a known unit.
    """
    n_numeric, has_unit = 0, False
    for column, text in zip(columns, _row(columns, body[0]), strict=True):
        if fold(text) in PLACEHOLDERS - {"-"}:
            continue
        below = [cell for cell in column.take(body[1:HEAD_ROWS]).spellings if cell]
        is_numeric = sum(map(_starts_as_number, below)) * 2 > len(below)
        if text in below or (_starts_as_number(text) if is_numeric else re.search(r"\d", text)):
            return False
        n_numeric += is_numeric
        has_unit |= is_numeric and bool(units_in(f"({text})"))
    return n_numeric >= 2 or has_unit


def _starts_as_number(text: str) -> bool:
    """A unit such as 10^9/L or 1/min does not."""
    return bool(re.match(r"[-+−<>≤≥=.,\s]*\d(?!0\^|/[^\d])", text))
