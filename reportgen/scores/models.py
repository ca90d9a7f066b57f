"""The models of one set of patients' outcomes and censoring. Each is fitted when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study_methods import CensoringModel
from reportgen.encoding import Encoder
from reportgen.estimability import LEAST_FOLLOWED
from reportgen.numerics.forest import ForestSettings
from reportgen.numerics.time_grid import TimeGrid
from reportgen.outcomes import Outcome, Survival
from reportgen.outcomes.protocol import Response
from reportgen.scores.censoring import Censoring, FollowUp, large_groups
from reportgen.scores.doubly_robust import Scores, held_out_means
from reportgen.scores.forests import ArmForests, arm_forests
from reportgen.scores.pseudo_outcome import doubly_robust_time


@dataclass(frozen=True)
class OutcomeModels:
    cohort: Cohort  # every outcome is known
    outcome: Outcome
    chances: Floats  # (n, arms) of each arm among these patients, with a floor
    others: Floats  # (rows, baseline columns) further patients, whose outcomes are only predicted
    set_aside: frozenset[str]
    forest: ForestSettings
    censoring_model: CensoringModel | Literal["auto"]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.learn(self.cohort.all_covariates, self.set_aside)

    @cached_property
    def x(self) -> Floats:
        """Every baseline column, standardised: the patients' rows, then the others'."""
        values = self.cohort.all_covariates.values
        return self.encoder.transform(np.vstack([values, self.others]) if len(self.others) else values)

    @property
    def adjusters(self) -> Floats:
        return self.x[: len(self.cohort)]

    @cached_property
    def working(self) -> Cohort:
        return self.outcome.working(self.cohort)

    @cached_property
    def response(self) -> Response:
        return self.outcome.response(self.cohort)

    @cached_property
    def grid(self) -> TimeGrid | None:
        return self.outcome.grid(self.cohort) if isinstance(self.outcome, Survival) else None

    @cached_property
    def forests(self) -> ArmForests:
        return arm_forests(self.x, self.working, self.grid, self.forest)

    @cached_property
    def censoring(self) -> Censoring | None:
        if self.grid is None:
            return None
        cohort, response = self.cohort, self.response
        baseline = cohort.all_covariates
        z = Encoder.learn(baseline).transform(baseline.values) if self.set_aside else self.adjusters
        return Censoring(
            z,
            large_groups(cohort),
            cohort.arm,
            response.followed_to,
            response.observed,
            self.grid,
            self.forest,
        )

    def follow_up(self, cross_fit: bool) -> FollowUp | None:
        if self.censoring is None:
            return None
        model = self.censoring.supported_model() if self.censoring_model == "auto" else self.censoring_model
        return self.censoring.follow_up(model, cross_fit)

    def uncensored(self, follow_up: FollowUp | None, floor: float) -> tuple[Floats, Floats]:
        """(n,) twice: the outcome made up for censoring, and observed / G(Y−). G is raised to `floor`."""
        response = self.response
        if not follow_up or not self.grid or response.observed.all():
            return response.value, np.ones(len(self.cohort))
        pseudo = doubly_robust_time(response, self.grid, self.forests.survival, follow_up, floor)
        return pseudo, response.observed / np.maximum(follow_up.at_own_time, floor)

    @cached_property
    def training_scores(self) -> Scores:
        """For learning a rule: small chances are floored, which validation never does."""
        cohort, sign, n = self.cohort, self.outcome.sign, len(self.cohort)
        pseudo, followed = self.uncensored(self.follow_up(cross_fit=False), LEAST_FOLLOWED)
        means = held_out_means(self.adjusters, cohort.arm, pseudo, self.forests.means[:n], cohort.cluster)
        return Scores(cohort.arm, sign * pseudo, sign * means, self.chances, np.ones(n, bool), followed)
