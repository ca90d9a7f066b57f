"""A weighted sum of the covariates, to which a kernel rule adds random Fourier features."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field

from reportgen.arrays import Floats
from reportgen.contracts.base import Contract
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.score import Score

_ROWS_AT_ONCE = 8192  # each holds hundreds of Fourier features


class LinearForm(Contract):
    """intercept + Σ coefficient × value (after any transform), and for a factor the entry of its level."""

    intercept: float
    coefficients: dict[str, float | dict[str, float]]

    def slopes(self, covariates: Sequence[RuleCovariate]) -> Floats:
        """For the columns of `Features.plain`."""
        slopes: list[float] = []
        for covariate in covariates:
            entry = self.coefficients[covariate.name]
            slopes += (
                [entry[level] for level in covariate.levels or []] if isinstance(entry, dict) else [entry]
            )
        return np.array(slopes)

    def weighted_sum(self, features: Features) -> Floats:
        return np.asarray(self.intercept + features.plain @ self.slopes(features.covariates))

    def times(self, factor: float) -> LinearForm:
        coefficients = {
            name: {level: factor * own for level, own in entry.items()}
            if isinstance(entry, dict)
            else factor * entry
            for name, entry in self.coefficients.items()
        }
        return LinearForm(intercept=factor * self.intercept, coefficients=coefficients)

    def uses(self) -> set[str]:
        entries = self.coefficients.items()
        return {
            name for name, entry in entries if (any(entry.values()) if isinstance(entry, dict) else entry)
        }

    def only(self, names: set[str]) -> Self:
        kept = {name: entry for name, entry in self.coefficients.items() if name in names}
        return self.model_copy(update={"coefficients": kept})

    def faults(self, covariates: Sequence[RuleCovariate]) -> Iterator[str]:
        if set(self.coefficients) != {covariate.name for covariate in covariates}:
            yield "The coefficients must name exactly the rule's covariates."
            return
        for covariate in covariates:
            entry = self.coefficients[covariate.name]
            if (sorted(entry) if isinstance(entry, dict) else None) != (
                covariate.levels and sorted(covariate.levels)
            ):
                yield f"The coefficients of “{covariate.name}” do not fit its type."


class FourierFeature(Contract):
    """weight × cos(angle)."""

    weight: float
    angle: LinearForm


class LinearScore(LinearForm, Score):
    kind: Literal["linear"] = "linear"
    waves: list[FourierFeature] = Field(default_factory=list)
    """Only a kernel rule has them."""

    def evaluate(self, features: Features) -> Floats:
        score = self.weighted_sum(features)
        if self.waves:
            frequencies = np.column_stack([wave.angle.slopes(features.covariates) for wave in self.waves])
            phases, weights = np.array([(wave.angle.intercept, wave.weight) for wave in self.waves]).T
            blocks = np.array_split(features.plain, len(features) // _ROWS_AT_ONCE + 1)
            score += np.concatenate([np.cos(rows @ frequencies + phases) @ weights for rows in blocks])
        return np.asarray(score)

    def uses(self) -> set[str]:
        return super().uses().union(*(wave.angle.uses() for wave in self.waves))

    def faults(self, covariates: Sequence[RuleCovariate]) -> Iterator[str]:
        yield from super().faults(covariates)
        for wave in self.waves:
            yield from wave.angle.faults(covariates)
