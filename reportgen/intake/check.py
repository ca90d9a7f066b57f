"""`reportgen check`: the study, read back in plain words, with nothing fitted."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from reportgen.contracts.checks import ArmCheck, CheckSummary, CovariateCheck
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study import Study
from reportgen.estimability import require_estimable
from reportgen.intake import load_cohort
from reportgen.intake.wording import counted, listed, printable
from reportgen.outcomes import outcome_for


class CheckReport(CheckSummary):
    """The study's data, read back."""

    def in_words(self) -> str:
        checks, patients = self.checks, self.patients
        sections = {
            self.title: [
                f"Read {table.name}: {counted(table.rows, 'row') if table.rows else 'a rule'}."
                for table in checks.inputs
            ],
            f"Patients: {patients.read:,} read, {patients.analysed:,} analysed": self._flow(),
            f"Outcome: {checks.outcome_label} ({self.outcome}; {self.better} is better)": self._arms(),
            "Covariates": _aligned([_covariate_row(covariate) for covariate in checks.covariates]),
            "How the data were read": checks.notes,
            "Cautions": [caution.message for caution in self.cautions],
            "Checks passed": checks.passed,
        }
        blocks = [[title, *(f"  {line}" for line in lines)] for title, lines in sections.items() if lines]
        return "\n\n".join("\n".join(map(printable, block)) for block in blocks)

    def _flow(self) -> list[str]:
        lines = []
        for step in self.checks.exclusions:
            by_arm = ", ".join(
                f"{n:,} on {a.label}" for a, n in zip(self.arms, step.by_arm or (), strict=False)
            )
            lines.append(f"{step.n:,} left out: {step.reason}{f' ({by_arm})' if by_arm else ''}.")
        lines = lines or ["Nobody is left out."]
        for n, noun in ((self.groups, "group"), (self.clusters, "cluster")):
            if n:
                lines.append(f"The analysed patients are in {counted(n, noun)}.")
        return lines

    def _arms(self) -> list[str]:
        unit = f" {self.unit}" if self.unit else ""
        columns = {
            "Arm": [f"{arm.label}{' (control)' * (arm is self.arms[0])}" for arm in self.arms],
            "Patients": [f"{arm.n:,}" for arm in self.arms],
        }
        if any(arm.no_outcome for arm in self.arms):
            columns["Others, with no outcome"] = [f"{arm.no_outcome:,}" for arm in self.arms]
        if self.outcome != "continuous":
            columns["Events"] = [f"{arm.events:,}" for arm in self.arms]
        heading = "Proportion" if self.outcome == "binary" else f"Mean{unit}"
        if self.horizon is not None:
            columns[f"At risk at {self.horizon:g}{unit}"] = [f"{a.at_risk_at_horizon:,}" for a in self.arms]
            heading = "Restricted mean"
        columns[f"{heading} (se)"] = [f"{_figure(arm.mean, 5)} ({_figure(arm.se, 3)})" for arm in self.arms]
        return _aligned([list(columns), *zip(*columns.values(), strict=True)])


def _figure(value: float | None, digits: int) -> str:
    if value is None:
        return "not estimable"
    return f"{value:,.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"


def _covariate_row(covariate: CovariateCheck) -> list[str]:
    name = covariate.name if covariate.label == covariate.name else f"{covariate.name} ({covariate.label})"
    if covariate.levels is None:
        holds = f"{_figure(covariate.low, 6)} to {_figure(covariate.high, 6)} {covariate.unit or ''}"
    else:
        holds = f"{listed(covariate.levels[:1])} (reference), {listed(covariate.levels[1:], 11)}".rstrip(", ")
    return [name, covariate.type, f"{covariate.missing:,} missing", holds]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]


def _arm_check(label: str, arm: Cohort, study: Study) -> ArmCheck:
    own = arm.take(arm.known)
    estimate, outcome = outcome_for(study.outcome).mean(own), study.outcome
    events = own.response if outcome.type == "binary" else own.event
    return ArmCheck(
        label=label,
        n=len(own),
        no_outcome=len(arm) - len(own),
        events=None if events is None else int(events.sum()),
        mean=estimate.value,
        se=estimate.se,
        at_risk_at_horizon=int((own.response >= outcome.horizon).sum())
        if outcome.type == "survival"
        else None,
    )


def check_study(study: Study, data: pd.DataFrame | Path | str | None = None) -> CheckReport:
    """Raises what a run would raise before it fits anything: DataError, or NotEstimableError."""
    loaded = load_cohort(study, data)
    cohort, outcome = loaded.cohort, study.outcome
    cautions = loaded.cautions + require_estimable(cohort, study)
    return CheckReport(
        title=study.title,
        outcome=outcome.type,
        unit=None if outcome.type == "binary" else outcome.unit,
        horizon=outcome.horizon if outcome.type == "survival" else None,
        better=outcome.better,
        patients=loaded.patients,
        arms=[
            _arm_check(label, cohort.take(cohort.arm == i), study)
            for i, label in enumerate(cohort.arm_labels)
        ],
        groups=len(cohort.group_labels) or None,
        clusters=None if cohort.cluster is None else int(cohort.cluster.max()) + 1,
        checks=loaded.checks,
        cautions=cautions,
    )
