"""The patients whose outcome is known, with the weights that a comparison of their arms needs."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.inference import Sampling, estimate_mean
from reportgen.numerics.incidence import Histories
from reportgen.outcomes import Outcome, Survival
from reportgen.outcomes.survival import histories
from reportgen.trial import Trial

_SPELLS = 1_000_000  # about the most that follow-up is cut into
_LEAST_FOLLOWED = 1e-3  # only keeps the weights finite


@dataclass(frozen=True)
class WeightedPatients:
    cohort: Cohort
    outcome: Outcome
    weights: Floats  # (n,) above zero
    edges: Floats | None = None  # (m + 1,) times from zero to the horizon, where censoring needs weights
    followed: Floats | None = None  # (n, m + 1) G just before each, over its mean in the arm

    @classmethod
    def crude(cls, cohort: Cohort, outcome: Outcome) -> Self:
        known = cohort if cohort.known.all() else cohort.take(cohort.known)
        return cls(known, outcome, np.ones(len(known)))

    @classmethod
    def by_design(cls, trial: Trial, weights: Floats) -> Self:
        """The usable patients, with these of the whole cohort's `weights`, and those for any informative censoring."""
        models = trial.models
        found = cls(models.cohort, trial.outcome, np.maximum(weights[trial.design.usable], 1e-12))
        if not censoring_is_modelled(trial) or not trial.follow_up or not models.grid:
            return found
        n_cells = models.grid.n_cells
        kept = np.append(np.arange(0, n_cells, len(models.cohort) * n_cells // _SPELLS + 1), n_cells)
        followed = np.maximum(trial.follow_up.on_grid[:, kept], _LEAST_FOLLOWED).astype(float)
        for own in (models.cohort.arm == arm for arm in range(models.cohort.n_arms)):
            followed[own] /= followed[own].mean(axis=0)
        return replace(found, edges=models.grid.edges[kept], followed=followed)

    def take(self, rows: Bools | Ints) -> Self:
        followed = None if self.followed is None else self.followed[rows]
        return replace(self, cohort=self.cohort.take(rows), weights=self.weights[rows], followed=followed)

    @property
    def is_plain(self) -> bool:
        """Whether the textbook formulas for independent patients apply."""
        even = not len(self.weights) or np.ptp(self.weights) <= 1e-9 * self.weights.max()
        return bool(even) and self.followed is None and self.cohort.cluster is None

    def histories(self) -> Histories:
        """With censoring weights, follow-up is cut into spells, and ends at the horizon."""
        whole = histories(self.cohort, self.weights)
        if self.edges is None or self.followed is None:
            return whole
        starts = np.append(-np.inf, self.edges[1:-1])
        patient, cell = np.nonzero(whole.stop[:, None] > starts)
        spells = {field.name: getattr(whole, field.name)[patient] for field in fields(whole)}
        ends_here = spells["stop"] <= self.edges[cell + 1]
        return Histories(
            patient=patient,
            start=starts[cell],
            stop=np.minimum(spells["stop"], self.edges[cell + 1]),
            event=spells["event"] & ends_here,
            competing=spells["competing"] & ends_here,
            weight=spells["weight"] * 2 / (self.followed[patient, cell] + self.followed[patient, cell + 1]),
        )

    def mean(self) -> tuple[float, Floats]:
        """As it is reported, and (n,) each patient's influence on it."""
        if isinstance(self.outcome, Survival):
            return self.outcome.restricted_mean(self.histories())
        shares = self.weights / self.weights.sum()
        mean = float(shares @ self.cohort.response)
        return mean, shares * (self.cohort.response - mean)

    def contrast_influence(self, slope: float, control_slope: float) -> Floats:
        """(n,) on a function of an arm's mean, less that of control's, given its slope at each."""
        influence, control = np.empty(len(self.cohort)), self.cohort.arm == 0
        influence[~control] = slope * self.take(~control).mean()[1]
        influence[control] = -control_slope * self.take(control).mean()[1]
        return influence

    def sampling(self) -> Sampling:
        """Each arm counts equally, so that a small arm's clusters set the degrees of freedom."""
        return Sampling(1 / np.bincount(self.cohort.arm)[self.cohort.arm], self.cohort.cluster)

    def estimate(self, value: float, influence: Floats, n_means: int = 1) -> Estimate:
        """A statistic of these patients, with the interval that their influences on it give."""
        sampling = self.sampling()
        return estimate_mean(
            value + (influence - influence.mean()) / sampling.shares, sampling, n_means=n_means
        )


def censoring_is_modelled(trial: Trial) -> bool:
    censoring = trial.models.censoring
    return censoring is not None and trial.study.validation.censoring != "km" and not censoring.observed.all()
