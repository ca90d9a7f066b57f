"""How many patients a new trial would need to confirm a rule.

The verdict needs a lead over every policy that does not tailor, so the power is the chance that all of those
correlated tests succeed.
"""

import math
from functools import cache

import numpy as np
from scipy.special import ndtri, stdtrit

from reportgen.arrays import Floats, Ints
from reportgen.contracts.confirmation import PlannedSize
from reportgen.contracts.limits import MAX_ARMS
from reportgen.estimability import LEAST_CLUSTERS_IN_ARM, LEAST_IN_ARM
from reportgen.evaluation import Evaluator, Recommendations
from reportgen.trial import Trial

_DRAWS = 2**14  # evenly spread, which gives the power to about 0.1 points
_STEP = 10  # sizes are rounded up to this
_MOST_PATIENTS = 10_000_000
_OUT_OF_REACH = "The rule changes the treatment of too few patients to gain that much."


def planned_sizes(trial: Trial, held_out: Recommendations, arms: Ints | None) -> list[PlannedSize]:
    """`arms` (repeats, n) are those of the rule that would be frozen; None if it does not tailor."""
    evaluator = trial.evaluator.of(held_out)
    estimated = trial.evaluator.gain(held_out)
    plans = [PlannedSize(basis="estimated", gain=estimated.value)]
    if trial.study.worthwhile_gain:
        plans.append(PlannedSize(basis="worthwhile", gain=trial.study.worthwhile_gain))
    reason = evaluator.obstacle
    if arms is None and not reason:
        reason = "The rule does not tailor, so there is nothing to confirm."
    if reason or arms is None:
        return [plan.model_copy(update={"reason": reason}) for plan in plans]
    return [_sized(plan, trial, evaluator, Recommendations(arms, False, 1.0)) for plan in plans]


def _sized(plan: PlannedSize, trial: Trial, evaluator: Evaluator, frozen: Recommendations) -> PlannedSize:
    if plan.gain is None or plan.gain <= 0:
        return plan.model_copy(update={"reason": "The estimated gain is not positive, so no size would do."})
    if plan.gain > _most_possible(trial, evaluator, frozen):
        return plan.model_copy(update={"reason": _OUT_OF_REACH})
    untailored = evaluator.comparators @ evaluator.net.T
    shares = evaluator.sampling.shares
    untailored = untailored[np.argsort(-untailored @ shares, kind="stable")]
    contributions = evaluator.attained(frozen).mean(axis=0) - untailored
    errors = np.array([evaluator.mean(own).se or 0.0 for own in contributions])
    if not errors.all():
        return plan.model_copy(update={"reason": "These data do not show how noisy the gain would be."})
    influence = evaluator.sampling.totals(shares * (contributions - (contributions @ shares)[:, None]))
    leads = plan.gain + np.array([_behind(evaluator, untailored[0] - own) for own in untailored])
    noise = _normal_draws()[:, : len(leads)] @ _root(np.atleast_2d(np.corrcoef(influence)))
    sizes = [_size(trial, leads / errors, noise, power) for power in (0.8, 0.9)]
    if sizes[-1] > _MOST_PATIENTS:
        return plan.model_copy(update={"reason": f"It would take more than {_MOST_PATIENTS:,} patients."})
    return plan.model_copy(update={"n_80": sizes[0], "n_90": sizes[1]})


def _most_possible(trial: Trial, evaluator: Evaluator, frozen: Recommendations) -> float:
    """The gain if every patient whose treatment the rule changes went from the worst outcome to the best."""
    least, most = evaluator.outcome.limits
    if trial.weighted_endpoints or math.isinf(most - least):
        return math.inf
    unchanged = evaluator.comparators[:, frozen.arms].mean(axis=1) @ evaluator.sampling.shares
    return float((1 - unchanged.max()) * (most - least + np.ptp(evaluator.burden)))


def _behind(evaluator: Evaluator, difference: Floats) -> float:
    """How far a policy is behind the best. Noise alone sets equal ones apart, which would promise too much power."""
    found = evaluator.mean(difference)
    return math.sqrt(max((found.value or 0.0) ** 2 - (found.se or 0.0) ** 2, 0.0))


@cache
def _normal_draws() -> Floats:
    """(draws, arms) from a Kronecker sequence: multiples of the primes' square roots, less their whole parts."""
    steps = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29][:MAX_ARMS])
    return np.asarray(ndtri(np.outer(np.arange(1, _DRAWS + 1), steps) % 1))


def _root(correlation: Floats) -> Floats:
    spread, axes = np.linalg.eigh(correlation)
    return np.asarray((axes * np.sqrt(np.maximum(spread, 0))) @ axes.T)


def _size(trial: Trial, signals: Floats, noise: Floats, power: float) -> int:
    """`signals` are the leads in this trial's standard errors, which shrink with the root of the size."""
    cohort = trial.cohort

    def times_larger(critical: float) -> float:
        return max(float(np.quantile(((critical - noise) / signals).max(axis=1), power)), 0.0) ** 2

    ratio = max(times_larger(float(ndtri(0.975))), LEAST_IN_ARM / np.bincount(cohort.arm).min())
    if cohort.cluster is not None:
        # Few clusters mean wide t intervals, and so more clusters.
        n_clusters = len(np.unique(cohort.cluster))
        freedom = trial.evaluator.sampling.degrees_of_freedom(0)
        ratio = max(ratio, cohort.n_arms * LEAST_CLUSTERS_IN_ARM / n_clusters)
        while ratio < times_larger(float(stdtrit(max(ratio * freedom - 2, 1), 0.975))):
            ratio *= 1.02
    return _STEP * math.ceil(min(ratio * len(cohort), 2 * _MOST_PATIENTS) / _STEP)
