"""One set of training patients, and the estimates that all rules fitted to them share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study import Study
from reportgen.encoding import Encoder
from reportgen.estimability import LEAST_FOLLOWED
from reportgen.initial.forests import ArmForests, arm_forests
from reportgen.initial.libraries import library_means
from reportgen.initial.stack import Stack, stacked
from reportgen.numerics.forest import Growth
from reportgen.numerics.time_grid import TimeGrid
from reportgen.outcomes import Survival, outcome_for
from reportgen.rules.fit import Fit
from reportgen.weighting.censoring import Censoring, FollowUp, large_groups
from reportgen.weighting.propensity import LEAST_PROPENSITY, propensity
from reportgen.weighting.pseudo_outcome import doubly_robust_time
from reportgen.weighting.scores import Adjusted, doubly_robust_scores, held_out_means

MOST_TRAINING_ROWS = 200_000  # in a fold, and in the stack
MOST_TARGET_ROWS = 5000


class Training:
    """Each estimate is computed when first asked for. Small chances are floored here, but never in validation."""

    def __init__(self, cohort: Cohort, study: Study) -> None:
        self.cohort, self.study = cohort, study
        self.outcome = outcome_for(study.outcome)
        self._shared: dict[Hashable, Any] = {}

    def with_study(self, study: Study) -> Self:
        """The same patients under other settings, keeping the estimates if those settings cannot move them."""
        other = type(self)(self.cohort, study)
        if _settings_of_estimates(study) == _settings_of_estimates(self.study):
            other.__dict__ |= self.__dict__ | {"study": study, "_shared": {}}
        return other

    def shared[Value](self, key: Hashable, build: Callable[[], Value]) -> Value:
        """Whatever several rules have in common under this study."""
        if key not in self._shared:
            self._shared[key] = build()
        return cast(Value, self._shared[key])

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.learn(self.cohort.covariates, frozenset(self.study.rules.adjust_only))

    @cached_property
    def z(self) -> Floats:
        """(n, p): the standardised covariates that rules may use."""
        return self.encoder.transform(self.cohort.covariates.values)

    @cached_property
    def target_rows(self) -> Floats:
        """The target's values, or a seeded sample of a large one. It has no rows unless the study gave some."""
        if self.cohort.target is None:
            return self.cohort.covariates.values[:0]
        values = self.cohort.target.values
        return values[np.random.default_rng(self.growth.seed).permutation(len(values))[:MOST_TARGET_ROWS]]

    @cached_property
    def target_z(self) -> Floats:
        return self.encoder.transform(self.target_rows)

    @cached_property
    def adjuster_encoder(self) -> Encoder:
        covariates = self.cohort.all_covariates
        same = covariates is self.cohort.covariates and not self.study.rules.adjust_only
        return self.encoder if same else Encoder.learn(covariates)

    @cached_property
    def all_adjusters(self) -> Floats:
        """Every covariate, propensity's too, for the trial's patients and then the target's."""
        if self.adjuster_encoder is self.encoder:
            return np.vstack([self.z, self.target_z]) if len(self.target_z) else self.z
        values, target = self.cohort.all_covariates.values, self.target_rows
        unknown = np.full((len(target), values.shape[1] - target.shape[1]), np.nan)
        return self.adjuster_encoder.transform(np.vstack([values, np.hstack([target, unknown])]))

    @property
    def adjusters(self) -> Floats:
        return self.all_adjusters[: len(self.cohort)]

    @property
    def growth(self) -> Growth:
        return Growth(n_trees=self.study.rules.trees or 500, seed=self.study.validation.seed)

    @cached_property
    def grid(self) -> TimeGrid | None:
        return self.outcome.grid(self.cohort) if isinstance(self.outcome, Survival) else None

    @cached_property
    def forests(self) -> ArmForests:
        return arm_forests(self.all_adjusters, self.cohort, self.grid, self.growth)

    @cached_property
    def censoring(self) -> Censoring | None:
        if self.grid is None:
            return None
        response = self.outcome.response(self.cohort)
        z = (
            np.hstack([self.adjusters, large_groups(self.cohort)])
            if self.cohort.group is not None
            else self.adjusters
        )
        return Censoring(z, self.cohort.arm, response.value, response.observed, self.grid, self.growth)

    def follow_up(self, cross_fit: bool) -> FollowUp | None:
        if self.censoring is None:
            return None
        model = self.study.validation.censoring
        return self.censoring.follow_up(
            self.censoring.supported_model() if model == "auto" else model, cross_fit
        )

    @cached_property
    def propensity(self) -> Floats:
        """(n, arms)."""
        return np.maximum(propensity(self.cohort), LEAST_PROPENSITY)

    def adjust(self, assignment: Floats, follow_up: FollowUp | None, floor: float) -> Adjusted:
        arm, sign, response = self.cohort.arm, self.outcome.sign, self.outcome.response(self.cohort)
        pseudo, weights = response.value, 1 / assignment[np.arange(len(arm)), arm]
        if follow_up and self.grid and not response.observed.all():
            pseudo = doubly_robust_time(response, self.grid, self.forests.survival, follow_up, floor)
            weights *= response.observed / np.maximum(follow_up.at_own_time, floor)
        means = held_out_means(self.adjusters, arm, pseudo, self.forests.means[: len(arm)])
        scores = doubly_robust_scores(arm, pseudo, means, assignment)
        return Adjusted(sign * pseudo, weights, sign * means, sign * scores)

    @cached_property
    def adjusted(self) -> Adjusted:
        return self.adjust(self.propensity, self.follow_up(cross_fit=False), LEAST_FOLLOWED)

    @property
    def pseudo(self) -> Floats:
        return self.adjusted.pseudo

    @property
    def scores(self) -> Floats:
        return self.adjusted.scores

    @cached_property
    def initial(self) -> Floats:
        """(trial then target rows, arms): the first stage that the study names, with higher better."""
        name = self.study.rules.initial
        if name == "forest":
            return self.outcome.sign * self.forests.means
        return self.outcome.sign * library_means(
            name, self.all_adjusters, self.cohort, self.outcome, self.growth
        )

    @cached_property
    def stack_rows(self) -> Ints:
        """The patients that the stack is fitted to: all, unless there are very many."""
        return np.sort(np.random.default_rng(0).permutation(len(self.cohort))[:MOST_TRAINING_ROWS])

    @cached_property
    def stack(self) -> Stack:
        rows = self.stack_rows
        both = np.append(rows, np.arange(len(self.cohort), len(self.all_adjusters)))
        cohort, adjusted = self.cohort.take(rows), self.adjusted.take(rows)
        return stacked(
            self.all_adjusters[both],
            cohort,
            self.outcome,
            self.propensity[rows],
            adjusted,
            self.initial[both],
        )

    @property
    def burden(self) -> Floats:
        """(arms,) what each arm must gain over control to be worth giving."""
        return np.append(0.0, np.full(self.cohort.n_arms - 1, self.study.rules.min_benefit))

    @property
    def best_arm(self) -> int:
        return int(np.argmax(self.scores.mean(axis=0) - self.burden))

    def best_arm_for_all(self, note: str | None = None) -> Fit:
        """The rule when there is nothing to tailor by."""
        intercepts = np.where(np.arange(1, self.cohort.n_arms) == self.best_arm, 1.0, -1.0)
        return Fit(intercepts, np.zeros((len(intercepts), self.z.shape[1])), (note,) if note else ())

    def covariates_in(self, fit: Fit) -> list[int]:
        """The covariates that have a slope in a linear rule."""
        used = zip(self.encoder.columns, np.abs(fit.slopes).sum(axis=0), strict=True)
        return sorted({column.covariate for column, has_slope in used if has_slope})


def _settings_of_estimates(study: Study) -> tuple[object, ...]:
    rules, validation = study.rules, study.validation
    return study.outcome, validation.seed, validation.censoring, rules.initial, rules.trees, rules.adjust_only
