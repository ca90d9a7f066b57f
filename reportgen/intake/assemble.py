"""A study's tables to its cohort: select, parse, validate, and count who is left out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Ints
from reportgen.contracts.cautions import Caution
from reportgen.contracts.checks import DataChecks, Exclusion, Input, Patients
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.contracts.limits import LEAST_SHOWN, MAX_ENCODED_COVARIATES
from reportgen.contracts.study import Study
from reportgen.errors import DataError, NotEstimableError, StudyError
from reportgen.estimability import one_sided_groups
from reportgen.intake import adam, read_back
from reportgen.intake.arms import Arms
from reportgen.intake.codes import named_texts, with_study_codes
from reportgen.intake.covariates import Parsed, learn_covariate, publishable
from reportgen.intake.factors import Factor
from reportgen.intake.faults import Faults
from reportgen.intake.groups import group_labels, read_clusters, read_groups
from reportgen.intake.identifiers import names_people, require_no_repeated_people, require_no_repeats
from reportgen.intake.leaks import leak_in
from reportgen.intake.loaded import Loaded
from reportgen.intake.readers.meaning import encoding_cautions, encoding_hint, report_flaws
from reportgen.intake.responses import read_responses, require_gaps_unlike_no_event
from reportgen.intake.schema import Demands
from reportgen.intake.secondary import read_secondary
from reportgen.intake.selection import Selection, match_step, select
from reportgen.intake.sources import Sources
from reportgen.intake.stated import (
    read_rule,
    require_conditions_spelt,
    saved_columns,
    stated_conditions,
    stated_saved,
)
from reportgen.intake.table import Table, require_columns
from reportgen.intake.validate import Variable, validate
from reportgen.intake.wording import all_together, counted, listed, shown
from reportgen.policies.policy import SavedRule

_MOST_MISSING_OUTCOMES = 0.75


class _Flow:
    """Who is still in the analysis, among the patients of the analysed arms."""

    def __init__(self, selection: Selection) -> None:
        self.arm, self.n_arms = selection.arms.index, len(selection.arms.labels)
        self.exclusions = list(selection.exclusions)
        self.keep = np.ones(len(self.arm), dtype=bool)
        self.cautions: list[Caution] = []

    def leave_out(self, reason: str, patients: Bools) -> int:
        by_arm = np.bincount(self.arm[patients & self.keep], minlength=self.n_arms)
        if by_arm.any():
            self.exclusions.append(Exclusion(reason=reason, n=int(by_arm.sum()), by_arm=by_arm.tolist()))
            self.keep &= ~patients
        return int(by_arm.sum())

    def leave_out_unplaced(self, name: str, place: Ints) -> None:
        """Those with no group, or no cluster."""
        if n_unplaced := self.leave_out(f"No {name} recorded", place < 0):
            message = (
                f"{name} is not recorded for {counted(n_unplaced, 'patient')}, left out of every analysis. "
                "That assumes that they are like the others. To keep them, give them a value of their own."
            )
            self.cautions.append(Caution(code="missing-arm-or-outcome", message=message))

    def leave_out_one_sided(self, name: str, groups: Factor) -> None:
        one_sided = one_sided_groups(groups.index[self.keep], self.arm[self.keep], self.n_arms)
        sizes = np.bincount(groups.index[self.keep], minlength=len(groups.levels))
        names = listed([groups.levels[i] if sizes[i] >= LEAST_SHOWN else "a small one" for i in one_sided])
        if self.leave_out(
            f"In a {name} that did not use every arm ({names})", np.isin(groups.index, one_sided)
        ):
            message = (
                f"In {name} {names}, an arm is absent by more than chance. Those patients were left out, "
                "because a difference between the groups would pass for an effect of treatment."
            )
            self.cautions.append(Caution(code="groups-pooled", message=message))


def assemble(study: Study, data: pd.DataFrame | Path | str | None) -> Loaded:
    sources = Sources(study)
    tables = sources.trial(data)
    try:
        return _assemble(study, sources, [with_study_codes(table, study) for table in tables])
    except DataError as error:
        hint = encoding_hint([column for table in tables for column in table.columns], str(error))
        raise DataError(f"{error}{hint}") from None


def _assemble(study: Study, sources: Sources, tables: list[Table]) -> Loaded:
    faults = Faults(" and ".join(table.name for table in tables))
    saved = _saved_rules(study, sources)
    needed, remembered = saved_columns(saved)
    require_columns(tables, dict.fromkeys(needed))
    selection = select(study, tables, faults, needed + remembered)
    table, has_row, flow = selection.table, selection.has_outcome_row, _Flow(selection)
    if not has_row.any():
        faults.raise_any()
        raise NotEstimableError("The study is not estimable. No patient of its arms has a row after `where`.")
    used = [table[name] for name in study.columns]
    for column in used:
        report_flaws(column, faults)

    responses = read_responses(study.outcome, table.take(has_row), faults).spread(
        np.flatnonzero(has_row), len(table)
    )
    secondary = {
        name: read_secondary(name, study, sources, tables, table, faults) for name in study.secondary
    }
    subgroups = {
        name: match_step(own, table, f"subgroups.{name}", faults) for name, own in study.subgroups.items()
    }
    require_conditions_spelt(study, table, faults)
    groups = clusters = None
    if study.clusters:
        clusters = read_clusters(table[study.clusters])
        flow.leave_out_unplaced(study.clusters, clusters)
    if study.groups:
        groups = read_groups(table[study.groups], flow.arm, faults)
        flow.leave_out_unplaced(study.groups, groups.index)
        flow.leave_out_one_sided(study.groups, groups)
    parsed = [learn_covariate(name, keys, table[name], faults) for name, keys in study.baseline.items()]
    validate([one.variable(study, flow.keep) for one in parsed], faults)
    _require_outcomes(study, table, responses.missing, selection.arms, faults)
    require_gaps_unlike_no_event(study.outcome, table, responses, flow.arm, faults)
    _require_baseline_names(study, table, faults)
    _require_patients(study, parsed, flow, responses.missing, faults)

    keep, named = flow.keep, named_texts(study)
    baseline = {one.spec.name: publishable(one, keep, named) for one in parsed}
    outcome, propensity = responses.endpoint(keep), study.treatment.propensity
    cohort = Cohort(
        covariates=_covariates(baseline, list(study.covariates)),
        arm=flow.arm[keep],
        arm_labels=selection.arms.labels,
        response=outcome.response,
        event=outcome.event,
        competing=outcome.competing,
        cluster=None if clusters is None else np.unique(clusters[keep], return_inverse=True)[1],
        propensity_covariates=_covariates(baseline, propensity) if propensity else None,
        secondary={name: own.endpoint(keep) for name, own in secondary.items()},
        subgroups={name: members[keep] for name, members in subgroups.items()},
    )
    if groups:
        present, group = np.unique(groups.index[keep], return_inverse=True)
        cohort = replace(
            cohort, group=group, group_labels=group_labels([groups.levels[i] for i in present], group, named)
        )
    _require_usable(study, cohort, baseline, faults)
    values = {name: one.values for name, one in baseline.items()}
    if ids := table.find(study.id or "USUBJID"):
        people = [column.take(keep) for column in table.columns if column is not ids and names_people(column)]
        require_no_repeated_people(people, cohort.arm, values, cohort.cluster, faults)
    else:
        require_no_repeats(table.take(keep), cohort.arm, values, cohort.cluster, faults)
    faults.raise_any()
    _require_settings_fit(study, cohort)
    stated = {name: stated_saved(name, rule, table.take(keep), cohort, study) for name, rule in saved.items()}
    if named_columns := list(dict.fromkeys(study.rules.condition_columns)):
        stated |= stated_conditions(study, _covariates(baseline, named_columns), cohort.arm_labels)
    cohort = replace(cohort, target=sources.target(cohort.covariates.specs), stated=stated)

    outcomes = [responses, *secondary.values()]
    notes = [*sources.notes, *(note for own in tables for note in own.notes)]
    notes += [note for one in outcomes for note in one.notes]
    notes += [note for one in baseline.values() for note in one.notes]
    cautions = [caution for one in outcomes for caution in one.cautions]
    cautions += read_back.cautions(cohort, selection.arms.n_missing) + flow.cautions
    unpublished = [table.find(name) for name in (study.id, study.clusters) if name and name != study.groups]
    cautions += encoding_cautions(c.take(keep) for c in used if not any(c is other for other in unpublished))
    return Loaded(
        cohort=cohort,
        patients=Patients(read=selection.n_read, analysed=len(cohort)),
        checks=DataChecks(
            inputs=sources.inputs,
            outcome_label=responses.label,
            exclusions=flow.exclusions,
            covariates=read_back.covariate_checks(cohort.covariates),
            passed=read_back.checks_passed(study, is_joined=len(tables) == 2),
            notes=list(dict.fromkeys(notes + (groups.notes if groups else []))),
            population=selection.population,
            secondary_labels={name: study.secondary[name].label or name for name in secondary},
        ),
        cautions=cautions,
        rows=table[study.treatment.column].rows[keep],
        ids=table[study.id].take(keep).text.to_pylist() if study.id else None,
    )


def _saved_rules(study: Study, sources: Sources) -> dict[str, SavedRule]:
    rules = {}
    for name, stated in study.rules.stated.items():
        if stated.file:
            path = study.locate(stated.file)
            rules[name], digest = read_rule(path, SavedRule)
            sources.inputs.append(Input(role=f"rule.{name}", name=path.name, sha256=digest, rows=0))
    return rules


def _require_patients(
    study: Study, parsed: list[Parsed], flow: _Flow, no_outcome: Bools, faults: Faults
) -> None:
    for one in parsed:
        n_known = int(np.sum(~one.missing & flow.keep))
        if n_known < min(LEAST_SHOWN, flow.keep.sum()):
            held = (
                f"a value for only {counted(n_known, 'patient')}"
                if n_known
                else "no value for any analysed patient"
            )
            faults.add(f"{one.column.place} has {held}. Remove it from the study.")
        elif study.missing.covariates == "exclude":
            flow.leave_out(f"No {one.spec.label} recorded", one.missing)
    n_analysed = int(np.sum(flow.keep & ~no_outcome))
    if study.min_patients and n_analysed < study.min_patients:
        faults.add(
            f"Only {n_analysed:,} patients have an outcome, and `min_patients` is {study.min_patients:,}."
        )
    faults.raise_any()
    if n_analysed == 0:
        flow.leave_out("No outcome recorded", no_outcome)
        reasons = "; ".join(f"{step.reason}: {step.n:,}" for step in flow.exclusions)
        raise NotEstimableError(f"The study is not estimable. No patient is left to analyse. {reasons}.")


def _require_outcomes(study: Study, table: Table, missing: Bools, arms: Arms, faults: Faults) -> None:
    """Enough of them overall, if the study sets a limit; and otherwise in each arm."""
    column = table[study.outcome.columns[0]]
    if study.missing.max_share is not None:
        demands = Demands(max_missing=study.missing.max_share)
        validate([Variable(column, np.where(missing, np.nan, 0), missing, demands)], faults)
        return
    for arm, label in enumerate(arms.labels):
        own = missing[arms.index == arm]
        if len(own) and own.mean() > _MOST_MISSING_OUTCOMES and not faults.problems:
            faults.add(
                f"{column.place}: the outcome is missing for {own.mean():.0%} of the arm {shown(label)}, too many "
                "for the rest to stand for. Complete the data, or accept it with `missing: {max_share: 1}`."
            )


def _require_baseline_names(study: Study, table: Table, faults: Faults) -> None:
    """ADaM's standard names tell when a variable was recorded."""
    for name, declared in study.baseline.items():
        if table.find("USUBJID") and adam.is_post_baseline(name) and not declared.at_baseline:
            faults.add(
                f"{table[name].place}: by ADaM's naming it is recorded after baseline, so a rule could not use it "
                f"when treatment is chosen. Remove it. If it was known then, write `{name}: {{at_baseline: true}}`."
            )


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
        if leak := leak_in(one.values, one.spec.levels is not None, cohort, study):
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
