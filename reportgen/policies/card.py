"""A points card: whole points for each covariate's band, added up."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.base import Contract
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.score import Score


class Bands(Contract):
    covariate: str
    cuts: list[float]
    """Each band but the first starts at its cut. A factor's bands are its levels, by their index."""
    points: list[int]


class CardScore(Score):
    """The intercept is half a point less the total at which the arm is given."""

    kind: Literal["card"] = "card"
    items: list[Bands]

    def evaluate(self, features: Features) -> Floats:
        score = np.full(len(features), self.intercept)
        for item in self.items:
            score += np.take(
                item.points, np.searchsorted(item.cuts, features.column(item.covariate), side="right")
            )
        return score

    def uses(self) -> set[str]:
        return {item.covariate for item in self.items}

    def faults(self, covariates: Sequence[RuleCovariate]) -> Iterator[str]:
        for item in self.items:
            known = any(covariate.name == item.covariate for covariate in covariates)
            if not known or len(item.points) != len(item.cuts) + 1 or item.cuts != sorted(item.cuts):
                yield f"The bands of “{item.covariate}” need a covariate, rising cuts, and points for each band."
