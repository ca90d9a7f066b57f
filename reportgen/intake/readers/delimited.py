"""CSV and TSV. Every cell is read as text, so that nothing is lost to a guess at its type."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from io import StringIO
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.contracts.limits import MAX_ROWS
from reportgen.errors import DataError
from reportgen.intake.labels import as_number
from reportgen.intake.notation import SAMPLE, matches
from reportgen.intake.readers.grid import grid_table
from reportgen.intake.readers.header import HEAD_ROWS, Header, find_header
from reportgen.intake.readers.request import Request
from reportgen.intake.table import Table, require_size
from reportgen.intake.wording import all_together, counted

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 2_000_000
_BATCH_CELLS = 200_000
_NA = "NA"


@dataclass
class _Body:
    cells: list[pa.Array]
    """Null for a bare NA, in a file that has quotes."""
    widths: dict[int, int] = field(default_factory=dict)
    """The number of cells in each row that does not fit the header, by the row's number."""


def read(request: Request) -> Table:
    name = request.name
    text, is_windows_text = request.text()
    if "\r" in text:
        text = re.sub(r"\r+\n?", _line_ends, text) if "\r\r" in text else text.replace("\r\n", "\n")
        text = text.replace("\r", "\n")
    text = text.rstrip("\n")
    n_lines = text.count("\n") + 1
    if n_lines > MAX_ROWS + HEAD_ROWS:
        require_size(name, n_lines - 1, 0)
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise DataError(
            f"{name}, row {line}: there is a NUL character, so the file is damaged. Export it again."
        )

    heads = {separator: _head(text, separator) for separator in _SEPARATORS}
    headers = {separator: find_header(head, request.wanted) for separator, head in heads.items()}
    separator = max(_SEPARATORS, key=lambda s: (headers[s].n_wanted, headers[s].width, -headers[s].bottom))
    header = headers[separator]
    if header.width == 0:
        raise DataError(f"{name} has no header row in its first {HEAD_ROWS} rows.")
    names = header.names
    require_size(name, n_lines - header.bottom - 1, len(names))

    if n_lines * len(names) > max(10_000_000, 20 * len(text)):
        raise DataError(f"{name} is mostly empty lines, under {len(names):,} columns. Remove them.")

    body = _regular_body(text, separator, heads[separator], header, n_lines)
    body = body or _irregular_body(name, text, separator, header, names)
    cells, known = [], {}
    for index, (own, na_is_text) in enumerate(_with_na_told(body.cells, text)):
        cells.append(own)
        known[index] = {"na_is_text": na_is_text, "is_windows_text": is_windows_text}
    table = grid_table(name, names, cells, header.bottom + 2, separator, known)
    if header.n_wanted or not request.wanted:  # or else the missing columns are the fault to report
        _require_rectangular(table, body, len(names))
    return replace(table, notes=header.notes(name) + table.notes)


def _with_na_told(columns: list[pa.Array], text: str) -> Iterator[tuple[pa.Array, bool | None]]:
    """Each column, and whether its quotes show NA to be a word. R quotes text, and leaves its gaps bare."""
    is_ever_quoted = f'"{_NA}"' in text
    has_quoted_na = [is_ever_quoted and bool(pc.any(pc.equal(cells, _NA)).as_py()) for cells in columns]
    # A program that quotes the gaps among its numbers too tells nothing by its quotes.
    tells = not any(
        has and _first_word(cells) is None for has, cells in zip(has_quoted_na, columns, strict=True)
    )
    for cells, has in zip(columns, has_quoted_na, strict=True):
        if has and tells:
            yield cells.fill_null(""), True
        elif cells.null_count:
            word = _first_word(cells)
            yield cells.fill_null(_NA), False if word and f'"{word}"' in text[:_HEAD_CHARACTERS] else None
        else:
            yield cells, None


def _first_word(cells: pa.Array) -> str | None:
    """An early cell that is no number and no gap, and that would need no quotes."""
    texts = cells[:SAMPLE].drop_null()
    words = texts.filter(pa.array(matches(texts, r'^[^",;|\t\n]*\pL[^",;|\t\n]*$'))).unique().to_pylist()
    return next((word for word in words if word != _NA and as_number(word) is None), None)


def _line_ends(run: re.Match[str]) -> str:
    """Python's csv module, misused on Windows, ends each row with CR CR LF."""
    return "\n" if run[0].endswith("\n") else run[0]


def _records(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)


def _head(text: str, separator: str) -> list[list[str]]:
    head: list[list[str]] = []
    try:
        head.extend(islice(_records(text[:_HEAD_CHARACTERS], separator), HEAD_ROWS))
    except csv.Error:
        return head  # the body's reader names the row
    return head


def _regular_body(
    text: str, separator: str, head: list[list[str]], header: Header, n_lines: int
) -> _Body | None:
    """The quick way, for a file in which each line is one row, all of one width."""
    n_skipped, width = header.bottom + 1, len(header.names)
    if f'{separator} "' in text or any("\n" in cell for row in head[:n_skipped] for cell in row):
        return None
    # Rows may end in a spare separator or two, which the header lacks.
    n_cells = max(map(len, [header.names, *head[n_skipped : n_skipped + 1]]))
    names = [str(index) for index in range(min(n_cells, width + 2))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=n_skipped, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[_NA],
                strings_can_be_null='"' in text,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    has_spare_cells = any(spare.unique().to_pylist() != [""] for spare in table.columns[width:])
    if has_spare_cells or len(table) != n_lines - n_skipped:
        return None
    return _Body([column.combine_chunks() for column in table.columns[:width]])


def _irregular_body(name: str, text: str, separator: str, header: Header, names: list[str]) -> _Body:
    body, width = _Body([]), len(names)
    if '"' in text and _NA in text:
        # Python's reader does not say which cells were quoted, so a bare NA is marked by a character that none has.
        edge = re.escape(separator) + r"\n"
        text = re.sub(rf'("[^"]*")|(?<=[{edge}]){_NA}(?![^{edge}])', lambda found: found[1] or "\0", text)
    n_named = max(index for index, heading in enumerate(names, 1) if heading.strip())
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    batch: list[list[str]] = []
    padded: dict[int, int] = {}
    last_can_be_blank, row = False, header.bottom + 1

    def flush() -> None:
        for chunk, cells in zip(chunks, zip(*batch, strict=True), strict=False):
            chunk.append(pa.array(cells, pa.string()))
        batch.clear()

    try:
        for row, record in enumerate(
            islice(_records(text, separator), header.bottom + 1, None), header.bottom + 2
        ):
            joined = "".join(record)
            if "\n" in joined and any(_swallows_rows(cell, separator, width) for cell in record):
                raise csv.Error
            if len(record) == width:
                last_can_be_blank |= not record[-1].strip() and bool(joined.strip())
            elif len(record) > width and not "".join(record[width:]).strip():
                padded[row] = len(record)
            elif joined.strip() and len(record) != n_named:
                body.widths[row] = len(record)
                record = [" ".join(record)] if record[0].startswith("#") else record
            batch.append(record if len(record) == width else (record + [""] * width)[:width])
            if len(batch) * width >= _BATCH_CELLS:
                flush()
    except csv.Error:
        raise DataError(
            f"{name}, near row {row}: a quotation mark is opened and not closed, or a cell is longer than "
            f"{csv.field_size_limit():,} characters. Close or remove the mark."
        ) from None
    flush()
    # A spare separator at the end is harmless, unless a stray one could have pushed a blank last cell there.
    if last_can_be_blank:
        body.widths |= padded
    for chunk in chunks:
        cells = pa.chunked_array(chunk, pa.string()).combine_chunks()
        body.cells.append(pc.if_else(pc.equal(cells, "\0"), None, pc.replace_substring(cells, "\0", _NA)))
    return body


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    return "\n" in cell and cell.count(separator) >= width - 1


def _require_rectangular(table: Table, body: _Body, width: int) -> None:
    if not table.columns or not body.widths:
        return
    ragged = np.intersect1d(table.columns[0].rows, list(body.widths)).tolist()
    if ragged:
        rows = ", ".join(f"row {row} has {counted(body.widths[row], 'cell')}" for row in ragged[:5])
        more = f", and {counted(len(ragged) - 5, 'more row')}" * (len(ragged) > 5)
        remedy = (
            "Put quotes around a cell that holds the separator, give every column a heading, and check that "
            "the file was not cut short."
        )
        if sum(body.widths[row] == width + 1 for row in ragged) * 2 > len(table):
            remedy = (
                "If each row starts with a row name, as R's `write.table` writes it, save the file with "
                "`row.names = FALSE` or `write.csv`. Otherwise give every column a heading."
            )
        problem = f"The header has {counted(width, 'column')}, but {rows}{more}. {remedy}"
        raise DataError(all_together(table.name, [problem]))
