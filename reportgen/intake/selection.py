"""The study's patients, a row each: `where` chooses among patients, and among each patient's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.checks import Exclusion
from reportgen.contracts.filters import (
    Bounds,
    Filter,
    alternatives,
    columns_of,
    condition_in_words,
    conditions,
    in_words,
)
from reportgen.contracts.study import Study
from reportgen.intake import adam
from reportgen.intake.arms import Arms, read_arms
from reportgen.intake.duplicates import require_no_copies
from reportgen.intake.faults import Faults
from reportgen.intake.filters import match_table, require_spelt_alike
from reportgen.intake.labels import fold_name
from reportgen.intake.patients import gather, join, places, require_one_row_each, varies
from reportgen.intake.readers.meaning import report_flaws
from reportgen.intake.table import Column, Table, require_columns

_CUT_SHORT = 5  # so many of the last subjects all lack a row only if the file's end was lost


@dataclass(frozen=True)
class Selection:
    table: Table
    """A row for each patient of the analysed arms."""
    has_outcome_row: Bools  # (n,)
    arms: Arms
    n_read: int
    exclusions: list[Exclusion]
    population: list[str]
    """The conditions on patients, in words."""


@dataclass
class _Rows:
    """One table's rows under `where`."""

    table: Table
    ids: Column | None
    chosen: Bools = field(init=False)  # the outcome's rows
    of_parameter: Bools = field(init=False)  # the rows of the outcome's parameter, at any visit

    def __post_init__(self) -> None:
        self.chosen = self.of_parameter = np.ones(len(self.table), dtype=bool)

    def are_chosen_by(self, step: Filter) -> bool:
        """Whether it chooses among a patient's rows, as PARAMCD does, and not among patients."""
        ids, columns = self.ids, filter(None, map(self.table.find, columns_of(step)))
        return ids is not None and any(adam.chooses_rows(c.name) or varies(c, ids) for c in columns)

    def choose(self, step: Filter, matches: Bools) -> None:
        self.chosen = self.chosen & matches
        if any(map(adam.is_parameter, columns_of(step))):
            self.of_parameter = self.of_parameter & matches

    @property
    def scopes(self) -> list[Bools]:
        return [self.chosen, self.of_parameter, np.ones(len(self.table), dtype=bool)]


def steps_of(where: Filter) -> list[Filter]:
    """Filters that must all match, and that the patient flow counts one by one."""
    if len(alternatives(where)) > 1:
        return [where]
    return [{name: condition} for name, condition in conditions(where)]


def match_step(step: Filter, table: Table, key: str, faults: Faults, *, may_lack: bool = False) -> Floats:
    for column in filter(None, map(table.find, columns_of(step))):
        report_flaws(column, faults)
    require_spelt_alike(step, table, key, faults, may_lack=may_lack)
    return match_table(step, table, faults)


def with_columns_of(table: Table, other: Table, names: list[str], id_name: str) -> Table:
    """The table, with those of the columns that it lacks taken from each patient's row of `other`."""
    lacking = [other[name] for name in names if not table.find(name) and other.find(name)]
    if not lacking:
        return table
    rows = places(table[id_name], other[id_name])
    return replace(table, columns=table.columns + [column.take_or_blank(rows) for column in lacking])


def select(study: Study, tables: list[Table], faults: Faults, also: Sequence[str] = ()) -> Selection:
    """`also` names baseline columns that the study itself does not."""
    require_columns(tables, study.columns)
    id_name = study.id or "USUBJID"
    if study.baseline_row:
        tables = _split_at_baseline(study, tables[0], faults)
    for table in tables if len(tables) == 2 else []:
        require_columns([table], [id_name])
    subjects, outcomes = (_Rows(table, table.find(id_name)) for table in (tables[0], tables[-1]))
    if len(tables) == 1:
        outcomes = subjects
    keep, exclusions, population = _apply_where(study, subjects, outcomes, faults)
    n_read = _n_patients(subjects.ids, np.ones(len(keep), dtype=bool)) if study.where else len(keep)
    faults.raise_any()

    own = keep & subjects.chosen
    for table in [subjects.table.take(own), *(t.take(outcomes.chosen) for t in tables[1:])]:
        if len(table) == 0:
            faults.add(f"{table.name}: no row meets all of `where` at once. Loosen it.")
            faults.raise_any()
        if require_one_row_each(table, id_name, faults):
            require_no_copies(table, table.find(id_name), faults)
    used = set(map(fold_name, [*study.columns, *also]))
    baseline = used - set(map(fold_name, study.outcome.columns))
    table, has_row = subjects.table.take(own), np.ones(own.sum(), dtype=bool)
    if subjects.ids is not None and not subjects.chosen.all():
        # Those who have the outcome's row stay in its order, and the others follow.
        rows = np.concatenate([np.flatnonzero(own), np.flatnonzero(keep & ~own)])
        rows = rows[np.sort(np.unique(subjects.ids.index[rows], return_index=True)[1])]
        scopes = [scope & keep for scope in subjects.scopes]
        table, has_row = gather(subjects.table, id_name, subjects.ids.take(rows), scopes, baseline)
    if outcomes is not subjects:
        assert subjects.ids is not None and outcomes.ids is not None
        strays = outcomes.chosen & (places(outcomes.ids, subjects.ids) < 0)
        problem = f"these patients are not in {subjects.table.name}"
        faults.cells(outcomes.ids, strays, problem, "Use two files of the same data cut.")
        faults.raise_any()
        gathered, has_row = gather(outcomes.table, id_name, table[id_name], outcomes.scopes, baseline)

    arm_column = table.find(study.treatment.column) or gathered[study.treatment.column]
    report_flaws(arm_column, faults)
    arms = read_arms(study.treatment, arm_column, faults)
    in_arms = arms.index >= 0
    if outcomes is not subjects:
        # Where the arm is in the outcomes' file, a subject with no row could be of any arm.
        needs_row = in_arms | (table.find(study.treatment.column) is None)
        _require_rows(study, table[id_name].take(needs_row), has_row[needs_row], outcomes, faults)
        table = join(table.take(in_arms), gathered.take(in_arms), has_row[in_arms], used, faults)
    else:
        table = table.take(in_arms)
    arms = replace(arms, index=arms.index[in_arms])
    return Selection(table, has_row[in_arms], arms, n_read, exclusions + arms.exclusions, population)


def _n_patients(ids: Column | None, rows: Bools) -> int:
    """Several rows a patient, as in ADTTE, count once."""
    return int(rows.sum() if ids is None else np.count_nonzero(np.bincount(ids.index[rows])))


def _apply_where(
    study: Study, subjects: _Rows, outcomes: _Rows, faults: Faults
) -> tuple[Bools, list[Exclusion], list[str]]:
    """Chooses the outcome's rows. Returns the subjects' rows that stay, who is left out, and who stays in words."""
    keep = np.ones(len(subjects.table), dtype=bool)
    exclusions, population = [], []
    for step in steps_of(study.where):
        names = columns_of(step)
        rows = subjects if all(map(subjects.table.find, names)) else outcomes
        table = with_columns_of(rows.table, subjects.table, names, study.id or "")
        matches = match_step(step, table, "where", faults)
        if rows is outcomes and rows.are_chosen_by(step):
            rows.choose(step, matches == 1)
            continue
        if rows is not subjects:
            assert subjects.ids is not None and outcomes.ids is not None
            matches = np.append(matches, 1.0)[places(subjects.ids, outcomes.ids)]
        population.append(_in_words(step, table))
        for reason, fails in _reasons(step, table, matches):
            n_before = _n_patients(subjects.ids, keep)
            keep &= ~fails
            if n_lost := n_before - _n_patients(subjects.ids, keep):
                exclusions.append(Exclusion(reason=reason, n=n_lost))
    return keep, exclusions, population


def _in_words(step: Filter, table: Table) -> str:
    """With the file's labels for columns and values."""
    named = [
        {name: own if isinstance(own, Bounds) else table[name].names(own) for name, own in all_of.items()}
        for all_of in alternatives(step)
    ]
    return in_words(named, {name: table[name].label or name for name in columns_of(step)})


def _reasons(step: Filter, table: Table, matches: Floats) -> list[tuple[str, Bools]]:
    if len(alternatives(step)) > 1:
        return [(f"None of these holds: {in_words(step)}", matches != 1)]
    [(name, condition)] = conditions(step)
    if isinstance(condition, Bounds):
        outside = f"{name} is not {condition_in_words(condition)}"
        return [(f"No {name} recorded", np.isnan(matches)), (outside, matches == 0)]
    return [(f"{name} is not {condition_in_words(table[name].names(condition))}", matches != 1)]


def _split_at_baseline(study: Study, table: Table, faults: Faults) -> list[Table]:
    """A file with a row for each visit, as the subjects' table and the outcomes'."""
    assert study.id is not None and study.baseline_row is not None
    ids = table[study.id]
    is_baseline = match_step(study.baseline_row, table, "baseline_row", faults) == 1
    problem = "these patients have no row that `baseline_row` matches"
    faults.cells(ids, places(ids, ids.take(is_baseline)) < 0, problem, "Add their rows, or widen the filter.")
    faults.raise_any()
    visit = set(map(fold_name, columns_of(study.baseline_row)))
    chooses = {
        fold_name(name)
        for name in columns_of(study.where)
        if fold_name(name) in visit or adam.chooses_rows(name)
    }
    later = visit | chooses | set(map(fold_name, study.outcome.columns))
    subjects = [column for column in table.columns if fold_name(column.name) not in later]
    outcomes = [column for column in table.columns if column is ids or fold_name(column.name) in later]
    rows = np.ones(len(table), dtype=bool) if chooses else has_any(table, study.outcome.columns)
    return [replace(table, columns=subjects).take(is_baseline), replace(table, columns=outcomes).take(rows)]


def has_any(table: Table, names: list[str]) -> Bools:
    """The rows in which any of these columns is filled in."""
    filled = [(np.array(table[name].spellings, dtype=object) != "")[table[name].index] for name in names]
    return np.asarray(np.any(filled, axis=0))


def _require_rows(study: Study, ids: Column, has_row: Bools, outcomes: _Rows, faults: Faults) -> None:
    """A visit can be missed. But every patient has a time to an event, and a file cut short lacks its last ones."""
    assert outcomes.ids is not None
    lacking = ~has_row
    if study.baseline_row or not lacking.any():
        return
    if study.outcome.type != "survival":
        is_absent = places(ids, outcomes.ids) < 0
        lacking = is_absent & is_absent[-_CUT_SHORT:].all()
    faults.cells(
        ids,
        lacking,
        f"these patients have no row in {outcomes.table.name}{' after `where`' * bool(study.where)}",
        "Check that the file is whole. To leave patients out, name a subject-level column in `where`.",
    )
    faults.raise_any()
