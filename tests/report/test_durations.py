import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.contracts.durations import natural_unit, time_ticks
from reportgen.contracts.forms import DAYS_IN


@pytest.mark.parametrize(
    ("end", "unit", "step"),
    [
        (2659, "days", 365.25),
        (1231, "days", 182.625),
        (360, "days", 60),
        (28, "days", 7),
        (76, "months", 12),
        (52, "weeks", 8),
        (3, "years", 0.5),
        (30, "years", 5),
        (72, "hours", 12),
    ],
)
def test_ticks_fall_on_natural_times(end, unit, step):
    assert time_ticks(end, unit) == [index * step for index in range(int(end / step) + 1)]


@given(st.floats(1, 1e6), st.sampled_from(list(DAYS_IN)))
def test_there_are_always_a_few_ticks_within_the_axis(end, unit):
    ticks = time_ticks(end, unit)
    assert 3 <= len(ticks) <= 9
    assert ticks[0] == 0 and ticks[-1] <= end * (1 + 1e-6)


@pytest.mark.parametrize(
    ("time", "unit", "meant"),
    [
        (1826.25, "days", "years"),
        (1461, "days", "years"),
        (182.625, "days", "months"),
        (1825, "days", "days"),
        (36, "months", "months"),
        (12.3, "months", "months"),
    ],
)
def test_a_converted_time_is_known_by_its_own_unit(time, unit, meant):
    assert natural_unit(time, unit) == meant
