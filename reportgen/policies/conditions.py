"""Conditions that a protocol states: those who match get the arm."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.filters import Bounds, Condition, Filter, columns_of, conditions, evaluate
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.score import Score


class ConditionScore(Score):
    """1 for a patient who matches, and −1 for any other. No gap is filled in."""

    kind: Literal["conditions"] = "conditions"
    treat_if: Filter
    """A factor's condition lists its levels, spelt as the rule's covariate spells them."""

    def _matches(self, features: Features) -> Floats:
        return evaluate(self.treat_if, partial(_test, features), len(features))

    def evaluate(self, features: Features) -> Floats:
        return self.intercept + np.where(self._matches(features) == 1, 1.0, -1.0)

    def undecided(self, features: Features) -> Bools:
        return np.isnan(self._matches(features))

    def uses(self) -> set[str]:
        return set(columns_of(self.treat_if))

    def faults(self, covariates: Sequence[RuleCovariate]) -> Iterator[str]:
        by_name = {covariate.name: covariate for covariate in covariates}
        for name, condition in conditions(self.treat_if):
            if name not in by_name or not _fits(by_name[name], condition):
                yield f"The condition on “{name}” does not fit any of the rule's covariates."


def _fits(covariate: RuleCovariate, condition: Condition) -> bool:
    if isinstance(condition, Bounds):
        return covariate.levels is None
    try:
        _listed(covariate, condition)
    except ValueError:
        return False
    return True


def _listed(covariate: RuleCovariate, labels: list[str]) -> list[float]:
    """As `Features.values` holds them. A blank stands for a gap."""
    return [covariate.levels.index(text) if covariate.levels else float(text) for text in labels if text]


def _test(features: Features, name: str, condition: Condition) -> Floats:
    position = features.positions[name]
    values = features.values[:, position]
    if isinstance(condition, Bounds):
        return condition.test(values)
    is_listed = np.isin(values, _listed(features.covariates[position], condition))
    return np.where(np.isnan(values), 1.0 if "" in condition else np.nan, is_listed)
