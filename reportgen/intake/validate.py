"""Runs the pandera schema, and words each breach with its file, rows, values and remedy."""

from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.data_schema import LARGEST, Breach, Categories, Variable, breaches
from reportgen.intake.covariates import conform_covariate
from reportgen.intake.faults import Faults
from reportgen.intake.table import Column, Table, require_columns
from reportgen.intake.wording import listed

_IN_TRIAL = "Correct the cell, list the value under `missing.codes`, or change what the study declares."
_ELSEWHERE = "Correct the cell, or leave it blank if the value is not known."


def validate(checked: Mapping[str, tuple[Column, Variable]], faults: Faults, remedy: str = _IN_TRIAL) -> None:
    for breach in breaches({name: variable for name, (_, variable) in checked.items()}):
        column, variable = checked[breach.variable]
        if breach.check == "max-missing":
            problem = (
                f"{variable.missing.mean():.1%} of the values are missing, and the study allows "
                f"{variable.max_missing:.1%}"
            )
            faults.cells(column, variable.missing, problem, "Complete the data, or allow a greater share.")
        elif breach.check == "present":
            mend = "Complete the data, or set `missing.covariates` to `impute` or `exclude`."
            faults.cells(column, variable.missing, "a value is missing", mend)
        else:
            assert breach.rows is not None
            faults.cells(column, breach.rows, _problem(breach, variable), remedy)


def _problem(breach: Breach, variable: Variable) -> str:
    holds = variable.holds
    if isinstance(holds, Categories):
        return f"not one of the trial's levels ({listed(holds.levels, 12)})"
    if breach.check == "low":
        return "negative" if holds.low == 0 else f"below the least value allowed, {holds.low:g}"
    if breach.check == "high":
        return f"above the greatest value allowed, {holds.high:g}"
    if breach.check == "positive":
        return "`transform: log` needs values above zero (`log1p` allows zero)"
    return f"infinite, or larger than {LARGEST:g}"


def conformed_values(specs: Sequence[CovariateSpec], table: Table) -> tuple[Floats, list[str]]:
    """The covariates of patients outside the trial, laid out as `Covariates.values`, and notes on them."""
    require_columns([table], [spec.name for spec in specs])
    faults = Faults(table.name)
    parsed = [conform_covariate(spec, table[spec.name], faults) for spec in specs]
    if parsed:
        validate({one.spec.name: (one.column, one.variable()) for one in parsed}, faults, _ELSEWHERE)
    faults.raise_any()
    values = np.column_stack([one.values for one in parsed]) if parsed else np.empty((len(table), 0))
    return values, [f"{table.name}, {note}" for one in parsed for note in one.notes]
