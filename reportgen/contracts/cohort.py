"""Validated patients as arrays: what intake hands to the statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.base import Contract
from reportgen.contracts.forms import Transform

if TYPE_CHECKING:
    from reportgen.policies.policy import SavedRule

RARER_VALUES = "(rarer values)"
"""The one level that stands for all those which too few patients share to be named."""


class CovariateSpec(Contract):
    """How one covariate is read and shown."""

    name: str
    label: str
    unit: str | None = None
    transform: Transform | None = None
    levels: list[str] | None = None
    """A factor's levels, the reference first. Null for a numeric covariate."""
    missing_codes: list[str] = Field(default_factory=list)
    value_labels: dict[str, str] = Field(default_factory=dict)
    """Each code's label, where the trial's file had labelled codes."""
    range: tuple[float | None, float | None] | None = None
    """The least and greatest values possible, as the study declares them."""
    rare_levels: list[str] = Field(default_factory=list)
    """The levels that too few of the trial's patients had for a rule to advise on them."""

    def transformed(self, values: Floats) -> Floats:
        """Values in original units, on the scale that models use."""
        if self.transform is None:
            return values
        return np.log(values) if self.transform == "log" else np.log1p(values)

    @property
    def term(self) -> str:
        """The label on that scale, such as "log(PSA + 1)"."""
        if self.transform is None:
            return self.label
        return f"log({self.label})" if self.transform == "log" else f"log({self.label} + 1)"


@dataclass(frozen=True)
class Covariates:
    specs: tuple[CovariateSpec, ...]
    values: Floats  # (n, len(specs)): numbers in original units, a level by its index, NaN if missing

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, values=self.values[rows])

    def only(self, names: Sequence[str]) -> Self:
        columns = [self.names.index(name) for name in names]
        return type(self)(tuple(self.specs[column] for column in columns), self.values[:, columns])

    @property
    def names(self) -> list[str]:
        return [spec.name for spec in self.specs]


@dataclass(frozen=True)
class Endpoint:
    """A secondary outcome, laid out as the cohort's own is."""

    response: Floats
    event: Bools | None = None
    competing: Bools | None = None

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(self.response[rows], _taken(self.event, rows), _taken(self.competing, rows))


@dataclass(frozen=True)
class Stated:
    """A rule that was fixed in advance, with the patients as it reads them."""

    rule: SavedRule
    arms: tuple[int, ...]  # the study's number for each of the rule's arms
    patients: Covariates
    unscorable: Bools  # (n,)
    baseline: Covariates  # the columns in which they can be compared with the rule's own patients

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            patients=self.patients.take(rows),
            unscorable=self.unscorable[rows],
            baseline=self.baseline.take(rows),
        )


def _taken[Array: NDArray[Any]](values: Array | None, rows: Ints | Bools) -> Array | None:
    return None if values is None else cast(Array, values[rows])


@dataclass(frozen=True)
class Cohort:
    covariates: Covariates
    arm: Ints  # (n,) index into arm_labels
    arm_labels: tuple[str, ...]  # control first
    response: Floats  # (n,) follow-up time, the measurement, or 1.0 for a binary event; NaN if unknown
    event: Bools | None = None  # (n,) survival only; over all follow-up
    group: Ints | None = None  # (n,) index into group_labels
    group_labels: tuple[str, ...] = ()
    propensity_covariates: Covariates | None = None
    target: Covariates | None = None  # the target population's rows, with the same specs as `covariates`
    competing: Bools | None = None  # (n,) follow-up ended in a competing event; `event` is then false
    cluster: Ints | None = None  # (n,) from 0, in the order of the clusters' labels
    secondary: Mapping[str, Endpoint] = field(default_factory=dict)
    subgroups: Mapping[str, Floats] = field(
        default_factory=dict
    )  # (n,) 1 or 0; NaN where a gap leaves it open
    stated: Mapping[str, Stated] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.arm)

    @property
    def n_arms(self) -> int:
        return len(self.arm_labels)

    @property
    def known(self) -> Bools:
        """Whose outcome is known."""
        return ~np.isnan(self.response)

    @property
    def all_covariates(self) -> Covariates:
        """The covariates, then any others that the propensity model uses."""
        own, extra = self.covariates, self.propensity_covariates
        new = [index for index, name in enumerate(extra.names) if name not in own.names] if extra else []
        if not extra or not new:
            return own
        specs = own.specs + tuple(extra.specs[index] for index in new)
        return Covariates(specs, np.hstack([own.values, extra.values[:, new]]))

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            covariates=self.covariates.take(rows),
            arm=self.arm[rows],
            response=self.response[rows],
            event=_taken(self.event, rows),
            group=_taken(self.group, rows),
            competing=_taken(self.competing, rows),
            cluster=_taken(self.cluster, rows),
            secondary={name: endpoint.take(rows) for name, endpoint in self.secondary.items()},
            subgroups={name: member[rows] for name, member in self.subgroups.items()},
            stated={name: own.take(rows) for name, own in self.stated.items()},
            propensity_covariates=self.propensity_covariates and self.propensity_covariates.take(rows),
        )
