"""REDCap's exports: a checkbox is 0 both where it was left unticked, and where its form was never opened."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools
from reportgen.contracts.study import Study
from reportgen.intake.labels import fold_name
from reportgen.intake.table import Column, Flaw, Table

EVENT_COLUMN = "redcap_event_name"
_CHOICE = "___"  # between a checkbox field's name and a choice's code


def is_form_status(column: Column) -> bool:
    return column.name.strip().endswith("_complete")


def without_unseen_boxes(table: Table, study: Study) -> Table:
    """The study's checkboxes, blank where their form is incomplete. A form's status follows its fields."""
    endpoints = [name for endpoint in study.secondary.values() for name in endpoint.columns]
    used = set(map(fold_name, [*study.columns, *endpoints]))
    columns, notes = list(table.columns), list(table.notes)
    for position, box in enumerate(table.columns):
        if _CHOICE not in box.name or fold_name(box.name) not in used:
            continue
        status = next(filter(is_form_status, table.columns[position:]), None)
        if status is None or status.distinct:
            continue
        is_incomplete = _holds(status, "0", "Incomplete")
        if not is_incomplete.any() or not _holds(status, "1", "2", "Unverified", "Complete").any():
            continue  # nobody sets this form's status
        field = box.name.partition(_CHOICE)[0] + _CHOICE
        is_ticked = np.any(
            [_holds(c, "1", "Checked") for c in table.columns if c.name.startswith(field)], axis=0
        )
        name = status.name.strip()
        seen = f"add `distinct: {{{name}: 0}}`"
        if (is_ticked & is_incomplete).any() and not status.missing_codes:
            problem = (
                f"{name} is 0 both on forms with a tick and on these, so these may or may not have been seen"
            )
            unseen = f"add `missing: {{codes: {{{name}: 0}}}}`"
            remedy = f"If they were, {seen}. To take every incomplete form as missing, {unseen}."
            flaw = Flaw(box.rows[is_incomplete & ~is_ticked], problem, remedy)
            columns[position] = replace(box, flaws=[*box.flaws, flaw])
        else:
            columns[position] = replace(
                box, cells=pc.if_else(is_incomplete, pa.scalar(None, box.cells.type), box.cells)
            )
            notes.append(
                f"{box.name.strip()} is missing where {name} is 0. If those forms were filled in, {seen}."
            )
    return replace(table, columns=columns, notes=notes)


def _holds(column: Column, *values: str) -> Bools:
    return np.asarray((column.match(values) >= 0)[column.index])
