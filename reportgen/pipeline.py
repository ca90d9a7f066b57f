"""The whole analysis, from validated patients to results."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from reportgen.contracts.cohort import Cohort
from reportgen.contracts.results import Results
from reportgen.contracts.rule import SavedRule
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import RuleName
from reportgen.estimability import require_estimable
from reportgen.evaluation.diagnostics import diagnose, raise_cautions
from reportgen.evaluation.folds import cross_validate
from reportgen.evaluation.groups import evaluate_groups
from reportgen.evaluation.heterogeneity import describe_heterogeneity, heterogeneity_test
from reportgen.evaluation.overall import baseline_table, overall_effect
from reportgen.evaluation.patient_level import patient_level
from reportgen.evaluation.population import target_population
from reportgen.evaluation.preparation import prepare
from reportgen.evaluation.samples import describe_sample
from reportgen.evaluation.sensitivity import analyse_sensitivity, sensitivity_plan
from reportgen.evaluation.shifted import shifted_validation
from reportgen.evaluation.sparsity import describe_sparse
from reportgen.evaluation.summaries import out_of_fold, single_arms, summarise_rules, unrobust, worked_patient
from reportgen.evaluation.target import describe_target, mean_shifts, target_cautions, target_gaps
from reportgen.evaluation.values import yardstick_for
from reportgen.evaluation.verdict import reach_verdict
from reportgen.execution import Execution
from reportgen.intake.loaded import Loaded
from reportgen.rules.fit import Fit
from reportgen.rules.saved import freeze
from reportgen.rules.table import fit_rule
from reportgen.rules.training import Training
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
    rules: dict[RuleName, SavedRule]
    patient_level: dict[str, Any] | None  # columns, in the order of the data file
    timings: dict[str, float]  # seconds by stage


def fit_rules(cohort: Cohort, study: Study, execution: Execution = _EVERY_CORE) -> dict[RuleName, SavedRule]:
    """Every rule, fitted to all patients, with no resampling."""
    require_estimable(cohort, study)
    with execution.limits():
        prepared = prepare(cohort, study)
        training = Training(prepared.cohort, prepared.study)
        target_population(training)
        return _saved(training, {name: fit_rule(name, training) for name in study.rule_names})


def analyse(loaded: Loaded, study: Study, execution: Execution = _EVERY_CORE) -> Analysis:
    cautions = [*loaded.cautions, *require_estimable(loaded.cohort, study)]
    timings: dict[str, float] = {}
    with execution.limits():
        with _timed("fitting", timings):
            cohort, study, asked, order = prepare(loaded.cohort, study)
            training = Training(cohort, study)
            population = target_population(training)
            fits = {name: fit_rule(name, training) for name in study.rule_names}
            rules, primary = _saved(training, fits), study.rules.primary

        with _timed("validation", timings):
            yardstick = yardstick_for(training)
            validation = cross_validate(cohort, study, execution)
            shift = study.validation.shift
            shifted = shifted_validation(training, shift, yardstick, execution) if shift else None
            groups, group_cautions = (
                evaluate_groups(training, yardstick.scores, execution, yardstick.obstacle)
                if study.groups
                else (None, [])
            )
            sensitivity = analyse_sensitivity(training, fits, validation, yardstick, execution)

        with _timed("summaries", timings):
            arms = [
                describe_sample(label, cohort, cohort.arm == arm, training.outcome)
                for arm, label in enumerate(cohort.arm_labels)
            ]
            overall = overall_effect(cohort, arms, yardstick)
            diagnostics = diagnose(training, asked, validation, yardstick)
            target = describe_target(training, population, validation, yardstick) if population else None
            cautions += [*raise_cautions(training, asked, fits, diagnostics, yardstick), *group_cautions]
            sparse = fits.get("mild-sparse")
            results = Results(
                versions=versions(),
                study=asked.model_copy(update={"sensitivity": sensitivity_plan(study)}),
                patients=loaded.patients,
                checks=loaded.checks,
                cautions=[*cautions, *target_gaps(loaded.cohort.target), *target_cautions(population)],
                arms=arms,
                baseline=baseline_table(cohort),
                overall=overall,
                verdict=reach_verdict(study, validation, yardstick),
                rules=summarise_rules(
                    training, fits, validation, yardstick, cohort.arm_labels.index(overall.leading_arm)
                ),
                single_arms=single_arms(training, validation, yardstick),
                unrobust=unrobust(study, validation, yardstick),
                worked_patient=worked_patient(rules[primary]),
                out_of_fold=out_of_fold(training, validation, yardstick),
                heterogeneity_test=heterogeneity_test(validation, yardstick),
                heterogeneity=describe_heterogeneity(cohort, validation, yardstick),
                sensitivity=sensitivity,
                diagnostics=diagnostics,
                shifted=shifted,
                groups=groups,
                target=target,
                mean_shifts=[]
                if target
                else mean_shifts(training, fits[primary].slopes, validation, yardstick),
                sparse=describe_sparse(training, sparse, validation, yardstick) if sparse else None,
            )
    listing = None
    if study.report.patient_level:
        listing = patient_level(loaded.rows, loaded.ids, order, training, fits, validation, yardstick)
    return Analysis(results, rules, listing, timings)


def _saved(training: Training, fits: dict[RuleName, Fit]) -> dict[RuleName, SavedRule]:
    """A patient brings every covariate that rules may use, except to the sparse rule, which asks for its own."""
    left_out = training.study.rules.adjust_only
    usable = [index for index, name in enumerate(training.cohort.covariates.names) if name not in left_out]
    return {
        name: freeze(
            name,
            fit,
            training.encoder,
            training.cohort,
            training.covariates_in(fit) if name == "mild-sparse" else usable,
        )
        for name, fit in fits.items()
    }


@contextmanager
def _timed(stage: str, timings: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - start
