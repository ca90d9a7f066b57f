"""What the study, and ADaM's conventions, say that a column's codes mean."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow.compute as pc

from reportgen.contracts.study import Study
from reportgen.intake import adam
from reportgen.intake.labels import as_number, fold
from reportgen.intake.redcap import without_unseen_boxes
from reportgen.intake.table import Column, Table


def with_study_codes(table: Table, study: Study) -> Table:
    """The table, with the study's value labels and missing codes on its columns."""
    changed = {id(column): _as_flag(column) for column in table.columns if adam.is_flag(column.name)}
    ranges = {name: own.range for name, own in study.covariates.items() if own.range}
    for name in {*study.value_labels, *study.missing.codes, *study.distinct, *ranges}:
        if original := table.find(name):
            column = changed.get(id(original), original)
            own = {fold(code): label for code, label in study.value_labels.get(name, {}).items()}
            column = replace(
                column,
                value_labels={**column.value_labels, **own},
                distinct=study.distinct.get(name, []),
                range=ranges.get(name),
            )
            changed[id(original)] = with_missing_codes(column, study.missing.codes.get(name, []))
    table = replace(table, columns=[changed.get(id(column), column) for column in table.columns])
    return without_unseen_boxes(with_na_as_shown(table), study)


def named_texts(study: Study) -> set[str]:
    """Every name and label that the study itself gives, folded. These may be published, however rare."""

    def texts(value: object) -> Iterator[str]:
        if isinstance(value, dict):
            yield from texts([*value, *value.values()])
        elif isinstance(value, list | tuple):
            for item in value:
                yield from texts(item)
        elif isinstance(value, str):
            yield fold(value)

    return set(texts(study.model_dump(exclude_defaults=True, exclude={"report"})))


def with_na_as_shown(table: Table) -> Table:
    """Where NA marks the gaps in a file's numbers, it marks those in its words too."""
    if not any(column.na_is_text is None and _has_numbers_and_na(column) for column in table.columns):
        return table
    return replace(
        table, columns=[replace(c, na_is_text=False) if c.na_is_text is None else c for c in table.columns]
    )


def _has_numbers_and_na(column: Column) -> bool:
    if not column.may_hold("NA"):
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
