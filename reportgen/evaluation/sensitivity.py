"""How the findings move with b, ν and ρ, the horizon, the censoring model and the handling of missing data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from reportgen.arrays import Bools, Ints
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.findings import Alternative, GridCell, SensitivityResults
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import CensoringModel, RuleName, Sensitivity
from reportgen.errors import NotEstimableError
from reportgen.estimability import require_estimable, round_down
from reportgen.evaluation.folds import CrossValidation, with_rule_settings
from reportgen.evaluation.preparation import with_censoring
from reportgen.evaluation.values import HeldOut, Yardstick, yardstick_for
from reportgen.execution import Execution
from reportgen.numerics.minimax import worst_case_agreement
from reportgen.rules.fit import Fit
from reportgen.rules.table import fit_rule
from reportgen.rules.training import MOST_TRAINING_ROWS, Training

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
    training: Training,
    fits: dict[RuleName, Fit],
    validation: CrossValidation,
    yardstick: Yardstick,
    execution: Execution,
) -> SensitivityResults:
    study, plan = training.study, sensitivity_plan(training.study)
    name = next((name for name, fit in fits.items() if name in ("mild-v", "mild-p") and fit.guarantee), None)
    by_robustness, grid = [], []
    if name:
        by_robustness = [
            cell
            for b in plan.robustness or []
            for cell in _cells(training, name, fits[name], b, None, [None])
        ]
        grid = [
            cell
            for rho in plan.rho or []
            for cell in _cells(training, name, fits[name], None, rho, plan.nu or [])
        ]
    advice, held_out = (
        fits[study.rules.primary].recommend(training.z),
        validation.held_out(study.rules.primary),
    )
    work = partial(_alternative, training.cohort, study, advice, held_out, yardstick.gain(held_out))
    if len(training.cohort) > MOST_TRAINING_ROWS:
        execution = replace(execution, jobs=1)  # each refit holds a copy of every patient
    alternatives = list(
        execution.map(work, list(_assumptions(training.cohort, study, plan)), "Testing sensitivity")
    )
    return SensitivityResults(
        grid_rule=name, by_robustness=by_robustness, grid=grid, alternatives=alternatives
    )


def _cells(
    training: Training,
    name: RuleName,
    reported: Fit,
    b: float | None,
    rho: float | None,
    nus: list[float] | list[None],
) -> Iterator[GridCell]:
    """ν never changes the rule, so one fit serves every ν."""
    if b is not None and len(training.target_rows):
        return  # the target's own shift takes the place of b
    settings = {"rho": rho} if b is None else {"robustness": b, "rho": None, "nu": None}
    fit = fit_rule(name, training.with_study(with_rule_settings(training.study, **settings)))
    changed = float(np.mean(fit.recommend(training.z) != reported.recommend(training.z)))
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


def _assumptions(cohort: Cohort, study: Study, plan: Sensitivity) -> Iterator[_Assumption]:
    if study.outcome.type == "survival":
        for horizon in plan.horizon or []:
            changed = study.model_copy(
                update={"outcome": study.outcome.model_copy(update={"horizon": horizon})}
            )
            yield _Assumption("horizon", f"{horizon:g} {study.outcome.unit}", changed)
        for model in plan.censoring or []:
            yield _Assumption("censoring", CENSORING_LABELS[model], with_censoring(study, model))
    complete = np.isnan(cohort.covariates.values).sum(axis=1) == 0
    if not complete.all():
        yield _Assumption("missing", "Complete cases only", study, complete)


def _alternative(
    cohort: Cohort, reported: Study, advice: Ints, held_out: HeldOut, gain: Estimate, assumption: _Assumption
) -> Alternative:
    """`advice`, `held_out` and `gain` are the primary rule's under the `reported` study."""
    kept, study = cohort, assumption.study
    if assumption.rows is not None:
        kept, held_out = cohort.take(assumption.rows), held_out.take(assumption.rows)
    found = partial(Alternative, kind=assumption.kind, label=assumption.label, n=len(kept))
    if kept is cohort and study == reported:
        return found(gain=gain, changed_share=0.0)
    try:
        require_estimable(kept, study, opening="")
    except NotEstimableError as error:
        return found(gain=Estimate(reason=str(error)), changed_share=None)
    training = Training(kept, study)
    refitted = fit_rule(study.rules.primary, training).recommend(
        training.encoder.transform(cohort.covariates.values)
    )
    return found(
        gain=yardstick_for(training).gain(held_out), changed_share=float(np.mean(refitted != advice))
    )
