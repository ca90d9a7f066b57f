"""A rule as a clinician would read it."""

from typing import Literal

from pydantic import Field

from reportgen.contracts.base import Contract


class Leaf(Contract):
    path: list[str]
    """The findings that lead here, from the root, such as `Age ≥ 65 years`."""
    arm: str
    by_lot: bool = False
    """Whether a cap has room for only some of these patients, who draw lots for `arm`."""
    share: float
    """Of the trial's patients."""


class Criteria(Contract):
    """Give `arm` if all of these hold, or any; and else `otherwise`."""

    arm: str
    otherwise: str
    needs: Literal["all", "any"]
    items: list[str]


class CardBand(Contract):
    label: str
    """A level, or a range such as `50 to <60`."""
    points: int


class CardItem(Contract):
    label: str
    bands: list[CardBand]


class Card(Contract):
    """Add up the points; give `arm` at `threshold` or more, and else `otherwise`."""

    items: list[CardItem]
    threshold: int
    arm: str
    otherwise: str | None = None
    """Null for control."""
    lots_at: int | None = None
    """The total at which, under a cap, patients draw lots."""


class Wording(Contract):
    """One of the first three is filled."""

    leaves: list[Leaf] = Field(default_factory=list)
    criteria: Criteria | None = None
    card: Card | None = None
    fills: dict[str, float | str] = Field(default_factory=dict)
    """By label, what stands in for a missing value."""
