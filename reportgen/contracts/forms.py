"""The short forms that a study file may use, each brought to one shape before it is validated."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from ntpath import isreserved
from numbers import Number
from os import PathLike, fspath
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from reportgen.contracts.base import Contract

TimeUnit = Literal["hours", "days", "weeks", "months", "years"]
DAYS_IN: dict[str, float] = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_DURATION = r"^\s*([0-9]*\.?[0-9]+)\s*([A-Za-z]+)\s*$"

Location = tuple[str | int, ...]
Conflict = tuple[Location, str]
"""Where a section contradicts itself, and the remedy."""


def as_text(value: Any) -> Any:
    """Python's numbers, booleans, dates and paths, as they would be typed."""
    if isinstance(value, PathLike):
        return fspath(value)
    if getattr(value, "ndim", None) == 0:
        value = value.item()  # a numpy scalar
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, Number | date) else value


def as_list(value: Any) -> Any:
    if value is None:
        return value
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if is_collection else [value]


def as_time_unit(value: Any) -> Any:
    """`Day` and `DAYS` are `days`."""
    plural = value.strip().lower().removesuffix("s") + "s" if isinstance(value, str) else None
    return plural if plural in DAYS_IN else value


def in_unit(duration: Any, unit: str) -> Any:
    """`5 years` as a number of `unit`. Anything else is left for the validator to judge."""
    match = re.match(_DURATION, duration) if isinstance(duration, str) else None
    if match is None or as_time_unit(match[2]) not in DAYS_IN:
        return duration
    # Rounded so that a time exactly at the horizon is not lost to floating point.
    return float(f"{float(match[1]) * DAYS_IN[as_time_unit(match[2])] / DAYS_IN[unit]:.14g}")


def repeated(names: Iterable[str]) -> list[str]:
    seen: set[str] = set()
    again = []
    for name in names:
        if name in seen:
            again.append(name)
        seen.add(name)
    return list(dict.fromkeys(again))


def _in_order(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = ends
    if low is not None and high is not None and low > high:
        raise ValueError("give the least value first")
    return ends


def _safe_as_file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .()+-]{0,59}", name) or isreserved(name):
        raise ValueError(
            "this name is also a file's, on any system: use up to 60 letters, digits, spaces and hyphens, "
            "and none of Windows' reserved names, such as CON"
        )
    return name


Transform = Literal["log", "log1p"]
Scalar = str | float | bool
Duration = Annotated[float, Field(gt=0)] | Annotated[str, StringConstraints(pattern=_DURATION)]
Text = Annotated[str, BeforeValidator(as_text, json_schema_input_type=Scalar)]
Name = Annotated[
    str, StringConstraints(min_length=1), BeforeValidator(as_text, json_schema_input_type=Scalar)
]
Labels = Annotated[
    list[Text], Field(min_length=1), BeforeValidator(as_list, json_schema_input_type=Scalar | list[Scalar])
]
Names = Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=Scalar | list[Scalar])]
Range = Annotated[tuple[float | None, float | None], AfterValidator(_in_order)]
SafeName = Annotated[Name, AfterValidator(_safe_as_file_name)]


def one_or_more(item: Any) -> BeforeValidator:
    """Lets a single `item` stand for a list of them."""
    return BeforeValidator(as_list, json_schema_input_type=item | list[item])


class Section(Contract):
    """A part of a study file. A key left blank counts as absent, and all conflicts are reported at once."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, keys: Any) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        return {key: value for key, value in keys.items() if value is not None or key not in cls.model_fields}

    def model_post_init(self, context: Any, /) -> None:
        errors = [
            InitErrorDetails(type=PydanticCustomError("conflict", "{why}", {"why": why}), loc=at, input=None)
            for at, why in self.conflicts()
        ]
        if errors:
            raise ValidationError.from_exception_data(type(self).__name__, errors)

    def conflicts(self) -> Iterable[Conflict]:
        return ()
