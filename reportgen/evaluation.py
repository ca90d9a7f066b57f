"""Policy evaluation: what recommendations are worth, from doubly robust scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.base import Estimate
from reportgen.inference import Sampling, estimate_mean
from reportgen.numerics.clusters import varies_within
from reportgen.numerics.intervals import within
from reportgen.outcomes import Outcome
from reportgen.scores.doubly_robust import Scores
from reportgen.scores.held_out import LEAST_CHANCE

LEAST_TAILORED = 0.5  # of the folds; with fewer, an interval would hang on a few of them
_TRAINING_ALLOWANCE = 1.0
NO_DIFFERENCE = "The two policies gave every held-out patient the same arm, so there is no interval."
HARDLY_TAILORED = (
    "In most of its fits the rule gave everyone the same treatment, so tailoring was hardly put to the test, "
    "and its gain has no interval."
)


@dataclass(frozen=True)
class Recommendations:
    """A policy's arm for patients whose outcomes it had not seen."""

    arms: Ints  # (repeats, n)
    refitted: bool  # whether it was learned from other patients of the same study
    tailored_share: float  # of its fits, that sent patients to different arms by their covariates
    stand_in: Floats | None = (
        None  # (n,) weights by which some patients stand for those it cannot be judged on
    )
    obstacle: str | None = None  # why it cannot be judged on any of them

    @classmethod
    def everyone(cls, arm: int, n: int) -> Self:
        return cls(np.full((1, n), arm, np.int8), refitted=False, tailored_share=0.0)

    @property
    def allowance(self) -> float:
        return _TRAINING_ALLOWANCE if self.refitted else 0.0

    def take(self, rows: Bools | Ints) -> Self:
        return replace(
            self, arms=self.arms[:, rows], stand_in=None if self.stand_in is None else self.stand_in[rows]
        )


@dataclass(frozen=True)
class Evaluator:
    """Values are in the outcome's own units and direction. Leads, gains and differences are positive when better."""

    scores: Scores
    outcome: Outcome
    observed: Floats  # (n,) as reported, cut at the horizon; meaningless where the weight is zero
    burden: Floats  # (arms,)
    max_share: float
    sampling: Sampling
    obstacle: str | None  # why no interval is valid
    utility: Scores | None = None  # of the outcome plus any weighted endpoints

    def among(self, members: Bools | Floats) -> Self:
        return replace(self, sampling=self.sampling.among(members))

    def of(self, *policies: Recommendations) -> Self:
        """Among the patients on whom all of these policies can be judged. `value`, `lead` and `gain` do this."""
        judge, weighed = self, None
        for policy in policies:
            if policy.obstacle:
                judge = judge.in_population(judge.sampling, policy.obstacle)
            if policy.stand_in is not None and not np.array_equal(policy.stand_in, weighed):  # type: ignore[arg-type]
                judge, weighed = judge.among(policy.stand_in), policy.stand_in
        return judge

    def in_population(self, sampling: Sampling, obstacle: str | None) -> Self:
        return replace(self, sampling=sampling, obstacle=self.obstacle or obstacle)

    @property
    def judged(self) -> Scores:
        """What leads and gains are measured in."""
        return self.utility or self.scores

    @cached_property
    def net(self) -> Floats:
        """(n, arms) those scores, less the burden."""
        return self.judged.values - self.burden

    @property
    def leading_arm(self) -> int:
        return int(np.argmax(self.sampling.shares @ self.net))

    @property
    def comparators(self) -> Floats:
        """(policies, arms) the arms' shares under each policy that does not tailor: under a cap, a random share."""
        shares = self.max_share * np.eye(len(self.burden))
        shares[:, 0] += 1 - self.max_share
        return shares

    def attained(self, recommended: Recommendations) -> Floats:
        """(repeats, n) each patient's score under the arm recommended, net of its burden."""
        return self.net[np.arange(len(self.net)), recommended.arms]

    def mean(
        self,
        contributions: Floats,
        allowance: float = 0.0,
        settled: Floats | float = 0.0,
        level: float = 0.95,
    ) -> Estimate:
        """Of contributions that compare arms."""
        if self.obstacle:
            return Estimate(reason=self.obstacle)
        if not (contributions * self.sampling.weights).any():
            return Estimate(value=0.0, reason=NO_DIFFERENCE)
        return estimate_mean(
            contributions,
            self.sampling,
            allowance=allowance,
            settled=settled,
            n_means=self._n_means,
            level=level,
        )

    @property
    def _n_means(self) -> int:
        """Where whole clusters are assigned, each arm's mean uses up one of them."""
        return 1 if self.sampling.clusters is None else 2

    def value(self, recommended: Recommendations) -> Estimate:
        """Of the outcome alone, before any burden."""
        judge = self.of(recommended)
        if judge.obstacle:
            return Estimate(reason=judge.obstacle)
        reported = self.outcome.reported(self.scores.values)
        attained = reported[np.arange(len(reported)), recommended.arms]
        if np.ptp(attained) <= 1e-6 * np.ptp(self.observed):
            return Estimate(
                value=float(attained.mean()), reason="The outcome does not vary, so there is no interval."
            )
        commonest = reported[:, np.argmax(np.bincount(recommended.arms.ravel()))]
        estimate = estimate_mean(
            attained,
            judge.sampling,
            allowance=recommended.allowance,
            settled=commonest,
            n_means=self._n_means,
        )
        return within(estimate, *self.outcome.limits)

    def lead(self, recommended: Recommendations, other: Recommendations) -> Estimate:
        """Over another policy, paired by patient, net of the burden."""
        return self.of(recommended, other).mean(
            self.attained(recommended) - self.attained(other), max(recommended.allowance, other.allowance)
        )

    def lead_over(self, recommended: Recommendations, shares: Floats, level: float = 0.95) -> Estimate:
        """Over giving the arms in these (arms,) shares, whoever the patient is."""
        lead = self.of(recommended).mean(
            self.attained(recommended) - self.net @ shares, recommended.allowance, level=level
        )
        if lead.value is not None and recommended.refitted and recommended.tailored_share < LEAST_TAILORED:
            return Estimate(value=lead.value, reason=HARDLY_TAILORED)
        return lead

    def gain(self, recommended: Recommendations) -> Estimate:
        """The least lead over the policies that do not tailor.

        Its lower limit is the least of theirs, so it is above zero only with a lead over each (an intersection-union
        test). Any of their upper limits would do, so taking the least is paid for by Bonferroni's correction.
        """
        comparators = self.comparators
        leads = [self.lead_over(recommended, shares) for shares in comparators]
        least = min(leads, key=lambda lead: lead.value or 0.0)
        if any(lead.lower is None for lead in leads):
            return Estimate(
                value=least.value, reason=next(lead.reason for lead in leads if lead.lower is None)
            )
        level = 1 - 0.1 / len(comparators)
        widened = (
            leads if len(leads) == 2 else [self.lead_over(recommended, own, level) for own in comparators]
        )
        lower, upper = min(lead.lower or 0.0 for lead in leads), min(lead.upper or 0.0 for lead in widened)
        return Estimate(value=least.value, se=least.se, lower=lower, upper=upper)

    def arm_gain(self, arm: int) -> Estimate:
        """The same for giving everyone one arm, whose least lead is over the best of those policies."""
        best = self.leading_arm
        if self.max_share < 1 and best:
            return self.mean(self.net[:, arm] - self.net @ self.comparators[best])
        if arm == best and not self.obstacle:
            return Estimate(
                value=0.0, reason="It is the best single arm, which the gains are measured against."
            )
        return self.difference(arm, best, net=True)

    def difference(self, arm: int, other: int, net: bool = False) -> Estimate:
        """One arm's value less another's.

        A small arm with few events understates its own variance, so the error is at least the one from pooling;
        unless the arms are compared within clusters, as in pairs, which truly lowers it.
        """
        if self.obstacle:
            return Estimate(reason=self.obstacle)
        scores, shares = self.judged if net else self.scores, self.sampling.shares
        values = self.net if net else scores.values
        pooling = np.abs(shares) * scores.usable * np.isin(scores.arm, (arm, other))
        pooled = pooling @ scores.residuals**2 / (pooling.sum() or 1.0)
        magnified = (1 / np.maximum(scores.chances[:, [arm, other]], LEAST_CHANCE)).sum(axis=1)
        clusters = self.sampling.clusters
        paired = clusters is not None and varies_within(scores.arm, clusters)
        return estimate_mean(
            values[:, arm] - values[:, other],
            self.sampling,
            n_means=self._n_means,
            least_variance=0.0 if paired else float(pooled * shares**2 @ magnified),
        )

    def weighted_values(self, arms: Ints) -> Floats:
        """(repeats,) Σ w Y / Σ w over the patients who received the arm recommended. NaN if there are none."""
        weights = self.sampling.weights * self.scores.weights * (arms == self.scores.arm)
        total = weights.sum(axis=1)
        return np.asarray(weights @ self.observed / np.where(total > 0, total, np.nan))
