"""How far the weights can be trusted, and the cautions that follow."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.catalogue import catalogue
from reportgen.contracts.cautions import Caution
from reportgen.contracts.cohort import RARER_VALUES, CovariateSpec
from reportgen.contracts.design import DesignResults
from reportgen.contracts.findings import Diagnostics
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import CensoringModel
from reportgen.encoding import RARE_LEVEL
from reportgen.estimability import LEAST_FOLLOWED
from reportgen.learning.populations import intended_population
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.scores.assignment import UNBALANCED_AT
from reportgen.scores.calibration import effective_size
from reportgen.scores.held_out import MATERIAL_SHARE
from reportgen.trial import Trial
from reportgen.validation import CrossValidation

_THIN_OVERLAP = 0.05
_LARGE_SHARE_OF_ARM = 0.05
_WILD_SHARE = 0.5  # of a covariate's variance
_MOST_NAMED = 6
_WHY_CHOSEN: dict[str, str] = {
    "km": "Chosen from the data: the covariates do not predict censoring (likelihood ratio test at the 1% level).",
    "cox": "Chosen from the data: the covariates predict censoring (likelihood ratio test at the 1% level).",
    "forest": "Chosen from the data: the forest predicts censoring clearly better than the simpler models.",
}


def diagnose(trial: Trial, asked: Study, validation: CrossValidation, design: DesignResults) -> Diagnostics:
    """`asked` is the study before its censoring model was chosen."""
    cohort, used, censoring = trial.cohort, trial.study.validation.censoring, trial.models.censoring
    model: CensoringModel | None = None if censoring is None or used == "auto" else used
    reason = (
        _WHY_CHOSEN[used] if model and asked.validation.censoring == "auto" else "Named in the study file."
    )
    if censoring and censoring.observed.all():
        reason = "Nobody was censored before the horizon, so every censoring weight is 1."
    by_group = "" if cohort.group is None else " within each group (small groups together)"
    assignment = f"each arm's observed share{by_group}"
    if design.confounders:
        assignment += f", moved by a cross-fitted logistic regression on {_some(design.confounders)}"
    weights = _weights(trial)
    return Diagnostics(
        censoring_model=model,
        censoring_reason=reason if model else None,
        propensity_model=assignment,
        largest_weight=float(weights.max()),
        effective_n=[effective_size(weights[cohort.arm == arm]) for arm in range(cohort.n_arms)],
        propensity_range=[(float(own.min()), float(own.max())) for own in trial.design.propensity.T],
        unsupported_share=trial.support.unfollowed_share,
        folds=len(validation.results),
        failed_folds={name: sum(fold.failed for fold in validation.of(name)) for name in asked.rule_names},
    )


def _weights(trial: Trial) -> Floats:
    return trial.design.weights * trial.evaluator.scores.weights


def _some(labels: list[str]) -> str:
    return ", ".join(labels) if len(labels) <= _MOST_NAMED else f"{len(labels)} baseline variables"


def raise_cautions(
    trial: Trial, asked: Study, fits: dict[str, Fitted], diagnostics: Diagnostics, design: DesignResults
) -> Iterator[Caution]:
    yield from _about_encoding(trial)
    yield from _about_design(trial, design)
    if asked.rules.primary not in asked.rules.stated:
        yield from _about_cap(trial.training, fits[asked.rules.primary])
    if (unfollowed := trial.support.unfollowed_share or 0) > MATERIAL_SHARE / 5:
        message = (
            f"{unfollowed:.1%} of patients have a chance under {LEAST_FOLLOWED} of being followed "
            "to the horizon. What happens late to patients like them is not seen in these data."
        )
        yield Caution(code="censoring-positivity", message=message)
    censoring = trial.models.censoring
    if asked.validation.censoring == "km" and censoring and censoring.supported_model() != "km":
        message = (
            "The covariates predict censoring, so the Kaplan-Meier weights that the study names are biased."
        )
        yield Caution(code="covariate-censoring", message=message)
    for arm, label in enumerate(trial.cohort.arm_labels):
        own = _weights(trial)[trial.cohort.arm == arm]
        if own.max() > max(_LARGE_SHARE_OF_ARM * own.sum(), 5 * own[own > 0].mean()):
            message = (
                f"One patient carries {own.max() / own.sum():.0%} of the weight of arm “{label}”, "
                "so its values are fragile."
            )
            yield Caution(code="large-weights", message=message)
    for name, fit in fits.items():
        if (failed := diagnostics.failed_folds[name]) or fit.failed:
            message = (
                f"{catalogue()[name].label} did not converge in {failed + fit.failed} of its {diagnostics.folds + 1} "
                "fits, and gave everyone one arm there."
            )
            yield Caution(code="failed-folds", message=message)
        if fit.guarantee and fit.guarantee.alpha is None:
            message = (
                f"{catalogue()[name].label} has no worst-case guarantee: the shift allowed for, "
                f"ν = {fit.guarantee.nu:.3g}, is not below κ."
            )
            yield Caution(code="no-guarantee", message=message)


def _about_encoding(trial: Trial) -> Iterator[Caution]:
    training, covariates = trial.training, trial.cohort.covariates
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
                named = "" if rare == [f"“{RARER_VALUES}”"] else f" ({', '.join(rare)})"
                message = (
                    f"{spec.label}: levels with fewer than {RARE_LEVEL} patients{named} were pooled "
                    f"with the commonest, “{spec.levels[host]}”."
                )
                yield Caution(code="rare-level", message=message)


def _largest_share(values: Floats, spec: CovariateSpec) -> float:
    known = values[~np.isnan(values)]
    known = spec.transformed(known)
    return float(np.max((known - known.mean()) ** 2) / (known.var() * len(known)))


def _about_cap(training: TrainingSet, fitted: Fitted) -> Iterator[Caution]:
    cap = training.settings.max_share
    if cap == 1:
        return
    population = intended_population(training)
    treated = np.average(fitted.policy.choose(population.features), weights=population.weights)
    if training.best_arm == 1 and treated < cap / 2:
        whom = "the target's patients" if training.target_table or len(training.target_rows) else "patients"
        message = (
            f"The rule treats {treated:.0%} of {whom}, although up to {cap:.0%} may be treated and "
            "treatment is better on average. It expects no benefit in the others."
        )
        yield Caution(code="cap-unused", message=message)


def _about_design(trial: Trial, design: DesignResults) -> Iterator[Caution]:
    chances = trial.design.propensity
    thin = float(np.mean((chances < np.minimum(_THIN_OVERLAP, chances.mean(axis=0) / 2)).any(axis=1)))
    if thin > 0.01:
        message = (
            f"The arms overlap poorly: {thin:.0%} of patients had a chance under {_THIN_OVERLAP} of one."
        )
        yield Caution(code="poor-overlap", message=message)
    if design.imbalance_p_value < UNBALANCED_AT:
        consequence = (
            "The analysis adjusts for all of them, and holds only if nothing unmeasured also swayed the choice of arm."
            if design.detected
            else "The study says that it was randomised, so check the randomisation and who was analysed."
        )
        message = f"The baseline variables predict the arm by more than chance would explain. {consequence}"
        yield Caution(code="arm-imbalance", message=message)
    if design.set_aside:
        message = (
            f"Whether {_some(design.set_aside)} is missing differs by arm, so its gaps arose after baseline. "
            "No rule or adjustment uses it."
        )
        yield Caution(code="missing-covariates", message=message)
    if design.incomplete_confounders:
        message = (
            f"Some patients lack {_some(design.incomplete_confounders)}, which the comparison must allow for. Patients "
            "with full data are weighted to stand in for them, which assumes that the gaps are missing at random."
        )
        yield Caution(code="missing-covariates", message=message)
    elif design.n_stood_in_for:
        message = (
            f"The groups allocate differently, and {design.n_stood_in_for:,} patients are in one that lacks an arm. "
            "The adjusted results are for the patients of the other groups."
        )
        yield Caution(code="arm-imbalance", message=message)
