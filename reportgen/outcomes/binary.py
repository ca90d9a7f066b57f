"""An event that happened or did not."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.intervals import proportion
from reportgen.numerics.newton import Objective
from reportgen.numerics.regression import expit, logistic, logistic_likelihood, with_intercept
from reportgen.outcomes.continuous import Continuous


@dataclass(frozen=True)
class Binary(Continuous):
    @property
    def limits(self) -> tuple[float, float]:
        return 0.0, 1.0

    def mean(self, cohort: Cohort) -> Estimate:
        if not len(cohort):
            return Estimate(reason="No patients.")
        return proportion(float(cohort.response.mean()), len(cohort))

    def n_events(self, cohort: Cohort) -> int:
        return int(cohort.response.sum())

    def information(self, cohort: Cohort) -> tuple[int, str]:
        events = self.n_events(cohort)
        return min((events, "events"), (len(cohort) - events, "patients without the event"))

    def regress(self, design: Floats, cohort: Cohort, penalty: Floats) -> Floats:
        return logistic(with_intercept(design), cohort.response, np.append(1e-8, penalty))[1:]

    def likelihood(self, design: Floats, cohort: Cohort, noise: float) -> Objective:
        return logistic_likelihood(design, cohort.response)

    def means_at(self, predictors: Floats, fitted: Floats, cohort: Cohort, noise: float) -> Floats:
        return expit(predictors)
