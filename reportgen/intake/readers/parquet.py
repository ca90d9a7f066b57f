"""Parquet."""

from base64 import b64decode
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet

from reportgen.intake.readers.frames import typed_column
from reportgen.intake.readers.request import Request
from reportgen.intake.table import Table, require_size


def read(request: Request) -> Table:
    with request.parsing("Parquet"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(request.content))
        require_size(request.name, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read(use_threads=False)
        factors = _factors(file)
    columns = []
    for field, cells in zip(table.schema, table.columns, strict=True):
        if not field.name.startswith("__index_level_"):  # pandas' unnamed index
            column = typed_column(field.name, request.name, cells)
            label = (field.metadata or {}).get(b"label", b"").decode(errors="replace")
            is_coded = column.is_coded or field.name in factors
            columns.append(replace(column, label=label or None, is_coded=is_coded))
    return Table(request.name, columns)


def _factors(file: pyarrow.parquet.ParquetFile) -> set[str]:
    """Arrow reads a factor back as one only if its levels are text. The schema that was written has them all."""
    written = (file.metadata.metadata or {}).get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(b64decode(written))) if written else []
    return {field.name for field in schema if pa.types.is_dictionary(field.type)}
