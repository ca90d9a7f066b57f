"""What a learner is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Self, cast

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.contracts.findings import Guarantee
from reportgen.contracts.study import Target
from reportgen.contracts.study_methods import Rules
from reportgen.encoding import Encoder
from reportgen.learning.first_stage import FirstStage
from reportgen.learning.units import OriginalUnits
from reportgen.policies.features import Features
from reportgen.policies.policy import AnyScore, Policy
from reportgen.scores.doubly_robust import Scores
from reportgen.scores.models import OutcomeModels


@dataclass(frozen=True)
class Fitted:
    policy: Policy
    notes: tuple[str, ...] = ()
    guarantee: Guarantee | None = None
    failed: bool = False  # the method found no solution, and the policy is the better arm for all


@dataclass(frozen=True)
class TrainingSet:
    """Patients whose outcomes a rule may learn from. In all that is estimated here, higher is better."""

    first_stage: FirstStage
    settings: Rules
    enrolled: Covariates  # these patients, and those beside them whose outcomes cannot be used
    target_rows: Floats  # a sample of the target's values; no rows unless the study gave some
    target_table: Target | None
    results: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)  # see `computed_once`

    def with_settings(self, **settings: object) -> Self:
        """The same first stage, under other settings of the rules."""
        return replace(self, settings=self.settings.model_copy(update=settings))

    @property
    def models(self) -> OutcomeModels:
        return self.first_stage.models

    @property
    def cohort(self) -> Cohort:
        return self.models.cohort

    @property
    def scores(self) -> Scores:
        return self.models.training_scores

    @property
    def seed(self) -> int:
        return self.models.forest.seed

    @cached_property
    def encoder(self) -> Encoder:
        if self.cohort.all_covariates is self.cohort.covariates and not self.settings.adjust_only:
            return self.models.encoder
        return Encoder.learn(self.cohort.covariates, self.models.set_aside.union(self.settings.adjust_only))

    @cached_property
    def z(self) -> Floats:
        """(n, p): the standardised covariates that rules may use."""
        if self.encoder is self.models.encoder:
            return self.models.adjusters
        return self.encoder.transform(self.cohort.covariates.values)

    @cached_property
    def target_z(self) -> Floats:
        return self.encoder.transform(self.target_rows)

    @cached_property
    def units(self) -> OriginalUnits:
        left_out = self.models.set_aside.union(self.settings.adjust_only)
        return OriginalUnits(self.encoder, self.cohort.covariates, left_out)

    @cached_property
    def features(self) -> Features:
        """The same patients as `z`, as policies read them."""
        return self.units.features(self.cohort.covariates.values)

    @property
    def burden(self) -> Floats:
        return burden_of(self.settings, self.cohort.n_arms)

    @property
    def best_arm(self) -> int:
        return int(np.argmax(self.scores.values.mean(axis=0) - self.burden))

    def policy(self, scores: list[AnyScore]) -> Policy:
        return Policy(arms=list(self.cohort.arm_labels), covariates=self.units.covariates, scores=scores)

    def linear(self, intercepts: Floats | float, slopes: Floats) -> Fitted:
        """From each arm's score against control on `z`: (arms - 1,) and (arms - 1, p), or one arm's alone."""
        rows = zip(self.cohort.arm_labels[1:], np.atleast_1d(intercepts), np.atleast_2d(slopes), strict=True)
        return Fitted(self.policy([self.units.score(*row) for row in rows]))

    def one_arm(self, arm: int, note: str | None = None) -> Fitted:
        intercepts = np.where(np.arange(1, self.cohort.n_arms) == arm, 1.0, -1.0)
        fitted = self.linear(intercepts, np.zeros((len(intercepts), self.z.shape[1])))
        return replace(fitted, notes=(note,) if note else ())


def burden_of(settings: Rules, n_arms: int) -> Floats:
    """(arms,) what each arm must gain over control to be worth giving."""
    return np.append(0.0, np.full(n_arms - 1, settings.min_benefit))


type Method = Callable[[TrainingSet], Fitted]


def computed_once[Value](compute: Callable[[TrainingSet], Value]) -> Callable[[TrainingSet], Value]:
    """For what several methods need of the same training set."""

    @wraps(compute)
    def once(training: TrainingSet) -> Value:
        if compute not in training.results:
            training.results[compute] = compute(training)
        return cast(Value, training.results[compute])

    return once
