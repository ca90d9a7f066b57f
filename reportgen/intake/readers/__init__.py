"""One entrance for every table: the trial's, the target's, and the patients to score."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from importlib import import_module
from os import PathLike
from pathlib import Path

import pandas as pd

from reportgen.contracts.limits import MAX_FILE_BYTES
from reportgen.contracts.study_data import Reading
from reportgen.errors import DataError
from reportgen.intake.files import read_bytes
from reportgen.intake.readers.frames import read_frame
from reportgen.intake.readers.request import Request
from reportgen.intake.table import Table

# Modules by name, so that a format's library is imported only for a file of that format.
_READERS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".xpt", ".sas7bdat", ".dta", ".sav", ".zsav"], "statistical"),
    **dict.fromkeys([".json", ".ndjson", ".dsjc"], "dataset_json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".arff": "arff",
}


def read_table(
    source: pd.DataFrame | Path | str, wanted: Sequence[str] = (), reading: Reading | None = None
) -> Table:
    """`wanted` names the columns that are looked for, which tell the header row and the sheet."""
    reading = reading or Reading()
    if isinstance(source, pd.DataFrame):
        table = read_frame(source)
    elif not isinstance(source, str | PathLike):
        raise DataError(f"The data must be a pandas frame or a file's path, not {type(source).__name__}.")
    else:
        path = Path(source)
        content = read_bytes(path, MAX_FILE_BYTES, DataError)
        if not content:
            raise DataError(f"{path.name} is empty.")
        reader = import_module(f"{__name__}.{_READERS.get(path.suffix.lower(), 'delimited')}")
        table = reader.read(Request(path.name, content, wanted, reading))
        notes = [f"{path.name} was read as Windows-1252 text."] * any(
            c.is_windows_text for c in table.columns
        )
        table = replace(table, notes=notes + table.notes, sha256=sha256(content).hexdigest())
    if len(table) == 0:
        raise DataError(f"{table.name} has no rows of data.")
    if reading.decimal:
        columns = [replace(c, notation=replace(c.notation, declared=reading.decimal)) for c in table.columns]
        table = replace(table, columns=columns)
    return table
