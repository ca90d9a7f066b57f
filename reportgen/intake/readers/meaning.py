"""What a format says of a column beyond its cells' text. It matters only where the column is used."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools
from reportgen.contracts.cautions import Caution
from reportgen.contracts.forms import DAYS_IN, as_time_unit
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.intake.faults import Faults
from reportgen.intake.labels import MISSING_NUMBERS, fold
from reportgen.intake.notation import matches
from reportgen.intake.table import Column, Notation
from reportgen.intake.wording import listed, shown

UNSAVED = "#UNSAVED!"
"""What the workbook's reader puts for a formula with no saved result."""
# Excel's errors in any language, LibreOffice's, and what a column too narrow for its number exports.
_ERROR_CELL = r"^(#[¡¿]?[\p{Lu}_/]{2,}0?[!?]|#GETTING_DATA|#ERROR|Err:\d{3}|#{4,})$"
_DURATION = r"^(?P<sign>-?)(?P<hours>\d{1,9}):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d(?:\.\d+)?)$"
_SECONDS_IN = {unit: days * 86_400 for unit, days in DAYS_IN.items()} | {"minutes": 60, "seconds": 1}
_MOST_CLOCK_TIMES = 10  # up to this many, such as the hours of a dose, they may be a factor's levels


def report_flaws(column: Column, faults: Faults) -> None:
    """Cells that hold no value of the patient's, unless the study lists them as missing."""
    for flaw in column.flaws:
        faults.cells(column, np.isin(column.rows, flaw.rows), flaw.problem, flaw.remedy)
    if not column.may_hold("#", ":") or not pc.any(pc.match_substring_regex(column.cells, "#|Err:")).as_py():
        return
    is_error = matches(column.encoded.dictionary, _ERROR_CELL)
    for index in np.flatnonzero(is_error):
        text = column.spellings[index]
        if fold(text) in map(fold, column.missing_codes):
            continue
        problem, mend = "a spreadsheet's error stands in place of a value", "Mend the formula"
        if text == UNSAVED:
            problem = "a formula has no saved result"
            mend = "Open the workbook in a spreadsheet program and save it, which works the formulas out"
        line = f"missing: {{codes: {{{column.name.strip()}: [{shown(text)}]}}}}"
        faults.cells(
            column, column.index == index, problem, f"{mend}. If the value is not known, add `{line}`."
        )


def in_unit(column: Column, unit: str | None, faults: Faults) -> Column:
    """A column of durations, such as 45:10:00, as numbers of `unit`. Any other column stays as it is."""
    if not column.may_hold(":"):
        return column
    texts = column.encoded.dictionary
    is_duration = matches(texts, _DURATION)
    if not is_duration.any() or not (is_duration | _is_gap(column)).all():
        return column
    unit = as_time_unit(unit or "").strip().lower()
    if unit not in _SECONDS_IN:
        if is_duration.sum() > _MOST_CLOCK_TIMES:
            remedy = f"Give it one of {', '.join(_SECONDS_IN)}, such as `unit: hours`."
            faults.cells(column, is_duration[column.index], "durations need a `unit` in the study", remedy)
        return column
    parts = pc.extract_regex(texts.filter(pa.array(is_duration)), _DURATION)
    hours, minutes, seconds = (
        np.asarray(parts.field(name).cast(pa.float64())) for name in ("hours", "minutes", "seconds")
    )
    sign = np.where(np.asarray(pc.equal(parts.field("sign"), "-")), -1, 1)
    values = np.full(len(texts), np.nan)
    values[is_duration] = sign * (hours * 3_600 + minutes * 60 + seconds) / _SECONDS_IN[unit]
    return replace(column, cells=pa.array(values[column.index], from_pandas=True), notation=Notation())


def _is_gap(column: Column) -> Bools:
    gaps = [*MISSING_NUMBERS, *(code.strip().lower() for code in column.missing_codes)]
    return np.asarray(pc.is_in(pc.utf8_lower(column.encoded.dictionary), pa.array(gaps)))


def name_the_encoding(file: str) -> str:
    return f"Name its `encoding`, as in `data: {{file: {file}, encoding: gbk}}` or `--encoding gbk`"


def encoding_cautions(columns: Iterable[Column]) -> list[Caution]:
    """Nearly any bytes pass for Windows text, so only the user can tell whether these were."""
    doubtful: dict[str, list[Column]] = {}
    for column in columns:
        if column.is_windows_text and _foreign_labels(column, least=1):
            doubtful.setdefault(column.origin, []).append(column)
    cautions = []
    for origin, own in doubtful.items():
        labels = [label for column in own for label in _foreign_labels(column, LEAST_SHOWN)]
        examples = f", as in {listed(dict.fromkeys(labels), 4)}" if labels else ""
        message = (
            f"{origin} is not UTF-8, so it was read as Windows-1252 text. That decides the labels of "
            f"{listed([column.name.strip() for column in own], 4)}{examples}. {name_the_encoding(origin)}, if they "
            "are garbled. If they are right, name `cp1252`."
        )
        cautions.append(Caution(code="assumed-encoding", message=message))
    return cautions


def _foreign_labels(column: Column, least: int) -> list[str]:
    """The column's name and label, and the values that `least` patients share, where they are not ASCII."""
    values = []
    if column.value_labels or not pc.all(pc.string_is_ascii(column.text)).as_py():
        values = [text for text, n in zip(column.meanings, column.counts, strict=True) if n >= least]
    return [text for text in (column.name, column.label or "", *values) if not text.isascii()]


def encoding_hint(columns: Iterable[Column], message: str) -> str:
    """A line to follow a refusal that quotes text which may have been misread."""
    origins = [column.origin for column in columns if column.is_windows_text]
    if not origins or message.isascii():
        return ""
    return f"\n{origins[0]} was read as Windows-1252 text. {name_the_encoding(origins[0])}, if its labels look garbled."
