"""What the statistics ask of an outcome type."""

from dataclasses import dataclass
from typing import Protocol

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.newton import Objective


@dataclass(frozen=True)
class Response:
    value: Floats  # (n,) the outcome; for survival, the time cut at the horizon
    observed: Bools  # (n,) false for a patient censored before the horizon
    followed_to: Floats  # (n,) when the value became known, or the patient was censored


class Outcome(Protocol):
    @property
    def sign(self) -> float:
        """1 if higher values are better, and -1 if lower ones are."""

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest mean that is possible."""

    def reported(self, oriented: Floats) -> Floats:
        """Values with higher better, in the units and direction that the report gives them."""

    def response(self, cohort: Cohort) -> Response: ...

    def working(self, cohort: Cohort) -> Cohort:
        """The patients as this outcome's regressions and forests take them."""

    def mean(self, cohort: Cohort) -> Estimate:
        """The unadjusted mean as it is reported, from independent patients."""

    def n_events(self, cohort: Cohort) -> int | None:
        """Over all follow-up."""

    def information(self, cohort: Cohort) -> tuple[int, str]:
        """The count that limits what can be learned, and what it counts."""

    def regress(self, design: Floats, cohort: Cohort, penalty: Floats) -> Floats:
        """The slopes of the outcome's usual regression, signed so that positive raises its mean."""

    def likelihood(self, design: Floats, cohort: Cohort, noise: float) -> Objective:
        """That regression's log likelihood. `noise` is the outcome's residual standard deviation."""

    def means_at(self, predictors: Floats, fitted: Floats, cohort: Cohort, noise: float) -> Floats:
        """The mean outcome at each linear predictor of that likelihood. `fitted` holds the cohort's own."""
