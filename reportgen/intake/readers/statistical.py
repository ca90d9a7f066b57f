"""SAS, Stata and SPSS files, with their variable and value labels."""

import re
from dataclasses import replace
from io import BytesIO
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from reportgen.contracts.forms import as_text
from reportgen.errors import DataError
from reportgen.intake.labels import fold
from reportgen.intake.readers.frames import from_series, typed_column, unreadable_column
from reportgen.intake.readers.meaning import name_the_encoding
from reportgen.intake.readers.request import Request
from reportgen.intake.readers.times import shown_as_time
from reportgen.intake.table import Column, Table, require_size

_FORMATS = {
    ".xpt": ("a SAS transport file", "sas", pyreadstat.read_xport),
    ".sas7bdat": ("a SAS data set", "sas", pyreadstat.read_sas7bdat),
    ".dta": ("a Stata file", "stata", pyreadstat.read_dta),
    ".sav": ("an SPSS file", "spss", pyreadstat.read_sav),
    ".zsav": ("an SPSS file", "spss", pyreadstat.read_sav),
}
_CARD = 80  # a transport file is a run of 80-byte records, the last padded with spaces
_UNICODE_STATA = re.compile(rb"<stata_dta><header><release>1(1[89]|2\d)")
_BYTES = "ISO-8859-1"  # a character for each byte, so that the library hands the bytes over as they are


def read(request: Request) -> Table:
    kind, program, reader = _FORMATS[request.suffix]
    name = request.name
    encoding = None if _declares_encoding(request) else _BYTES
    with request.parsing(kind):
        _, meta = reader(BytesIO(request.content), metadataonly=True, encoding=encoding)
        n_rows = _transport_rows(request, meta) if request.suffix == ".xpt" else meta.number_rows
        require_size(name, n_rows or 0, meta.number_columns)
        # The library's own dates fail the whole file on one bad value, and its times wrap at 24 hours.
        frame, meta = reader(BytesIO(request.content), encoding=encoding, disable_datetime_conversion=True)
        if request.suffix != ".xpt" and n_rows and len(frame) != n_rows:
            raise DataError(
                f"{name} is cut short: it has {len(frame):,} of its {n_rows:,} rows. Copy it again."
            )
        require_size(name, *frame.shape)
        columns = [_column(name, key, from_series(series), meta, program) for key, series in frame.items()]
    if encoding:
        columns = [_decoded(column, request) for column in columns]
    return Table(name, list(map(_tidied, columns)))


def _declares_encoding(request: Request) -> bool:
    """A transport file does not, nor one of Stata before release 14. The study's word overrides the file's."""
    if request.reading.encoding or request.suffix == ".xpt":
        return False
    return request.suffix != ".dta" or bool(_UNICODE_STATA.match(request.content))


def _column(origin: str, key: str, cells: pa.Array, meta: Any, program: str) -> Column:
    stored_as = meta.readstat_variable_types.get(key)
    if stored_as == "float" and pa.types.is_floating(cells.type):
        cells = cells.cast(pa.float32())
    if stored_as != "string":
        cells = shown_as_time(cells, program, meta.original_variable_types.get(key) or "")
    return replace(
        typed_column(str(key), origin, cells),
        label=meta.column_names_to_labels.get(key),
        value_labels={as_text(code): text for code, text in meta.variable_value_labels.get(key, {}).items()},
        is_coded=stored_as == "string",
    )


def _decoded(column: Column, request: Request) -> Column:
    """Each column by itself, so that stray bytes in one that the study never uses change no other."""
    is_foreign = column.holds_text and not pc.all(pc.string_is_ascii(column.cells), min_count=0).as_py()
    encoded = column.cells.dictionary_encode() if is_foreign else None
    parts = [
        [column.name],
        [column.label or ""],
        [text for pair in column.value_labels.items() for text in pair],
        encoded.dictionary.to_pylist() if encoded else [],
    ]
    (name, label, pairs, values), were_windows = zip(*(_texts(part, request) for part in parts), strict=True)
    name = name[0] if name else column.name
    if pairs is None or values is None:
        problem = f"its text is not {request.encodings}"
        return unreadable_column(
            name, column.origin, len(column), problem, f"{name_the_encoding(request.name)}."
        )
    return replace(
        column,
        name=name,
        label=label and label[0],
        value_labels=dict(zip(pairs[::2], pairs[1::2], strict=True)),
        cells=pa.array(values, pa.string()).take(encoded.indices) if encoded else column.cells,
        is_windows_text=any(were_windows),
    )


def _texts(raw: list[str], request: Request) -> tuple[list[str] | None, bool]:
    """The texts, if they can be decoded, and whether they were taken for Windows text."""
    joined = "\0".join(raw)
    # The library decodes Stata's long strings itself, whatever it is asked.
    if joined.isascii() or max(joined) > "\xff":
        return raw, False
    decoded = request.decoded(joined.encode(_BYTES))
    if decoded is None or decoded[0].count("\0") != len(raw) - 1:
        return None, False
    return decoded[0].split("\0"), decoded[1]


def _tidied(column: Column) -> Column:
    value_labels = {fold(code): text.strip() for code, text in column.value_labels.items() if text.strip()}
    return replace(column, label=(column.label or "").strip() or None, value_labels=value_labels)


def _transport_rows(request: Request, meta: Any) -> int:
    """The format does not record its number of rows, so a cut shows only where it splits a record."""
    content, name = request.content, request.name
    if len(re.findall(rb"HEADER RECORD\*{7}MEMB(?:ER|V8)  HEADER RECORD", content)) > 1:
        raise DataError(f"{name} holds several data sets. Export each to a file of its own.")
    start = content.index(b"HEADER RECORD*******OBS") + _CARD
    n_rows, spare = divmod(len(content) - start, max(1, sum(meta.variable_storage_width.values())))
    if len(content) % _CARD or spare >= _CARD or content[len(content) - spare :].strip(b" \0"):
        raise DataError(f"{name} is cut short: it ends part-way through row {n_rows + 1:,}. Copy it again.")
    return int(n_rows)
