"""Filters applied to a table's cells, or to covariates that are already parsed.

Each gives 1 for a match, 0 for none, and NaN where a gap leaves it open.
"""

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Covariates
from reportgen.contracts.filters import Bounds, Condition, Filter, columns_of, evaluate, labels_of
from reportgen.intake.factors import missing_spellings
from reportgen.intake.faults import Faults
from reportgen.intake.labels import as_number, fold, match_texts
from reportgen.intake.near_misses import require_no_near_misses
from reportgen.intake.numbers import read_numbers
from reportgen.intake.schema import Demands
from reportgen.intake.table import Column, Table
from reportgen.intake.validate import Variable, validate
from reportgen.intake.wording import did_you_mean, shown


def match_table(filter: Filter, table: Table, faults: Faults) -> Floats:
    """A column that the table lacks is a gap in every row."""

    def test(name: str, condition: Condition) -> Floats:
        column = table.find(name)
        return np.full(len(table), np.nan) if column is None else match_column(column, condition, faults)

    return evaluate(filter, test, len(table))


def match_column(column: Column, condition: Condition, faults: Faults) -> Floats:
    if isinstance(condition, Bounds):
        numbers = read_numbers(column, faults)
        validate([Variable(column, numbers.values, numbers.missing, Demands(True, column.range))], faults)
        return condition.test(numbers.values)
    is_listed = column.match(condition) >= 0
    gap = 1.0 if "" in condition else np.nan
    return np.asarray(np.where(missing_spellings(column) & ~is_listed, gap, is_listed)[column.index])


def match_covariates(filter: Filter, covariates: Covariates) -> Floats:
    """For the trial's patients or new ones. Every column of the filter must be among the covariates."""

    def test(name: str, condition: Condition) -> Floats:
        position = covariates.names.index(name)
        spec, values = covariates.specs[position], covariates.values[:, position]
        is_gap = np.isnan(values)
        if spec.levels is not None:
            level = np.where(is_gap, 0, values).astype(int)
            code_of = {label: code for code, label in spec.value_labels.items()}
            numbers = np.array([as_number(code_of.get(text, text)) for text in spec.levels], dtype=float)
            values = np.where(is_gap, np.nan, numbers[level])
        if isinstance(condition, Bounds):
            return condition.test(values)
        if spec.levels is None:
            is_listed = np.isin(values, np.array([as_number(text) for text in condition], dtype=float))
        else:
            labels = [spec.value_labels.get(fold(text), text) for text in condition]
            is_listed = (match_texts(spec.levels, labels) >= 0)[level]
        return np.where(is_gap, 1.0 if "" in condition else np.nan, is_listed)

    return evaluate(filter, test, len(covariates.values))


def require_spelt_alike(
    filter: Filter, table: Table, key: str, faults: Faults, *, may_lack: bool = False
) -> None:
    """The values that a filter lists must be the table's, and no other cell a near miss of one.

    With `may_lack` a column need have none of them, as an adverse event may never have happened.
    """
    for name in columns_of(filter):
        column, values = table.find(name), labels_of(filter, name)
        if column is None or not values:
            continue
        found = column.match(values)
        for index, value in enumerate(values):
            if index not in found:
                hint = did_you_mean(value, [column.meanings[i] for i in np.flatnonzero(found < 0)[:1000]])
                # One value of a list may be rightly absent, unless it looks like a slip for another.
                is_slip = hint and not value.isdigit()
                if value and not may_lack and ((found < 0).all() or is_slip):
                    faults.add(
                        f"{column.place}: `{key}` asks for {shown(value)}, which no row has. "
                        f"{hint}The column holds {column.commonest()}."
                    )
        require_no_near_misses(column, found < 0, values, faults)
