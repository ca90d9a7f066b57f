"""The sections of a study file that define the outcome and the secondary endpoints."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from reportgen.contracts.filters import Filter, columns_of, labels_of
from reportgen.contracts.forms import (
    Conflict,
    Duration,
    Name,
    Range,
    Section,
    Text,
    TimeUnit,
    as_list,
    as_time_unit,
    in_unit,
)
from reportgen.contracts.limits import MAX_LANDMARKS
from reportgen.contracts.study_data import Reading

type Coding = dict[str, Filter]
"""The filters that an outcome gives, by key: `event`, `competing`, `censored` or `no_event`."""


def _coding_columns(coding: Coding) -> list[str]:
    return list(dict.fromkeys(column for filter in coding.values() for column in columns_of(filter)))


def _coding_conflicts(coding: Coding) -> Iterator[Conflict]:
    for key, filter in coding.items():
        for column in columns_of(filter):
            zeros = [not value.strip("0.") for value in labels_of(filter, column)]
            is_inverted = any(zeros) if key == "censored" else key == "event" and not all(zeros)
            if column.strip().upper() == "CNSR" and is_inverted:
                why = "in ADaM, CNSR is 0 for an event, and 1 or more for censoring. Write `event: {CNSR: 0}`"
                yield (key, column), why
    for (key, filter), (other_key, other) in combinations(coding.items(), 2):
        column, *more = _coding_columns({key: filter, other_key: other})
        both = [value for value in labels_of(other, column) if value in labels_of(filter, column)]
        if both and not more:
            yield (other_key, column), f"`{both[0]}` is under both `{key}` and `{other_key}`"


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
    horizon_as_typed: str | None = None
    """Filled in by reportgen, where `horizon` has a unit of its own."""
    event: Filter | None = None
    """The column and values that mark an event, such as `{status: 1}`. Other values are censored."""
    competing: Filter | None = None
    """The values that mark another event, after which this one cannot happen, such as `{status: death}`."""
    censored: Filter | None = None
    """The values that mark censoring, such as `{status: alive}`. Beside `event`, no other value may occur."""
    landmarks: Annotated[list[PositiveFloat], Field(max_length=MAX_LANDMARKS)] | None = None
    """The times at which survival is reported, each written as `horizon` is. By default, the horizon."""
    range: Range | None = None
    """The least and greatest times allowed. Either may be null."""
    better: Literal["longer", "shorter"] = "longer"
    """Whether a longer or a shorter time is better."""
    label: Text | None = None
    """The outcome's name in the report."""

    @model_validator(mode="before")
    @classmethod
    def _keep_typed_horizon(cls, keys: Any) -> Any:
        if isinstance(keys, Mapping) and isinstance(typed := keys.get("horizon"), str):
            has_unit = in_unit(typed, "days") != typed
            return {**keys, "horizon_as_typed": " ".join(typed.split()) if has_unit else None}
        return keys

    @field_validator("horizon", mode="before", json_schema_input_type=Duration)
    @classmethod
    def _horizon_in_unit(cls, horizon: Any, info: ValidationInfo) -> Any:
        return in_unit(horizon, info.data.get("unit", "days"))

    @field_validator("landmarks", mode="before", json_schema_input_type=Duration | list[Duration] | None)
    @classmethod
    def _landmarks_in_unit(cls, times: Any, info: ValidationInfo) -> Any:
        return [in_unit(time, info.data.get("unit", "days")) for time in as_list(times)]

    @property
    def horizon_in_words(self) -> str:
        """As the study gives it, such as "5 years", or else in `unit`."""
        if self.horizon_as_typed and in_unit(self.horizon_as_typed, self.unit) == self.horizon:
            return self.horizon_as_typed
        return f"{self.horizon:,g} {self.unit.removesuffix('s') if self.horizon == 1 else self.unit}"

    @property
    def coding(self) -> Coding:
        given = {"event": self.event, "competing": self.competing, "censored": self.censored}
        return {key: filter for key, filter in given.items() if filter}

    @property
    def columns(self) -> list[str]:
        return [self.time, *_coding_columns(self.coding)]

    def conflicts(self) -> Iterator[Conflict]:
        if not self.event and not self.censored:
            yield ("event",), "give either `event: {column: values}` or `censored: {column: values}`"
        yield from _coding_conflicts(self.coding)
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
    range: Range | None = None
    """The least and greatest values allowed. Either may be null."""
    label: Text | None = None
    """The outcome's name in the report."""

    @property
    def coding(self) -> Coding:
        return {}

    @property
    def columns(self) -> list[str]:
        return [self.column]


class BinaryOutcome(Section):
    """An event that happens or does not, summarised by its probability."""

    type: Literal["binary"]
    """An event that happens or does not."""
    event: Filter
    """The column and values that mark the event, such as `{died: Y}`."""
    no_event: Filter | None = None
    """The values that mark no event. If they are listed, no other value may occur."""
    better: Literal["higher", "lower"]
    """Whether a higher or a lower probability of the event is better."""
    label: Text | None = None
    """The outcome's name in the report."""

    @property
    def coding(self) -> Coding:
        given = {"event": self.event, "no_event": self.no_event}
        return {key: filter for key, filter in given.items() if filter}

    @property
    def columns(self) -> list[str]:
        return _coding_columns(self.coding)

    def conflicts(self) -> Iterator[Conflict]:
        if not self.event:
            yield ("event",), "name the column and the values that mark the event, such as `{died: Y}`"
        yield from _coding_conflicts(self.coding)


class _Secondary(Reading):
    weight: NonNegativeFloat = 0.0
    """How many of the outcome's units one unit of this endpoint is worth. At 0 it is only described."""
    where: Filter = Field(default_factory=dict)
    """The endpoint's rows. On the columns that it names, it replaces the study's `where`."""
    file: Name | None = None
    """A table of its own, joined to the analysed patients by `id`."""


class SecondarySurvival(SurvivalOutcome, _Secondary):
    """A secondary time to an event."""


class SecondaryContinuous(ContinuousOutcome, _Secondary):
    """A secondary measurement."""


class SecondaryBinary(BinaryOutcome, _Secondary):
    """A secondary event that happens or does not."""

    rows: Literal["events", "patients"] | None = None
    """What a row of `file` is. With `events`, a patient who has no row had no event. By default it is inferred."""


Outcome = Annotated[SurvivalOutcome | ContinuousOutcome | BinaryOutcome, Field(discriminator="type")]
Secondary = Annotated[SecondarySurvival | SecondaryContinuous | SecondaryBinary, Field(discriminator="type")]
