"""Secondary endpoints: each one's rows, joined to the study's patients."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Bools, Ints
from reportgen.contracts.filters import Filter, alternatives, columns_of
from reportgen.contracts.study import Study
from reportgen.contracts.study_outcomes import Secondary, SecondaryBinary
from reportgen.intake import adam
from reportgen.intake.codes import with_study_codes
from reportgen.intake.faults import Faults
from reportgen.intake.filters import match_table
from reportgen.intake.labels import fold_name
from reportgen.intake.patients import places, require_one_row_each
from reportgen.intake.responses import Responses, read_responses
from reportgen.intake.selection import has_any, match_step, steps_of, with_columns_of
from reportgen.intake.sources import Sources
from reportgen.intake.table import Table, require_columns
from reportgen.intake.wording import counted


def read_secondary(
    name: str, study: Study, sources: Sources, trial: list[Table], patients: Table, faults: Faults
) -> Responses:
    """For each row of `patients`. `trial` is the study's own tables, with all their rows."""
    endpoint, at, id_name = study.secondary[name], f"secondary.{name}", study.id or "USUBJID"
    if endpoint.file:
        table = with_study_codes(sources.secondary(name), study)
        require_columns([table], [id_name, *endpoint.columns])
        require_columns([table, trial[0]], columns_of(endpoint.where))
        strays = places(table[id_name], trial[0][id_name]) < 0
        problem = f"these patients are not in {trial[0].name}"
        faults.cells(table[id_name], strays, problem, "Use two files of the same data cut.")
    else:
        table = next((own for own in trial if all(map(own.find, endpoint.columns))), trial[-1])
        table = with_columns_of(table, trial[0], endpoint.columns, id_name)
    patient = _patient_of(table, patients, study.treatment.column, id_name)
    is_log = isinstance(endpoint, SecondaryBinary) and _lists_events(endpoint, table, id_name)

    chosen = patient >= 0
    if study.baseline_row and not endpoint.file:
        chosen &= has_any(table, endpoint.columns)
    for step in _inherited_steps(study, endpoint, table):
        chosen &= match_step(step, table, "where", faults, may_lack=is_log) == 1
    if endpoint.where:
        joined = with_columns_of(table, trial[0], columns_of(endpoint.where), id_name)
        chosen &= match_step(endpoint.where, joined, f"{at}.where", faults, may_lack=is_log) == 1
    if isinstance(endpoint, SecondaryBinary) and is_log:
        return _any_event(name, endpoint, table, chosen, patient, patients, faults)
    if not chosen.any():
        faults.add(
            f"{table.name}: no analysed patient has a row for `{at}`. Check its `where`, and the study's."
        )
    if not chosen.any() or not require_one_row_each(table.take(chosen), id_name, faults):
        faults.raise_any()
    return read_responses(endpoint, table.take(chosen), faults, at).spread(patient[chosen], len(patients))


def _patient_of(table: Table, patients: Table, arm_name: str, id_name: str) -> Ints:
    """Each row's place among `patients`, or -1. With no identifier there is one table, whose rows are numbered."""
    if table.find(id_name):
        return places(table[id_name], patients[id_name])
    place = np.full(int(table[arm_name].rows.max()) + 1, -1)
    place[patients[arm_name].rows] = np.arange(len(patients))
    return place[table[arm_name].rows]


def _inherited_steps(study: Study, endpoint: Secondary, table: Table) -> list[Filter]:
    """The study's `where`, on this table's columns that the endpoint's does not name."""
    replaced = set(map(fold_name, columns_of(endpoint.where)))

    def applies(name: str) -> bool:
        is_trait = bool(study.baseline_row) and not adam.chooses_rows(name)  # on the baseline row alone
        return fold_name(name) not in replaced and table.find(name) is not None and not is_trait

    steps = [
        [{name: own for name, own in all_of.items() if applies(name)} for all_of in alternatives(step)]
        for step in steps_of(study.where)
    ]
    return [step for step in steps if all(step)]


def _lists_events(endpoint: SecondaryBinary, table: Table, id_name: str) -> bool:
    """Whether the file has a row for each event, and none for a patient who had none."""
    if endpoint.rows or not endpoint.file:
        return endpoint.rows == "events"
    if any(map(table.find, adam.OCCURRENCE_COLUMNS)):
        return True
    if any(adam.chooses_rows(column.name) for column in table.columns):
        return False
    has_repeats = len(table[id_name].counts) < len(table)
    return has_repeats or bool((match_table(endpoint.event, table, Faults(table.name)) == 1).all())


def _any_event(
    name: str,
    endpoint: SecondaryBinary,
    table: Table,
    chosen: Bools,
    patient: Ints,
    patients: Table,
    faults: Faults,
) -> Responses:
    # A kind of event may never have happened, so its absence is refused only where another spelling is near.
    matches = match_step(
        endpoint.event, _blank_flags_as_no(table), f"secondary.{name}.event", faults, may_lack=True
    )
    n_patients = len(patients)
    event = np.bincount(patient[chosen & (matches == 1)], minlength=n_patients) > 0
    is_open = np.bincount(patient[chosen & np.isnan(matches)], minlength=n_patients) > 0
    # Outside the endpoint's own population, such as the safety set, no row does not mean no event.
    traits = replace(patients, columns=[c for c in patients.columns if not adam.chooses_rows(c.name)])
    is_outside = match_table(endpoint.where, traits, faults) == 0
    n_without = int(np.sum((np.bincount(patient[patient >= 0], minlength=n_patients) == 0) & ~is_outside))
    note = (
        f"{name}: {table.name} was read as a row for each event, so {counted(n_without, 'patient')} with no row "
        "had none. If they were not assessed, set `rows: patients`."
    )
    missing = (is_open | is_outside) & ~event
    return Responses(endpoint.label or name, missing, event=event, notes=[note])


def _blank_flags_as_no(table: Table) -> Table:
    """Among events, a flag marks those that count."""
    flags = [replace(c, value_labels={"": "N"}) if adam.is_flag(c.name) else c for c in table.columns]
    return replace(table, columns=flags)
