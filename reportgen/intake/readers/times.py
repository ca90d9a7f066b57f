"""Dates and durations as text, so that a count of days or seconds never passes for a measurement."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats

_DAY = 86_400
_SAS_START, _SPSS_START = np.datetime64("1960-01-01"), np.datetime64("1582-10-14")  # Stata counts as SAS does
_LONGEST = 9_999 * 366 * _DAY  # seconds. A value past this is no date, and stays the number that it is


@dataclass(frozen=True)
class _Clock:
    """The display formats that mark one kind of time, and how its number is counted."""

    formats: str
    shows: Literal["D", "s", "duration"]  # a date, a date with its time, or a length of time
    seconds: float  # in one unit of the number
    start: np.datetime64 = _SAS_START


_WIDTH = r"\d*\.?\d*"
_CLOCKS = {
    "sas": [
        _Clock(rf"(TIME|HHMM|HOUR|MMSS|TOD|TIMEAMPM|(IS|[BE])8601TM){_WIDTH}", "duration", 1),
        _Clock(
            rf"(DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX)|NLDATM|(IS|[BE])8601D[TNZ]){_WIDTH}", "s", 1
        ),
        _Clock(
            rf"(DATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(WEEK|WORD)DAT[EX]|MONYY|NLDATE|(IS|[BE])8601DA){_WIDTH}",
            "D",
            _DAY,
        ),
    ],
    "spss": [
        _Clock(rf"[DM]?TIME{_WIDTH}", "duration", 1),
        _Clock(rf"(DATETIME|YMDHMS){_WIDTH}", "s", 1, _SPSS_START),
        _Clock(rf"([AEJS]?DATE|MOYR|QYR|WKYR){_WIDTH}", "D", 1, _SPSS_START),
    ],
    "stata": [
        _Clock(r"%-?tcHH:MM(:SS(\.s+)?)?", "duration", 0.001),
        _Clock(r"%-?tc.*", "s", 0.001),
        _Clock(r"%-?t?d.*", "D", _DAY),
    ],
}


def shown_as_time(cells: pa.Array, program: str, display_format: str) -> pa.Array:
    """A program's numbers as its display format shows them, if that is one for dates or times."""
    for clock in _CLOCKS[program]:
        if re.fullmatch(clock.formats, display_format, re.IGNORECASE):
            seconds = np.asarray(cells.cast(pa.float64()), dtype=float) * clock.seconds
            return duration_texts(seconds) if clock.shows == "duration" else _dates(cells, seconds, clock)
    return cells


def _dates(cells: pa.Array, seconds: Floats, clock: _Clock) -> pa.Array:
    is_date = np.abs(seconds) < _LONGEST
    moments = clock.start + np.floor(np.where(is_date, seconds, 0)).astype("timedelta64[s]")
    dates = pa.array(moments).cast(pa.date32() if clock.shows == "D" else pa.timestamp("s"))
    return pc.if_else(is_date, dates.cast(pa.string()), cells.cast(pa.string()))


def duration_texts(seconds: Floats) -> pa.Array:
    """As in 45:10:00, and null for NaN. `meaning.in_unit` turns them back into numbers."""
    distinct, index = np.unique(seconds, return_inverse=True)
    texts = [None if np.isnan(value) else duration_text(value) for value in distinct.tolist()]
    return pa.array(texts, pa.string()).take(index)


def duration_text(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    hours, minutes = divmod(minutes, 60)
    text = f"{hours:02.0f}:{minutes:02.0f}:{rest:09.6f}".rstrip("0").removesuffix(".")
    return f"-{text}" if seconds < 0 else text
