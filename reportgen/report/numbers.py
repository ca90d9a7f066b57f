"""Numbers as they are shown: rounded once, ties away from zero, and never a negative zero."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, Protocol, Self

NE = "NE"
NOT_APPLICABLE = "–"
_ROUNDING = Context(prec=700, rounding=ROUND_HALF_UP)  # wide enough for any float


class Shown(str):
    """Text that remembers the unrounded numbers in it, by name, so that a table can become a data frame."""

    numbers: dict[str, float | None]

    def __new__(cls, text: str, **numbers: float | None) -> Self:
        shown = super().__new__(cls, text)
        shown.numbers = numbers
        return shown


def compound(layout: str, **parts: Shown) -> Shown:
    """Several numbers in a cell, such as `compound("{} ({})", value=mean, sd=sd)`. The first names the column."""
    numbers = {name: part.numbers["value"] for name, part in parts.items()}
    return Shown(layout.format(*parts.values()), **numbers)


class Bounded(Protocol):
    @property
    def lower(self) -> float | None: ...
    @property
    def upper(self) -> float | None: ...


class Estimated(Bounded, Protocol):
    @property
    def value(self) -> float | None: ...


def fixed(value: float | None, decimals: int, power: int = 0) -> Shown:
    """`value` × 10^`power`, rounded as its shortest decimal form reads: 2.675 is 2.68."""
    if value is None:
        return Shown(NE, value=None)
    exact = Decimal(repr(float(value))).scaleb(power)
    rounded = exact.quantize(Decimal(1).scaleb(-decimals), context=_ROUNDING)
    return Shown(f"{'−' if rounded < 0 else ''}{rounded.copy_abs():,f}", value=float(exact))


def decimals_for(magnitude: float, digits: int) -> int:
    """The decimals that show `digits` significant digits of a number this large."""
    return max(0, digits - 1 - math.floor(math.log10(abs(magnitude)))) if magnitude else 0


def significant(value: float | None, digits: int = 3) -> Shown:
    """At least `digits` significant digits. Whole digits are never dropped."""
    if value is not None and 0 < abs(value) < 1e-4:
        power = decimals_for(value, 1)
        return Shown(f"{fixed(value, digits - 1, power)}e−{power}", value=value)
    return fixed(value, decimals_for(value or 0, digits))


def plain(value: float, digits: int = 6) -> Shown:
    """A setting or a datum, without trailing zeros."""
    text = fixed(value, decimals_for(value, digits))
    return Shown(text.rstrip("0").rstrip(".") if "." in text else text, value=value)


def count(n: int | None) -> Shown:
    return Shown(NE if n is None else f"{n:,}", value=n)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float | None, decimals: int = 1) -> Shown:
    """A share. It reads 0% or 100% only when it is none or all."""
    text, step = fixed(share, decimals, power=2), 10.0**-decimals
    if share is None:
        return text
    if 0 < share < 1 and text == fixed(0, decimals):
        return Shown(f"<{fixed(step, decimals)}%", **text.numbers)
    if 0 < share < 1 and text == fixed(100, decimals):
        return Shown(f">{fixed(100 - step, decimals)}%", **text.numbers)
    return Shown(f"{text}%", **text.numbers)


def count_of(n: int | None, total: int) -> Shown:
    if n and total:
        return compound("{} ({})", value=count(n), percent=percent(n / total))
    return Shown(count(n), value=n, percent=n)


def counts_of(counts: Iterable[int | None], totals: Iterable[int]) -> list[Shown]:
    return [count_of(n, total) for n, total in zip(counts, totals, strict=True)]


def p_value(p: float | None) -> Shown:
    if p is not None and not 0.001 <= p <= 0.999:
        return Shown("<0.001" if p < 0.001 else ">0.999", value=p)
    return fixed(p, 3)


def p_phrase(p: float) -> str:
    shown = p_value(p)
    return f"p {shown[0]} {shown[1:]}" if shown[0] in "<>" else f"p = {shown}"


@dataclass(frozen=True)
class Scale:
    """One precision for all the numbers of a kind, so that columns align. A power of 2 gives percentages."""

    decimals: int
    power: int = 0

    def __call__(self, value: float | None) -> Shown:
        return fixed(value, self.decimals, self.power)

    def interval(self, bounds: Bounded) -> Shown:
        layout = NE if bounds.lower is None and bounds.upper is None else "{} to {}"
        return compound(layout, lower=self(bounds.lower), upper=self(bounds.upper))

    def estimate(self, estimate: Estimated | None) -> Shown:
        if estimate is None or (estimate.value is None and estimate.lower is None):
            return self(None)
        value, interval = self(estimate.value), self.interval(estimate)
        text = value if interval == NE else f"{value} ({interval})"
        return Shown(text, **value.numbers, **interval.numbers)

    def with_error(self, estimate: Any) -> Shown:
        """The space is unbreakable, to keep a figure and its error on one line."""
        layout = NE if estimate.value is None else "{}\xa0({})"
        return compound(layout, value=self(estimate.value), se=self(estimate.se))

    def mean_and_sd(self, summary: Any) -> Shown:
        return compound(
            NE if summary.mean is None else "{} ({})", value=self(summary.mean), sd=self(summary.sd)
        )

    def quartiles(self, summary: Any) -> Shown:
        if not summary or not summary.quartiles:
            return self(None)
        first, median, third = map(self, summary.quartiles)
        layout = "{} ({}; {})" if "," in first + third else "{} ({}, {})"  # beside commas for thousands
        return compound(layout, value=median, Q1=first, Q3=third)

    def telling_apart(self, *pairs: tuple[float | None, float | None]) -> Self:
        """This scale, with up to three more decimals where the two numbers of a pair would read alike."""
        for extra in range(4):
            finer = replace(self, decimals=self.decimals + extra)
            if all(a == b or finer(a) != finer(b) for a, b in pairs):
                return finer
        return self

    def around(self, bounds: Bounded, *marks: float | None) -> Self:
        """Fine enough that a bound on which a conclusion turns never reads as the mark that it passes."""
        return self.telling_apart(*((end, mark) for end in (bounds.lower, bounds.upper) for mark in marks))


def outcome_scale(kind: str, errors: Iterable[float | None]) -> Scale:
    """Percentages to one decimal; anything else to the second digit of the largest standard error."""
    if kind == "binary":
        return Scale(1, power=2)
    return Scale(decimals_for(max(filter(None, errors), default=0.1), 2))


def quartile_scale(summaries: Iterable[Any]) -> Scale:
    """Whole numbers stay whole. Others show the gaps between the quartiles, however far a tail stretches the SD."""
    quartiles = [one.quartiles for one in summaries if one.quartiles]
    if all(value.is_integer() for own in quartiles for value in own):
        return Scale(0)
    first, median, third = quartiles[-1]
    return Scale(decimals_for(min(filter(None, (median - first, third - median)), default=median), 2))
