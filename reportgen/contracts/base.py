"""What every contract shares."""

from typing import Final, Literal

from pydantic import BaseModel, ConfigDict

FormatVersion = Literal[1, 2]
FORMAT: Final = 2


class Contract(BaseModel):
    """Immutable, closed to unknown keys, and free of NaN and infinity."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Estimate(Contract):
    """A number with its 95% interval. Whatever cannot be estimated is null, and `reason` says why."""

    value: float | None = None
    se: float | None = None
    lower: float | None = None
    upper: float | None = None
    reason: str | None = None
