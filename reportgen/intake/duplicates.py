"""Patients who were entered twice, where no repeated identifier shows it."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from reportgen.arrays import Bools, Ints
from reportgen.intake.faults import Faults
from reportgen.intake.table import Column, Table

_MANY_VALUES = 20
_LONG_RUN = 10


def require_no_copies(table: Table, ids: Column | None, faults: Faults) -> None:
    # A column with no heading numbers the rows, copies and all.
    columns = [column for column in table.columns if column is not ids and column.name.strip()]
    if ids is None:
        first = _first_alike(columns, np.zeros(len(table), dtype=np.int64))
        copies = first != np.arange(len(table))
        if is_multiplied(np.bincount(first)) or (
            _is_beyond_chance(first, copies) and any(len(c.cells.unique()) >= _MANY_VALUES for c in columns)
        ):
            rows, at = columns[0].rows, copies.argmax()
            faults.add(
                f"{table.name}: {copies.sum():,} rows are exact copies of earlier ones, such as row "
                f"{rows[at]} of row {rows[first[at]]}. Remove the copies. If they are different patients, "
                "add a column that tells them apart, and name it as `id`."
            )
    elif ids.holds_text:
        recased = pc.utf8_lower(ids.text).dictionary_encode()
        if len(recased.dictionary) < len(ids):
            first = _first_alike(columns, np.asarray(recased.indices, dtype=np.int64))
            problem = "but for the case of the identifier, these rows are copies of earlier ones"
            faults.cells(ids, first != np.arange(len(ids)), problem, "Remove the copies.")


def _first_alike(columns: Sequence[Column], group: Ints) -> Ints:
    """For each row, the first row of its group that has the same cells."""
    first, rows = np.arange(len(group)), np.arange(len(group))
    for column in columns:
        cells = column.cells.take(rows).dictionary_encode(null_encoding="encode")
        pairs = group * len(cells.dictionary) + np.asarray(cells.indices)
        group = np.asarray(pc.dictionary_encode(pairs).indices, dtype=np.int64)
        is_tied = np.bincount(group)[group] > 1
        rows, group = rows[is_tied], group[is_tied]
        if len(rows) == 0:
            return first
    _, start, group = np.unique(group, return_index=True, return_inverse=True)
    first[rows] = rows[start][group]
    return first


def is_multiplied(counts: Ints) -> bool:
    """Coarse rows come in unequal numbers, which share a factor only if each patient has that many rows."""
    counts = counts[counts > 0]
    return bool(len(counts) >= _MANY_VALUES and np.gcd.reduce(counts) > 1 and len(np.unique(counts)) > 2)


def _is_beyond_chance(first: Ints, copies: Bools) -> bool:
    """Coarse data repeat rows by chance, but never a long run in order, nor nearly all equally often."""
    follows = copies[1:] & copies[:-1] & (np.diff(first) == 1)
    longest_run = np.diff(np.flatnonzero(np.concatenate([[True], ~follows, [True]]))).max()
    n_with = np.bincount(np.bincount(first), minlength=3)  # distinct rows, by how often they occur
    return bool(longest_run >= _LONG_RUN or n_with[2:].max() >= 0.8 * n_with[1:].sum())
