"""One row for each patient: `where`, identifiers, and the join of subjects to outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Ints
from reportgen.contracts.checks import Exclusion
from reportgen.contracts.study import Study
from reportgen.intake.duplicates import require_no_copies
from reportgen.intake.faults import Faults, cite
from reportgen.intake.labels import fold, fold_name
from reportgen.intake.numbers import parse_numbers
from reportgen.intake.readers.meaning import report_flaws
from reportgen.intake.table import Column, Table, require_columns
from reportgen.intake.wording import did_you_mean, listed, shown


@dataclass(frozen=True)
class Selection:
    subjects: Table
    outcomes: Table | None
    n_read: int
    exclusions: list[Exclusion]
    stand_ins: Bools
    """The rows of `subjects` that only stand for a patient whose outcome row the file lacks."""


def with_study_codes(table: Table, study: Study) -> Table:
    """The table, with the study's value labels and missing codes on its columns."""
    changed: dict[int, Column] = {}
    for name in {*study.value_labels, *study.missing.codes}:
        if column := table.find(name):
            own = {fold(code): label for code, label in study.value_labels.get(name, {}).items()}
            labelled = replace(column, value_labels={**column.value_labels, **own})
            changed[id(column)] = with_missing_codes(labelled, study.missing.codes.get(name, []))
    return replace(table, columns=[changed.get(id(column), column) for column in table.columns])


def with_missing_codes(column: Column, codes: list[str]) -> Column:
    """A missing value may be named by its code or by its label, so both are kept."""
    folded = set(map(fold, codes))
    pairs = [pair for pair in column.value_labels.items() if folded & {pair[0], fold(pair[1])}]
    return replace(column, missing_codes=list(dict.fromkeys([*codes, *(t for pair in pairs for t in pair)])))


def select(study: Study, tables: list[Table], faults: Faults) -> Selection:
    """The rows that `where` keeps, in the single table or in the subjects' and the outcomes'."""
    require_columns(tables, study.columns)
    if len(tables) == 2 and study.id:
        for table in tables:
            require_columns([table], [study.id])
    subjects, *others = (with_study_codes(table, study) for table in tables)
    id_name = study.id or "USUBJID"
    ids = subjects.find(id_name)

    def n_patients(rows: Bools) -> int:
        """Several rows a patient, as in ADTTE, count once."""
        if ids is None or (rows.all() and not study.where):
            return int(rows.sum())
        return len(np.unique(ids.index[rows]))

    keep = np.ones(len(subjects), dtype=bool)
    n_read = n_left = n_patients(keep)
    exclusions = []
    is_outcome = keep.copy()
    for name, values in study.where.items():
        if column := subjects.find(name):
            if ids is not None and not others and _chooses_rows(column, ids):
                is_outcome &= _selected(column, values, faults)
                continue
            keep &= _selected(column, values, faults)
            if lost := n_left - n_patients(keep):
                reason = f"{name} is not {' or '.join(value or 'blank' for value in column.names(values))}"
                exclusions.append(Exclusion(reason=reason, n=lost))
                n_left -= lost
    stand_ins = np.zeros(len(keep), dtype=bool)
    if ids is not None and not is_outcome.all():
        lacking = np.flatnonzero(keep & ~np.isin(ids.index, ids.index[keep & is_outcome]))
        stand_ins[lacking[np.unique(ids.index[lacking], return_index=True)[1]]] = True
    keep = (keep & is_outcome) | stand_ins
    subjects, stand_ins = subjects.take(keep), stand_ins[keep]
    outcomes = None
    if others:
        keep = np.ones(len(others[0]), dtype=bool)
        for name, values in study.where.items():
            if not tables[0].find(name):
                keep &= _selected(others[0][name], values, faults)
        outcomes = others[0].take(keep)
    faults.raise_any()
    for table in [subjects.take(~stand_ins)] if outcomes is None else [subjects, outcomes]:
        if len(table) == 0:
            faults.add(f"{table.name}: no row meets all of `where` at once. Loosen it.")
        _require_one_row_each(table, id_name, faults)
    if outcomes is not None and ids is not None:
        strays = ~np.asarray(pc.is_in(outcomes[id_name].text, ids.text))
        remedy = "Use two files of the same data cut."
        faults.cells(outcomes[id_name], strays, f"these patients are not in {subjects.name}", remedy)
    if outcomes is not None or stand_ins.all():
        faults.raise_any()
    return Selection(subjects, outcomes, n_read, exclusions, stand_ins)


def _chooses_rows(column: Column, ids: Column) -> bool:
    """Whether a filter on it chooses among a patient's rows, as PARAMCD does, and not among patients."""
    one_value = np.zeros(len(ids.counts), dtype=column.index.dtype)
    one_value[ids.index] = column.index
    varies = (one_value[ids.index] != column.index) & np.asarray(pc.not_equal(ids.text, ""))
    return fold_name(column.name) in ("paramcd", "param", "paramn") or bool(varies.any())


def _selected(column: Column, values: list[str], faults: Faults) -> Bools:
    report_flaws(column, faults)
    found = column.match(values)
    for index, value in enumerate(values):
        if index not in found:
            hint = did_you_mean(value, [column.meanings[i] for i in np.flatnonzero(found < 0)[:1000]])
            # One value of a list may be rightly absent, unless it looks like a slip for another.
            if (found < 0).all() or (hint and not value.isdigit()):
                faults.add(
                    f"{column.place}: `where` asks for {shown(value)}, which no row has. "
                    f"{hint}The column holds {column.commonest()}."
                )
    return np.asarray((found >= 0)[column.index])


def _require_one_row_each(table: Table, id_name: str, faults: Faults) -> None:
    ids = table.find(id_name)
    if ids is not None:
        is_blank = np.asarray(pc.equal(ids.text, ""))
        faults.cells(ids, is_blank, "a patient has no identifier", "Fill it in, or remove the row.")
        repeats = (ids.counts > 1)[ids.index] & ~is_blank
        if repeats.any():
            first = ids.index == ids.index[repeats.argmax()]
            n_repeated = len(np.unique(ids.index[repeats]))
            faults.add(
                f"{ids.place}: each patient needs one row, but {n_repeated:,} "
                f"{'has' if n_repeated == 1 else 'have'} several: {cite(ids, first)}. "
                + _how_to_tell_apart(table, ids, repeats)
            )
            return
    require_no_copies(table, ids, faults)
    parameter = table.find("PARAMCD")
    if parameter is not None and len(set(map(fold, parameter.spellings)) - {""}) > 1:
        faults.add(
            f"{parameter.place}: the rows hold several parameters ({parameter.commonest()}). "
            f"Choose one, such as `where: {{PARAMCD: {parameter.spellings[0]}}}`."
        )


def _how_to_tell_apart(table: Table, ids: Column, repeats: Bools) -> str:
    rows = np.flatnonzero(repeats)
    rows = rows[np.argsort(ids.index[rows], kind="stable")[:5_000]]
    patient = ids.index[rows].astype(np.int64)
    telling = []
    for column in table.take(rows).columns:
        n_apart = len(np.unique(patient * len(rows) + column.index))
        if n_apart > len(np.unique(patient)) and len(column.spellings) <= 50:
            rank = (fold_name(column.name) != "paramcd", -n_apart, len(column.spellings))
            telling.append((rank, column))
    if not telling:
        return "Remove the repeated rows, or choose among them with `where`."
    columns = [column for _, column in sorted(telling, key=lambda pair: pair[0])]
    best = columns[0]
    return (
        f"The rows differ in {listed([column.name for column in columns], 4)}. Remove the repeats, or choose "
        f"with `where`, such as `where: {{{best.name}: {best.spellings[0][:60]}}}`. "
        f"That column holds {best.commonest()}."
    )


def join(study: Study, subjects: Table, outcomes: Table, faults: Faults) -> Table:
    """Each of these subjects, with the columns of their one outcome row."""
    assert study.id is not None
    ids = subjects[study.id]
    partner: Ints = np.asarray(pc.index_in(ids.text, outcomes[study.id].text).fill_null(-1))
    faults.cells(
        ids,
        partner < 0,
        f"these patients have no row in {outcomes.name}{' after `where`' * bool(study.where)}",
        "Check that the file is whole. To leave patients out, name a subject-level column in `where`.",
    )
    faults.raise_any()
    outcomes = outcomes.take(partner)
    used = set(map(fold_name, study.columns))
    # Formats write dates differently, so between two formats only the study's own columns are compared.
    same_format = subjects.name.rpartition(".")[2].lower() == outcomes.name.rpartition(".")[2].lower()
    own = []
    for column in outcomes.columns:
        if (twin := subjects.find(column.name)) is None:
            own.append(column)
        elif column.name.strip() and (same_format or fold_name(column.name) in used):
            differs = _differs(twin, column)
            if differs.any():
                problem = f"it disagrees with {subjects.name} (where {cite(twin, _first(differs))})"
                faults.cells(column, differs, problem, "Use two files of the same data cut.")
    return replace(subjects, columns=subjects.columns + own)


def _first(mask: Bools) -> Bools:
    return np.asarray(np.arange(len(mask)) == mask.argmax())


def _differs(one: Column, other: Column) -> Bools:
    differs = np.array(pc.not_equal(one.text, other.text))
    if differs.any():
        one, other = one.take(differs), other.take(differs)
        a, b = parse_numbers(one), parse_numbers(other)
        same = np.isclose(a.values, b.values, rtol=1e-9, atol=0) | (a.missing & b.missing)
        same |= np.asarray(pc.equal(_folded(one), _folded(other)))
        differs[differs] = ~same
    return differs


def _folded(column: Column) -> pa.Array:
    return pa.array(map(fold, column.meanings), pa.string()).take(column.index)
