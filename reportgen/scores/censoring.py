"""G(t− | arm, covariates): the chance of still being followed just before t."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import chdtrc

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study_methods import CensoringModel
from reportgen.numerics.cox import RiskSets
from reportgen.numerics.forest import ForestSettings, survival_forest, to_bins
from reportgen.numerics.kaplan_meier import uncensored_curve
from reportgen.numerics.terms import Dictionary
from reportgen.numerics.time_grid import TimeGrid

_MOST_NOISE = 0.2
_LARGE_GROUP = 30  # patients, but between 1% and 3% of them
_COX_FOLDS = 10
_COVARIATES_MATTER_AT = 0.01
_FOREST_WINS_AT = 2.5  # standard errors of held-out log likelihood
_HOPELESS_AT = -1.0  # the same; the scouts' noise costs them under 2
_LEAST_SCOUTS = 100  # trees
_PATIENTS_PER_SCOUT = 50
_MOST_NEIGHBOURS = 4000
_ROWS_AT_ONCE = 1000
# d / (n + ½) is, very nearly, the Fleming-Harrington hazard for tied times. Unlike d / n it never makes
# G zero for a patient who was left out of the estimate, and was in fact followed.
_FLEMING_HARRINGTON = 0.5


def large_groups(cohort: Cohort) -> Floats:
    """(n, large groups) centred indicators: centres differ in their outcomes, and in how well they follow them."""
    group = np.zeros(len(cohort), int) if cohort.group is None else cohort.group
    shares = np.bincount(group) / len(group)
    large = np.flatnonzero((shares >= np.clip(_LARGE_GROUP / len(group), 0.01, 0.03)) & (shares < 1))
    return np.asarray((group[:, None] == large) - shares[large])


@dataclass(frozen=True)
class FollowUp:
    at_own_time: Floats  # (n,) G(Y−)
    on_grid: Floats  # (n, m + 1) just before each edge; the last is the horizon


@dataclass(frozen=True)
class Censoring:
    """The censoring models of one set of patients. Each is fitted within the arms."""

    covariates: Floats  # (n, p) standardised
    groups: Floats  # (n, large groups)
    arm: Ints
    time: Floats  # cut at the horizon
    observed: Bools
    grid: TimeGrid
    forest: ForestSettings

    @cached_property
    def z(self) -> Floats:
        """A weight grows exponentially in the covariates, so one wild value would outweigh the trial."""
        return np.hstack([Dictionary.of(self.covariates).straight, self.groups])

    def follow_up(self, model: CensoringModel, cross_fit: bool) -> FollowUp:
        """The kernel and the forest always leave a patient out of their own G. Cox does on request."""
        fit_arm: Callable[[Ints], FollowUp] = {
            "km": self._kaplan_meier,
            "cox": self._cross_fitted_cox if cross_fit else lambda rows: self._cox(rows, rows),
            "kernel": self._kernel,
            "forest": partial(self._forest, settings=self.forest),
        }[model]
        return self._by_arm(fit_arm)

    def _by_arm(self, fit_arm: Callable[[Ints], FollowUp]) -> FollowUp:
        whole = self._always_followed(len(self.arm))
        for rows in self._censored_arms:
            part = fit_arm(rows)
            whole.at_own_time[rows], whole.on_grid[rows] = part.at_own_time, part.on_grid
        return whole

    def supported_model(self) -> CensoringModel:
        """Cox if the covariates predict censoring, else Kaplan-Meier; the forest if it clearly beats that."""
        if not self._censored_arms or not self.z.shape[1]:
            return "km"
        # The weights' ridge would shrink the ratio far below its χ² law, and hide real dependence.
        light = np.ones(self.z.shape[1])
        ratio = 2 * sum(self._risk_sets(rows).fit(self.z[rows], light).rise for rows in self._censored_arms)
        p_value = chdtrc(self.z.shape[1] * len(self._censored_arms), ratio)
        simple: CensoringModel = "cox" if p_value < _COVARIATES_MATTER_AT else "km"
        to_beat = self._log_likelihood(self.follow_up(simple, cross_fit=True))
        # A small forest is usually so far behind that the whole one need not be grown.
        scout = replace(self.forest, n_trees=max(_LEAST_SCOUTS, len(self.arm) // _PATIENTS_PER_SCOUT))
        if 3 * scout.n_trees <= self.forest.n_trees and self._forests_lead(scout, to_beat) < _HOPELESS_AT:
            return simple
        return "forest" if self._forests_lead(self.forest, to_beat) > _FOREST_WINS_AT else simple

    def _forests_lead(self, forest: ForestSettings, to_beat: Floats) -> float:
        """In standard errors of held-out log likelihood."""
        follow_up = self._by_arm(partial(self._forest, settings=forest))
        lead = self._log_likelihood(follow_up) - to_beat
        return float(lead.sum() / (lead.std() * np.sqrt(len(lead)) or 1.0))

    @cached_property
    def _censored_arms(self) -> list[Ints]:
        return [np.flatnonzero(self.arm == arm) for arm in np.unique(self.arm[~self.observed])]

    def _penalty(self, ended: Bools) -> Floats:
        """With d censorings and p covariates, noise gives the log risk a variance of about pd / (d + penalty)².

        Weights grow exponentially in that, so the penalty holds it down in an arm with few censorings.
        """
        p, d = self.z.shape[1], np.count_nonzero(ended)
        return np.full(p, max(1.0, np.sqrt(p * d / _MOST_NOISE) - d))

    @cached_property
    def _cells_at_risk(self) -> Ints:
        """An event leaves its cell before the cell's censorings."""
        return self.grid.cell + ~self.observed

    def _always_followed(self, n: int) -> FollowUp:
        return FollowUp(np.ones(n), np.ones((n, len(self.grid.edges)), np.float32))

    def _kaplan_meier(self, rows: Ints) -> FollowUp:
        curve = uncensored_curve(self.time[rows], self.observed[rows])
        return FollowUp(curve.just_before(self.time[rows]), curve.just_before(self.grid.edges)[None, :])

    def _risk_sets(self, rows: Ints) -> RiskSets:
        return RiskSets(self.time[rows], ~self.observed[rows], leaves_first=self.observed[rows])

    def _cox(self, fitted: Ints, predicted: Ints) -> FollowUp:
        risk_sets = self._risk_sets(fitted)
        slopes = risk_sets.fit(self.z[fitted], self._penalty(~self.observed[fitted])).coefficients
        log_risk = self.z[fitted] @ slopes
        hazard = risk_sets.baseline_hazard(np.exp(log_risk))
        # An outlying patient is given the most extreme risk that the fit saw, and not one beyond it.
        risk = np.exp(np.clip(self.z[predicted] @ slopes, log_risk.min(), log_risk.max()))
        return FollowUp(
            np.exp(-risk * hazard.just_before(self.time[predicted])),
            np.exp(-np.outer(risk, hazard.just_before(self.grid.edges))),
        )

    def _cross_fitted_cox(self, rows: Ints) -> FollowUp:
        n_folds = min(_COX_FOLDS if len(rows) < 20_000 else 2, len(rows))
        fold = np.random.default_rng(self.forest.seed).permutation(len(rows)) % n_folds
        whole = self._always_followed(len(rows))
        for held_out in (fold == index for index in range(n_folds)):
            part = self._cox(rows[~held_out], rows[held_out])
            whole.at_own_time[held_out], whole.on_grid[held_out] = part.at_own_time, part.on_grid
        return whole

    def _forest(self, rows: Ints, settings: ForestSettings) -> FollowUp:
        grown = survival_forest(
            to_bins(self.z[rows], len(rows)),
            np.arange(len(rows)),
            self._cells_at_risk[rows],
            ~self.observed[rows],
            self.grid.event_time,
            settings,
            _FLEMING_HARRINGTON,
        )
        return self._between_edges(rows, grown.survival)

    def _kernel(self, rows: Ints) -> FollowUp:
        """Kaplan-Meier among each patient's neighbours, weighted by a Gaussian kernel."""
        z = self.z[rows] @ self._kernel_axes(rows)
        neighbours = np.random.default_rng(self.forest.seed).permutation(len(rows))[:_MOST_NEIGHBOURS]
        bandwidth = len(neighbours) ** (-1 / (z.shape[1] + 4))
        cells = np.arange(self.grid.n_cells)
        reach = self._cells_at_risk[rows][neighbours, None]
        at_risk = (cells < reach).astype(float)
        censored = ((cells == reach - 1) & ~self.observed[rows][neighbours, None]).astype(float)
        on_grid = self._always_followed(len(rows)).on_grid
        for block in np.array_split(np.arange(len(rows)), len(rows) // _ROWS_AT_ONCE + 1):
            distance = (z[neighbours] ** 2).sum(axis=1) - 2 * z[block] @ z[neighbours].T
            distance[block[:, None] == neighbours] = np.inf
            weight = np.exp((distance.min(axis=1, keepdims=True) - distance) / (2 * bandwidth**2))
            hazard = weight @ censored / (weight @ at_risk + _FLEMING_HARRINGTON)
            on_grid[block, 1:] = np.cumprod(1 - hazard, axis=1)
        return self._between_edges(rows, on_grid)

    def _kernel_axes(self, rows: Ints) -> Floats:
        """Two indices, for censoring and for the event: a kernel on all covariates would find no neighbours."""
        z, events = self.z[rows], self.observed[rows] & (self.grid.cell[rows] < self.grid.n_cells)
        fits = ((self._risk_sets(rows), ~self.observed[rows]), (RiskSets(self.time[rows], events), events))
        axes = np.column_stack([sets.fit(z, self._penalty(ended)).coefficients for sets, ended in fits])
        spread = (z @ axes).std(axis=0)
        return np.asarray(axes / np.where(spread > 0, spread, 1))

    def _between_edges(self, rows: Ints, on_grid: Floats) -> FollowUp:
        """Within a patient's own cell, G falls in step with the arm's censorings in that cell."""
        censorings = np.sort(self.time[rows][~self.observed[rows]])
        cell = np.minimum(self.grid.cell[rows], self.grid.n_cells - 1)
        before_edge = np.searchsorted(censorings, self.grid.edges)
        passed = np.searchsorted(censorings, self.time[rows]) - before_edge[cell]
        share = passed / np.maximum(np.diff(before_edge)[cell], 1)
        start, end = (on_grid[np.arange(len(rows)), cell + step].astype(float) for step in (0, 1))
        return FollowUp(start + share * (end - start), on_grid)

    def _log_likelihood(self, follow_up: FollowUp) -> Floats:
        """Of each patient's censoring history, over five periods so that no model is judged on empty cells."""
        on_grid, patients = follow_up.on_grid, np.arange(len(self.arm))
        bounds = np.unique(np.linspace(0, self.grid.n_cells, 6).round().astype(int))
        period = np.minimum(np.searchsorted(bounds, self.grid.cell, side="right"), len(bounds) - 1)
        start, end = on_grid[patients, bounds[period - 1]], on_grid[patients, bounds[period]]
        chance = np.where(self.observed, on_grid[patients, self.grid.cell], start - end)
        return np.asarray(np.log(np.maximum(chance, 1e-4)), float)
