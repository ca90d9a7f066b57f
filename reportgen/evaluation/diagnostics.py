"""How far the weights can be trusted, and the cautions that follow."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from reportgen.arrays import Floats
from reportgen.contracts.cautions import Caution
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.findings import Diagnostics
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import CensoringModel, RuleName
from reportgen.encoding import RARE_LEVEL
from reportgen.estimability import LEAST_FOLLOWED
from reportgen.evaluation.folds import CrossValidation
from reportgen.evaluation.values import MATERIAL_SHARE, Yardstick
from reportgen.rules.fit import Fit
from reportgen.rules.patients import intended_patients
from reportgen.rules.table import METHODS
from reportgen.rules.training import Training
from reportgen.weighting.calibration import effective_size
from reportgen.weighting.propensity import thin_groups_differ

_THIN_OVERLAP = 0.05
_LARGE_SHARE_OF_ARM = 0.05
_WILD_SHARE = 0.5  # of a covariate's variance
_IMBALANCED_AT = 0.001
_WHY_CHOSEN: dict[str, str] = {
    "km": "Chosen from the data: the covariates do not predict censoring (likelihood ratio test at the 1% level).",
    "cox": "Chosen from the data: the covariates predict censoring (likelihood ratio test at the 1% level).",
    "forest": "Chosen from the data: the forest predicts censoring clearly better than the simpler models.",
}


def diagnose(
    training: Training, asked: Study, validation: CrossValidation, yardstick: Yardstick
) -> Diagnostics:
    """`asked` is the study before its censoring model was chosen."""
    cohort, used = training.cohort, training.study.validation.censoring
    model: CensoringModel | None = None if training.censoring is None or used == "auto" else used
    reason = (
        _WHY_CHOSEN[used] if model and asked.validation.censoring == "auto" else "Named in the study file."
    )
    if training.censoring and training.censoring.observed.all():
        reason = "Nobody was censored before the horizon, so every censoring weight is 1."
    assignment = "each arm's observed share" + (
        " within each group (small groups together)" if cohort.group is not None else ""
    )
    if cohort.propensity_covariates:
        columns = ", ".join(spec.label for spec in cohort.propensity_covariates.specs)
        assignment = f"logistic regression on {columns}" + (
            " and the group" if cohort.group is not None else ""
        )
    return Diagnostics(
        censoring_model=model,
        censoring_reason=reason if model else None,
        propensity_model=assignment,
        largest_weight=float(yardstick.weights.max()),
        effective_n=[effective_size(yardstick.weights[cohort.arm == arm]) for arm in range(cohort.n_arms)],
        propensity_range=[(float(own.min()), float(own.max())) for own in yardstick.propensity.T],
        unsupported_share=yardstick.unsupported_share,
        folds=len(validation.results),
        failed_folds={
            name: sum(name in fold.failed for fold in validation.results) for name in asked.rule_names
        },
    )


def raise_cautions(
    training: Training,
    asked: Study,
    fits: dict[RuleName, Fit],
    diagnostics: Diagnostics,
    yardstick: Yardstick,
) -> Iterator[Caution]:
    yield from _about_encoding(training)
    yield from _about_assignment(training, yardstick)
    yield from _about_cap(training, fits[asked.rules.primary])
    if (yardstick.unsupported_share or 0) > MATERIAL_SHARE / 5:
        message = (
            f"{yardstick.unsupported_share:.1%} of patients have a chance under {LEAST_FOLLOWED} of being followed "
            "to the horizon. What happens late to patients like them is not seen in the trial."
        )
        yield Caution(code="censoring-positivity", message=message)
    if (
        asked.validation.censoring == "km"
        and training.censoring
        and training.censoring.supported_model() != "km"
    ):
        message = (
            "The covariates predict censoring, so the Kaplan-Meier weights that the study names are biased."
        )
        yield Caution(code="covariate-censoring", message=message)
    for arm, label in enumerate(training.cohort.arm_labels):
        own = yardstick.weights[yardstick.arm == arm]
        if own.max() > max(_LARGE_SHARE_OF_ARM * own.sum(), 5 * own[own > 0].mean()):
            message = (
                f"One patient carries {own.max() / own.sum():.0%} of the weight of arm “{label}”, "
                "so its values are fragile."
            )
            yield Caution(code="large-weights", message=message)
    for name, fit in fits.items():
        if failed := diagnostics.failed_folds[name]:
            message = (
                f"{METHODS[name].label} could not be fitted in {failed} of {diagnostics.folds} folds, "
                "and gave everyone one arm there."
            )
            yield Caution(code="failed-folds", message=message)
        if fit.guarantee and fit.guarantee.alpha is None:
            message = (
                f"{METHODS[name].label} has no worst-case guarantee: the shift allowed for, "
                f"ν = {fit.guarantee.nu:.3g}, is not below κ."
            )
            yield Caution(code="no-guarantee", message=message)


def _about_encoding(training: Training) -> Iterator[Caution]:
    covariates = training.cohort.covariates
    for index, spec in enumerate(covariates.specs):
        values = covariates.values[:, index]
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(distinct) < 2:
            message = f"{spec.label} does not vary between the patients, and was set aside."
            yield Caution(code="constant-covariate", message=message)
        elif not spec.levels and len(distinct) > 2 and (share := _largest_share(values, spec)) > _WILD_SHARE:
            message = (
                f"One patient holds {share:.0%} of the variance of {spec.label}, which distorts linear rules. If the "
                "value is an error or a code, use `range` or `missing.codes`; if it is real, consider `transform: log`."
            )
            yield Caution(code="extreme-value", message=message)
        elif spec.levels:
            host = int(training.encoder.fill[index])
            rare = [
                f"“{spec.levels[int(level)]}”" for level in distinct[counts < RARE_LEVEL] if level != host
            ]
            if rare:
                message = (
                    f"{spec.label}: levels with fewer than {RARE_LEVEL} patients ({', '.join(rare)}) were pooled "
                    f"with the commonest, “{spec.levels[host]}”."
                )
                yield Caution(code="rare-level", message=message)


def _largest_share(values: Floats, spec: CovariateSpec) -> float:
    known = values[~np.isnan(values)]
    known = np.log(known) if spec.transform == "log" else known
    return float(np.max((known - known.mean()) ** 2) / (known.var() * len(known)))


def _about_cap(training: Training, fit: Fit) -> Iterator[Caution]:
    cap = training.study.rules.max_share
    if cap == 1:
        return
    patients = intended_patients(training)
    score = fit.scores(patients.z)[:, 1]
    treated = np.average(score > 0, weights=patients.weights)
    if training.best_arm == 1 and treated < cap / 2:
        whom = "the target's patients" if training.study.target or training.cohort.target else "patients"
        message = (
            f"The primary rule treats {treated:.0%} of {whom}, although up to {cap:.0%} may be treated and "
            "treatment is better on average."
        )
        if np.average(score >= score[score <= 0].max(), weights=patients.weights) > cap:
            message += " It cannot choose among patients with the same score; a lottery among them could."
        yield Caution(code="cap-unused", message=message)


def _about_assignment(training: Training, yardstick: Yardstick) -> Iterator[Caution]:
    cohort, chances = training.cohort, yardstick.propensity
    thin = float(np.mean((chances < np.minimum(_THIN_OVERLAP, chances.mean(axis=0) / 2)).any(axis=1)))
    if thin > 0.01:
        message = (
            f"{thin:.0%} of patients had a chance under {_THIN_OVERLAP} of one of the arms, "
            "so the arms overlap poorly."
        )
        yield Caution(code="poor-overlap", message=message)
    if thin_groups_differ(cohort):
        message = (
            "The small groups differ in their allocation by more than chance, but are too small to be adjusted for. "
            "Differences between them may pass for effects of treatment."
        )
        yield Caution(code="arm-imbalance", message=message)
    # A score test of each column against what the propensity model leaves unexplained.
    z, surprise = training.z, (cohort.arm[:, None] == np.arange(cohort.n_arms)) - chances
    statistic = (z.T @ surprise) ** 2 / (z.T**2 @ (chances * (1 - chances)))
    if statistic.size and chdtrc(1, statistic.max()) * z.shape[1] * (cohort.n_arms - 1) < _IMBALANCED_AT:
        column = training.encoder.columns[int(np.argmax(statistic.max(axis=1)))]
        message = (
            f"The arms differ in {training.encoder.specs[column.covariate].label} by more than chance would explain "
            f"(z = {np.sqrt(statistic.max()):.1f}). If it influenced assignment, name it in treatment.propensity."
        )
        yield Caution(code="arm-imbalance", message=message)
