"""Numbers that stand for "missing", such as 999, told from real ones by the rest of their column."""

import re
from collections.abc import Collection

import numpy as np

from reportgen.arrays import Floats

_CODE = re.compile(r"-[1-9]|-?(9+(\.9+)?|9+[5-8]|7{2,}|8{2,}|6{3,}|5{3,}|1{4,})|-10{2,}|10{3,}|[78]")
_INSIDE = (99, 888, 999, 8_888, 9_999, 99_999, 999_999, 99.9, 999.9, -99, -999, -9_999)
"""The codes that are also looked for in the midst of a column's values."""
_MOST_CODES = 4  # at one end, as in 996 to 999
_FEWEST_VALUES = 10
_HEAP = 3
_TAIL = 30  # the values whose spacing shows how fast the column thins out
_MANY_VALUES = 20


def looks_like_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.15g}"))


def find_codes(values: Floats, real: Collection[float] = (), *, is_time: bool = False) -> list[float]:
    """The codes among the values. Those in `real` are known not to be. Times may heap anywhere, even at zero."""
    known = values[np.isfinite(values)]
    if len(known) < _FEWEST_VALUES:
        return []
    least, greatest = float(known.min()), float(known.max())
    inside = [code for code in _INSIDE if least <= code <= greatest and np.count_nonzero(known == code) >= 5]
    has_zero = least == 0 and not is_time
    is_heaped = not is_time and any(np.count_nonzero(known == end) >= _HEAP for end in (least, greatest))
    if not (inside or has_zero or is_heaped or looks_like_code(least) or looks_like_code(greatest)):
        return []
    known = np.sort(known)
    found = {*_at_end(known, 1), *_at_end(-known[::-1], -1)}
    found |= {code for code in inside if _is_spike(known, code)}
    if is_heaped:
        found |= {end for end in (least, greatest) if _is_far_heap(known, end)}
    if has_zero and _is_zero_apart(known):
        found.add(0.0)
    return sorted(found - set(real))


def _at_end(ordered: Floats, sign: int) -> list[float]:
    """The greatest few values, if all look like codes and stand apart. `sign` turns them back to the column's own."""
    greatest: list[float] = []
    found: list[float] = []
    rest = ordered
    while len(rest) and len(greatest) < _MOST_CODES and rest[-1] > 0 and looks_like_code(sign * rest[-1]):
        value = float(rest[-1])
        greatest.append(sign * value)
        rest = rest[: np.searchsorted(rest, value)]
        is_apart = _stands_apart(rest, value, len(ordered) - len(rest))
        if _is_beyond_short_scale(rest, greatest[0], value) or (
            greatest[0] not in (7, 8) and (is_apart or (greatest == [-1] and _is_count(-rest)))
        ):
            found = list(greatest)
    return found


def _is_beyond_short_scale(rest: Floats, greatest: float, value: float) -> bool:
    """Such as 8 beside a score of 0 to 3, or 8 and 9 beside one of 1 to 5.

    A count thins out, but a scale has several patients on its last step.
    """
    last_step = value - 3 if value < greatest == 9 else min(value - 5, 4)
    if len(rest) < _TAIL or not 0 <= rest[0] < rest[-1] <= last_step:
        return False
    return bool(not (rest % 1).any() and np.count_nonzero(rest == rest[-1]) >= 5)


def _is_count(values: Floats) -> bool:
    """Whole numbers that pile up at zero and trail far above it, so that -1 is no step of their scale."""
    n_zeros = np.count_nonzero(values == 0)
    is_piled = n_zeros >= _FEWEST_VALUES and n_zeros >= np.count_nonzero(values == 1)
    return bool(is_piled and values.max() >= 7 and not (values % 1).any())


def _stands_apart(rest: Floats, value: float, n_copies: int) -> bool:
    """Whether a real value would hardly lie this far above the rest, or this often."""
    if len(rest) < _FEWEST_VALUES or rest[0] == rest[-1]:
        return False
    steps = np.diff(rest)
    resolution = float(steps[steps > 0].min())
    lower, median, upper = (float(rest[int(share * (len(rest) - 1))]) for share in (0.25, 0.5, 0.75))
    spread, gap = max(upper - lower, resolution), value - float(rest[-1]) - resolution
    changes_sign = rest[-1] <= 0 < value
    if gap < resolution / 2:
        return False  # the next step of the scale
    if changes_sign and (value >= 9 or gap > 1.5 * spread + 2 * resolution) and len(rest) >= _TAIL:
        return True  # such as -99, where nothing else is negative
    if n_copies >= _HEAP:
        # A ceiling gathers a tail's patients, but then there are as many just under it, and no gap.
        n_near = len(rest) - np.searchsorted(rest, value - max(spread, 3 * resolution))
        span = rest[-1] - rest[-min(n_copies, len(rest))] + resolution
        least_odds = 1e3 if abs(value) > 100 else 1e6  # ages and percentages really do reach the nineties
        if n_copies >= 3 + 2 * n_near or n_copies * np.log1p(gap / span) > np.log(least_odds):
            return True

    def damped(x: Floats | float) -> Floats:
        """A scale on which even a heavy tail thins out exponentially."""
        return np.asarray(np.arcsinh((x - median) / spread))

    tail = damped(rest[-min(_TAIL, len(rest) // 2) - 1 :])
    next_step = damped(float(rest[-1]) + resolution)
    scale = np.mean(tail[1:] - tail[0]) + (next_step - tail[-1]) / 2
    # In that tail a gap of k scales has the chance exp(-k). To hit a long code exactly is itself unlikely.
    least_gap = 2.5 if abs(value) > 100 else 4.0
    is_outlying = changes_sign or value - median >= 3 * spread
    return bool(is_outlying and damped(value) - next_step >= least_gap * scale)


def _is_spike(ordered: Floats, code: float) -> bool:
    """Far commoner than any of its neighbours. At the column's end, a short code may be a ceiling."""
    distinct, counts = np.unique(ordered, return_counts=True)
    at = int(np.searchsorted(distinct, code))
    if len(distinct) < _MANY_VALUES or (abs(code) < 100 and at in (0, len(distinct) - 1)):
        return False
    neighbours = np.concatenate([counts[max(0, at - 10) : at], counts[at + 1 : at + 11]])
    return bool(counts[at] >= 2 + 3 * neighbours.max())


def _is_far_heap(ordered: Floats, value: float) -> bool:
    """Any number at all, that a few patients share although it is many times as far off as the others reach."""
    rest = ordered[ordered != value]
    if (
        not _HEAP <= len(ordered) - len(rest) <= 0.2 * len(ordered)
        or np.count_nonzero(np.diff(rest)) < _MANY_VALUES
    ):
        return False
    return bool(max(value - rest[-1], rest[0] - value) > 5 * (rest[-1] - rest[0]))


def _is_zero_apart(ordered: Floats) -> bool:
    """Zeros beside a measure that is never near zero, such as a height. A cost or a count comes close to it."""
    rest = ordered[np.searchsorted(ordered, 0, side="right") :]
    if len(rest) < 0.6 * len(ordered) or np.count_nonzero(np.diff(rest)) < _MANY_VALUES:
        return False
    # A few may be the true end of a long tail, as a blood pressure of zero is in a large cardiac trial.
    least_gap = 1.25 if len(rest) <= 0.98 * len(ordered) else 2.0
    return bool(rest.mean() >= 4.5 * rest.std() and rest[0] >= least_gap * rest.std())
