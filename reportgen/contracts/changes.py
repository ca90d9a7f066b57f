"""What changed between two runs. Null stands for whatever one of the two did not have."""

from reportgen.contracts.base import FORMAT, Contract, FormatVersion
from reportgen.contracts.findings import Verdict
from reportgen.contracts.study_methods import RuleName


class CountChange(Contract):
    before: int | None
    after: int | None


class NumberChange(Contract):
    before: float | None
    after: float | None


class TextChange(Contract):
    name: str
    before: str | None
    after: str | None


class ArmChange(Contract):
    label: str
    n: CountChange
    events: CountChange
    mean: NumberChange


class ValueChange(NumberChange):
    """A held-out value, in the outcome's units."""

    label: str
    """The rule's or the single arm's."""


class CoefficientChange(NumberChange):
    """A coefficient in original units."""

    rule: RuleName
    arm: str
    label: str


class Changes(Contract):
    look: int
    """How many different analyses the folder has published, this one included. They are unadjusted."""
    previous_data_cut: str | None
    inputs: list[TextChange]
    """The tables whose bytes differ: each one's role and SHA-256."""
    settings: list[TextChange]
    """The analysis settings that differ, by their dotted keys."""
    versions: list[TextChange]
    same_scale: bool
    """False if the outcome, its unit or its horizon differs, so that values cannot be compared."""
    patients: CountChange
    """Those analysed."""
    events: CountChange
    arms: list[ArmChange]
    hazard_ratio: NumberChange | None = None
    """For survival with two arms."""
    verdict_before: Verdict
    verdict_after: Verdict
    """Its gain is the same quantity as the one before only if their `measure` is the same."""
    values: list[ValueChange]
    """Every rule, then every single arm, changed or not."""
    coefficients: list[CoefficientChange]
    """Every coefficient of every rule, changed or not, the primary rule first."""


class Diff(Contract):
    """What `reportgen diff --json` prints."""

    format: FormatVersion = FORMAT
    same_findings: bool
    changes: Changes
