"""What is said about sound data: each covariate's summary, the checks that were met, and the cautions."""

import numpy as np

from reportgen.contracts.cautions import Caution
from reportgen.contracts.checks import CovariateCheck
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.contracts.privacy import coarse_range
from reportgen.contracts.study import Study
from reportgen.intake.wording import counted


def covariate_checks(covariates: Covariates) -> list[CovariateCheck]:
    checks = []
    for spec, values in zip(covariates.specs, covariates.values.T, strict=True):
        values = np.ascontiguousarray(values)
        is_numeric = spec.levels is None
        low, high = (is_numeric and coarse_range(values)) or (None, None)
        checks.append(
            CovariateCheck(
                name=spec.name,
                label=spec.label,
                unit=spec.unit,
                type="numeric" if is_numeric else "categorical",
                low=low,
                high=high,
                levels=spec.levels,
                missing=int(np.isnan(values).sum()),
            )
        )
    return checks


def checks_passed(study: Study, *, is_joined: bool) -> list[str]:
    declared = study.covariates.values()
    most_missing = study.missing.max_share is not None or any(c.max_missing is not None for c in declared)
    checks = {
        "Every column that the study names is present, once.": True,
        f"Each patient has one row, by {study.id}.": study.id,
        "Every patient of an analysed arm has an outcome row, and the two files agree.": is_joined,
        "Every arm that the study names has patients.": True,
        "Times are finite numbers, and none is negative.": study.outcome.type == "survival",
        "Outcomes are finite numbers.": study.outcome.type == "continuous",
        "Each event code is recognised, and a blank is missing.": study.outcome.type != "continuous",
        "No number looks like a code for missing, and no label like another mistyped.": True,
        "Numeric covariates hold only finite numbers and missing values.": True,
        "Covariates lie within their declared ranges.": any(c.range for c in declared),
        "Covariates take only their declared levels.": any(c.levels for c in declared),
        "Covariates that are logged are above zero.": any(c.transform == "log" for c in declared),
        "No covariate is missing.": study.missing.covariates == "stop",
        "The share of missing values is within the declared limit.": most_missing,
        f"At least {study.min_patients} patients are analysed.": study.min_patients,
        "No covariate is a copy of the arm or an outcome, and none is an identifier.": True,
        "The target's covariates are of the study's types and levels.": study.target and study.target.file,
    }
    return [check for check, applies in checks.items() if applies]


def cautions(cohort: Cohort, n_without_arm: int) -> list[Caution]:
    found = []
    if n_without_arm:
        message = (
            f"{counted(n_without_arm, 'patient')} had no arm. They are left out, which assumes that they are like "
            "the others."
        )
        found.append(Caution(code="missing-arm-or-outcome", message=message))
    unknown = np.bincount(cohort.arm[~cohort.known], minlength=cohort.n_arms)
    if unknown.any():
        by_arm = ", ".join(f"{n:,} on {arm}" for arm, n in zip(cohort.arm_labels, unknown, strict=True))
        message = (
            f"{counted(int(unknown.sum()), 'patient')} had no outcome ({by_arm}). They stay in the analysis, which "
            "assumes that they did as others with the same arm and covariates."
        )
        found.append(Caution(code="missing-arm-or-outcome", message=message))

    missing = np.isnan(cohort.covariates.values)
    if missing.any():
        counts = missing.sum(axis=0)
        worst = int(counts.argmax())
        message = (
            f"A covariate is missing for {counted(int(missing.any(axis=1).sum()), 'patient')} of "
            f"{len(cohort):,}, most often {cohort.covariates.specs[worst].label} ({counts[worst]:,}). "
            "Each gap is filled with the training patients' median or commonest level, which can hide an "
            "effect of that covariate."
        )
        found.append(Caution(code="missing-covariates", message=message))
    return found
