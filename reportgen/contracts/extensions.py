"""The results about a target population, and about the sparse rule."""

from typing import Literal

from pydantic import Field

from reportgen.contracts.base import Contract, Estimate
from reportgen.contracts.descriptives import Sample
from reportgen.contracts.wording import Card


class Balance(Contract):
    label: str
    statistic: Literal["mean", "sd", "share"]
    target: float
    before: float
    after: float
    """`before` and `after` are the trial's figure without and with the calibration weights."""


class TargetValue(Contract):
    label: str
    value: Estimate
    gain: Estimate


class Uncovered(Contract):
    covariate: str
    n: int


class TargetResults(Contract):
    source: Literal["rows", "table"]
    n: int | None
    covered_only: bool = False
    """Whether so many target patients are uncovered that the balance and values are for the others only."""
    balance: list[Balance]
    effective_n: float
    largest_weight: float
    """Relative to a mean weight of 1."""
    n_uncovered: int | None
    """Target patients outside the trial's range or levels on any covariate."""
    uncovered: list[Uncovered]
    reason: str | None
    """Why no values are given, where the populations barely overlap."""
    leading_arm: str | None = None
    """The single arm with the best value in the target. Gains are over it, so they agree with the values."""
    values: list[TargetValue]
    """The primary rule first, then the other rules and the single arms."""
    joint_terms: int = 0
    """How many curves and products of covariates were matched, beyond the figures in `balance`."""
    arms: list[Sample] = Field(default_factory=list)
    """Survival: each arm's curve, weighted to the target."""


class MeanShift(Contract):
    """The primary rule's gain as one covariate's mean moves, for a study with no target."""

    label: str
    shifts: list[float]
    """In standard deviations."""
    gains: list[Estimate]


class SparseStep(Contract):
    n_covariates: int
    added: str | None
    """The covariate that joins at this step when all patients are used."""
    value: float | None
    gain: Estimate


class PointsCard(Card):
    """The sparse rule, rounded."""

    agreement: float
    rounding_cost: Estimate
    """The held-out value that the card loses against the exact rule."""


class SparseResults(Contract):
    chosen: list[str]
    steps: list[SparseStep]
    card: PointsCard | None
