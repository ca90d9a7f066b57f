"""The covariates of patients outside the trial, read as the trial's were: a target's, or those to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Floats
from reportgen.contracts.cohort import RARER_VALUES, CovariateSpec
from reportgen.intake.codes import with_missing_codes, with_na_as_shown
from reportgen.intake.covariates import Parsed, level_index
from reportgen.intake.faults import Faults
from reportgen.intake.labels import as_number, fold
from reportgen.intake.missing_codes import looks_like_code
from reportgen.intake.notation import matches
from reportgen.intake.numbers import parse_numbers, report_unread
from reportgen.intake.readers.meaning import in_unit, report_flaws
from reportgen.intake.schema import CheckName, spec_demands
from reportgen.intake.table import Column, Table, require_columns
from reportgen.intake.units import require_unit
from reportgen.intake.validate import UNLISTED, Variable, find_breaches, problem_in_words, validate
from reportgen.policies.features import RuleCovariate


@dataclass(frozen=True)
class Conformed:
    values: Floats  # laid out as `Covariates.values`; NaN in each cell at fault
    gaps: Bools  # like `values`: the cells that are missing
    faults: list[tuple[str, Bools]]
    """Each reason that patients cannot be scored, and who they are."""
    notes: list[str]


def conformed_values(
    specs: Sequence[CovariateSpec], table: Table, distinct: Mapping[str, list[str]] | None = None
) -> tuple[Floats, list[str]]:
    """Laid out as `Covariates.values`, with notes. Any cell at fault refuses the file."""
    faults = Faults(table.name)
    parsed = _conform_all(specs, table, faults)
    variables = []
    for one in parsed:
        report_flaws(one.column, faults)
        remedy = (
            f"The trial has {one.spec.name} as a number. Give one, not a band or a word, or leave a blank."
        )
        faults.cells(one.column, np.isnan(one.values) & ~one.missing, "not a number", remedy)
        values = one.values
        if one.spec.levels and RARER_VALUES in one.spec.levels:  # the trial's rarest levels go unnamed
            values[values == UNLISTED] = one.spec.levels.index(RARER_VALUES)
        low, high = np.array(one.spec.range or (None, None), dtype=float)
        # A target may reach beyond the trial's declared range, which still vouches for the values within it.
        is_vouched = bool(one.spec.range) and not ((values < low) | (values > high)).any()
        demands = replace(spec_demands(one.spec), range=None, seeks_codes=not is_vouched)
        column = replace(one.column, distinct=(distinct or {}).get(one.spec.name, ()))
        variables.append(Variable(column, values, one.missing, demands))
    validate(variables, faults)
    faults.raise_any()
    return np.column_stack([np.empty((len(table), 0)), *(one.values for one in parsed)]), _notes(
        parsed, table
    )


def patients_to_score(covariates: Sequence[RuleCovariate], table: Table) -> Conformed:
    """A fault in one patient's cell is that patient's alone. Doubt about a whole column refuses the file."""
    faults = Faults(table.name)
    parsed = _conform_all(covariates, table, faults)
    for one in parsed:
        for flaw in one.column.flaws:
            faults.cells(one.column, np.isin(one.column.rows, flaw.rows), flaw.problem, flaw.remedy)
    faults.raise_any()
    if not parsed:
        return Conformed(np.empty((len(table), 0)), np.empty((len(table), 0), dtype=bool), [], [])
    variables = [
        Variable(one.column, one.values, one.missing, replace(spec_demands(one.spec), seeks_codes=False))
        for one in parsed
    ]
    breaches = list(find_breaches(variables))
    values, reasons = np.column_stack([one.values for one in parsed]), []
    for position, (covariate, variable) in enumerate(zip(covariates, variables, strict=True)):
        own = [
            (_in_words(breach.check, variable), breach.rows)
            for other, breach in breaches
            if other is variable
        ]
        own.append(("not a number", np.isnan(variable.values) & ~variable.missing))
        rare = [(covariate.levels or []).index(level) for level in covariate.rare_levels]
        own.append(("a level that too few of the trial's patients had", np.isin(variable.values, rare)))
        own.append(("looks like a code for missing", _far_codes(covariate, variable.values)))
        is_reported = np.zeros(len(table), dtype=bool)
        for problem, rows in own:
            if rows is not None and (rows := rows & ~is_reported).any():
                reasons.append((f"{covariate.name}: {problem}", rows))
                is_reported |= rows
        values[is_reported, position] = np.nan
    gaps = np.column_stack([one.missing for one in parsed])
    # A blank flag means no, but not for a patient who has nothing else.
    is_blank = np.all([one.missing | _is_blank_flag(one) for one in parsed], axis=0)
    if gaps.any() and (is_blank := is_blank & gaps.any(axis=1)).any():
        reasons.append(("every covariate is missing", is_blank))
    return Conformed(values, gaps, reasons, _notes(parsed, table))


def _in_words(check: CheckName, variable: Variable) -> str:
    if check == "levels":
        return "a level that the trial lacked, or that too few of its patients had"
    return "not above zero" if check == "positive" else problem_in_words(check, variable.demands)


def _is_blank_flag(parsed: Parsed) -> Bools:
    if "" not in parsed.column.value_labels:
        return np.zeros(len(parsed.column), dtype=bool)
    return np.asarray(pc.equal(parsed.column.text, ""))


def _far_codes(covariate: RuleCovariate, values: Floats) -> Bools:
    """Such as an age of 999, where the study declared no range: beyond the trial's by more than its width."""
    low, high = covariate.low, covariate.high
    if low is None or high is None:
        return np.zeros(len(values), dtype=bool)
    least, greatest = covariate.range or (None, None)
    floor = max(2 * low - high, 0) if low >= 0 else 2 * low - high
    is_far = ((values < floor) & (least is None)) | ((values > 2 * high - low) & (greatest is None))
    return np.isin(values, [value for value in np.unique(values[is_far]).tolist() if looks_like_code(value)])


def _notes(parsed: list[Parsed], table: Table) -> list[str]:
    return [f"{table.name}, {note}" for one in parsed for note in one.notes]


def _conform_all(specs: Sequence[CovariateSpec], table: Table, faults: Faults) -> list[Parsed]:
    require_columns([table], [spec.name for spec in specs])
    table = with_na_as_shown(table)
    return [_conform(spec, table[spec.name], faults) for spec in specs]


def _conform(spec: CovariateSpec, column: Column, faults: Faults) -> Parsed:
    """A cell that is no number is left to the caller: it is NaN, but not missing."""
    if not column.value_labels:
        column = replace(column, value_labels=spec.value_labels)
    column = with_missing_codes(column, spec.missing_codes)
    if spec.levels is not None:
        index = level_index(column, spec.levels)
        return Parsed(spec, column, np.where(index == -1, np.nan, index), index == -1)
    require_unit(column, spec.unit, "the rule's", "Convert the values.", faults)
    column = _words_as_numbers(in_unit(column, spec.unit, faults))
    numbers = parse_numbers(column)
    report_unread(column, replace(numbers, unreadable=np.zeros(len(column), dtype=bool)), faults)
    return Parsed(spec, column, numbers.values, numbers.missing, numbers.notes)


def _words_as_numbers(column: Column) -> Column:
    """Value labels as their codes, and a column of True and False as 1 and 0."""
    if not column.holds_text:
        return column
    code_of = {fold(text): code for code, text in column.value_labels.items() if as_number(text) is None}
    truth = r"(?i)^(true|false|)$"
    if all(matches(cells.fill_null(""), truth).all() for cells in (column.cells[:100], column.cells)):
        code_of = {"1": "1", "0": "0"}  # as they fold
    if not code_of:
        return column
    texts = pa.array([code_of.get(fold(text), text) for text in column.spellings], pa.string())
    return replace(column, cells=texts.take(column.index))
