"""A measurement."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.inference import Sampling, estimate_mean
from reportgen.numerics.newton import Objective
from reportgen.numerics.regression import least_squares, normal_likelihood
from reportgen.outcomes.protocol import Response


@dataclass(frozen=True)
class Continuous:
    sign: float

    @property
    def limits(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def reported(self, oriented: Floats) -> Floats:
        return self.sign * oriented

    def response(self, cohort: Cohort) -> Response:
        return Response(cohort.response, np.ones(len(cohort), bool), np.zeros(len(cohort)))

    def working(self, cohort: Cohort) -> Cohort:
        return cohort

    def mean(self, cohort: Cohort) -> Estimate:
        if len(cohort) < 2:
            return Estimate(reason="Fewer than two patients.")
        return estimate_mean(cohort.response, Sampling.equal(len(cohort)))

    def n_events(self, cohort: Cohort) -> int | None:
        return None

    def information(self, cohort: Cohort) -> tuple[int, str]:
        _, counts = np.unique(cohort.response, return_counts=True)
        return len(cohort) - int(counts.max()), "patients whose outcome is not its commonest value"

    def regress(self, design: Floats, cohort: Cohort, penalty: Floats) -> Floats:
        return least_squares(design - design.mean(axis=0), cohort.response - cohort.response.mean(), penalty)

    def likelihood(self, design: Floats, cohort: Cohort, noise: float) -> Objective:
        return normal_likelihood(design, (cohort.response - cohort.response.mean()) / noise)

    def means_at(self, predictors: Floats, fitted: Floats, cohort: Cohort, noise: float) -> Floats:
        return np.asarray(cohort.response.mean() + noise * predictors)
