"""A study's tables to its cohort: select, parse, validate, and count who is left out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Ints
from reportgen.contracts.cautions import Caution
from reportgen.contracts.checks import DataChecks, Exclusion, Patients
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.contracts.data_schema import Measure, Variable
from reportgen.contracts.limits import MAX_ENCODED_COVARIATES, MAX_GROUPS
from reportgen.contracts.study import Study
from reportgen.errors import DataError, NotEstimableError, StudyError
from reportgen.estimability import one_sided_groups
from reportgen.intake import read_back
from reportgen.intake.arms import read_arms
from reportgen.intake.covariates import Parsed, learn_covariate, without_empty_levels
from reportgen.intake.factors import Factor, could_identify, read_factor
from reportgen.intake.faults import Faults
from reportgen.intake.leaks import leak_in
from reportgen.intake.loaded import Loaded
from reportgen.intake.readers.meaning import encoding_cautions, encoding_hint, report_flaws
from reportgen.intake.responses import Responses, read_responses
from reportgen.intake.selection import join, select
from reportgen.intake.sources import Sources
from reportgen.intake.table import Column, Table
from reportgen.intake.validate import validate
from reportgen.intake.wording import all_together, counted, listed, shown


class _Flow:
    """Who is still in the analysis, among the patients of the analysed arms."""

    def __init__(self, arm: Ints, n_arms: int, exclusions: list[Exclusion]) -> None:
        self.arm, self.n_arms, self.exclusions = arm, n_arms, exclusions
        self.keep = np.ones(len(arm), dtype=bool)

    def leave_out(self, reason: str, patients: Bools, arms_of_others: Ints | None = None) -> None:
        by_arm = np.bincount(self.arm[patients & self.keep], minlength=self.n_arms)
        if arms_of_others is not None:
            by_arm += np.bincount(arms_of_others, minlength=self.n_arms)
        if by_arm.any():
            self.exclusions.append(Exclusion(reason=reason, n=int(by_arm.sum()), by_arm=by_arm.tolist()))
            self.keep &= ~patients


def assemble(study: Study, data: pd.DataFrame | Path | str | None) -> Loaded:
    sources = Sources(study)
    tables = sources.trial(data)
    try:
        return _assemble(study, sources, tables)
    except DataError as error:
        hint = encoding_hint([column for table in tables for column in table.columns], str(error))
        raise DataError(f"{error}{hint}") from None


def _assemble(study: Study, sources: Sources, tables: list[Table]) -> Loaded:
    faults = Faults(" and ".join(table.name for table in tables))
    selection = select(study, tables, faults)
    table, outcomes = selection.subjects, selection.outcomes
    if outcomes is not None and table.find(study.treatment.column) is None:
        table, outcomes = join(study, table, outcomes, faults), None

    report_flaws(table[study.treatment.column], faults)
    arms = read_arms(study.treatment, table[study.treatment.column], faults)
    has_row = (arms.index >= 0) & ~selection.stand_ins
    if not has_row.any():
        faults.raise_any()
        raise NotEstimableError("The study is not estimable. No patient of its arms has a row after `where`.")
    table = table.take(has_row)
    if outcomes is not None:
        table = join(study, table, outcomes, faults)
    used = [table[name] for name in study.columns]
    for column in used:
        report_flaws(column, faults)
    flow = _Flow(arms.index[has_row], len(arms.labels), selection.exclusions + arms.exclusions)

    responses = read_responses(study, table, faults)
    flow.leave_out(read_back.NO_OUTCOME, responses.missing, arms.index[(arms.index >= 0) & ~has_row])
    groups = _read_groups(table[study.groups], faults) if study.groups else None
    if groups:
        n_ungrouped = int(np.sum((groups.index < 0) & flow.keep))
        flow.leave_out(f"No {study.groups} recorded", groups.index < 0)
        one_sided = one_sided_groups(groups.index[flow.keep], flow.arm[flow.keep], flow.n_arms)
        names = listed([groups.levels[index] for index in one_sided])
        flow.leave_out(
            f"In a {study.groups} that did not use every arm ({names})", np.isin(groups.index, one_sided)
        )
    parsed = [learn_covariate(name, keys, table[name], faults) for name, keys in study.baseline.items()]
    validate(_contract(study, table, responses, parsed, flow.keep), faults)
    for one in parsed:
        if one.missing[flow.keep].all() and flow.keep.any():
            faults.add(f"{one.column.place} has no value for any analysed patient. Remove it from the study.")
        elif study.missing.covariates == "exclude":
            flow.leave_out(f"No {one.spec.label} recorded", one.missing)
    keep, n_analysed = flow.keep, int(flow.keep.sum())
    if study.min_patients and n_analysed < study.min_patients:
        faults.add(
            f"Only {n_analysed:,} patients can be analysed, and `min_patients` is {study.min_patients:,}."
        )
    faults.raise_any()
    if n_analysed == 0:
        reasons = "; ".join(f"{step.reason}: {step.n:,}" for step in flow.exclusions)
        raise NotEstimableError(f"The study is not estimable. No patient is left to analyse. {reasons}.")

    baseline = {one.spec.name: without_empty_levels(one, keep) for one in parsed}
    response = responses.event if responses.numbers is None else responses.numbers
    assert response is not None
    is_survival = study.outcome.type == "survival"
    cohort = Cohort(
        covariates=_covariates(baseline, list(study.covariates)),
        arm=flow.arm[keep],
        arm_labels=arms.labels,
        response=response[keep].astype(float),
        event=responses.event[keep] if is_survival and responses.event is not None else None,
    )
    if study.treatment.propensity:
        cohort = replace(cohort, propensity_covariates=_covariates(baseline, study.treatment.propensity))
    if groups:
        present, group = np.unique(groups.index[keep], return_inverse=True)
        cohort = replace(cohort, group=group, group_labels=tuple(groups.levels[i] for i in present))
    _require_usable(study, cohort, baseline, faults)
    _require_settings_fit(study, cohort)
    cohort = replace(cohort, target=sources.target(cohort.covariates.specs))

    notes = [*sources.notes, *responses.notes, *(note for one in baseline.values() for note in one.notes)]
    cautions = responses.cautions + read_back.cautions(cohort, flow.exclusions, arms.n_missing)
    if groups and n_ungrouped:
        message = (
            f"{study.groups} is not recorded for {counted(n_ungrouped, 'patient')}, left out of every analysis. "
            "That assumes that they are like the others. To keep them, give them a group of their own."
        )
        cautions.append(Caution(code="missing-arm-or-outcome", message=message))
    if groups and len(one_sided):
        message = (
            f"In {study.groups} {names}, an arm is absent by more than chance. Those patients were left out, "
            "because a difference between the groups would pass for an effect of treatment."
        )
        cautions.append(Caution(code="groups-pooled", message=message))
    cautions += encoding_cautions(
        column.take(keep) for column in used if column is not table.find(study.id or "")
    )
    if table.find("USUBJID"):
        cautions += read_back.post_baseline_cautions(study)
    return Loaded(
        cohort=cohort,
        patients=Patients(read=selection.n_read, analysed=n_analysed),
        checks=DataChecks(
            inputs=sources.inputs,
            outcome_label=responses.label,
            exclusions=flow.exclusions,
            covariates=read_back.covariate_checks(cohort.covariates),
            passed=read_back.checks_passed(study, is_joined=len(tables) == 2),
            notes=notes + (groups.notes if groups else []),
        ),
        cautions=cautions,
        rows=table.columns[0].rows[keep],
        ids=table[study.id].take(keep).text.to_pylist() if study.id else None,
    )


def _read_groups(column: Column, faults: Faults) -> Factor | None:
    n_spellings = len(column.encoded.dictionary)
    groups = read_factor(column) if n_spellings <= 10 * MAX_GROUPS else None
    if groups is None or len(groups.levels) > MAX_GROUPS:
        faults.add(
            f"{column.place} names {len(groups.levels) if groups else n_spellings:,} groups, past the limit "
            f"of {MAX_GROUPS:,}. Use a coarser column for `groups`, such as the region."
        )
    elif could_identify(len(groups.levels), len(column)):
        faults.add(
            f"{column.place} has {len(groups.levels):,} values among {len(column):,} patients, so it looks like "
            "an identifier, and the report would list it. `groups` names the centre, region or period."
        )
    return groups


def _contract(
    study: Study, table: Table, responses: Responses, parsed: list[Parsed], keep: Bools
) -> dict[str, tuple[Column, Variable]]:
    """What the study demands of each column, for the patients of the analysed arms."""
    most_missing, name = study.missing.max_share, study.outcome.columns[0]
    values = np.zeros(len(keep)) if responses.numbers is None else responses.numbers
    measure = Measure(low=0 if study.outcome.type == "survival" else None)
    contract = {name: (table[name], Variable(measure, values, responses.missing, max_missing=most_missing))}
    for one in parsed:
        declared = study.baseline[one.spec.name]
        variable = replace(one, missing=one.missing & keep).variable(
            declared.range,
            required=study.missing.covariates == "stop",
            max_missing=most_missing if declared.max_missing is None else declared.max_missing,
        )
        contract[one.spec.name] = (one.column, variable)
    return contract


def _covariates(baseline: dict[str, Parsed], names: list[str]) -> Covariates:
    return Covariates(
        tuple(baseline[name].spec for name in names),
        np.column_stack([baseline[name].values for name in names]),
    )


def _require_usable(study: Study, cohort: Cohort, baseline: dict[str, Parsed], faults: Faults) -> None:
    widths = {name: max(1, len(one.spec.levels or ()) - 1) for name, one in baseline.items()}
    if sum(widths.values()) > MAX_ENCODED_COVARIATES:
        widest = listed(sorted(widths, key=lambda name: -widths[name])[:3])
        faults.add(
            f"The covariates make {sum(widths.values()):,} columns once encoded, past the limit of "
            f"{MAX_ENCODED_COVARIATES}. Remove some, or pool their levels. The widest are {widest}."
        )
        faults.raise_any()
    for one in baseline.values():
        if leak := leak_in(one.values, one.spec.levels is not None, cohort, study.outcome.type == "binary"):
            faults.add(
                f"{one.column.place} is a copy of {leak}, or gives it away, and would leak into the rule. "
                "Remove it from the study: a covariate must be known before treatment is assigned."
            )
    faults.raise_any()


def _require_settings_fit(study: Study, cohort: Cohort) -> None:
    """The study's settings that can be judged only once the covariates' types are known."""
    problems = []
    for spec in cohort.covariates.specs:
        conflicts = list(study.type_conflicts(spec.name, spec.levels))
        mean = study.target.means.get(spec.name) if study.target else None
        at = ("target", "means", spec.name)
        if isinstance(mean, dict) and spec.levels:
            known = f"is not one of the trial's levels ({listed(spec.levels, 12)})"
            conflicts += [(at, f"{shown(level)} {known}") for level in mean if level not in spec.levels]
        problems += [f"{'.'.join(map(str, at))}: {why}." for at, why in conflicts]
    if problems:
        raise StudyError(all_together("the study", problems))
