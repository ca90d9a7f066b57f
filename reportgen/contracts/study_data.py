"""The sections of a study file that say where the data are, and what their columns mean."""

import codecs
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
)

from reportgen.contracts.forms import (
    Conflict,
    Duration,
    Filter,
    Labels,
    Name,
    Names,
    Section,
    Text,
    TimeUnit,
    as_time_unit,
    in_unit,
    repeated,
)
from reportgen.contracts.limits import MAX_ARMS

Dataset = Literal["gbsg2", "actg320", "veteran", "whas500", "flchain"]
Share = Annotated[float, Field(ge=0, le=1)]


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError(f"`{name}` is not an encoding. Try utf-8, cp1252 or shift_jis") from None
    return name


class Reading(Section):
    """How to read a file, where the file itself leaves doubt."""

    sheet: Name | None = None
    """A workbook's sheet. By default, the one that has the study's columns."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The text's encoding. UTF-8, UTF-16 and Western Windows text need none."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, for a file whose numbers all look like 1,234."""
    percent: Literal["shown", "stored"] | None = None
    """Whether a workbook's cell formatted as 57% is 57, as shown, or 0.57, as stored."""


class Source(Reading):
    """One file, a trial that scikit-survival ships, or a pair of ADaM files."""

    file: Name | None = None
    """A table with one row for each patient, relative to the study file."""
    dataset: Dataset | None = None
    """A data set that scikit-survival ships."""
    subjects: Name | None = None
    """The subject-level file, such as ADSL."""
    outcomes: Name | None = None
    """The outcome file, such as ADTTE, joined to `subjects` on `id`."""

    def conflicts(self) -> Iterator[Conflict]:
        if sum(map(bool, (self.file, self.dataset, self.subjects or self.outcomes))) > 1:
            yield (), "give one of `file`, `dataset`, or `subjects` with `outcomes`"
        elif bool(self.subjects) != bool(self.outcomes):
            yield (), "`subjects` and `outcomes` go together. For a single table, use `file`"


class Treatment(Section):
    """The arms that are compared. Patients in other arms are left out and counted."""

    column: Name
    """The column that holds each patient's arm."""
    control: Labels | None = None
    """The control arm's value, or a list of values to pool."""
    experimental: Labels | None = None
    """The experimental arm's value, or a list of values to pool."""
    arms: Annotated[list[Labels], Field(min_length=2, max_length=MAX_ARMS)] | None = None
    """Several arms, control first, in place of `control` and `experimental`."""
    propensity: Names = Field(default_factory=list)
    """Columns that predict the arm received. Without them, each arm's observed share is used."""

    @property
    def n_arms(self) -> int:
        return len(self.arms) if self.arms else 2

    @property
    def arm_values(self) -> list[list[str]]:
        """Each arm's values, control first."""
        return self.arms or [self.control or [], self.experimental or []]

    def conflicts(self) -> Iterator[Conflict]:
        if self.arms and (self.control or self.experimental):
            yield ("arms",), "`arms` replaces `control` and `experimental`: give one or the other"
        elif not self.arms:
            for role in ("control", "experimental"):
                if getattr(self, role) is None:
                    yield (role,), f"name the value in `{self.column}` that marks the {role} arm"
        for value in repeated(value for arm in self.arm_values for value in arm):
            yield (), f"`{value}` is named twice. Each value belongs to one arm"
        for name in repeated(self.propensity):
            yield ("propensity",), f"`{name}` is named twice"


def _adam_conflicts(key: str, selection: Filter) -> Iterator[Conflict]:
    for column, values in selection.items():
        zeros = [not value.strip("0.") for value in values]
        if column.strip().upper() == "CNSR" and (any(zeros) if key == "censored" else not all(zeros)):
            why = "in ADaM, CNSR is 0 for an event, and 1 or more for censoring. Write `event: {CNSR: 0}`"
            yield (key, column), why


def _opposite_conflicts(key: str, opposite: Filter, main_key: str, main: Filter) -> Iterator[Conflict]:
    for column, values in opposite.items():
        if column not in main:
            yield (key, column), f"beside `{main_key}`, `{key}` lists the other values of the same column"
        elif both := [value for value in values if value in main[column]]:
            yield (key, column), f"`{both[0]}` is under both `{main_key}` and `{key}`"


class SurvivalOutcome(Section):
    """A time to an event, summarised by its mean up to a horizon."""

    type: Literal["survival"]
    """A time to an event, which may be censored."""
    time: Name
    """The column that holds the time to the event or to censoring."""
    unit: Annotated[TimeUnit, BeforeValidator(as_time_unit)]
    """The unit of the times: hours, days, weeks, months or years."""
    horizon: PositiveFloat
    """The end of the restricted mean: a number in `unit`, or with a unit of its own such as `5 years`."""
    event: Filter | None = None
    """The column and values that mark an event, such as `{status: 1}`. Other values are censored."""
    censored: Filter | None = None
    """The values that mark censoring, such as `{status: alive}`. Beside `event`, no other value may occur."""
    better: Literal["longer", "shorter"] = "longer"
    """Whether a longer or a shorter time is better."""
    label: Text | None = None
    """The outcome's name in the report."""

    @field_validator("horizon", mode="before", json_schema_input_type=Duration)
    @classmethod
    def _horizon_in_unit(cls, horizon: Any, info: ValidationInfo) -> Any:
        return in_unit(horizon, info.data.get("unit", "days"))

    @property
    def columns(self) -> list[str]:
        return [self.time, *{**(self.event or {}), **(self.censored or {})}]

    def conflicts(self) -> Iterator[Conflict]:
        if not self.event and not self.censored:
            yield ("event",), "give either `event: {column: values}` or `censored: {column: values}`"
        yield from _adam_conflicts("event", self.event or {})
        yield from _adam_conflicts("censored", self.censored or {})
        if self.event and self.censored:
            if min(len(self.event), len(self.censored)) > 1:
                yield ("censored",), "only one of `event` and `censored` may name several columns"
            elif len(self.censored) > 1:
                yield from _opposite_conflicts("event", self.event, "censored", self.censored)
            else:
                yield from _opposite_conflicts("censored", self.censored, "event", self.event)
        if self.time in self.columns[1:]:
            yield ("time",), f"`{self.time}` cannot be both the time and the event column"


class ContinuousOutcome(Section):
    """A measurement, summarised by its mean."""

    type: Literal["continuous"]
    """A measurement."""
    column: Name
    """The column that holds the measurement."""
    better: Literal["higher", "lower"]
    """Whether a higher or a lower value is better."""
    unit: Text | None = None
    """The measurement's unit, for the report."""
    label: Text | None = None
    """The outcome's name in the report."""

    @property
    def columns(self) -> list[str]:
        return [self.column]


class BinaryOutcome(Section):
    """An event that happens or does not, summarised by its probability."""

    type: Literal["binary"]
    """An event that happens or does not."""
    event: Annotated[Filter, Field(min_length=1)]
    """The column and values that mark the event, such as `{died: Y}`."""
    no_event: Filter | None = None
    """The values that mark no event. If they are listed, no other value may occur."""
    better: Literal["higher", "lower"]
    """Whether a higher or a lower probability of the event is better."""
    label: Text | None = None
    """The outcome's name in the report."""

    @property
    def columns(self) -> list[str]:
        return list(self.event)

    def conflicts(self) -> Iterator[Conflict]:
        yield from _adam_conflicts("event", self.event)
        yield from _opposite_conflicts("no_event", self.no_event or {}, "event", self.event)


class Covariate(Section):
    """A baseline variable. Every setting is optional."""

    label: Text | None = None
    """Its name in the report. By default the file's variable label, or the column's name."""
    unit: Text | None = None
    """Its unit, for the report."""
    type: Literal["numeric", "categorical"] | None = None
    """By default numeric if the column holds numbers, and categorical if it holds text or labelled codes."""
    transform: Literal["log"] | None = None
    """Use the natural logarithm. Every value must be above zero."""
    range: tuple[float | None, float | None] | None = None
    """The least and greatest values allowed. Either may be null."""
    levels: Labels | None = None
    """The values allowed, which make it categorical. The first is the reference."""
    max_missing: Share | None = None
    """The greatest share of patients who may lack it, in place of `missing.max_share`."""

    @property
    def declared_type(self) -> Literal["numeric", "categorical"] | None:
        if self.levels:
            return "categorical"
        return self.type or ("numeric" if self.transform or self.range else None)

    def conflicts(self) -> Iterator[Conflict]:
        if self.declared_type == "categorical" and (self.transform or self.range or self.type == "numeric"):
            yield (), "`levels` are for a categorical covariate; `range` and `transform` for a numeric one"
        low, high = self.range or (None, None)
        if low is not None and high is not None and low > high:
            yield ("range",), "give the least value first"
        for level in repeated(self.levels or ()):
            yield ("levels",), f"`{level}` is named twice"


class Missing(Section):
    """Missing values. Patients with no arm, outcome or group are always left out and counted."""

    covariates: Literal["impute", "exclude", "stop"] = "impute"
    """For a missing covariate: fill it in from the training patients, leave the patient out, or stop."""
    codes: Filter = Field(default_factory=dict)
    """Values that mean missing, by column, such as `{OCCODE: [0, 9]}`."""
    max_share: Share | None = None
    """The greatest share of patients who may lack the outcome, or any one covariate."""
