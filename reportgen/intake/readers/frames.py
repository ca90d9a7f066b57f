"""Typed tables that are already in memory."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.contracts.forms import as_text
from reportgen.intake.readers.times import duration_text, duration_texts
from reportgen.intake.table import Column, Flaw, Table, require_size

_UNREAD = "(not read)"


def read_frame(frame: pd.DataFrame) -> Table:
    name = "the data frame"
    require_size(name, *frame.shape)
    indexes = [level for level in frame.index.names if level is not None and level not in frame.columns]
    series = [
        *frame.items(),
        *((level, frame.index.get_level_values(level).to_series()) for level in indexes),
    ]
    columns = [typed_column(str(as_text(key)), name, from_series(values)) for key, values in series]
    digest = sha256()
    for column in columns:
        digest.update(repr((column.name, column.is_coded, column.order)).encode())
        digest.update(pd.util.hash_array(column.cells.to_numpy(zero_copy_only=False)).tobytes())
    return Table(name, columns, sha256=digest.hexdigest())


def from_series(series: pd.Series) -> pa.Array:
    try:
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = series.cat.rename_categories(cell_text)  # such as the intervals of `pd.cut`
        return pa.array(series, from_pandas=True)
    except pa.ArrowException, OverflowError, ValueError, TypeError:
        return from_objects(series.astype(object).where(series.notna(), None))


def cell_text(value: Any) -> str:
    """A true 1.234 among text gains a zero, so that its point can never be taken to group thousands."""
    text = duration_text(value.total_seconds()) if isinstance(value, timedelta) else str(as_text(value))
    return f"{text}0" if isinstance(value, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text


def from_objects(values: Iterable[Any]) -> pa.Array:
    """Cells of mixed types, as they would be typed."""
    texts = (None if value is None else cell_text(value).encode(errors="replace") for value in values)
    return pa.array(list(texts), pa.string())


def typed_column(name: str, origin: str, cells: pa.Array | pa.ChunkedArray) -> Column:
    """A column of text or numbers from any Arrow type. Rows count from 1."""
    try:
        cells.validate(full=True)
        return _converted(
            name, origin, cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        )
    except (pa.ArrowException, OverflowError, LookupError, ValueError) as fault:
        problem = f"values of the type {cells.type} cannot be read ({type(fault).__name__})"
        return unreadable_column(name, origin, len(cells), problem, "Save the column as text or numbers.")


def unreadable_column(name: str, origin: str, n_rows: int, problem: str, remedy: str) -> Column:
    """A column that does no harm until a study uses it."""
    column = _converted(name, origin, pa.repeat(_UNREAD, n_rows))
    return replace(column, flaws=[Flaw(column.rows, problem, remedy)])


def _converted(name: str, origin: str, cells: pa.Array) -> Column:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        order = typed_column(name, origin, cells.dictionary).text.to_pylist() if kind.ordered else ()
        return replace(typed_column(name, origin, cells.dictionary_decode()), is_coded=True, order=order)
    if pa.types.is_boolean(kind):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_floating(kind):
        cells = cells.cast(pa.float32()) if pa.types.is_float16(kind) else cells
        cells = pc.if_else(pc.is_nan(cells), pa.scalar(None, cells.type), cells)
    elif pa.types.is_duration(kind):
        cells = duration_texts(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    elif not pa.types.is_integer(kind):
        try:
            cells = cells.cast(pa.string())
        except pa.ArrowException:
            cells = from_objects(cells.to_pylist())
    return Column(name, origin, np.arange(1, len(cells) + 1, dtype=np.int32), cells, na_is_text=True)
