"""Column widths. Fixing them here spares WeasyPrint its slowest pass, and no table can outgrow the page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.report.document import Row, Table
from reportgen.report.typeface import PAGE_WIDTH, text_width, wrap

_PADDING = 9.0  # the cell's 8, and one for rounding
_INDENT = 10.0
_LEAST_TEXT = 105.0
_WIDEST_NUMBER = 170.0
_WIDEST_HEADER_WORD = 95.0
_HEADER_LINES = 3.5
_UNBROKEN_LINES = 14
_AIRY = 70.0  # points to spare for each column


@dataclass(frozen=True)
class Slice:
    """The columns of a table that fit across one page."""

    columns: list[str]
    widths: list[float]
    """In percent."""
    rows: list[Row]
    short: bool
    """Whether it is better moved to the next page than broken."""
    airy: bool
    """Whether its columns lie so far apart that the eye needs a line along each row."""


def slices(table: Table) -> list[Slice]:
    """The table whole; else with intervals under their estimates; else in parts that repeat its words."""
    parts = _parts(table)
    if len(parts) > 1:
        stacked = _parts(replace(table, rows=[_stacked(row, table.text_columns) for row in table.rows]))
        return stacked if len(stacked) < len(parts) else parts
    return parts


def _stacked(row: Row, words: int) -> Row:
    return Row([*row.cells[:words], *(cell.replace(" (", "\n(") for cell in row.cells[words:])], row.style)


def _parts(table: Table) -> list[Slice]:
    words = list(range(table.text_columns))
    needed = [_needed(table, column) for column in range(len(table.columns))]
    room = PAGE_WIDTH - sum(min(needed[column], _LEAST_TEXT) for column in words)
    numbers = range(table.text_columns, len(table.columns))

    def packed(most: int) -> list[list[int]]:
        parts: list[list[int]] = [[]]
        for column in numbers:
            width = sum(needed[other] for other in parts[-1]) + needed[column]
            if parts[-1] and (width > room or len(parts[-1]) == most):
                parts.append([])
            parts[-1].append(column)
        return parts

    # Parts of equal size, so that no column is left on its own.
    fewest = packed(len(numbers))
    parts = min(packed(math.ceil(len(numbers) / len(fewest))), fewest, key=len)
    return [_slice(table, words + part, [needed[column] for column in words + part]) for part in parts]


def _needed(table: Table, column: int) -> float:
    """The width at which no cell wraps. Headers may wrap at spaces and hyphens."""
    cells = [
        text_width(line, row.style == "strong") + _INDENT * (row.style == "indent" and column == 0)
        for row in table.rows
        if row.style != "group"
        for line in row.cells[column].split("\n")
    ]
    words = table.columns[column].replace("-", "- ").split()
    header = [min(text_width(word, bold=True), _WIDEST_HEADER_WORD) for word in words]
    header.append(min(text_width(table.columns[column], bold=True) / _HEADER_LINES, _WIDEST_HEADER_WORD))
    if column < table.text_columns:
        header.append(min(text_width(table.columns[column], bold=True), _WIDEST_NUMBER))
    widest = max([0.0, *cells, *header])
    return _PADDING + (widest if column < table.text_columns else min(widest, _WIDEST_NUMBER))


def _share_out(room: float, wants: Sequence[float]) -> list[float]:
    """Small wants are met in full, and the large ones split what is left."""
    given = [0.0] * len(wants)
    for served, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        given[index] = min(wants[index], room / (len(wants) - served))
        room -= given[index]
    return given


def _row(row: Row, chosen: list[int], widths: list[float]) -> Row:
    """A row stays stacked only if one of its cells needs it."""
    cells = [row.cells[column] for column in chosen]
    flat = [cell.replace("\n(", " (") for cell in cells]
    fits = all(
        line == cell or text_width(line, row.style == "strong") + _PADDING <= width
        for line, cell, width in zip(flat, cells, widths, strict=True)
    )
    return Row(flat if fits else cells, row.style)


def _slice(table: Table, chosen: list[int], needed: list[float]) -> Slice:
    numbers = needed[table.text_columns :]
    widths = _share_out(PAGE_WIDTH - sum(numbers), needed[: table.text_columns]) + numbers
    columns = [table.columns[column] for column in chosen]
    header_wants = [
        max(0.0, max(text_width(line, bold=True) for line in header.split("\n")) + _PADDING - width)
        for header, width in zip(columns, widths, strict=True)
    ]
    extras = _share_out(PAGE_WIDTH - sum(widths), header_wants)
    widths = [width + extra for width, extra in zip(widths, extras, strict=True)]
    spare = (PAGE_WIDTH - sum(widths)) / len(widths)
    widths = [width + spare for width in widths]
    rows = [row if row.style == "group" else _row(row, chosen, widths) for row in table.rows]
    lines = sum(
        max(len(wrap(cell, width)) for cell, width in zip(row.cells, widths, strict=False)) for row in rows
    )
    shares = [100 * width / PAGE_WIDTH for width in widths]
    return Slice(columns, shares, rows, short=lines <= _UNBROKEN_LINES, airy=spare > _AIRY)
