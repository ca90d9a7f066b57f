"""The study's data, read back: what `check` prints and the report's appendix repeats."""

from typing import Literal

from pydantic import Field

from reportgen.contracts.base import FORMAT, Contract, FormatVersion
from reportgen.contracts.cautions import Caution
from reportgen.contracts.study import OutcomeType


class Patients(Contract):
    read: int
    analysed: int


class Exclusion(Contract):
    """One step of the patient flow. Steps apply in order, and count each patient once."""

    reason: str
    n: int
    by_arm: list[int] | None = None
    """In the order of the arms. Null where the patients belong to no analysed arm."""


class CovariateCheck(Contract):
    name: str
    label: str
    unit: str | None
    type: Literal["numeric", "categorical"]
    low: float | None
    high: float | None
    """`low` to `high` encloses the values, in round numbers."""
    levels: list[str] | None
    missing: int


class Input(Contract):
    """A table, or a saved rule, that was read."""

    role: str
    """`data`, `subjects`, `outcomes`, `target`, `secondary.NAME`, or `rule.NAME`."""
    name: str
    """The file's name without its folder, or the data set's."""
    sha256: str
    """Of the very bytes that were parsed."""
    rows: int
    """0 for a rule."""


class DataChecks(Contract):
    inputs: list[Input]
    outcome_label: str
    exclusions: list[Exclusion]
    covariates: list[CovariateCheck]
    passed: list[str]
    """The contract's checks that the data met, in plain words."""
    notes: list[str]
    """How the files were read, where there was a choice."""
    population: list[str] = Field(default_factory=list)
    """The conditions that `where` sets on patients, in the file's own labels. All of them hold."""
    secondary_labels: dict[str, str] = Field(default_factory=dict)
    """Each secondary endpoint's label."""


class ArmCheck(Contract):
    label: str
    n: int
    """Those whose outcome is known, of whom the other figures speak."""
    no_outcome: int = 0
    events: int | None
    """Over all follow-up. Null for a continuous outcome."""
    mean: float | None
    """Unadjusted: the Kaplan-Meier restricted mean, the mean, or the proportion."""
    se: float | None
    at_risk_at_horizon: int | None


class CheckSummary(Contract):
    """What `check --json` prints."""

    format: FormatVersion = FORMAT
    title: str
    outcome: OutcomeType
    unit: str | None
    horizon: float | None
    better: str
    patients: Patients
    arms: list[ArmCheck]
    """Control first."""
    groups: int | None
    clusters: int | None = None
    checks: DataChecks
    cautions: list[Caution]
