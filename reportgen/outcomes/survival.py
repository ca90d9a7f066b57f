"""A time to an event, which may be censored, restricted to a horizon."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.intervals import normal_estimate, within
from reportgen.numerics.kaplan_meier import restricted_mean
from reportgen.numerics.newton import Objective
from reportgen.numerics.time_grid import TimeGrid, time_grid
from reportgen.outcomes.protocol import Response

if TYPE_CHECKING:
    from reportgen.numerics.cox import RiskSets


def event_flags(cohort: Cohort) -> Bools:
    assert cohort.event is not None, "a survival cohort has event flags"
    return cohort.event


@dataclass(frozen=True)
class Survival:
    sign: float
    horizon: float

    @property
    def limits(self) -> tuple[float, float]:
        return 0.0, self.horizon

    def response(self, cohort: Cohort) -> Response:
        reached = cohort.response >= self.horizon
        return Response(np.minimum(cohort.response, self.horizon), event_flags(cohort) | reached)

    def mean(self, cohort: Cohort, weights: Floats | None = None) -> Estimate:
        """The Kaplan-Meier restricted mean."""
        if len(cohort) < 2:
            return Estimate(reason="Fewer than two patients.")
        last = cohort.response == cohort.response.max()
        if not self.response(cohort).observed[last].all():
            return Estimate(reason="Follow-up ends before the horizon.")
        mean, se = restricted_mean(cohort.response, event_flags(cohort), self.horizon, weights)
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
