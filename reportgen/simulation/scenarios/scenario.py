"""A way to draw trials, with the truth that they estimate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.contracts.study import OutcomeType, Study
from reportgen.simulation.scenarios.laws import ByArm, Censoring, Law
from reportgen.simulation.scenarios.patients import Patients
from reportgen.simulation.scenarios.population import Population


@dataclass(frozen=True)
class Setting:
    """Who the patients are, and how their outcomes arise."""

    patients: Patients
    law: Law


@dataclass(frozen=True)
class Scenario:
    name: str
    description: str
    outcome: OutcomeType
    trial: Setting
    target: Setting | None = None  # where the patients to be treated differ from the trial's
    direction: int = 1  # −1 where a lower outcome is better
    horizon: float = np.inf
    censoring: Censoring | None = None
    allocation: tuple[float, ...] = (1, 1)  # control first
    propensity: ByArm | None = None  # replaces `allocation`
    modelled: tuple[str, ...] | None = (
        None  # the columns that the study names for it; by default every covariate
    )
    group_laws: tuple[Law, ...] = ()  # equal groups; the trial's law is then their average
    modifiers: tuple[str, ...] = ()  # where stated, the covariates that a sparse rule should find
    unit: str | None = None
    n_covariates: int | None = None  # where the patients' later columns are hidden from the rules
    recorded: Callable[[Cohort, Floats, Generator], Cohort] | None = (
        None  # what befalls the data, given every column
    )
    keys: Mapping[str, Any] = field(default_factory=dict)  # of the study, where the design needs them

    @property
    def arm_labels(self) -> tuple[str, ...]:
        others = len(self.allocation) - 1
        return ("control", *(["experimental"] if others == 1 else [f"arm {k + 1}" for k in range(others)]))

    def draw(self, n: int, rng: Generator) -> Cohort:
        """A trial of `n` patients."""
        x = self.trial.patients.draw(n, rng).values
        arm = self._assign(x, rng)
        laws = self.group_laws or (self.trial.law,)
        group = np.arange(n) % len(laws)
        response = np.empty(n)
        for index, law in enumerate(laws):
            response[group == index] = law.sample(x[group == index], arm[group == index], rng)
        event = None
        if self.censoring:
            end = self.censoring(x, rng)
            response, event = np.minimum(response, end), response <= end
        cohort = Cohort(
            self._covariates(x),
            arm,
            self.arm_labels,
            response,
            event,
            group=group if self.group_laws else None,
            group_labels=tuple(f"group {k + 1}" for k in range(len(self.group_laws))),
            propensity_covariates=self._columns(x, self._modelled) if self._modelled else None,
        )
        return self.recorded(cohort, x, rng) if self.recorded else cohort

    @property
    def _names(self) -> list[str]:
        return [spec.name for spec in self.trial.patients.specs]

    @property
    def _modelled(self) -> list[str]:
        if self.modelled is not None:
            return list(self.modelled)
        return self._names if self.propensity else []

    def _columns(self, x: Floats, names: list[str]) -> Covariates:
        columns = [self._names.index(name) for name in names]
        return Covariates(tuple(self.trial.patients.specs[column] for column in columns), x[:, columns])

    def _covariates(self, x: Floats) -> Covariates:
        return self._columns(x, self._names[: self.n_covariates])

    def _assign(self, x: Floats, rng: Generator) -> Ints:
        shares = self.propensity(x) if self.propensity else np.divide(self.allocation, sum(self.allocation))
        return np.asarray((rng.random((len(x), 1)) > np.cumsum(shares, axis=-1)[..., :-1]).sum(axis=1))

    def study(self, **overrides: Any) -> Study:
        """The study that analyses these trials. Each override replaces one top-level key."""
        specs = self.trial.patients.specs[: self.n_covariates]
        arms = [[label] for label in self.arm_labels]
        roles = {"control": arms[0], "experimental": arms[1]} if len(arms) == 2 else {"arms": arms}
        keys = {
            "title": f"Simulated trial: {self.name}",
            "treatment": {"column": "simulated arm", "propensity": self._modelled, **roles},
            "outcome": self.outcome_keys(),
            "covariates": {spec.name: {"levels": spec.levels, "transform": spec.transform} for spec in specs},
            "groups": "group" if self.group_laws else None,
        }
        return Study.model_validate({**keys, **self.keys, **overrides})

    def outcome_keys(self) -> dict[str, Any]:
        event = {"event": {"simulated event": ["1"]}}
        if self.outcome == "survival":
            keys = {"time": "simulated time", "unit": self.unit or "months", "horizon": self.horizon, **event}
            return {"type": "survival", "better": "longer" if self.direction > 0 else "shorter", **keys}
        keys = {"column": "simulated outcome"} if self.outcome == "continuous" else {**event}
        return {"type": self.outcome, "better": "higher" if self.direction > 0 else "lower", **keys}

    def population(self, n: int, rng: Generator) -> Population:
        """Patients of the target population, which is the trial's own unless the scenario is shifted."""
        return self._population(self.target or self.trial, n, rng)

    def trial_population(self, n: int, rng: Generator) -> Population:
        return self._population(self.trial, n, rng)

    def _population(self, setting: Setting, n: int, rng: Generator) -> Population:
        x = setting.patients.draw(n, rng).values
        return Population(self._covariates(x), setting.law.means(x, self.horizon), self.direction)
