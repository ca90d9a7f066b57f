"""Cox regression with Efron's ties, light enough to fit hundreds of times in a run."""

from collections.abc import Callable

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.numerics.compiled import compiled
from reportgen.numerics.kaplan_meier import Steps
from reportgen.numerics.newton import Maximum, Objective, maximise
from reportgen.numerics.regression import weighted_products


class RiskSets:
    """Who is at risk at each event. Rows marked `leaves_first` go before the events at their own time."""

    def __init__(self, time: Floats, event: Bools, leaves_first: Bools | None = None) -> None:
        rank = np.where(event, 1, 2) if leaves_first is None else np.where(leaves_first, 0, 2 - event)
        self._order = np.lexsort((rank, time))
        self._events = np.flatnonzero(event[self._order])
        self._event_times = time[self._order][self._events]
        _, self._tie_start, self._tie, n_tied = np.unique(
            self._event_times, return_index=True, return_inverse=True, return_counts=True
        )
        self._first = self._events[self._tie_start]  # where each tie's risk set begins
        self._gone = (np.arange(len(self._events)) - self._tie_start[self._tie]) / n_tied[self._tie]
        self._ties_reached = np.searchsorted(self._first, np.arange(len(time)), side="right")

    def _at_risk(self, risk: Floats) -> Floats:
        """For each event, the total risk of its risk set, less Efron's share of the tied events'."""
        whole, tied = np.cumsum(risk[::-1])[::-1][self._first], np.bincount(self._tie, risk[self._events])
        return np.asarray(whole[self._tie] - tied[self._tie] * self._gone)

    def _exposure(self, jumps: Floats) -> Floats:
        cumulative = np.append(0.0, np.cumsum(np.bincount(self._tie, jumps)))[self._ties_reached]
        cumulative[self._events] -= np.bincount(self._tie, jumps * self._gone)[self._tie]
        return cumulative

    def fit(self, x: Floats, penalty: Floats) -> Maximum:
        """The coefficients that maximise the penalised partial likelihood."""
        if not len(self._events):
            return Maximum(np.zeros(x.shape[1]), 0.0, converged=True)
        return maximise(self.likelihood(x), penalty)

    def likelihood(self, x: Floats) -> Objective:
        """The log partial likelihood. There must be at least one event."""
        x = np.ascontiguousarray(x[self._order])
        event_total = np.bincount(self._events, minlength=len(x)).astype(float) @ x

        def objective(beta: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
            risk = np.exp(x @ beta)
            at_risk = self._at_risk(risk)

            def derivatives() -> tuple[Floats, Floats]:
                expected = risk * self._exposure(1 / at_risk)
                means = _risk_set_means(x, risk, at_risk, self._events, self._gone)
                return event_total - expected @ x, weighted_products(x, expected) - means.T @ means

            return float(event_total @ beta - np.log(at_risk).sum()), derivatives

        return objective

    def baseline_hazard(self, risk: Floats) -> Steps:
        """The cumulative hazard at a relative risk of 1."""
        jumps = 1 / self._at_risk(risk[self._order]) if len(self._events) else np.zeros(0)
        return Steps(self._event_times, np.append(0.0, np.cumsum(jumps)))


@compiled
def _risk_set_means(x, risk, at_risk, events, gone) -> Floats:  # type: ignore[no-untyped-def]
    """(events, p) the risk-weighted mean of x at each event, in one pass from the last row to the first."""
    p = x.shape[1]
    means, whole, tied = np.empty((len(events), p)), np.zeros(p), np.zeros(p)
    unread, tie_end = len(x), len(events)
    for event in range(len(events) - 1, -1, -1):
        for row in range(events[event], unread):
            for column in range(p):
                whole[column] += risk[row] * x[row, column]
        unread = events[event]
        for column in range(p):
            tied[column] += risk[unread] * x[unread, column]
        if gone[event] == 0:  # the first of its tie
            for member in range(event, tie_end):
                for column in range(p):
                    means[member, column] = (whole[column] - gone[member] * tied[column]) / at_risk[member]
            for column in range(p):
                tied[column] = 0.0
            tie_end = event
    return means
