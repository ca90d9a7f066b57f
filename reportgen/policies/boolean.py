"""The AND or the OR of linear rules."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field

from reportgen.arrays import Floats
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.linear import LinearForm
from reportgen.policies.score import Score


class BooleanScore(Score):
    """The least of the parts' scores for `and`, and the greatest for `or`. A part holds where it is above zero."""

    kind: Literal["boolean"] = "boolean"
    operator: Literal["and", "or"]
    parts: list[LinearForm] = Field(min_length=1)

    def evaluate(self, features: Features) -> Floats:
        scores = [part.weighted_sum(features) for part in self.parts]
        combine = np.min if self.operator == "and" else np.max
        return np.asarray(self.intercept + combine(scores, axis=0))

    def uses(self) -> set[str]:
        return set().union(*(part.uses() for part in self.parts))

    def only(self, names: set[str]) -> Self:
        return self.model_copy(update={"parts": [part.only(names) for part in self.parts]})

    def faults(self, covariates: Sequence[RuleCovariate]) -> Iterator[str]:
        for part in self.parts:
            yield from part.faults(covariates)
