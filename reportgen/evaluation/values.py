"""The value of a policy, from doubly robust scores and from inverse probability weights."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.base import Estimate
from reportgen.contracts.findings import Policy
from reportgen.estimability import LEAST_FOLLOWED, round_down
from reportgen.evaluation.inference import held_out_estimate
from reportgen.evaluation.population import Reweighting
from reportgen.numerics.intervals import normal_estimate, within
from reportgen.rules.training import Training
from reportgen.weighting.propensity import propensity

MATERIAL_SHARE = 0.05
LEAST_ASSIGNED = 0.01
_UNTRIED_SHARE = 0.1
NO_DIFFERENCE = "The two policies gave every held-out patient the same arm, so there is no interval."


@dataclass(frozen=True)
class HeldOut:
    """A policy's advice for patients whom it had not seen, and what it is measured against."""

    recommended: Ints  # (repeats, n)
    comparator: (
        Floats  # (repeats, n, arms) the shares of the untailored policy that the training data favoured
    )
    one_arm_share: float = 0.0  # of the folds, in which a rule gave everyone one arm

    def take(self, rows: Bools) -> Self:
        return replace(self, recommended=self.recommended[:, rows], comparator=self.comparator[:, rows])


@dataclass(frozen=True)
class Yardstick:
    """What each patient's outcome says of each arm. Nuisance models are cross-fitted, and no chance is floored."""

    arm: Ints
    outcome: Floats  # (n,) cut at the horizon, in its own direction
    sign: float
    weights: Floats  # (n,)
    scores: Floats  # (n, arms), with higher better
    burden: Floats  # (arms,)
    propensity: Floats  # (n, arms)
    residuals: Floats  # (n,) of the outcome, or its stand-in, from the prediction for the arm received
    limits: tuple[float, float]  # that a value can take
    n_folds: int
    unsupported_share: float | None = None
    supported_horizon: float | None = None
    obstacle: str | None = None  # why no interval is valid
    reweighting: Reweighting | None = None  # to another population

    def reweighted(self, reweighting: Reweighting) -> Self:
        return replace(self, reweighting=reweighting, obstacle=self.obstacle or reweighting.obstacle)

    def take(self, rows: Ints | Bools) -> Self:
        fields = ("arm", "outcome", "weights", "scores", "propensity", "residuals")
        return replace(self, **{name: getattr(self, name)[rows] for name in fields})

    @property
    def net_scores(self) -> Floats:
        return self.scores - self.burden

    def attained(self, recommended: Ints) -> Floats:
        """(repeats, n) each patient's score under the arm recommended."""
        return self.scores[np.arange(len(self.arm)), recommended]

    def lead(self, recommended: Ints, other: Ints) -> Floats:
        """(repeats, n) over another policy, net of the burden."""
        return (
            self.attained(recommended) - self.attained(other) - self.burden[recommended] + self.burden[other]
        )

    def gain(self, held_out: HeldOut) -> Estimate:
        """Over the untailored policy, net of the burden.

        A fold that gives everyone one arm adds no variance, so a rule that rarely tailors would get an interval
        that is narrow, and hangs on a few folds. Each such fold is counted as if it had moved a tenth of its patients.
        """
        net, n = self.net_scores, len(self.arm)
        gain = self.estimate(
            net[np.arange(n), held_out.recommended] - (held_out.comparator * net).sum(axis=2)
        )
        if gain.value is None or not held_out.one_arm_share:
            return gain
        weights = self.reweighting.calibration.weights if self.reweighting else np.ones(n)
        between_arms = 2 * (net - net.mean(axis=0)).var(axis=1, ddof=1)
        untried = _UNTRIED_SHARE * held_out.one_arm_share * (weights / n) ** 2 @ between_arms
        return normal_estimate(gain.value, float(np.sqrt((gain.se or 0.0) ** 2 + untried)))

    def estimate(
        self, contributions: Floats, settled: Floats | None = None, allowance: float = 1.0
    ) -> Estimate:
        if self.obstacle:
            return Estimate(reason=self.obstacle)
        if not contributions.any():
            return Estimate(value=0.0, reason=NO_DIFFERENCE)
        if self.reweighting:
            return self.reweighting.estimate(contributions, settled)
        return held_out_estimate(contributions, settled, allowance)

    def value(self, recommended: Ints) -> Estimate:
        """In the outcome's own direction."""
        commonest = int(np.argmax(np.bincount(recommended.ravel())))
        attained = self.sign * self.attained(recommended)
        if np.ptp(attained) <= 1e-6 * np.ptp(self.outcome) and not self.obstacle:
            return Estimate(
                value=float(attained.mean()), reason="The outcome does not vary, so there is no interval."
            )
        return within(self.estimate(attained, self.sign * self.scores[:, commonest]), *self.limits)

    def difference(self, arm: int, other: int) -> Estimate:
        """One arm's value less another's, with positive better, before any burden.

        A small arm with few events understates its own variance, so the error is at least the one from pooling.
        """
        if self.obstacle:
            return Estimate(reason=self.obstacle)
        gaps = self.scores[:, arm] - self.scores[:, other]
        pooled = np.mean(self.residuals[np.isin(self.arm, (arm, other))] ** 2)
        variance = max(gaps.var(ddof=1), pooled * np.mean((1 / self.propensity[:, [arm, other]]).sum(axis=1)))
        return normal_estimate(float(gaps.mean()), float(np.sqrt(variance / len(gaps))))

    def weighted_values(self, recommended: Ints) -> Floats:
        """(repeats,) Σ w Y / Σ w over the patients who received the arm recommended. NaN if there are none."""
        weights = self.weights * (recommended == self.arm)
        total = weights.sum(axis=1)
        return np.asarray(weights @ self.outcome / np.where(total > 0, total, np.nan))

    def policy(self, label: str, held_out: HeldOut, primary: Ints | None) -> Policy:
        recommended = held_out.recommended
        value = self.value(recommended)
        mean, spread = mean_and_spread(self.weighted_values(recommended))
        return Policy(
            label=label,
            value=value.value,
            lower=value.lower,
            upper=value.upper,
            reason=value.reason,
            ipcw_value=None if self.obstacle else mean,
            ipcw_split_sd=None if self.obstacle else spread,
            gain=self.gain(held_out),
            primary_lead=None if primary is None else self.estimate(self.lead(primary, recommended)),
        )


def mean_and_spread(values: Floats) -> tuple[float | None, float | None]:
    """Over the splits that gave a value."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None, float(known.std(ddof=1)) if len(known) > 1 else None


def yardstick_for(training: Training) -> Yardstick:
    """`training` holds every patient."""
    cohort, assignment, follow_up = (
        training.cohort,
        propensity(training.cohort),
        training.follow_up(cross_fit=True),
    )
    obstacle = unsupported = horizon = None
    if follow_up and training.grid:
        shares = (follow_up.on_grid < LEAST_FOLLOWED).mean(axis=0)
        unsupported = float(shares[-1])
        if unsupported > MATERIAL_SHARE:
            # Half the limit leaves room for the model to move when it is refitted to the shorter horizon.
            horizon = round_down(float(training.grid.edges[shares <= MATERIAL_SHARE / 2].max())) or None
            obstacle = (
                f"For {unsupported:.0%} of patients, the chance of being followed to the horizon is under "
                f"{LEAST_FOLLOWED}, so no weighting can stand in for them."
            )
    unassignable = float(
        np.mean(assignment.min(axis=1) < min(LEAST_ASSIGNED, float(assignment.mean(axis=0).min()) / 10))
    )
    if unassignable > MATERIAL_SHARE and not obstacle:
        obstacle = (
            f"For {unassignable:.0%} of patients, the chance of receiving one of the arms is under "
            f"{LEAST_ASSIGNED}, so the arms cannot be compared among patients like them."
        )
    tiny = float(np.finfo(np.float32).tiny)  # only keeps 0 / 0 out of the sums
    adjusted = training.adjust(np.maximum(assignment, tiny), follow_up, floor=tiny)
    return Yardstick(
        arm=cohort.arm,
        outcome=training.outcome.response(cohort).value,
        sign=training.outcome.sign,
        weights=adjusted.weights,
        scores=adjusted.scores,
        burden=training.burden,
        propensity=assignment,
        residuals=adjusted.pseudo - adjusted.means[np.arange(len(cohort)), cohort.arm],
        limits=training.outcome.limits,
        n_folds=training.study.validation.folds,
        unsupported_share=unsupported,
        supported_horizon=horizon,
        obstacle=obstacle,
    )


def single_arm_label(arm: str) -> str:
    return f"Everyone gets {arm}"
