"""A fitted rule as it is saved: everything needed to score a patient, and no patient's row."""

from pydantic import Field

from reportgen.contracts.base import FORMAT, Contract, FormatVersion
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.study_methods import RuleName


class RuleCovariate(CovariateSpec):
    fill: float | str
    """What stands in for a missing value: the training median in original units, or the commonest level."""
    low: float | None = None
    high: float | None = None
    """`low` to `high` is a numeric covariate's range in the trial."""


class LinearForm(Contract):
    """intercept + Σ coefficient × value (or its natural log), and for a factor the entry of its level."""

    intercept: float
    coefficients: dict[str, float | dict[str, float]]


class Wave(Contract):
    """One random feature of a kernel rule: weight × cos(angle)."""

    weight: float
    angle: LinearForm


class Score(LinearForm):
    """An arm's score against control, whose own score is zero."""

    arm: str
    waves: list[Wave] = Field(default_factory=list)


class SavedRule(Contract):
    """Recommends the arm with the highest score. A tie goes to the earlier arm."""

    format: FormatVersion = FORMAT
    name: RuleName
    arms: list[str]
    """Control first."""
    covariates: list[RuleCovariate]
    scores: list[Score]
    """One for each arm but control."""
