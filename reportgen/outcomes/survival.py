"""A time to an event, which may be censored, restricted to a horizon."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.incidence import Histories, Incidence
from reportgen.numerics.intervals import normal_estimate, within
from reportgen.numerics.newton import Objective
from reportgen.numerics.time_grid import TimeGrid, time_grid
from reportgen.outcomes.protocol import Response

if TYPE_CHECKING:
    from reportgen.numerics.cox import RiskSets


def event_flags(cohort: Cohort) -> Bools:
    assert cohort.event is not None, "a survival cohort has event flags"
    return cohort.event


def exits(cohort: Cohort) -> Bools:
    """Whose follow-up ended in an event of any kind."""
    return event_flags(cohort) if cohort.competing is None else event_flags(cohort) | cohort.competing


def histories(cohort: Cohort, weights: Floats) -> Histories:
    event, start = event_flags(cohort), np.full(len(cohort), -np.inf)
    return Histories(np.arange(len(cohort)), start, cohort.response, event, exits(cohort) & ~event, weights)


@dataclass(frozen=True)
class Survival:
    sign: float
    horizon: float

    @property
    def limits(self) -> tuple[float, float]:
        return 0.0, self.horizon

    def reported(self, oriented: Floats) -> Floats:
        return self.sign * oriented

    def response(self, cohort: Cohort) -> Response:
        time = np.minimum(cohort.response, self.horizon)
        return Response(time, exits(cohort) | (cohort.response >= self.horizon), time)

    def working(self, cohort: Cohort) -> Cohort:
        return cohort

    def restricted_mean(self, histories: Histories) -> tuple[float, Floats]:
        """As it is reported, and (patients,) each one's influence on it."""
        lost, influence = Incidence(histories).area(self.horizon)
        ends = self.reported(self.sign * np.array([self.horizon - lost, self.horizon - lost - 1]))
        return float(ends[0]), (ends[1] - ends[0]) * influence

    def mean(self, cohort: Cohort) -> Estimate:
        """From the Kaplan-Meier or Aalen-Johansen curve, with the standard error that R's `survfit` gives."""
        if len(cohort) < 2:
            return Estimate(reason="Fewer than two patients.")
        last = cohort.response == cohort.response.max()
        if not self.response(cohort).observed[last].all():
            return Estimate(reason="Follow-up ends before the horizon.")
        mean, influence = self.restricted_mean(histories(cohort, np.ones(len(cohort))))
        se = float(np.linalg.norm(influence))
        if not self.early_events(cohort).any():
            return Estimate(
                value=mean, se=se, reason="With no event before the horizon, there is no interval."
            )
        return within(normal_estimate(mean, se), *self.limits)

    def n_events(self, cohort: Cohort) -> int:
        return int(event_flags(cohort).sum())

    def early_events(self, cohort: Cohort) -> Bools:
        return event_flags(cohort) & (cohort.response < self.horizon)

    def information(self, cohort: Cohort) -> tuple[int, str]:
        return int(self.early_events(cohort).sum()), "events before the horizon"

    def grid(self, cohort: Cohort) -> TimeGrid:
        return time_grid(cohort.response, self.early_events(cohort), self.horizon)

    def risk_sets(self, cohort: Cohort) -> RiskSets:
        """With follow-up cut at the horizon, as the estimand is."""
        from reportgen.numerics.cox import RiskSets  # here, so that `check` does not wait for numba

        return RiskSets(cohort.response, self.early_events(cohort))

    def regress(self, design: Floats, cohort: Cohort, penalty: Floats) -> Floats:
        return -self.risk_sets(cohort).fit(design, penalty).coefficients

    def likelihood(self, design: Floats, cohort: Cohort, noise: float) -> Objective:
        return self.risk_sets(cohort).likelihood(design)

    def means_at(self, predictors: Floats, fitted: Floats, cohort: Cohort, noise: float) -> Floats:
        """The restricted mean is smooth in the log risk, so it is tabulated once and interpolated."""
        grid, hazard = self.grid(cohort), self.risk_sets(cohort).baseline_hazard(np.exp(fitted))
        log_risks = np.linspace(fitted.min() - 3, fitted.max() + 3, 400)
        survival = np.exp(-np.outer(np.exp(log_risks), hazard.just_before(grid.edges)))
        return np.asarray(np.interp(predictors, log_risks, -np.diff(survival, append=0.0) @ grid.event_time))
