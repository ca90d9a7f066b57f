"""A covariate's type and values: as the trial shows them."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import RARER_VALUES, CovariateSpec
from reportgen.contracts.limits import LEAST_SHOWN, MAX_ENCODED_COVARIATES
from reportgen.contracts.study import Study
from reportgen.contracts.study_data import Covariate
from reportgen.intake.factors import could_identify, missing_spellings, read_factor, require_plain_labels
from reportgen.intake.faults import Faults
from reportgen.intake.identifiers import numbers_identify
from reportgen.intake.labels import as_number, fold, says_no_value
from reportgen.intake.notation import matches
from reportgen.intake.numbers import Numbers, parse_numbers, report_unread
from reportgen.intake.readers.meaning import in_unit
from reportgen.intake.schema import covariate_demands
from reportgen.intake.table import Column
from reportgen.intake.units import require_unit
from reportgen.intake.validate import UNLISTED, Variable

FEW_CODES = 30
_NUMBER_WITH_TEXT = r"^[<>≤≥=~$€£(\s]*[-+]?\d[\d.,]*([^\d]*|\s*[^\d\s.,:/-][^\d]*\d?)$"


@dataclass(frozen=True)
class Parsed:
    """A covariate's cells once parsed, and not yet validated."""

    spec: CovariateSpec
    column: Column
    values: Floats  # (n,) as in `Covariates.values`; UNLISTED where a cell is none of a factor's levels
    missing: Bools  # (n,)
    notes: list[str] = field(default_factory=list)

    def variable(self, study: Study, keep: Bools) -> Variable:
        """For the pandera schema, which judges the patients who are kept."""
        spec = self.spec
        demands = covariate_demands(study, study.baseline[spec.name])
        demands = replace(demands, is_number=spec.levels is None, levels=demands.levels and spec.levels)
        at = f"covariates.{spec.name}" if spec.name in study.covariates else None
        rows = slice(None) if keep.all() else keep
        return Variable(self.column.take(keep), self.values[rows], self.missing[rows], demands, at)


def learn_covariate(name: str, declared: Covariate, column: Column, faults: Faults) -> Parsed:
    spec = CovariateSpec(
        name=name,
        label=declared.label or column.label or name,
        unit=declared.unit,
        transform=declared.transform,
        range=declared.range,
        missing_codes=list(column.missing_codes),
        value_labels=dict(column.value_labels),
    )
    if declared.declared_type != "categorical":
        column = in_unit(column, declared.unit, faults)
        numbers = parse_numbers(column)
        if declared.declared_type == "numeric" or is_numeric(column, numbers):
            remedy = "Correct the cell, or list its text under `missing.codes` if it means missing."
            if not declared.declared_type:
                remedy += " If the column holds categories, declare its `levels`."
            # A column with fractions holds no codes.
            if (
                not declared.declared_type
                and not numbers.unreadable.any()
                and not (numbers.values[:FEW_CODES] % 1 > 0).any()
            ):
                problem = "leading zeros suggest codes, but there are many"
                mend = "Declare `type: numeric` or `type: categorical`, or remove it if it is an identifier."
                faults.cells(column, _zero_padded(column), problem, mend)
            report_unread(column, numbers, faults, remedy)
            require_unit(column, declared.unit, "the study's", "Give the covariate `unit: {unit}`.", faults)
            if not declared.declared_type and not declared.unit and numbers_identify(name, numbers.values):
                faults.add(
                    f"{column.place} has a different whole number for each patient, and looks like an identifier. "
                    f"Remove it from the covariates. If it is a measurement, write `{name}: {{type: numeric}}`."
                )
            return Parsed(spec, column, numbers.values, numbers.missing, numbers.notes)

    if declared.levels:
        levels, index = column.names(declared.levels), level_index(column, declared.levels)
        notes = []
    elif too_many := _too_many_levels(column):
        faults.add(too_many)
        return Parsed(spec, column, np.zeros(len(column)), np.zeros(len(column), dtype=bool))
    else:
        factor = read_factor(column)
        levels, index, notes = factor.levels, factor.index, factor.notes
        require_plain_labels(column, factor, faults)
    level_of = dict(zip(map(fold, levels), levels, strict=True))
    codes = {
        code: level_of[fold(text)] for code, text in column.value_labels.items() if fold(text) in level_of
    }
    spec = spec.model_copy(update={"levels": levels, "value_labels": codes})
    return Parsed(spec, column, np.where(index == -1, np.nan, index), index == -1, notes)


def is_numeric(column: Column, numbers: Numbers) -> bool:
    """Whether the column is meant as numbers, though some cells may fail to be."""
    is_number = ~np.isnan(numbers.values) | numbers.ambiguous
    if not numbers.unreadable.any():
        return not (is_number.any() and _holds_codes(column, numbers.values, is_number))
    texts = column.encoded.dictionary
    numeric, unreadable = (np.unique(column.index[rows]) for rows in (is_number, numbers.unreadable))
    n_words = len(unreadable) - sum(map(says_no_value, texts.take(unreadable[:100]).to_pylist()))
    if len(numeric) >= (max(2, n_words) if n_words else 1) or is_number.sum() >= 9 * numbers.unreadable.sum():
        return True
    n_alike = len(numeric) + matches(texts.take(unreadable), _NUMBER_WITH_TEXT).sum()
    return bool(n_alike > 10 and n_alike * 2 > len(numeric) + len(unreadable))


def _holds_codes(column: Column, values: Floats, is_number: Bools) -> bool:
    """Numbers that stand for categories: all labelled, typed as a factor, or padded with zeros like 007."""
    first = values[is_number][:5_000]
    n_distinct = len(np.unique(first))
    if not column.value_labels and n_distinct > FEW_CODES:
        return (
            column.is_coded and n_distinct == len(first) and bool((first == first.round()).all())
        )  # identifiers
    present = [column.spellings[i] for i in np.unique(column.index[is_number])]
    if column.value_labels and all(fold(text) in column.value_labels for text in present):
        return True
    return len(present) <= FEW_CODES and (column.is_coded or bool(_zero_padded(column).any()))


def _zero_padded(column: Column) -> Bools:
    if not column.holds_text:
        return np.zeros(len(column), dtype=bool)
    padded = matches(column.cells.fill_null(""), r"^\s*0\d+\s*$")
    return (
        padded & ~np.asarray(pc.is_in(column.text, pa.array(column.missing_codes, pa.string())))
        if padded.any()
        else padded
    )


def _too_many_levels(column: Column) -> str | None:
    n_levels = len(column.encoded.dictionary)
    if could_identify(n_levels, len(column)):
        return (
            f"{column.place} has {n_levels:,} different values among {len(column):,} patients, so it "
            "looks like an identifier, a date or free text. Remove it from the covariates."
        )
    if n_levels > 4 * MAX_ENCODED_COVARIATES:
        return (
            f"{column.place} has {n_levels:,} levels, past the limit of {MAX_ENCODED_COVARIATES} encoded "
            "covariates. If it is an identifier, remove it; if not, pool its levels."
        )
    return None


def level_index(column: Column, levels: list[str]) -> Ints:
    found = column.match(levels)
    # By the levels and not by the cells, so that one patient's NA does not depend on the other rows.
    are_numbers = None not in map(as_number, column.value_labels or levels)
    missing = missing_spellings(column, na_is_missing=are_numbers or column.na_is_text is False)
    index = np.where(found >= 0, found, np.where(missing, -1, UNLISTED))
    return np.asarray(index[column.index])


def publishable(parsed: Parsed, keep: Bools, named: Collection[str]) -> Parsed:
    """For the patients who are kept, with no text that too few of them share, unless it is among the folded `named`.

    A level that none of them has is dropped, as no rule could learn it.
    """
    rows = slice(None) if keep.all() else keep
    spec, values, missing = parsed.spec, parsed.values[rows], parsed.missing[rows]
    code_of = {label: code for code, label in spec.value_labels.items()}

    def is_named(label: str) -> bool:
        return fold(label) in named or code_of.get(label) in named

    if spec.levels is None:
        labels = {
            code: label
            for code, label in spec.value_labels.items()
            if is_named(label) or np.count_nonzero(values == as_number(code)) >= LEAST_SHOWN
        }
        return replace(
            parsed, spec=spec.model_copy(update={"value_labels": labels}), values=values, missing=missing
        )
    index = np.where(missing, len(spec.levels), values).astype(int)
    counts = dict(zip(spec.levels, np.bincount(index, minlength=len(spec.levels)).tolist(), strict=False))
    levels = [level for level, n in counts.items() if n >= LEAST_SHOWN or (n and is_named(level))]
    place = {level: position for position, level in enumerate(levels)}
    values = np.array([*(place.get(level, len(levels)) for level in spec.levels), np.nan])[index]
    update = {
        "levels": levels + [RARER_VALUES] * bool((values == len(levels)).any()),
        "rare_levels": [level for level in levels if counts[level] < LEAST_SHOWN],
        "value_labels": {code: level for code, level in spec.value_labels.items() if level in place},
    }
    absent = [level for level, n in counts.items() if not n and is_named(level)]
    notes = parsed.notes + [f"{spec.name}: no analysed patient has {', '.join(absent)}."] * bool(absent)
    return Parsed(spec.model_copy(update=update), parsed.column, values, missing, notes)
