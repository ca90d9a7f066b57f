"""Runs the pandera schema on parsed cells, and words each breach with its file, rows, values and remedy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Bools, Floats
from reportgen.intake.faults import Faults
from reportgen.intake.schema import LARGEST, Breach, CheckName, Demands, breaches
from reportgen.intake.table import Column
from reportgen.intake.wording import listed

UNLISTED = -2
"""Stands for a cell that is none of a factor's levels."""


@dataclass(frozen=True)
class Variable:
    """A parsed column, and what the study demands of it."""

    column: Column
    values: Floats  # (n,) a number, or an index into the demanded levels; NaN if missing or unreadable
    missing: Bools  # (n,)
    demands: Demands
    at: str | None = None  # where the study would declare its range

    @property
    def series(self) -> pd.Series:
        levels = self.demands.levels
        if levels is None:
            return pd.Series(self.values, copy=False)
        codes = np.where(self.values == UNLISTED, len(levels), np.nan_to_num(self.values, nan=-1)).astype(int)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index([*levels, "\0"])))


def find_breaches(variables: Iterable[Variable]) -> Iterator[tuple[Variable, Breach]]:
    by_key = {str(index): variable for index, variable in enumerate(variables)}
    parsed = {
        key: (v.series, replace(v.demands, distinct=_true_values(v.column))) for key, v in by_key.items()
    }
    return ((by_key[breach.column], breach) for breach in breaches(parsed))


def _true_values(column: Column) -> list[str]:
    """Those that the study calls distinct, or labels as themselves."""
    return [*column.distinct, *(code for code, label in column.value_labels.items() if code == label)]


def validate(variables: Iterable[Variable], faults: Faults) -> None:
    for variable, breach in find_breaches(variables):
        column, at = variable.column, variable.at
        name = column.name.strip()
        if breach.check == "max-missing":
            share, allowed = variable.missing.mean(), variable.demands.max_missing or 0.0
            problem = f"{share:.1%} of the values are missing, and the study allows {allowed:.1%}"
            key = (
                f"`max_missing` under `{at}`" if at and at.startswith("covariates") else "`missing.max_share`"
            )
            mend = f"Complete the data, remove it from the study, or allow a greater share with {key}."
            faults.cells(column, variable.missing & (share > allowed), problem, mend)
        elif breach.check == "present":
            mend = "Complete the data, or set `missing.covariates` to `impute` or `exclude`."
            faults.cells(column, variable.missing, "a value is missing", mend)
        elif breach.check == "no-codes":
            assert breach.rows is not None
            codes = ", ".join(f"{code:.15g}" for code in np.unique(variable.values[breach.rows]))
            real = f"declare the `range` under `{at}`" if at else f"add `distinct: {{{name}: [{codes}]}}`"
            mend = f"If so, add `missing: {{codes: {{{name}: [{codes}]}}}}`. If it is a true value, {real}."
            problem = "this stands apart from the other values, and looks like a code for missing"
            faults.cells(column, breach.rows, problem, mend)
        else:
            assert breach.rows is not None
            mend = f"Correct the cell, or list the value under `missing.codes`{f', or change `{at}`' * bool(at)}."
            faults.cells(column, breach.rows, problem_in_words(breach.check, variable.demands), mend)


def problem_in_words(check: CheckName, demands: Demands) -> str:
    if demands.levels is not None:
        return f"not one of the trial's levels ({listed(demands.levels, 12)})"
    if check == "low":
        return "negative" if demands.low == 0 else f"below the least value allowed, {demands.low:g}"
    if check == "high":
        return f"above the greatest value allowed, {demands.high:g}"
    if check == "positive":
        return "`transform: log` needs values above zero (`log1p` allows zero)"
    return f"infinite, or larger than {LARGEST:g}"
