"""The filter language: which rows `where` keeps, who is in a subgroup, and what marks an event."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag

from reportgen.arrays import Floats
from reportgen.contracts.forms import Conflict, Labels, Section, Text


class Bounds(Section):
    """The numbers that match."""

    above: float | None = None
    """Greater than this."""
    at_least: float | None = None
    """This or greater."""
    below: float | None = None
    """Less than this."""
    at_most: float | None = None
    """This or less."""

    @property
    def given(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)

    def conflicts(self) -> Iterator[Conflict]:
        lows = [bound for bound in (self.above, self.at_least) if bound is not None]
        highs = [bound for bound in (self.below, self.at_most) if bound is not None]
        if not lows and not highs:
            yield (), "give a value, a list of values, or a bound: `above`, `at_least`, `below` or `at_most`"
        elif len(lows) > 1 or len(highs) > 1:
            yield (), "give at most one lower bound and one upper bound"
        elif lows and highs and not self.test(np.array([(lows[0] + highs[0]) / 2]))[0]:
            yield (), "no number lies within these bounds. For either side of a band, list two filters"

    def test(self, numbers: Floats) -> Floats:
        """1 within the bounds, 0 outside, and NaN for a gap."""
        compare = {
            "above": np.greater,
            "at_least": np.greater_equal,
            "below": np.less,
            "at_most": np.less_equal,
        }
        within = np.logical_and.reduce([compare[key](numbers, bound) for key, bound in self.given.items()])
        return np.where(np.isnan(numbers), np.nan, within)


def _shape(value: Any) -> str:
    return "[map]" if isinstance(value, Mapping | Bounds) else "[list]"


# Messages leave out the steps of an error's location that have brackets, and so these tags.
Condition = Annotated[
    Annotated[Labels, Tag("[list]")] | Annotated[Bounds, Tag("[map]")], Discriminator(_shape)
]
AllOf = dict[Text, Condition]
Filter = Annotated[
    Annotated[AllOf, Tag("[map]")]
    | Annotated[list[Annotated[AllOf, Field(min_length=1)]], Field(min_length=1), Tag("[list]")],
    Discriminator(lambda value: "[list]" if isinstance(value, list | tuple) else "[map]"),
]
"""A map from columns to conditions, which must all hold; or a list of such maps, of which one must."""


def alternatives(filter: Filter | None) -> list[AllOf]:
    if not filter:
        return []
    return filter if isinstance(filter, list) else [filter]


def conditions(filter: Filter | None) -> list[tuple[str, Condition]]:
    return [pair for all_of in alternatives(filter) for pair in all_of.items()]


def columns_of(filter: Filter | None) -> list[str]:
    return list(dict.fromkeys(column for column, _ in conditions(filter)))


def labels_of(filter: Filter | None, column: str) -> list[str]:
    """Every value that the filter lists for a column."""
    lists = [values for name, values in conditions(filter) if name == column and isinstance(values, list)]
    return list(dict.fromkeys(value for values in lists for value in values))


def evaluate(filter: Filter, test: Callable[[str, Condition], Floats], n_rows: int) -> Floats:
    """1 where a row matches, 0 where it does not, and NaN where a gap leaves it open.

    `test` answers likewise for one column. The logic is Kleene's: a gap matters only if it could change the answer.
    """

    def both(one: Floats, other: Floats) -> Floats:
        return np.where((one == 0) | (other == 0), 0.0, one * other)

    everyone: Floats = np.ones(n_rows)
    fails_all = everyone
    for all_of in alternatives(filter) or [{}]:
        matches = reduce(both, (test(*pair) for pair in all_of.items()), everyone)
        fails_all = both(fails_all, 1 - matches)
    return 1 - fails_all


def condition_in_words(condition: Condition) -> str:
    if isinstance(condition, Bounds):
        return " and ".join(f"{key.replace('_', ' ')} {bound:.15g}" for key, bound in condition.given.items())
    return " or ".join(value or "blank" for value in condition)


def in_words(filter: Filter, labels: Mapping[str, str] | None = None) -> str:
    """Such as "pgr is above 20 and menostat is Post; or tgrade is I". `labels` renames the columns."""
    named = labels or {}
    return "; or ".join(
        " and ".join(f"{named.get(name, name)} is {condition_in_words(own)}" for name, own in all_of.items())
        for all_of in alternatives(filter)
    )
