"""The baseline table."""

import numpy as np

from reportgen.analyses.samples import quartiles, standard_deviation
from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.descriptives import BaselineRow, NumericSummary
from reportgen.contracts.privacy import may_summarise, two_values

_WITHHELD = NumericSummary(mean=None, sd=None, quartiles=None)


def baseline_table(cohort: Cohort) -> list[BaselineRow]:
    rows = []
    for spec, values in zip(cohort.covariates.specs, cohort.covariates.values.T, strict=True):
        columns = [*(values[cohort.arm == arm] for arm in range(cohort.n_arms)), values]
        known = [column[~np.isnan(column)] for column in columns]
        missing = [len(column) - len(present) for column, present in zip(columns, known, strict=True)]
        row = BaselineRow(name=spec.name, label=spec.label, unit=spec.unit, missing=missing)
        codes = list(range(len(spec.levels))) if spec.levels else two_values(values)
        if codes:
            levels = {
                spec.levels[index] if spec.levels else f"{code:g}": [
                    int(np.sum(column == code)) for column in known
                ]
                for index, code in enumerate(codes)
            }
            rows.append(row.model_copy(update={"levels": levels}))
        else:
            summaries = [_numeric_summary(column) for column in known]
            # With the other arms' means, the mean of all would give away one that is withheld.
            if any(len(column) and not may_summarise(column) for column in known):
                summaries[-1] = _WITHHELD
            rows.append(row.model_copy(update={"numeric": summaries}))
    return rows


def _numeric_summary(values: Floats) -> NumericSummary:
    if not may_summarise(values):
        return _WITHHELD
    return NumericSummary(
        mean=float(values.mean()), sd=standard_deviation(values), quartiles=quartiles(values)
    )
