"""CDISC Dataset-JSON 1.1: one object, or NDJSON with a line of metadata and then a line a row.

DSJC is NDJSON, compressed.
"""

import zlib
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from reportgen.errors import DataError
from reportgen.intake.readers.frames import from_objects, typed_column
from reportgen.intake.readers.request import Request
from reportgen.intake.table import Notation, Table, require_size

_NUMBERS = ("decimal", "double", "float", "integer")
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS  # the standard names zlib, and its own examples are gzip


class _Variable(BaseModel):
    name: str
    label: str | None = None
    dataType: str = ""


class _Metadata(BaseModel):
    records: int
    columns: list[_Variable]


def read(request: Request) -> Table:
    name = request.name
    if request.suffix == ".dsjc":
        request = replace(request, content=_unpacked(request))
    text, is_windows_text = request.text()
    is_lines = request.suffix != ".json"
    first, _, rest = text.lstrip().partition("\n") if is_lines else (text, "", "")
    with request.parsing("Dataset-JSON"):
        document = from_json(first)
    try:
        meta = _Metadata.model_validate(document)
    except ValidationError:
        raise DataError(
            f"{name} is not CDISC Dataset-JSON 1.1, which has `records`, `columns` and `rows`. "
            "Export it in that version, or as CSV."
        ) from None
    require_size(name, max(meta.records, rest.count("\n") - 1), len(meta.columns))
    rows = document.get("rows", [])
    if is_lines:
        rows = [_row(line, number, name) for number, line in enumerate(rest.split("\n"), 2) if line.strip()]
    if not isinstance(rows, list) or len(rows) != meta.records:
        found = len(rows) if isinstance(rows, list) else 0
        raise DataError(f"{name} declares {meta.records:,} records, but has {found:,}. Copy it again, whole.")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(meta.columns):
            raise DataError(
                f"{name}, row {number}: expected a list of {len(meta.columns)} values. Export it again."
            )
    columns = [
        replace(
            typed_column(variable.name, name, _cells(values)),
            label=variable.label or None,
            is_coded=variable.dataType == "string",
            # In a number that is written as text, the standard allows a comma only between thousands.
            notation=Notation(declared="point" if variable.dataType in _NUMBERS else None),
            is_windows_text=is_windows_text,
        )
        for variable, values in zip(meta.columns, zip(*rows, strict=True), strict=False)
    ]
    return Table(name, columns)


def _unpacked(request: Request) -> bytes:
    stream = zlib.decompressobj(_ZLIB_OR_GZIP)
    with request.parsing("compressed Dataset-JSON"):
        content = stream.decompress(request.content, request.unpacked_limit + 1)
    request.require_unpacked_size(len(content))
    if not stream.eof:
        raise DataError(f"{request.name} is cut short. Copy it again.")
    return content


def _row(line: str, number: int, name: str) -> Any:
    try:
        return from_json(line)
    except ValueError:
        raise DataError(f"{name}, line {number} is not valid JSON. Copy or export the file again.") from None


def _cells(values: tuple[Any, ...]) -> pa.Array:
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError:
        return from_objects(values)
