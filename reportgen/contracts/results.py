"""`results.json`: every number of the report, and nothing about a single patient."""

from typing import Any

from pydantic import Field, model_validator

from reportgen.contracts.base import FORMAT, Contract, FormatVersion
from reportgen.contracts.benefit import Modifier, Partition, SecondaryResults, Utility
from reportgen.contracts.cautions import Caution
from reportgen.contracts.changes import Changes
from reportgen.contracts.checks import DataChecks, Patients
from reportgen.contracts.descriptives import BaselineRow, CompetingEvent, Overall, Sample
from reportgen.contracts.design import DesignResults
from reportgen.contracts.extensions import MeanShift, SparseResults, TargetResults
from reportgen.contracts.findings import (
    Advice,
    Diagnostics,
    Heterogeneity,
    HeterogeneityTest,
    OutOfFold,
    Performance,
    RuleResult,
    SensitivityResults,
    Shifted,
    Verdict,
    WorkedPatient,
)
from reportgen.contracts.groups import GroupResults
from reportgen.contracts.migration import migrated
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import RuleName


class Results(Contract):
    format: FormatVersion = FORMAT
    migrated_from: int | None = None
    """The format that these results were stored in, if an earlier one."""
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
    competing: CompetingEvent | None = None
    secondary: dict[str, SecondaryResults] = Field(default_factory=dict)
    utility: Utility | None = None
    """Where an endpoint has a weight. Gains, leads, the verdict and the advice are then in the utility."""
    verdict: Verdict
    advice: Advice
    design: DesignResults | None = None
    """Null in results migrated from format 1."""
    rules: dict[RuleName, RuleResult]
    """The primary rule first."""
    single_arms: list[Performance]
    unrobust: list[Performance]
    """MiLD-V and MiLD-P at b = 0, as in the paper's Table 1."""
    worked_patient: WorkedPatient | None
    out_of_fold: OutOfFold
    heterogeneity_test: HeterogeneityTest
    heterogeneity: list[Heterogeneity]
    """One for each arm but control."""
    modifiers: list[Modifier] = Field(default_factory=list)
    """Strongest first. The order is no finding unless `heterogeneity_test` is one."""
    risk_groups: Partition | None = None
    subgroups: list[Partition] = Field(default_factory=list)
    """The prespecified ones."""
    sensitivity: SensitivityResults
    diagnostics: Diagnostics
    shifted: Shifted | None = None
    groups: GroupResults | None = None
    target: TargetResults | None = None
    mean_shifts: list[MeanShift]
    sparse: SparseResults | None = None
    changes: Changes | None = None
    """Since the previous run that was published in the same folder."""

    @model_validator(mode="before")
    @classmethod
    def _in_this_format(cls, stored: Any) -> Any:
        return migrated(stored)
