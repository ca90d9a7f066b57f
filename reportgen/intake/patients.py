"""From rows to patients: one row each, and the join of a patient's rows in two tables."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Ints
from reportgen.intake import adam
from reportgen.intake.faults import Faults, cite
from reportgen.intake.labels import fold, fold_name
from reportgen.intake.numbers import parse_numbers
from reportgen.intake.table import Column, Table
from reportgen.intake.wording import listed


def places(ids: Column, among: Column) -> Ints:
    """For each identifier, the first row of `among` that has it, or -1."""
    return np.asarray(pc.index_in(ids.text, among.text).fill_null(-1))


def varies(column: Column, ids: Column) -> bool:
    """Whether any patient's rows differ in it."""
    if len(ids.counts) == len(ids):
        return False
    one_value = np.zeros(len(ids.counts), dtype=column.index.dtype)
    one_value[ids.index] = column.index
    return bool(((one_value[ids.index] != column.index) & np.asarray(pc.not_equal(ids.text, ""))).any())


def gather(
    table: Table, id_name: str, patients: Column, scopes: list[Bools], baseline: Collection[str]
) -> tuple[Table, Bools]:
    """A row for each of `patients`, and who has one in the first of the `scopes`, which are ever wider sets of rows.

    One who has none takes each `baseline` column from a wider scope, if no patient's rows there differ in it.
    """
    ids = table[id_name]

    def first_row(scope: Bools) -> Ints:
        return np.append(np.flatnonzero(scope), -1)[places(patients, ids.take(scope))]

    chosen = first_row(scopes[0])
    wider = [(scope, ids.take(scope), first_row(scope)) for scope in scopes[1:] if (chosen < 0).any()]
    columns = []
    for column in table.columns:
        rows = chosen
        if column is ids or fold_name(column.name) in baseline:
            for scope, own_ids, others in wider:
                if not varies(column.take(scope), own_ids):
                    rows = np.where(rows < 0, others, rows)
        columns.append(column.take_or_blank(rows))
    return replace(table, columns=columns), chosen >= 0


def require_one_row_each(table: Table, id_name: str, faults: Faults) -> bool:
    """Returns whether the identifiers tell the rows apart."""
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
            return False
    parameter = table.find("PARAMCD")
    if parameter is not None and len(set(map(fold, parameter.spellings)) - {""}) > 1:
        faults.add(
            f"{parameter.place}: the rows hold several parameters ({parameter.commonest()}). "
            f"Choose one, such as `where: {{PARAMCD: {parameter.spellings[0]}}}`."
        )
    return True


def telling_columns(table: Table, ids: Column, repeats: Bools) -> list[Column]:
    """The columns that tell apart the `repeats` of an identifier, the likeliest first."""
    rows = np.flatnonzero(repeats)
    rows = rows[np.argsort(ids.index[rows], kind="stable")[:5_000]]
    patient = ids.index[rows].astype(np.int64)
    telling = []
    for column in table.take(rows).columns:
        n_apart = len(np.unique(patient * len(rows) + column.index))
        if n_apart > len(np.unique(patient)) and len(column.spellings) <= 50 and column.name.strip():
            is_key = fold_name(column.name) == "paramcd", adam.chooses_rows(column.name)
            telling.append(((*is_key, n_apart, -len(column.spellings)), column))
    return [column for _, column in sorted(telling, key=lambda pair: pair[0], reverse=True)]


def _how_to_tell_apart(table: Table, ids: Column, repeats: Bools) -> str:
    columns = telling_columns(table, ids, repeats)
    if not columns:
        return "Remove the repeated rows, or choose among them with `where`."
    best = columns[0]
    example = f"{{{best.name}: {best.spellings[0][:60]}}}"
    advice = (
        f"The rows differ in {listed([column.name for column in columns], 4)}. Remove the repeats, or choose "
        f"with `where`, such as `where: {example}`. That column holds {best.commonest()}."
    )
    if any("" in column.spellings for column in columns):
        advice += (
            f" If one row has the arm and covariates and another the outcome, add `baseline_row: {example}`."
        )
    return advice


def join(subjects: Table, outcomes: Table, has_row: Bools, used: Collection[str], faults: Faults) -> Table:
    """Two tables of the same patients in the same order. The columns that they share must agree."""
    # Formats write dates differently, so between two formats only the study's own columns are compared.
    same_format = subjects.name.rpartition(".")[2].lower() == outcomes.name.rpartition(".")[2].lower()
    own = []
    for column in outcomes.columns:
        if (twin := subjects.find(column.name)) is None:
            own.append(column)
        elif column.name.strip() and (same_format or fold_name(column.name) in used):
            differs = has_row.copy()
            differs[has_row] = _differs(twin.take(has_row), column.take(has_row))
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
