"""What each column of a file holds, for `init`: in words, and what a study would have to settle about it."""

import json
import re
from dataclasses import dataclass

import numpy as np

from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.privacy import coarse_range
from reportgen.intake.covariates import is_numeric
from reportgen.intake.factors import is_na_in_doubt, read_factor
from reportgen.intake.identifiers import numbers_identify
from reportgen.intake.missing_codes import find_codes
from reportgen.intake.near_misses import near_pairs
from reportgen.intake.numbers import parse_numbers
from reportgen.intake.table import Column

_MOST_LEVELS = 12
_MOST_SPELLINGS = 200  # past this a column is not searched for slips


@dataclass(frozen=True)
class Profile:
    name: str
    summary: str
    levels: list[str]
    """Empty unless there are few."""
    is_numeric: bool
    is_usable: bool
    """Neither constant nor an identifier."""
    codes: list[str]
    """The values that may mean missing."""
    slips: dict[str, str]
    """Each label that may be another mistyped, with that other."""


def as_yaml(text: str) -> str:
    """A scalar that reads back as this text, in a block or between brackets."""
    is_plain = re.fullmatch(r"[\w./][\w./-]*( [\w./-]+)*", text) and text != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def profile_of(column: Column) -> Profile:
    """A study file gets passed around, so the summary holds no more than a report would."""
    numbers = parse_numbers(column)
    n_distinct, n_missing = len(column.encoded.dictionary), int(numbers.missing.sum())
    numeric = is_numeric(column, numbers)
    found = find_codes(numbers.values) if numeric else []
    codes, slips, levels = [f"{code:.15g}" for code in found], {}, []
    holds = f"{n_distinct:,} different values"
    if numeric and (
        ends := coarse_range(numbers.values[np.isfinite(numbers.values) & ~np.isin(numbers.values, found)])
    ):
        holds = f"numbers within {ends[0]:g} to {ends[1]:g}"
        holds += f", but text in {numbers.unreadable.sum():,} rows" * bool(numbers.unreadable.any())
    if n_distinct <= (_MOST_LEVELS + 1 if numeric else _MOST_SPELLINGS):
        factor = read_factor(column)
        counts = np.bincount(factor.index[factor.index >= 0])
        codes += ["NA"] * is_na_in_doubt(column, factor)
        slips = {
            factor.levels[slip]: factor.levels[label] for slip, label in near_pairs(factor.levels, counts, ())
        }
        if n_distinct <= _MOST_LEVELS + 1:
            levels, n_missing = factor.levels, int((factor.index < 0).sum())
            common = [
                f"{as_yaml(text[:60])} ({n:,})"
                for text, n in zip(levels, counts, strict=True)
                if n >= LEAST_SHOWN
            ]
            n_rare = int(counts[counts < LEAST_SHOWN].sum())
            holds = ", ".join(common + [f"rarer values ({n_rare})"] * bool(n_rare))
    parts = [column.label, holds, f"{n_missing:,} missing" * bool(n_missing)]
    is_varied = not numbers_identify(column.name, numbers.values) if numeric else n_distinct < len(column) / 2
    is_usable = len(levels) > 1 or (n_distinct > _MOST_LEVELS + 1 and is_varied)
    return Profile(
        column.name.strip(), "; ".join(filter(None, parts)), levels, numeric, is_usable, codes, slips
    )
