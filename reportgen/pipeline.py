"""The whole analysis, from validated patients to results."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from reportgen.analyses.balance import balance_cautions
from reportgen.analyses.baseline import baseline_table
from reportgen.analyses.competing import competing_trial, describe_competing, net_of_competing
from reportgen.analyses.design import describe_design
from reportgen.analyses.diagnostics import diagnose, raise_cautions
from reportgen.analyses.groups import evaluate_groups
from reportgen.analyses.heterogeneity import describe_heterogeneity, ranking_methods
from reportgen.analyses.modifiers import find_modifiers
from reportgen.analyses.origin import origins, stated_cautions
from reportgen.analyses.out_of_fold import out_of_fold
from reportgen.analyses.overall import crude_arms, overall_effect
from reportgen.analyses.patient_level import patient_level
from reportgen.analyses.population import in_target, target_population
from reportgen.analyses.prespecified import prespecified_subgroups
from reportgen.analyses.risk_groups import risk_groups
from reportgen.analyses.rules import summarise_rules, worked_patient
from reportgen.analyses.secondary import describe_secondary, describe_utility
from reportgen.analyses.sensitivity import analyse_sensitivity, sensitivity_plan
from reportgen.analyses.shifted import shifted_validation
from reportgen.analyses.sparsity import CARD, SPARSE, describe_sparse, sparse_methods
from reportgen.analyses.target import (
    describe_target,
    mean_shifts,
    target_cautions,
    target_gaps,
    target_methods,
)
from reportgen.analyses.values import single_arms, unrobust
from reportgen.analyses.variants import unrobust_methods
from reportgen.analyses.verdict import advise, leads_every_arm, reach_verdict
from reportgen.aside import ahead, load
from reportgen.contracts.catalogue import catalogue
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.findings import Advice
from reportgen.contracts.results import Results
from reportgen.contracts.study import Study
from reportgen.errors import NotEstimableError
from reportgen.estimability import require_estimable
from reportgen.execution import Execution
from reportgen.intake.loaded import Loaded
from reportgen.learners import for_saving
from reportgen.learning.training import Fitted
from reportgen.numerics.newton import UnsolvedError
from reportgen.policies.policy import Policy, SavedRule
from reportgen.trial import Trial, prepare, with_defaults
from reportgen.validation import MOST_SHARED_PATIENTS, CrossValidation, cross_validate, rule_methods
from reportgen.version import __version__

_LIBRARIES = (
    "clarabel",
    "cvxpy",
    "lifelines",
    "numba",
    "numpy",
    "pandas",
    "scikit-learn",
    "scikit-survival",
    "scipy",
)
_EVERY_CORE = Execution()


def versions() -> dict[str, str]:
    return {"reportgen": __version__} | {name: version(name) for name in _LIBRARIES}


@dataclass(frozen=True)
class Analysis:
    results: Results
    rules: dict[str, SavedRule]
    patient_level: dict[str, Any] | None  # columns, in the order of the data file
    timings: dict[str, float]  # seconds by stage


def fit_rules(cohort: Cohort, study: Study, execution: Execution = _EVERY_CORE) -> dict[str, SavedRule]:
    """Every rule, fitted to all patients, with no resampling."""
    require_estimable(cohort, study)
    with execution.limits(), _solved():
        trial, _ = prepare(cohort, study)
        target_population(trial)
        return _saved(trial, _fit(trial))


def analyse(loaded: Loaded, study: Study, execution: Execution = _EVERY_CORE) -> Analysis:
    cautions = [*loaded.cautions, *require_estimable(loaded.cohort, study)]
    timings: dict[str, float] = {}
    if len(loaded.cohort) <= MOST_SHARED_PATIENTS:
        ahead(load, "reportgen.validation", "cvxpy")
    with execution.limits(), _solved():
        with _timed("fitting", timings):
            trial, order = prepare(loaded.cohort, study)
            target_population(trial)  # refuses a target that cannot be matched, before the long work
            fits = _fit(trial)
        if study.outcome.type == "survival":
            load("lifelines")  # now, while the second process imports too; later it would wait idle
        with _timed("validation", timings):
            methods = rule_methods(trial) | unrobust_methods(trial.study) | sparse_methods(trial)
            validation = cross_validate(
                trial, methods | target_methods(trial) | ranking_methods(trial), execution
            )
        with _timed("summaries", timings):
            loaded = replace(loaded, cautions=cautions)
            results = _results(loaded, with_defaults(study, len(order)), trial, fits, validation, execution)
            saved = _saved(trial, fits)
        listing = None
        if study.report.patient_level:
            listing = patient_level(loaded.rows, loaded.ids, order, trial, fits, validation)
    return Analysis(results, saved, listing, timings)


def _fit(trial: Trial) -> dict[str, Fitted]:
    stated = trial.cohort.stated
    return {
        name: Fitted(stated[name].rule) if name in stated else for_saving(name, trial.training)
        for name in trial.study.rule_names
    }


def _saved(trial: Trial, fits: dict[str, Fitted]) -> dict[str, SavedRule]:
    """A stated rule is saved as it came. The sparse rule brings its points card."""
    if SPARSE in fits and CARD not in fits:
        fits = fits | {CARD: for_saving(CARD, trial.training)}
    stated = trial.cohort.stated
    learned = {name: _as_saved(name, fitted) for name, fitted in fits.items() if name not in stated}
    origin = origins(trial, learned)
    return {
        name: stated[name].rule
        if name in stated
        else SavedRule(name=name, origin=origin[name], **dict(learned[name]))
        for name in fits
    }


def _as_saved(name: str, fitted: Fitted) -> Policy:
    trimmed = name in catalogue() and catalogue()[name].asks_only_for_used
    return fitted.policy.asking_only_for_used() if trimmed else fitted.policy


def _results(
    loaded: Loaded,
    asked: Study,
    trial: Trial,
    fits: dict[str, Fitted],
    validation: CrossValidation,
    execution: Execution,
) -> Results:
    """`asked` is the study with its defaults, but with the censoring model as the user gave it."""
    study, name = trial.study, trial.study.rules.primary
    primary, arms = validation.recommendations(name), crude_arms(trial)
    overall = overall_effect(trial, arms)
    design = describe_design(trial, overall.contrasts)
    diagnostics = diagnose(trial, asked, validation, design)
    cautions = [*loaded.cautions, *raise_cautions(trial, asked, fits, diagnostics, design)]
    cautions += [*stated_cautions(trial, validation.fixed), *balance_cautions(trial, validation.fixed)]

    groups = competing = other = net = target = for_target = None
    if study.groups:
        groups, group_cautions = evaluate_groups(trial, execution)
        cautions += group_cautions
    if trial.cohort.competing is not None:
        other = competing_trial(trial)
        net = net_of_competing(trial, other)
        competing = describe_competing(other, net, primary)
    if population := target_population(trial):
        for_target, joint_terms = in_target(trial, population)
        target = describe_target(trial, population, for_target, joint_terms, validation)
        cautions += [*target_gaps(loaded.cohort.target), *target_cautions(trial, population, for_target)]
    advice = advise(trial, primary, net, for_target)
    heterogeneity_test, modifiers = find_modifiers(trial)
    if net and not leads_every_arm(net, trial.evaluator.leading_arm):
        overall = overall.model_copy(update={"supported_arm": None})

    def advise_anew(reweighted: Trial) -> Advice:
        return advise(
            reweighted,
            primary,
            net_of_competing(reweighted, other) if other else None,
            in_target(reweighted, population)[0] if population else None,
        )

    return Results(
        versions=versions(),
        study=asked.model_copy(update={"sensitivity": sensitivity_plan(study)}),
        patients=loaded.patients,
        checks=loaded.checks,
        cautions=cautions,
        arms=arms,
        baseline=baseline_table(trial.cohort),
        overall=overall,
        competing=competing,
        secondary={
            key: describe_secondary(trial, key, loaded.checks.secondary_labels[key], validation, advise_anew)
            for key in study.secondary
        },
        utility=describe_utility(trial),
        verdict=reach_verdict(trial, primary),
        advice=advice,
        design=design,
        rules=summarise_rules(trial, fits, validation, trial.cohort.arm_labels.index(overall.leading_arm)),
        single_arms=single_arms(trial, primary),
        unrobust=unrobust(trial, validation, primary),
        worked_patient=worked_patient(_as_saved(name, fits[name]), trial.cohort.arm_labels),
        out_of_fold=out_of_fold(trial, validation),
        heterogeneity_test=heterogeneity_test,
        heterogeneity=describe_heterogeneity(trial, validation),
        modifiers=modifiers,
        risk_groups=risk_groups(trial, bool(overall.adjusted_for)),
        subgroups=prespecified_subgroups(trial, bool(overall.adjusted_for)),
        sensitivity=analyse_sensitivity(trial, fits, primary, execution),
        diagnostics=diagnostics,
        shifted=study.validation.shift and shifted_validation(trial, study.validation.shift, execution),
        groups=groups,
        target=target,
        mean_shifts=[] if target else mean_shifts(trial, fits[name].policy, primary),
        sparse=describe_sparse(trial, fits[SPARSE], validation) if SPARSE in fits else None,
    )


@contextmanager
def _solved() -> Iterator[None]:
    """A learner that fails has a fallback. A model that every number rests on has none."""
    try:
        yield
    except UnsolvedError as error:
        raise NotEstimableError(
            f"The study is not estimable: a model of assignment, missing data or censoring failed ({error}). "
            "Look for a covariate that all but fixes the arm or the follow-up."
        ) from error


@contextmanager
def _timed(stage: str, timings: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - start
