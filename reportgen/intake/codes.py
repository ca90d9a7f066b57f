"""What the study, and ADaM's conventions, say that a column's codes mean."""

from dataclasses import replace

import pyarrow.compute as pc

from reportgen.contracts.study import Study
from reportgen.intake import adam
from reportgen.intake.labels import as_number, fold
from reportgen.intake.table import Column, Table


def with_study_codes(table: Table, study: Study) -> Table:
    """The table, with the study's value labels and missing codes on its columns."""
    changed = {id(column): _as_flag(column) for column in table.columns if adam.is_flag(column.name)}
    for name in {*study.value_labels, *study.missing.codes, *study.distinct}:
        if original := table.find(name):
            column = changed.get(id(original), original)
            own = {fold(code): label for code, label in study.value_labels.get(name, {}).items()}
            column = replace(
                column, value_labels={**column.value_labels, **own}, distinct=study.distinct.get(name, [])
            )
            changed[id(original)] = with_missing_codes(column, study.missing.codes.get(name, []))
    columns = [changed.get(id(column), column) for column in table.columns]
    if any(column.na_is_text is None and _has_numbers_and_na(column) for column in columns):
        columns = [replace(c, na_is_text=False) if c.na_is_text is None else c for c in columns]
    return replace(table, columns=columns)


def _has_numbers_and_na(column: Column) -> bool:
    """Where NA marks the gaps in a file's numbers, it marks those in its words too."""
    if not column.holds_text:
        return False
    is_na = pc.equal(column.cells, "NA")
    if not pc.any(is_na).as_py():
        return False
    others = column.cells.filter(pc.invert(is_na))[:100].to_pylist()
    return bool(others) and None not in map(as_number, others)


def _as_flag(column: Column) -> Column:
    """ADaM's flags are Y or N, with null for unknown; or else Y or null, and then null is N."""
    if column.holds_text and len(column.encoded.dictionary) <= 2 and set(column.spellings) == {"Y", ""}:
        return replace(column, value_labels={"": "N", **column.value_labels})
    return column


def with_missing_codes(column: Column, codes: list[str]) -> Column:
    """A missing value may be named by its code or by its label, so both are kept."""
    folded = set(map(fold, codes))
    pairs = [pair for pair in column.value_labels.items() if folded & {pair[0], fold(pair[1])}]
    return replace(column, missing_codes=list(dict.fromkeys([*codes, *(t for pair in pairs for t in pair)])))
