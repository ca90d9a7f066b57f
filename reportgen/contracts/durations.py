"""Times as people count them: in weeks, quarters and years, not in steps of 500 days."""

import math
from itertools import count

from reportgen.contracts.forms import DAYS_IN

_MOST_TICKS = 8  # a risk table with more would crowd half a page's width
_STEPS: dict[str, dict[str, tuple[float, ...]]] = {
    "hours": {"hours": (0.25, 0.5, 1, 2, 3, 6, 12, 24), "days": (2, 7, 14, 30, 60), "months": (3, 6)},
    "days": {"days": (0.25, 0.5, 1, 2, 7, 14, 30, 60), "months": (3, 6)},
    "weeks": {"weeks": (0.5, 1, 2, 4, 8, 12, 26)},
    "months": {"months": (0.25, 0.5, 1, 2, 3, 6, 12, 24, 36)},
    "years": {"months": (1, 3), "years": (0.5,)},
}
"""For times in each unit, the steps that come before whole years, shortest first."""


def time_ticks(end: float, unit: str) -> list[float]:
    """Natural times from zero to at most `end`, in `unit`."""
    short = [size * DAYS_IN[own] for own, sizes in _STEPS[unit].items() for size in sizes]
    years = (size * 10**power * DAYS_IN["years"] for power in count() for size in (1, 2, 5))
    steps = (days / DAYS_IN[unit] for series in (short, years) for days in series)
    step = next(step for step in steps if end / step < _MOST_TICKS)
    return [round(index * step, 9) for index in range(math.floor(end / step + 1e-9) + 1)]


def converted(time: float, unit: str, wanted: str) -> float:
    return round(time * DAYS_IN[unit] / DAYS_IN[wanted], 7)


def natural_unit(time: float, unit: str) -> str:
    """The unit that a time was meant in: 1,826.25 days are 5 years, but 1,825 days are days."""
    if unit in ("hours", "days") and converted(time, unit, "years").is_integer():
        return "years"
    return next((own for own in (unit, *reversed(DAYS_IN)) if converted(time, unit, own).is_integer()), unit)
