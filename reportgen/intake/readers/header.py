"""Where a table's headings are, among titles, and over how many rows they run."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from reportgen.intake.labels import as_number, fold_name

HEAD_ROWS = 100
_MOST_ROWS = 3  # of headings, as in "Week 12" over "Pain" over "At rest"
_SPANNING_SHARE = 0.7  # of the widest row's cells. A title has fewer

type Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    n_wanted: int
    """How many of the wanted columns it names."""
    top: int
    bottom: int
    """Its first and last rows, from zero."""

    @property
    def width(self) -> int:
        return _n_filled(self.names)

    def notes(self, name: str) -> list[str]:
        if self.top < self.bottom:
            return [f"{name}: the header is rows {self.top + 1} to {self.bottom + 1}."]
        return [f"{name}: the header is row {self.top + 1}."] * bool(self.top)


def find_header(head: Sequence[Row], wanted: Sequence[str]) -> Header:
    """The first rows that name the most wanted columns; failing that, the first that span the table."""
    names = {fold_name(name) for name in wanted}
    widths = list(map(_n_filled, head))
    if not any(widths):
        return Header([], 0, 0, 0)
    scores = [_n_wanted(row, names) for row in head]
    if max(scores) > 0:
        return _grown(head, max(range(len(head)), key=lambda row: (scores[row], widths[row], -row)), names)
    headers = (_grown(head, row, names) for row, width in enumerate(widths) if width > 1 or max(widths) == 1)
    return next(header for header in headers if header.width > _SPANNING_SHARE * max(widths))


def _n_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _n_wanted(row: Row, wanted: set[str]) -> int:
    return len(wanted & {fold_name(cell) for cell in row}) if wanted else 0


def _grown(head: Sequence[Row], row: int, wanted: set[str]) -> Header:
    """The header that includes this row, and each row beside it that completes its names."""
    header = Header(list(head[row]), _n_wanted(head[row], wanted), row, row)
    for _ in range(_MOST_ROWS - 1):
        grown = _with_row_below(head, header, wanted) or _with_row_above(head, header, wanted)
        if grown is None:
            break
        header = grown
    return header


def _with_row_below(head: Sequence[Row], header: Header, wanted: set[str]) -> Header | None:
    """A patient's row must never be taken for headings, so this asks for more than the row above does."""
    if header.bottom + 1 == len(head):
        return None
    upper, lower, *body = head[header.bottom :]
    grown = _stacked(head, header.top, header.bottom + 1, wanted)
    spans = _spans(upper, lower)
    names_more = grown.n_wanted > header.n_wanted
    if spans and names_more:
        return grown
    is_middle = bool(body) and _spans(lower, body[0]) and _heads(body[0], body[1:])
    return grown if (spans or names_more or is_middle) and _heads(lower, body) else None


def _with_row_above(head: Sequence[Row], header: Header, wanted: set[str]) -> Header | None:
    if header.top == 0:
        return None
    grown = _stacked(head, header.top - 1, header.bottom, wanted)
    n_before, n_after = (len(set(map(fold_name, one.names)) - {""}) for one in (header, grown))
    completes = _n_filled(head[grown.top]) > 1 and n_after > n_before and grown.n_wanted == header.n_wanted
    return grown if completes or grown.n_wanted > header.n_wanted else None


def _spans(upper: Row, lower: Row) -> bool:
    """Whether some heading stands over several cells of the lower row."""
    spread = _spread(upper, lower)
    return any(left and left == right for left, right in pairwise(spread))


def _spread(upper: Row, lower: Row) -> list[str]:
    """The heading over each filled cell of the lower row. A merged cell holds its text only at the left."""
    spread, heading = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        heading = (above.strip() or heading) if below.strip() else ""
        spread.append(heading)
    return spread


def _heads(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row has no number and no value of the rows below, and has words where they have numbers."""
    is_over_numbers = False
    for index, cell in enumerate(row):
        if cell.strip():
            below = [other[index].strip() for other in body if index < len(other)]
            if cell.strip() in below or as_number(cell) is not None:
                return False
            is_over_numbers |= sum(bool(re.match(r"-?\d", text)) for text in below) * 2 > _n_filled(below)
    return is_over_numbers


def _stacked(head: Sequence[Row], top: int, bottom: int, wanted: set[str]) -> Header:
    """Each column is named by its lowest heading, or by all of its headings where that alone would not do."""
    paths: list[list[str]] = [[] for _ in max(head[top : bottom + 1], key=len)]
    for row in reversed(head[top : bottom + 1]):
        spread = _spread(row, [" ".join(path) for path in paths])
        for path, (cell, shared) in zip(paths, zip_longest(row, spread, fillvalue=""), strict=True):
            if (heading := cell.strip() or shared) and heading not in path:
                path.insert(0, heading)
    choices = [[*(" ".join(path[start:]) for start in reversed(range(len(path)))), *path] for path in paths]
    n_columns = Counter(name for own in choices for name in set(map(fold_name, own)))
    names = []
    for own in choices:
        unique = [name for name in own if n_columns[fold_name(name)] == 1]
        names.append(next(iter([name for name in unique if fold_name(name) in wanted] or unique or own), ""))
    return Header(names, _n_wanted(names, wanted), top, bottom)
