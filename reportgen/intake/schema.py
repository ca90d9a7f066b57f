"""The pandera schema that a study implies. It judges values, and so suits parsed cells and users' frames alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd
import pandera.pandas as pandera
from pandera.config import ValidationDepth, config_context

from reportgen.arrays import Bools, Floats
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.filters import columns_of, labels_of
from reportgen.contracts.forms import as_text
from reportgen.contracts.study import Study
from reportgen.contracts.study_data import Covariate
from reportgen.contracts.study_outcomes import Outcome
from reportgen.intake.labels import as_number, fold, match_texts
from reportgen.intake.missing_codes import find_codes
from reportgen.intake.near_misses import is_near_miss
from reportgen.intake.study_file import load_study

CheckName = Literal[
    "number", "finite", "positive", "low", "high", "no-codes", "levels", "spelling", "present", "max-missing"
]  # fmt: skip

LARGEST = 1e15
"""No measurement is this large, and sums of squares of larger ones lose every digit."""
MOST_MISSING = 0.94
"""Unless the study allows more. A covariate known for 1 patient in 20 is little but the value that fills its gaps."""


@dataclass(frozen=True)
class Demands:
    """What a study demands of one column."""

    is_number: bool | None = False  # None if it may hold numbers or labels
    range: tuple[float | None, float | None] | None = None
    transform: str | None = None
    is_time: bool = False
    seeks_codes: bool = True  # such as 999 for "missing"
    levels: Sequence[str] | None = None  # the only labels allowed
    spellings: Sequence[str] = ()  # no other label may be a near miss of these
    required: bool = False
    max_missing: float | None = None
    missing_codes: Sequence[str] = ()
    distinct: Sequence[str] = ()
    value_labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def low(self) -> float | None:
        low = self.range[0] if self.range else None
        return max(low or 0.0, 0.0) if self.is_time or self.transform == "log1p" else low

    @property
    def high(self) -> float | None:
        return self.range[1] if self.range else None

    def codes_in(self, values: Floats) -> list[float]:
        """A declared end of the range vouches for the values on its side."""
        real = [number for number in map(as_number, self.distinct) if number is not None]
        real += [0.0] * (self.transform is not None)
        codes = find_codes(values, real, is_time=self.is_time)
        if not codes:
            return []
        middle = np.nanmedian(np.where(np.isin(values, codes), np.nan, values))
        declared_low = self.range[0] if self.range else None
        is_open = {True: self.high is None, False: declared_low is None and not self.is_time}
        return [code for code in codes if is_open[bool(code > middle)]]


def covariate_demands(study: Study, declared: Covariate) -> Demands:
    shares = (declared.max_missing, study.missing.max_share, MOST_MISSING)
    return Demands(
        is_number={"numeric": True, "categorical": False, None: None}[declared.declared_type],
        range=declared.range,
        transform=declared.transform,
        levels=declared.levels,
        required=study.missing.covariates == "stop",
        max_missing=next(share for share in shares if share is not None),
    )


def spec_demands(spec: CovariateSpec) -> Demands:
    """Of patients outside the trial."""
    return Demands(spec.levels is None, spec.range, spec.transform, levels=spec.levels)


def measure_demands(outcome: Outcome) -> Demands:
    """Of the column of times, or of measurements."""
    assert outcome.type != "binary"
    return Demands(is_number=True, range=outcome.range, is_time=outcome.type == "survival")


def data_schema(study: Study | str | PathLike[str] | Mapping[str, Any]) -> pandera.DataFrameSchema:
    """The pandera schema that the study implies, for a frame that holds all of its columns."""
    study = load_study(study)
    demands = {name: Demands() for name in study.columns}
    demands[study.treatment.column] = Demands(
        spellings=[v for arm in study.treatment.arm_values for v in arm]
    )
    for outcome in (*(own for own in study.secondary.values() if not own.file), study.outcome):
        for name in outcome.columns:
            listed = [value for filter in outcome.coding.values() for value in labels_of(filter, name)]
            rest = outcome.coding.get("censored") or outcome.coding.get("no_event")
            is_closed = "event" in outcome.coding and columns_of(rest) == [name] and listed
            demands[name] = Demands(levels=listed) if is_closed else Demands(spellings=listed)
        if outcome.type != "binary":
            demands[outcome.columns[0]] = measure_demands(outcome)
    first = study.outcome.columns[0]
    demands[first] = replace(demands[first], max_missing=study.missing.max_share)
    demands |= {name: covariate_demands(study, declared) for name, declared in study.baseline.items()}
    columns = {
        name: _column(
            replace(
                own,
                missing_codes=study.missing.codes.get(name, ()),
                distinct=study.distinct.get(name, ()),
                value_labels=study.value_labels.get(name, {}),
            )
        )
        for name, own in demands.items()
    }
    if study.id:
        columns[study.id] = pandera.Column(unique=not (study.where or study.baseline_row))
    return pandera.DataFrameSchema(columns, name=study.title)


def _by_label(series: pd.Series, judge: Callable[[list[str]], Bools]) -> Bools:
    """Judges each distinct value once, as text. A gap is the empty text."""
    index, distinct = pd.factorize(series)
    return np.asarray(judge([*(str(as_text(value)) for value in distinct), ""])[index])


def _checks(demands: Demands) -> Iterator[tuple[CheckName, Callable[[pd.Series], Bools | bool]]]:
    """Each check's name, and its test of which rows pass."""
    gaps = ["", ".", *demands.missing_codes]

    def is_gap(series: pd.Series) -> Bools:
        if not demands.missing_codes and series.dtype.kind == "f":
            return np.asarray(series.isna())
        return _by_label(series, lambda texts: match_texts(texts, gaps) >= 0)

    def numbers(series: pd.Series) -> Floats:
        if demands.is_number is None and series.dtype.kind not in "fiu":
            return np.full(len(series), np.nan)
        values = pd.to_numeric(series, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        return np.where(is_gap(series), np.nan, values) if demands.missing_codes else values

    def is_listed(texts: list[str], labels: Sequence[str]) -> Bools:
        named = {fold(code): label for code, label in demands.value_labels.items()}
        meanings, wanted = ([named.get(fold(text), text) for text in own] for own in (texts, labels))
        return (match_texts(meanings, wanted) >= 0) | (match_texts(texts, gaps) >= 0)

    def is_well_spelt(texts: list[str]) -> Bools:
        is_near = [any(is_near_miss(text, label) for label in demands.spellings) for text in texts]
        return np.asarray(is_listed(texts, [*demands.spellings, *demands.distinct]) | ~np.array(is_near))

    if demands.is_number:
        yield "number", lambda x: ~np.isnan(numbers(x)) | is_gap(x)
    if demands.is_number is not False:
        yield "finite", lambda x: ~(np.abs(numbers(x)) > LARGEST)
        if demands.transform == "log":
            yield "positive", lambda x: ~(numbers(x) <= 0)
        if (low := demands.low) is not None:
            yield "low", lambda x: ~(numbers(x) < low)
        if (high := demands.high) is not None:
            yield "high", lambda x: ~(numbers(x) > high)
        if demands.seeks_codes:
            yield "no-codes", lambda x: ~np.isin(values := numbers(x), demands.codes_in(values))
    if levels := demands.levels:
        yield "levels", lambda x: _by_label(x, lambda texts: is_listed(texts, levels))
    if demands.spellings:
        yield "spelling", lambda x: _by_label(x, is_well_spelt)
    if demands.required:
        yield "present", lambda x: ~is_gap(x)
    if (most := demands.max_missing) is not None:
        yield "max-missing", lambda x: bool(is_gap(x).sum() <= most * len(x) + 1e-9)


def _column(demands: Demands) -> pandera.Column:
    def as_check(name: CheckName, test: Callable[[pd.Series], Bools | bool]) -> pandera.Check:
        def run(series: pd.Series) -> pd.Series | bool:
            passes = test(series)
            # Pandera is slow to find that nothing failed.
            return bool(np.all(passes)) or (np.ndim(passes) > 0 and pd.Series(passes, index=series.index))

        return pandera.Check(run, name=name, ignore_na=False)

    return pandera.Column(checks=[as_check(*check) for check in _checks(demands)], nullable=True)


@dataclass(frozen=True)
class Breach:
    column: str
    check: CheckName
    rows: Bools | None  # (n,) null where the check is of the whole column


def breaches(parsed: Mapping[str, tuple[pd.Series, Demands]]) -> list[Breach]:
    """Every check that the columns fail."""
    frame = pd.DataFrame({name: series for name, (series, _) in parsed.items()}, copy=False)
    schema = pandera.DataFrameSchema({name: _column(demands) for name, (_, demands) in parsed.items()})
    try:
        # The environment can turn pandera off. These contracts hold regardless.
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            schema.validate(frame, lazy=True, inplace=True)
    except pandera.errors.SchemaErrors as failed:
        for error in failed.schema_errors:
            if error.reason_code is pandera.errors.SchemaErrorReason.CHECK_ERROR:
                raise RuntimeError(str(error)) from None  # a fault of the check, not of the data
        return [
            Breach(
                error.schema.name,
                error.check.name,
                ~np.asarray(error.check_output) if np.ndim(error.check_output) else None,
            )
            for error in failed.schema_errors
        ]
    return []
