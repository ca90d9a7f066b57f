"""`results.json`: every number of the report, and nothing about a single patient."""

from reportgen.contracts.base import FORMAT, Contract, FormatVersion
from reportgen.contracts.cautions import Caution
from reportgen.contracts.changes import Changes
from reportgen.contracts.checks import DataChecks, Patients
from reportgen.contracts.descriptives import BaselineRow, Overall, Sample
from reportgen.contracts.extensions import MeanShift, SparseResults, TargetResults
from reportgen.contracts.findings import (
    Diagnostics,
    Heterogeneity,
    HeterogeneityTest,
    OutOfFold,
    Policy,
    RuleResult,
    SensitivityResults,
    Shifted,
    Verdict,
    WorkedPatient,
)
from reportgen.contracts.groups import GroupResults
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import RuleName


class Results(Contract):
    format: FormatVersion = FORMAT
    versions: dict[str, str]
    """Of reportgen and the libraries that compute its numbers."""
    study: Study
    """With every default filled in as it was used."""
    patients: Patients
    checks: DataChecks
    cautions: list[Caution]
    arms: list[Sample]
    """Control first."""
    baseline: list[BaselineRow]
    overall: Overall
    verdict: Verdict
    rules: dict[RuleName, RuleResult]
    """The primary rule first."""
    single_arms: list[Policy]
    unrobust: list[Policy]
    """MiLD-V and MiLD-P at b = 0, as in the paper's Table 1."""
    worked_patient: WorkedPatient | None
    out_of_fold: OutOfFold
    heterogeneity_test: HeterogeneityTest
    heterogeneity: list[Heterogeneity]
    """One for each arm but control."""
    sensitivity: SensitivityResults
    diagnostics: Diagnostics
    shifted: Shifted | None = None
    groups: GroupResults | None = None
    target: TargetResults | None = None
    mean_shifts: list[MeanShift]
    sparse: SparseResults | None = None
    changes: Changes | None = None
    """Since the previous run that was published in the same folder."""
