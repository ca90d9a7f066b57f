"""Survival and incidence curves, with their bands, medians and landmarks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.analyses.weighted import WeightedPatients
from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.descriptives import Curve
from reportgen.numerics.incidence import Incidence
from reportgen.numerics.life_tables import kaplan_meier_rows
from reportgen.outcomes.survival import event_flags

_MOST_STEPS = 150
_BAND_POINTS = 30  # at which a sandwich band is exact; its width is interpolated between them
_HALF = 0.5 + 1e-12  # a product of fractions that is exactly one half may be rounded either way
_START = (0.0, 1.0, 1.0, 1.0)


@dataclass(frozen=True)
class SurvivalTable:
    rows: Floats  # (k, 4): each time, the estimate, and its 95% limits on the log-log scale; the last ends follow-up

    @classmethod
    def kaplan_meier(cls, time: Floats, event: Bools) -> Self:
        return cls(kaplan_meier_rows(time, event))

    @classmethod
    def of(cls, patients: WeightedPatients, exact_at: list[float]) -> Self:
        """Weights, clusters and competing events need the Aalen-Johansen estimate, and a sandwich band."""
        cohort = patients.cohort
        if patients.is_plain and cohort.competing is None:
            return cls.kaplan_meier(cohort.response, event_flags(cohort))
        histories = patients.histories()
        incidence = Incidence(histories)
        times = np.append(incidence.times, histories.stop.max())
        survival = np.clip(1 - np.cumsum(np.append(incidence.jumps, 0.0)), 0, 1)
        inner = np.flatnonzero((survival > 1e-12) & (survival < 1))
        widths = np.zeros(len(times))
        if len(inner):
            chosen = np.geomspace(1, len(inner), _BAND_POINTS).round().astype(int) - 1
            chosen = np.union1d(
                inner[chosen], np.intersect1d(inner, np.searchsorted(times, exact_at, "right") - 1)
            )
            found = [
                patients.estimate(0.0, incidence.at(times[index])[1]).upper or np.nan for index in chosen
            ]
            widths[inner] = np.interp(inner, chosen, found / -(survival[chosen] * np.log(survival[chosen])))
        limits = survival ** np.exp(np.outer([1, -1], np.minimum(np.nan_to_num(widths, nan=np.inf), 50)))
        return cls(np.column_stack([times, survival, *limits]))

    def median(self) -> Estimate:
        """Where each curve first reaches one half; the midpoint if it stays there, as in R and SAS."""
        times = self.rows[:, 0]

        def crossing(curve: Floats) -> float | None:
            reached, passed = times[curve <= _HALF], times[curve < 1 - _HALF]
            return (
                float((reached[0] + (passed[0] if len(passed) else reached[0])) / 2) if len(reached) else None
            )

        # Where the estimate has fallen to zero, its limits are not defined.
        limits = np.where(self.rows[:, 1:2] > 0, self.rows[:, 2:], np.nan)
        value, lower, upper = crossing(self.rows[:, 1]), crossing(limits[:, 0]), crossing(limits[:, 1])
        reason = "The curve, or one of its limits, does not fall to one half."
        return Estimate(
            value=value, lower=lower, upper=upper, reason=reason if None in (value, lower, upper) else None
        )

    def at(self, time: float) -> Estimate:
        if time > self.rows[-1, 0] and self.rows[-1, 1] > 1e-12:
            return Estimate(reason="Follow-up ends before then.")
        _, value, lower, upper = np.vstack([_START, self.rows])[
            np.searchsorted(self.rows[:, 0], time, side="right")
        ]
        if not 1e-12 < value < 1:
            return Estimate(
                value=value, reason="With no event by then, or nobody left, there is no interval."
            )
        return Estimate(value=value, lower=lower, upper=upper)

    def curve(self, label: str, cohort: Cohort, ticks: list[float], end: float) -> Curve:
        last = min(end, self.rows[-1, 0])
        rows = np.vstack([_START, self.rows[self.rows[:, 0] <= end]])
        # Keep a step once time or survival has moved on by a visible amount.
        steps = rows[np.diff(rows[:, 1], prepend=1.0) < 0]
        if len(steps) > _MOST_STEPS:
            travelled = steps[:, 0] / last + (1 - steps[:, 1]) / (1 - steps[-1, 1])
            steps = steps[np.diff(np.floor(travelled * _MOST_STEPS / 2), append=np.inf) > 0]
        time, survival, lower, upper = np.vstack([_START, steps, [last, *rows[-1, 1:]]]).T
        event = event_flags(cohort)
        events, censored = (
            np.searchsorted(np.sort(cohort.response[kind]), ticks) for kind in (event, ~event)
        )
        return Curve(
            label=label,
            n=len(cohort),
            time=time.tolist(),
            survival=survival.tolist(),
            lower=np.where(survival > 0, lower, 0.0).tolist(),
            upper=np.where(survival > 0, upper, 0.0).tolist(),
            ticks=ticks,
            at_risk=(len(cohort) - events - censored).tolist(),
            censored=censored.tolist(),
            events=events.tolist(),
        )
