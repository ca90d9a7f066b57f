"""Which of the point and the comma is the decimal mark. Only a cell such as 1,234 can be read both ways."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools
from reportgen.intake.labels import MISSING_NUMBERS
from reportgen.intake.table import DecimalMark, Notation

SIGN: dict[DecimalMark, str] = {"point": ".", "comma": ","}
OTHER: dict[DecimalMark, DecimalMark] = {"point": "comma", "comma": "point"}
SAMPLE = 2_000


def matches(texts: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def _pattern(mark: DecimalMark) -> str:
    decimal, thousands = SIGN[mark], SIGN[OTHER[mark]]
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"


@dataclass(frozen=True)
class Readings:
    """A column's distinct cells, and which of them are numbers under each decimal mark."""

    texts: pa.Array
    by: dict[DecimalMark, Bools]

    @classmethod
    def of(cls, texts: pa.Array, missing: Bools) -> Readings:
        return cls(texts, {mark: matches(texts, _pattern(mark)) & ~missing for mark in SIGN})

    def only(self, mark: DecimalMark) -> Bools:
        return self.by[mark] & ~self.by[OTHER[mark]]

    def bearing(self, mark: DecimalMark) -> Bools:
        return np.asarray(pc.match_substring(self.texts, SIGN[mark]))

    def two_way(self, mark: DecimalMark) -> Bools:
        return self.by["point"] & self.by["comma"] & self.bearing(mark)


def notation_of(columns: Iterable[pa.Array], separator: str) -> Notation:
    """With the decimal mark that the file's wholly numeric columns show, if they agree."""
    marks: set[DecimalMark] = set()
    for cells in columns:
        if pa.types.is_string(cells.type):
            texts = pc.utf8_trim_whitespace(cells[:SAMPLE].unique().drop_null())
            missing = np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_NUMBERS)))
            cell = Readings.of(texts, missing)
            marks |= {mark for mark in SIGN if (cell.by[mark] | missing).all() and cell.only(mark).any()}
    return Notation(separator, shown=marks.pop() if len(marks) == 1 else None)


def column_mark(cells: Readings, notation: Notation) -> tuple[DecimalMark, Bools]:
    """The column's decimal mark, and the cells that it does not settle."""
    doubtful = [mark for mark in SIGN if cells.two_way(mark).any()]
    mark = _settled(cells, doubtful, notation) if doubtful else None
    unsettled = np.zeros(len(cells.texts), dtype=bool)
    if mark is None:
        mark = max(SIGN, key=lambda mark: cells.only(mark).sum())
        unsettled = cells.two_way("point") | cells.two_way("comma")
    if mark == "comma" and not notation.can_group_by("point"):
        unsettled |= cells.by["comma"] & cells.bearing("point")
    return mark, unsettled


def _settled(cells: Readings, doubtful: list[DecimalMark], notation: Notation) -> DecimalMark | None:
    """The decimal mark of a column that has cells such as 1,234, or None if it is open to doubt."""
    if notation.declared:
        is_contradicted = cells.only(OTHER[notation.declared]).sum() > cells.only(notation.declared).sum()
        return None if is_contradicted else notation.declared
    if len(doubtful) > 1:
        return None
    own, other = doubtful[0], OTHER[doubtful[0]]
    n_doubtful, can_group = int(cells.two_way(own).sum()), notation.can_group_by(own)
    enough = max(min(3, n_doubtful), n_doubtful / 20)  # fewer could be slips
    if cells.only(own).sum() >= enough:
        return own
    if cells.only(other).any():
        if not can_group:
            return own if cells.only(other).sum() < n_doubtful else None
        return other if (cells.only(other) & cells.bearing(own)).sum() >= enough else None  # as in 1,234.5

    # The column's own cells say nothing, but for this: 998 beside 1,200 suggests thousands.
    looks_grouped = bool(matches(cells.texts, r"^[-+]?[1-9]\d\d$").any())
    if own == "point" and (notation.trusts_point or not (can_group or looks_grouped)):
        return own
    if notation.shown == own and not looks_grouped:
        return own
    if notation.shown == other and can_group and (looks_grouped or notation.separator == ","):
        return other
    return None
