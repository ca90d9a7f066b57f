"""Excel and OpenDocument workbooks."""

import re
from dataclasses import replace
from io import BytesIO
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from reportgen.contracts.limits import MAX_SHEET_CELLS
from reportgen.errors import DataError
from reportgen.intake.labels import fold_name
from reportgen.intake.readers.frames import cell_text
from reportgen.intake.readers.grid import grid_table
from reportgen.intake.readers.header import HEAD_ROWS, Header, find_header
from reportgen.intake.readers.meaning import UNSAVED
from reportgen.intake.readers.request import Request
from reportgen.intake.readers.sheet_marks import Marks, column_number, read_marks
from reportgen.intake.table import Flaw, Table, require_size
from reportgen.intake.wording import did_you_mean, listed, shown

_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\b[^>]*?\br=[\"']([A-Z]+)([0-9]+)[\"'][^>]*(?<!/)>")
_LONG_DURATION = r"^(-?)PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S$"  # how the library leaves one in an .ods
_BETWEEN_SCALES = 10  # halfway, in ratio, from a fraction to a percentage
_MANY_PATIENTS = 20  # more rows than a table of results or of sites usually has
_CODEBOOK_HEADING = re.compile(r"(variable|field|column)( / field)?( name)?|var ?name")


def read(request: Request) -> Table:
    with request.parsing("a workbook"):
        _require_bounded(request)
        book = CalamineWorkbook.from_filelike(BytesIO(request.content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheet_name = (
            _named_sheet(request, names) if request.reading.sheet else _best_sheet(request, book, names)
        )
        has_merges = request.suffix != ".ods"  # the library cannot tell them there
        sheet = book.get_sheet_by_name(sheet_name, load_merged_cells=has_merges)
        header, rows = _header(sheet, request), _rows(sheet)
        marks = read_marks(request.content, sheet_name, len(rows), len(rows[0]) if rows else 0)
        merged = sheet.merged_cell_ranges if has_merges else marks.merged
    name = request.name if len(names) == 1 else f"{request.name}, sheet {shown(sheet_name)}"
    if header.width == 0:
        raise DataError(f"{name} has no header row in its first {HEAD_ROWS} rows.")
    start, width = header.bottom + 1, len(header.names)
    require_size(name, len(rows) - start, width)
    for row, column in marks.unsaved:
        if start <= row < len(rows) and column < width:
            rows[row][column] = UNSAVED
    percents = _percent_rows(marks, rows, start, request)
    # A cell merged down several rows shows its value beside each of them.
    for (top, left), (bottom, _) in merged:
        if top >= start and left < width:
            for cells in rows[top + 1 : bottom + 1]:
                cells[left] = rows[top][left]
    columns = [column[1:] for column in zip(*rows[header.bottom :], strict=True)]
    known = {i: {"flaws": _two_scales(columns[i], own, start, request)} for i, own in percents.items()}
    table = grid_table(name, header.names, list(map(_cells, columns)), start + 1, known=known)
    notes = [f"{request.name}: the patients were read from the sheet {shown(sheet_name)}."] * (len(names) > 1)
    wanted = set(map(fold_name, request.wanted))
    if scaled := [header.names[i] for i in percents if fold_name(header.names[i]) in wanted]:
        notes.append(f"{name}: the percentages in {listed(scaled)} were read as stored, so that 57% is 0.57.")
    sheets = sorted(names, key=lambda other: other != sheet_name) if len(names) > 1 else []
    return replace(table, name=request.name, notes=notes + header.notes(name) + table.notes, sheets=sheets)


def _is_number(cell: Any) -> bool:
    return type(cell) in (float, int)


def _percent_rows(marks: Marks, rows: list[list[Any]], start: int, request: Request) -> dict[int, list[int]]:
    """Each column's numbers that are formatted as percentages. They are scaled in place if the study asks."""
    percents: dict[int, list[int]] = {}
    for row, column in marks.percents:
        if start <= row < len(rows) and column < len(rows[row]) and _is_number(rows[row][column]):
            if request.reading.percent == "shown":
                rows[row][column] = float(f"{100 * rows[row][column]:.15g}")
            elif request.reading.percent is None:
                percents.setdefault(column, []).append(row - start)
    return percents


def _two_scales(cells: tuple[Any, ...], percents: list[int], start: int, request: Request) -> list[Flaw]:
    """57% is stored as 0.57. That fits beside a plain 0.61, and not beside a plain 61."""
    sizes = np.array([abs(cell) if _is_number(cell) else 0.0 for cell in cells])
    stored, plain = (own[own > 0] for own in (sizes[percents], np.delete(sizes, percents)))
    if not len(stored) or not len(plain):
        return []
    is_alike = np.median(plain) < _BETWEEN_SCALES * np.median(stored)
    if is_alike and plain.max() <= max(1, 2 * stored.max()):
        return []
    problem = "some cells are formatted as percentages, which store 57% as 0.57, and others are plain numbers"
    remedy = (
        f"Give the column one format, or write `data: {{file: {request.name}, percent: shown}}` to read 57% as "
        "57, or `percent: stored` to read it as 0.57."
    )
    return [Flaw(np.array(percents) + start + 1, problem, remedy)]


def _require_bounded(request: Request) -> None:
    """The library unpacks a whole sheet into a full grid, so both sizes are measured beforehand."""
    if not is_zipfile(BytesIO(request.content)):
        return
    with ZipFile(BytesIO(request.content)) as archive:
        request.require_unpacked_size(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # Reading stops at the declared size and checks the sum, so a false size is caught here.
            with archive.open(member) as file:
                content = file.read(member.file_size + 1)
            letters, height = set(), 0
            for cell in _FILLED_CELL.finditer(content):
                letters.add(cell[1][:9].decode())
                height = max(height, int(cell[2]))
            if height * max(map(column_number, letters), default=0) > MAX_SHEET_CELLS:
                corner = f"{max(letters, key=column_number)}{height}"
                raise DataError(
                    f"{request.name} has a sheet that spans A1:{corner}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete any stray cell far from the table, or save it as CSV."
                )


def _named_sheet(request: Request, names: list[str]) -> str:
    wanted = request.reading.sheet or ""
    found = [name for name in names if name == wanted] or [
        n for n in names if fold_name(n) == fold_name(wanted)
    ]
    if len(found) != 1:
        hint = did_you_mean(wanted, names)
        raise DataError(
            f"{request.name} has no sheet {shown(wanted)}. {hint}Its sheets are {listed(names, 20)}."
        )
    return found[0]


def _best_sheet(request: Request, book: CalamineWorkbook, names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    headers = {name: _header(sheet, request) for name, sheet in sheets.items()}
    fit: dict[str, tuple[int, bool, bool, int]] = {}
    for name, header in headers.items():
        # With no columns to look for, as in a draft: the first long list of patients, else the largest.
        columns = list(zip(*_rows(sheets[name], HEAD_ROWS)[header.bottom + 1 :], strict=True))
        others = [other for other in headers.values() if other is not header]
        lists_patients = header.width > 2 and _lists_patients(columns)
        size = 0 if lists_patients else sheets[name].height * header.width
        fit[name] = (header.n_wanted, not _is_codebook(header, columns, others), lists_patients, size)
    best = max(names, key=lambda name: fit[name])
    rivals = [name for name in names if fit[name][0] == len(set(map(fold_name, request.wanted)))]
    if request.wanted and len(rivals) > 1:
        raise DataError(
            f"{request.name}: the sheets {listed(rivals)} all have the columns that are needed. Choose "
            f"one with `{{file: {request.name}, sheet: {rivals[0]}}}`, or save it as a file of its own."
        )
    return best


def _lists_patients(columns: list[tuple[Any, ...]]) -> bool:
    """Whether one of the first columns tells many rows apart, and some later column holds numbers."""
    has_id = any(len(set(map(_text, cells))) == len(cells) >= _MANY_PATIENTS for cells in columns[:3])
    return has_id and any(sum(map(_is_number, cells)) * 2 > len(cells) for cells in columns[1:])


def _is_codebook(header: Header, columns: list[tuple[Any, ...]], others: list[Header]) -> bool:
    """Whether it has a column of variables: by its heading, or as it lists most of another sheet's."""
    if any(_CODEBOOK_HEADING.fullmatch(fold_name(name)) for name in header.names[:3]):
        return True
    lists = [{fold_name(_text(cell)) for cell in cells} - {""} for cells in columns[:3]]
    headings = [set(map(fold_name, other.names)) - {""} for other in others if other.width > 2]
    return any(len(own & names) * 2 > min(len(names), HEAD_ROWS) for own in lists for names in headings)


def _rows(sheet: CalamineSheet, n_rows: int | None = None) -> list[list[Any]]:
    if sheet.start is None:
        return []
    return sheet.to_python(skip_empty_area=False, nrows=n_rows, preserve_errors=True)


def _header(sheet: CalamineSheet, request: Request) -> Header:
    return find_header([list(map(_text, row)) for row in _rows(sheet, HEAD_ROWS)], request.wanted)


def _text(cell: Any) -> str:
    return cell.value if isinstance(cell, CellError) else cell_text(cell)


def _cells(column: tuple[Any, ...]) -> pa.Array:
    if all(type(cell) in (float, int) or cell == "" for cell in column):
        return pa.array([None if cell == "" else float(cell) for cell in column], pa.float64())
    texts = pa.array([cell if isinstance(cell, str) else _text(cell) for cell in column], pa.string())
    return pc.replace_substring_regex(texts, _LONG_DURATION, r"\1\2:\3:\4")
