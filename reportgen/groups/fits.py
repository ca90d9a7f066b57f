"""Every group's model of the benefit, in one set of whitened coordinates."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.groups.alearning import Benefit, Sample, Sandwich, arm_scores, fit_benefit, sandwich
from reportgen.groups.whitening import whitening


@dataclass(frozen=True)
class GroupFits:
    whitener: Floats  # (p, k)
    samples: list[Sample]  # whitened
    benefits: list[Benefit]
    scores: list[Floats]  # each (n, 2), doubly robust
    sandwiches: list[Sandwich] | None = None

    @classmethod
    def of(cls, samples: list[Sample]) -> Self:
        """From samples whose terms are not yet whitened."""
        whitener = whitening([sample.w for sample in samples])
        white = [replace(sample, w=sample.w @ whitener) for sample in samples]
        benefits = [fit_benefit(sample) for sample in white]
        return cls(whitener, white, benefits, list(map(arm_scores, white, benefits, strict=False)))

    def with_errors(self) -> Self:
        return replace(self, sandwiches=list(map(sandwich, self.samples, self.benefits, strict=False)))

    @property
    def errors(self) -> list[Sandwich]:
        assert self.sandwiches is not None, "`with_errors` comes first"
        return self.sandwiches

    @property
    def coefficients(self) -> Floats:
        """(groups, 1 + k)."""
        return np.array([benefit.coefficients for benefit in self.benefits])

    def left_out_scores(self, group: int) -> Floats:
        """(n, 2): a group's scores, with each patient's residual from a fit to the others."""
        benefit = replace(self.benefits[group], errors=self.errors[group].left_out_errors)
        return arm_scores(self.samples[group], benefit)

    def pooled(self, sample: Sample) -> tuple[Sample, Benefit]:
        """One model for a sample that is not yet whitened."""
        white = replace(sample, w=sample.w @ self.whitener)
        return white, fit_benefit(white)
