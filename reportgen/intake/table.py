"""A table as a file held it, before any cell is interpreted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Ints
from reportgen.contracts.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from reportgen.errors import DataError
from reportgen.intake.labels import fold, fold_name, match_texts
from reportgen.intake.wording import all_together, did_you_mean, listed, shown

DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class Notation:
    """How a file writes its numbers. It settles only the cells that could be read both ways, like 1,234."""

    separator: str = ""  # of a text file's cells
    shown: DecimalMark | None = None  # by the file's wholly numeric columns
    declared: DecimalMark | None = None

    @property
    def trusts_point(self) -> bool:
        """Whether nothing casts doubt on the point as the decimal mark."""
        if self.declared:
            return self.declared == "point"
        return self.separator != ";" and self.shown != "comma"

    def can_group_by(self, mark: DecimalMark) -> bool:
        return mark == "comma" or self.separator != "," or self.declared == "comma"


@dataclass(frozen=True)
class Flaw:
    """Cells that the file's format shows to be unfit for use."""

    rows: Ints  # as in `Column.rows`
    problem: str
    remedy: str


@dataclass(frozen=True)
class Column:
    name: str
    origin: str  # the file's name, for messages
    rows: Ints  # (n,) as the user's editor shows them
    cells: pa.Array  # (n,) text or numbers
    label: str | None = None
    value_labels: Mapping[str, str] = field(default_factory=dict)  # from a folded code to its label
    is_coded: bool = False  # the file types it as text or as a factor, whatever it holds
    order: Sequence[str] = ()  # of an ordered factor's levels
    missing_codes: Sequence[str] = ()
    distinct: Sequence[str] = ()  # labels that the study says are no slips
    range: tuple[float | None, float | None] | None = None  # as the study declares it for a covariate
    notation: Notation = Notation()
    unit: str | None = None  # its cell in a row of units under the heading
    na_is_text: bool | None = None  # whether the file shows NA to be a word or a gap; None if it does neither
    is_windows_text: bool = False  # read so only because it is not UTF-8
    flaws: Sequence[Flaw] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Ints | Bools) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        cells = self.cells.filter(pa.array(rows)) if rows.dtype == bool else self.cells.take(rows)
        return replace(self, rows=self.rows[rows], cells=cells)

    def take_or_blank(self, rows: Ints) -> Self:
        """A row of -1 gives a blank cell, in row 0."""
        cells = self.cells.take(pa.array(rows, mask=rows < 0))
        return replace(self, rows=np.append(self.rows, 0)[rows], cells=cells)

    @property
    def holds_text(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))

    def may_hold(self, *texts: str) -> bool:
        """False only if no cell has any of these in it. One search of the raw bytes, which spares a pass by cells."""
        raw = self.cells.buffers()[2] if self.holds_text else None
        content = raw.to_pybytes() if raw else b""
        return any(text.encode() in content for text in texts)

    @cached_property
    def text(self) -> pa.Array:
        """Every cell as trimmed text, and empty where there is none."""
        return pc.utf8_trim_whitespace(as_strings(self.cells))

    @cached_property
    def encoded(self) -> pa.DictionaryArray:
        return self.text.dictionary_encode()

    @cached_property
    def index(self) -> Ints:
        """Each cell's place in `spellings`."""
        return np.asarray(self.encoded.indices)

    @cached_property
    def spellings(self) -> list[str]:
        """The distinct cells."""
        return list(self.encoded.dictionary.to_pylist())

    @cached_property
    def meanings(self) -> list[str]:
        """`spellings`, with each labelled code as its label."""
        if not self.value_labels:
            return self.spellings
        return [self.value_labels.get(fold(text), text) for text in self.spellings]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.index, minlength=len(self.encoded.dictionary))

    @property
    def place(self) -> str:
        return f"{self.origin}, column {shown(self.name)}"

    def commonest(self, among: Bools | None = None) -> str:
        """The values that the column holds, for a message."""
        order = np.argsort(-self.counts, kind="stable")
        order = order if among is None else order[among[order]]
        return listed([self.meanings[i] for i in order]) or "nothing"

    def match(self, labels: Sequence[str]) -> Ints:
        """For each of `spellings`, the index of the label that names it by code or by meaning, or -1."""
        by_code = match_texts(self.spellings, labels)
        if not self.value_labels:
            return by_code
        by_meaning = match_texts(self.meanings, labels)
        differ = by_code != by_meaning
        only_code, only_meaning = differ & (by_code >= 0), differ & (by_meaning >= 0)
        if not (only_code & only_meaning).any() and not set(by_code[only_code]) & set(by_meaning):
            return np.maximum(by_code, by_meaning)
        # Codes 1, 2, 3 labelled 0, 1, 2: only a reading that accounts for more of the values can be trusted.
        if only_code.sum() == only_meaning.sum():
            raise DataError(
                f"{self.place}: {listed(labels)} could be codes or their labels, and the two differ. "
                "Give the codes names that are not numbers, with `value_labels`."
            )
        return by_code if only_code.sum() > only_meaning.sum() else by_meaning

    def names(self, labels: Sequence[str]) -> list[str]:
        """The labels as the report shows them: a code gives way to its value label."""
        if not self.value_labels:
            return list(labels)
        found = dict(zip(self.match(labels).tolist(), self.meanings, strict=True))
        named = [found.get(index, label) for index, label in enumerate(labels)]
        return named if len(set(named)) == len(named) else list(labels)


def as_strings(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        # Arrow would write a long identifier as 1.23e+10.
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 1e15))
        if pc.all(is_whole).as_py():
            cells = cells.cast(pa.int64())
    return cells.cast(pa.string()).fill_null("")


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    sha256: str = ""
    sheets: Sequence[str] = ()  # of a workbook that has several; the one that was read comes first
    empty_rows: Sequence[int] = ()  # skipped, between the header and the last patient

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, columns=[column.take(rows) for column in self.columns])

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        named: dict[str, list[Column]] = {}
        for column in self.columns:
            named.setdefault(fold_name(column.name), []).append(column)
        return named

    def candidates(self, name: str) -> list[Column]:
        alike = self._by_name.get(fold_name(name), [])
        return [column for column in alike if column.name.strip() == name.strip()] or alike

    def find(self, name: str) -> Column | None:
        found = self.candidates(name)
        return found[0] if len(found) == 1 else None

    def __getitem__(self, name: str) -> Column:
        return self.candidates(name)[0]


def require_columns(tables: Sequence[Table], names: Iterable[str]) -> None:
    """Each name must be exactly one column of some table, and no two names the same column."""
    known = [column.name.strip() for table in tables for column in table.columns]
    problems: list[str] = []
    taken: dict[int, str] = {}
    for name in names:
        found = [columns for table in tables if (columns := table.candidates(name))]
        if not found:
            hint = (
                len(problems) < 30 and did_you_mean(name, known)
            ) or f"The columns are {listed(known, 15)}."
            problems.append(f"There is no column {shown(name)}. {hint}".rstrip())
        elif any(len(columns) > 1 for columns in found):
            problems.append(f"Several columns are named {shown(name)}. Rename all but one.")
        elif (other := taken.setdefault(id(found[0][0]), name)) != name:
            problems.append(f"{shown(other)} and {shown(name)} are the same column. Use one spelling.")
    if problems:
        raise DataError(all_together(" and ".join(table.name for table in tables), problems))


def require_size(name: str, n_rows: int, n_columns: int) -> None:
    for n, limit, noun in (
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if n > limit:
            raise DataError(f"{name} has {n:,} {noun}, past the limit of {limit:,}. Use an extract of it.")
