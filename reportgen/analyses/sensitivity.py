"""How the findings move with b, ν and ρ, the horizon, the censoring model and the handling of missing data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from reportgen.analyses.variants import PUBLISHED
from reportgen.arrays import Bools, Ints
from reportgen.contracts.base import Estimate
from reportgen.contracts.findings import Alternative, GridCell, SensitivityResults
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import CensoringModel, Sensitivity
from reportgen.errors import NotEstimableError
from reportgen.estimability import require_estimable, round_down
from reportgen.evaluation import Recommendations
from reportgen.execution import Execution
from reportgen.learners import for_saving
from reportgen.learning.first_stage import MOST_TRAINING_ROWS
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.minimax import worst_case_agreement
from reportgen.trial import Trial, with_section

CENSORING_LABELS: dict[CensoringModel, str] = {
    "km": "Kaplan-Meier by arm",
    "cox": "Cox by arm",
    "kernel": "Kernel estimator",
    "forest": "Survival forest",
}


def sensitivity_plan(study: Study) -> Sensitivity:
    """The study's lists, with a default for each that it leaves out."""
    defaults: dict[str, object] = {
        "robustness": sorted({0.0, 0.05, 0.1, 0.25, 0.5, study.rules.robustness}),
        "nu": [0.0, 0.1, 0.25, 0.5],
        "rho": [0.0, 0.1, 0.5, 1.0],
        "horizon": [],
        "censoring": [],
    }
    if study.outcome.type == "survival":
        defaults["horizon"] = [round_down(share * study.outcome.horizon) for share in (0.5, 0.75)]
        defaults["censoring"] = ["km", "cox", "forest"]
    given = {name: value for name, value in study.sensitivity if value is not None}
    return study.sensitivity.model_copy(update=defaults | given)


def analyse_sensitivity(
    trial: Trial, fits: dict[str, Fitted], primary: Recommendations, execution: Execution
) -> SensitivityResults:
    training, plan = trial.training, sensitivity_plan(trial.study)
    name = next((name for name, fitted in fits.items() if name in PUBLISHED and fitted.guarantee), None)
    by_robustness: list[GridCell] = []
    grid: list[GridCell] = []
    if name:
        for b in plan.robustness or []:
            by_robustness += _cells(training, name, fits[name], b, None, [None])
        for rho in plan.rho or []:
            grid += _cells(training, name, fits[name], None, rho, plan.nu or [])
    policy = fits[trial.study.rules.primary].policy
    arms = policy.choose(policy.features(trial.cohort.covariates)) if primary.refitted else None
    work = partial(_alternative, replace(trial), arms, primary, trial.evaluator.gain(primary))
    if len(trial.cohort) > MOST_TRAINING_ROWS:
        execution = replace(execution, jobs=1)  # each refit holds a copy of every patient
    alternatives = list(execution.map(work, list(_assumptions(trial, plan)), "Testing sensitivity"))
    return SensitivityResults(
        grid_rule=name, by_robustness=by_robustness, grid=grid, alternatives=alternatives
    )


def _cells(
    training: TrainingSet,
    name: str,
    reported: Fitted,
    b: float | None,
    rho: float | None,
    nus: list[float] | list[None],
) -> Iterator[GridCell]:
    """ν never changes the rule, so one fit serves every ν."""
    if b is not None and len(training.target_rows):
        return  # the target's own shift takes the place of b
    settings = {"rho": rho} if b is None else {"robustness": b, "rho": None, "nu": None}
    fit = for_saving(name, training.with_settings(**settings))
    changed = float(
        np.mean(fit.policy.choose(training.features) != reported.policy.choose(training.features))
    )
    for nu in nus:
        if guarantee := fit.guarantee:
            if nu is not None:
                guarantee = guarantee.model_copy(
                    update={"nu": nu, "alpha": worst_case_agreement(guarantee.kappa, nu)}
                )
            yield GridCell(robustness=b, guarantee=guarantee, changed_share=changed)


@dataclass(frozen=True)
class _Assumption:
    kind: Literal["horizon", "censoring", "missing"]
    label: str
    study: Study
    rows: Bools | None = None


def _assumptions(trial: Trial, plan: Sensitivity) -> Iterator[_Assumption]:
    study, censoring = trial.study, trial.models.censoring
    if study.outcome.type == "survival":
        for horizon in plan.horizon or []:
            label = f"{horizon:g} {study.outcome.unit}"
            yield _Assumption("horizon", label, with_section(study, "outcome", horizon=horizon))
    # With nobody censored, every model of censoring would repeat the main analysis.
    if censoring and not censoring.observed.all():
        for model in plan.censoring or []:
            yield _Assumption(
                "censoring", CENSORING_LABELS[model], with_section(study, "validation", censoring=model)
            )
    complete = trial.cohort.known & ~np.isnan(trial.cohort.covariates.values).any(axis=1)
    if not complete.all():
        yield _Assumption("missing", "Complete cases only", study, complete)


def _alternative(
    reported: Trial, arms: Ints | None, primary: Recommendations, gain: Estimate, assumption: _Assumption
) -> Alternative:
    """`arms`, `primary` and `gain` are the primary rule's in the `reported` analysis. A stated rule has no refit."""
    rows, study = assumption.rows, assumption.study
    cohort = reported.cohort if rows is None else reported.cohort.take(rows)
    found = partial(Alternative, kind=assumption.kind, label=assumption.label, n=len(cohort))
    if rows is None and study == reported.study:
        return found(gain=gain, changed_share=0.0)
    try:
        require_estimable(cohort, study, opening="")
    except NotEstimableError as error:
        return found(gain=Estimate(reason=str(error)), changed_share=None)
    trial = replace(reported, study=study) if rows is None else Trial.of(cohort, study)
    changed = 0.0
    if arms is not None:
        refitted = for_saving(study.rules.primary, trial.training).policy
        changed = float(np.mean(refitted.choose(refitted.features(reported.cohort.covariates)) != arms))
    return found(
        gain=trial.evaluator.gain(primary if rows is None else primary.take(rows)), changed_share=changed
    )
