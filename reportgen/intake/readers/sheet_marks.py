"""What calamine does not tell of a sheet's cells, read from the XML of an .xlsx or .ods file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import product
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, is_zipfile

type Cell = tuple[int, int]  # its row and column, from zero

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # in a number format, where % does not scale
_FORMULA_WITHOUT_RESULT = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^>]*/>)(?!\s*<(?:\w+:)?v>(?!0<)[^<])")
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Marks:
    unsaved: list[Cell] = field(default_factory=list)  # formulas that no spreadsheet program has worked out
    percents: list[Cell] = field(default_factory=list)
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)  # only of an .ods


def read_marks(content: bytes, sheet: str, n_rows: int, n_columns: int) -> Marks:
    """The binary formats, .xls and .xlsb, give none."""
    if not is_zipfile(BytesIO(content)):
        return Marks()
    with ZipFile(BytesIO(content)) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _excel_marks(archive, sheet)
        if "content.xml" in archive.namelist():
            return _open_document_marks(archive.read("content.xml"), sheet, n_rows, n_columns)
    return Marks()


def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return sum(int(26**place) * (ord(letter) - ord("A") + 1) for place, letter in enumerate(letters[::-1]))


def _excel_marks(archive: ZipFile, sheet: str) -> Marks:
    book = fromstring(archive.read("xl/workbook.xml"))
    content, percent_styles = _excel_sheet(archive, book, sheet), _percent_styles(archive)
    marks = Marks()
    if not percent_styles and not _FORMULA_WITHOUT_RESULT.search(content):
        return marks
    results: dict[int, dict[Cell, str]] = {}  # each column's formulas
    for place, cell in _excel_cells(content):
        if cell.get("s", "0") in percent_styles:
            marks.percents.append(place)
        if cell.find("{*}f") is not None:
            result = cell.findtext("{*}v")
            if result or (result == "" and cell.get("t") == "str"):
                results.setdefault(place[1], {})[place] = result
            else:
                marks.unsaved.append(place)
    # XlsxWriter saves 0 for every formula, and asks the program that opens the file to work them out.
    if any(one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("{*}calcPr")):
        marks.unsaved += [place for own in results.values() if set(own.values()) == {"0"} for place in own]
    return marks


def _excel_sheet(archive: ZipFile, book: Element, sheet: str) -> bytes:
    entry = next(one for one in book.iterfind(".//{*}sheet") if one.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(PurePosixPath("/xl", target).as_posix().lstrip("/"))


def _percent_styles(archive: ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT_FORMATS | {
        one.get("numFmtId")
        for one in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL_TEXT.sub("", one.get("formatCode", ""))
    }
    cell_styles = styles.iterfind("{*}cellXfs/{*}xf")
    return {str(index) for index, style in enumerate(cell_styles) if style.get("numFmtId") in formats}


def _excel_cells(content: bytes) -> Iterator[tuple[Cell, Element]]:
    """A row or a cell that does not give its place follows the one before."""
    row = 0
    for _, element in iterparse(BytesIO(content)):
        if element.tag.endswith("}row"):
            row = int(element.get("r", row + 1))
            column = 0
            for cell in element:
                column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                yield (row - 1, column - 1), cell
            element.clear()


def _open_document_marks(content: bytes, sheet: str, n_rows: int, n_columns: int) -> Marks:
    marks = Marks()
    if not re.search(rb'"percentage"|:formula=|:number-rows-spanned=', content):
        return marks
    for (top, left), height, width, cell in _open_document_cells(content, sheet):
        # A repeat may run to the edge of the sheet, far past the table.
        places = product(range(top, min(top + height, n_rows)), range(left, min(left + width, n_columns)))
        kind = cell.get(f"{_OFFICE}value-type")
        if kind == "percentage":
            marks.percents += places
        elif cell.get(f"{_TABLE}formula") and kind is None and len(cell) == 0:
            marks.unsaved += places
        if n_spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 0)):
            marks.merged.append(((top, left), (top + n_spanned - 1, left)))
    return marks


def _open_document_cells(content: bytes, sheet: str) -> Iterator[tuple[Cell, int, int, Element]]:
    """Each cell that says something, with the rows and the columns over which it is repeated."""
    row, is_inside = 0, False
    for event, element in iterparse(BytesIO(content), events=("start", "end")):
        if element.tag == f"{_TABLE}table":
            is_inside = event == "start" and element.get(f"{_TABLE}name") == sheet
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            if is_inside:
                height = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                column = 0
                for cell in element:
                    width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula"):
                        yield (row, column), height, width, cell
                    column += width
                row += height
            element.clear()
