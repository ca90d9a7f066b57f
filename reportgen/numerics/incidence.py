"""The Aalen-Johansen estimate of an event's cumulative incidence, with each patient's influence on it.

Without competing events it is one less the Kaplan-Meier curve, and the influences add up to Greenwood's variance.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Histories:
    """Spells at risk over (start, stop]. A patient whose weight changes with time has several."""

    patient: Ints
    start: Floats
    stop: Floats
    event: Bools
    competing: Bools
    weight: Floats

    def take(self, spells: Bools | Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[spells] for field in fields(self)))


def total_at_risk(entered: Ints, left: Ints, weight: Floats, n_times: int) -> Floats:
    """(times,) from spells that are at risk from the time numbered `entered` to just before that numbered `left`."""
    changes = np.bincount(left, weight, n_times + 1) - np.bincount(entered, weight, n_times + 1)
    return np.asarray(np.cumsum(changes[::-1])[::-1][1:])


class Incidence:
    def __init__(self, histories: Histories) -> None:
        self._histories, ended = histories, histories.event | histories.competing
        self.times = np.unique(histories.stop[ended])
        self._entered = np.searchsorted(self.times, histories.start, side="right")
        self._left = np.searchsorted(self.times, histories.stop, side="right")
        size, weight = len(self.times), histories.weight
        self._at_risk = total_at_risk(self._entered, self._left, weight, size)
        self._hazard = np.bincount(self._left, weight * histories.event, size + 1)[1:] / self._at_risk
        self._any_hazard = np.minimum(
            np.bincount(self._left, weight * ended, size + 1)[1:] / self._at_risk, 1
        )
        self._free_before = np.cumprod(np.append(1.0, 1 - self._any_hazard))[:-1]
        self.jumps = self._free_before * self._hazard

    def at(self, time: float) -> tuple[float, Floats]:
        return self._sum(np.asarray(self.times <= time, float))

    def area(self, horizon: float) -> tuple[float, Floats]:
        """The restricted mean time lost to the event."""
        return self._sum(np.maximum(horizon - self.times, 0))

    def _sum(self, worth: Floats) -> tuple[float, Floats]:
        """Σ worth × jump, and (patients,) each one's weight times the sum's derivative by that weight."""
        histories, parts = self._histories, worth * self.jumps
        later = np.cumsum(parts[::-1])[::-1] - parts
        # What one more event at each time adds, and what one more exit of any kind takes from the later jumps.
        by_event = worth * self._free_before / self._at_risk
        by_exit = later / np.maximum(1 - self._any_hazard, 1e-12) / self._at_risk
        expected = np.append(0.0, np.cumsum(by_event * self._hazard - by_exit * self._any_hazard))
        own = (
            histories.event * np.append(0.0, by_event)[self._left]
            - (histories.event | histories.competing) * np.append(0.0, by_exit)[self._left]
            - (expected[self._left] - expected[self._entered])
        )
        return float(parts.sum()), np.asarray(np.bincount(histories.patient, histories.weight * own), float)
