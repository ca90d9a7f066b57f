"""The study before any rule: each arm against control."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analyses.curves import SurvivalTable
from reportgen.analyses.ratios import (
    adjusted_ratios,
    crude_ratios,
    hazard_ratio,
    number_needed,
    wald_p_value,
)
from reportgen.analyses.samples import describe_arms
from reportgen.analyses.verdict import leads_every_arm
from reportgen.analyses.weighted import WeightedPatients, censoring_is_modelled
from reportgen.contracts.base import Estimate
from reportgen.contracts.descriptives import Adjustment, Contrast, Landmark, Overall, Sample
from reportgen.numerics.gray import gray_p_value
from reportgen.numerics.incidence import Incidence
from reportgen.numerics.intervals import normal_estimate, upper_tail, within
from reportgen.numerics.life_tables import log_rank_p_value
from reportgen.outcomes import Binary, Survival
from reportgen.outcomes.survival import event_flags, exits
from reportgen.trial import Trial


def crude_arms(trial: Trial) -> list[Sample]:
    cohort = trial.cohort
    missing = np.bincount(cohort.arm[~cohort.known], minlength=cohort.n_arms).tolist()
    arms = describe_arms(WeightedPatients.crude(cohort, trial.outcome), trial.study)
    return [arm.model_copy(update={"missing": n}) for arm, n in zip(arms, missing, strict=True)]


def overall_effect(trial: Trial, arms: list[Sample]) -> Overall:
    cohort, evaluator, adjustments = trial.cohort, trial.outcome_evaluator, _adjustments(trial)
    crude, weighted = WeightedPatients.crude(cohort, trial.outcome), None
    if adjustments and not evaluator.obstacle:
        weighted = WeightedPatients.by_design(
            trial, trial.design.weights * evaluator.scores.assignment_weights
        )
    contrasts = [_contrast(trial, arms, arm, crude, weighted) for arm in range(1, cohort.n_arms)]
    leading = evaluator.leading_arm
    if evaluator.obstacle:
        # The weighted scores cannot be trusted, and the unadjusted means only say which arm is ahead.
        means = np.array([arm.estimate.value or 0.0 for arm in arms])
        leading = int(np.argmax(direction(trial) * means - evaluator.burden))
    only_ratio = contrasts[0].hazard_ratio if cohort.n_arms == 2 else None
    return Overall(
        hazard_ratio=only_ratio.value if only_ratio else None,
        contrasts=contrasts,
        leading_arm=cohort.arm_labels[leading],
        supported_arm=cohort.arm_labels[leading] if leads_every_arm(evaluator, leading) else None,
        adjusted_for=adjustments,
        adjusted_arms=describe_arms(weighted, trial.study) if weighted else [],
        **(_over_all_follow_up(crude) if isinstance(trial.outcome, Survival) else {}),
    )


def direction(trial: Trial) -> float:
    """1 if a higher reported value is better, and −1 if a lower one is."""
    return float(np.diff(trial.outcome.reported(np.array([0.0, 1.0])))[0].round())


def adjusted_difference(trial: Trial, arm: int) -> Estimate:
    """The arm less control, in the outcome's own direction."""
    evaluator = trial.outcome_evaluator
    if not evaluator.obstacle and not np.ptp(trial.models.response.value):  # a harm that nobody had
        return Estimate(value=0.0, reason="The outcome does not vary, so there is no interval.")
    return evaluator.difference(*((arm, 0) if direction(trial) > 0 else (0, arm)))


def _adjustments(trial: Trial) -> list[Adjustment]:
    design = trial.design
    needed: dict[Adjustment, object] = {
        "strata": trial.cohort.group is not None,
        "assignment": design.confounders,
        "missing": not trial.cohort.known.all(),
        "censoring": censoring_is_modelled(trial),
    }
    return [name for name, is_needed in needed.items() if is_needed]


def _over_all_follow_up(crude: WeightedPatients) -> dict[str, Any]:
    cohort, event = crude.cohort, event_flags(crude.cohort)
    found: dict[str, Any] = {
        "median_follow_up": SurvivalTable.kaplan_meier(cohort.response, ~exits(cohort)).median()
    }
    if cohort.cluster is None and event.any():
        found["log_rank_p"] = log_rank_p_value(cohort.response, event, cohort.arm)
        if cohort.competing is not None:
            found["gray_p"] = gray_p_value(cohort.response, event, cohort.competing, cohort.arm)
    return found


def _contrast(
    trial: Trial, arms: list[Sample], arm: int, crude: WeightedPatients, weighted: WeightedPatients | None
) -> Contrast:
    pair = crude.take(np.isin(crude.cohort.arm, (0, arm)))
    difference, p_value = _crude_difference(pair, arms[arm], arms[0])
    adjusted = adjusted_difference(trial, arm)
    extras: dict[str, Any] = {}
    if isinstance(trial.outcome, Binary):
        extras["risk_ratio"], extras["odds_ratio"] = crude_ratios(pair, arms[arm], arms[0])
        extras["adjusted_risk_ratio"], extras["adjusted_odds_ratio"] = adjusted_ratios(
            trial.outcome_evaluator, arm
        )
        extras["number_needed"] = number_needed(adjusted, trial.outcome.sign)
    elif isinstance(trial.outcome, Survival):
        ratio = hazard_ratio(pair)
        extras["hazard_ratio"], extras["hazard_ratio_p_value"] = ratio.estimate, ratio.p_value
        extras["proportional_hazards_p_value"] = ratio.proportional_p_value
        described = pair
        if weighted:
            described = weighted.take(np.isin(weighted.cohort.arm, (0, arm)))
            ratio = hazard_ratio(
                _within_strata(trial, weighted).take(np.isin(weighted.cohort.arm, (0, arm))), True
            )
            extras["adjusted_hazard_ratio"], extras["adjusted_hazard_ratio_p_value"] = (
                ratio.estimate,
                ratio.p_value,
            )
        if weighted or not _adjustments(trial):
            times = [landmark.time for landmark in arms[0].landmarks]
            extras["landmarks"] = [
                _landmark_difference(described, time, trial.outcome.sign) for time in times
            ]
    return Contrast(
        arm=arms[arm].label, difference=difference, p_value=p_value, adjusted_difference=adjusted, **extras
    )


def _within_strata(trial: Trial, weighted: WeightedPatients) -> WeightedPatients:
    """Stabilised by the strata's shares, so that in a trial which is only stratified every weight is 1."""
    shares = trial.design.shares[trial.outcome_evaluator.scores.received][trial.design.usable]
    return replace(weighted, weights=weighted.weights * shares)


def _crude_difference(pair: WeightedPatients, arm: Sample, control: Sample) -> tuple[Estimate, float | None]:
    """Wald's interval and test; for independent proportions, Newcombe's interval and the pooled score test."""
    new, old = arm.estimate, control.estimate
    if new.value is None or old.value is None:
        return Estimate(reason=old.reason or new.reason), None
    gap, se = new.value - old.value, math.hypot(new.se or 0.0, old.se or 0.0)
    if not pair.is_plain:
        estimate = pair.estimate(gap, pair.contrast_influence(1.0, 1.0), n_means=2)
        return estimate, wald_p_value(estimate, pair)
    if not isinstance(pair.outcome, Binary):
        return normal_estimate(gap, se), 2 * upper_tail(abs(gap) / se) if se else None
    below = math.hypot(new.value - (new.lower or 0.0), (old.upper or 0.0) - old.value)
    above = math.hypot((new.upper or 0.0) - new.value, old.value - (old.lower or 0.0))
    pooled = (new.value * arm.n + old.value * control.n) / (arm.n + control.n)
    null_se = math.sqrt(pooled * (1 - pooled) * (1 / arm.n + 1 / control.n))
    p_value = 2 * upper_tail(abs(gap) / null_se) if null_se else None
    return Estimate(value=gap, se=se, lower=gap - below, upper=gap + above), p_value


def _landmark_difference(pair: WeightedPatients, time: float, sign: float) -> Landmark:
    gap, influence = 0.0, np.zeros(len(pair.cohort))
    for side, rows in ((1, pair.cohort.arm == 0), (-1, pair.cohort.arm > 0)):
        histories = pair.take(rows).histories()
        if histories.stop.max() < time:
            return Landmark(time=time, estimate=Estimate(reason="Follow-up ends before then."))
        incidence, own = Incidence(histories).at(time)
        gap, influence[rows] = gap + side * incidence, side * own
    if not influence.any():
        return Landmark(time=time, estimate=Estimate(value=gap, reason="There is no event by then."))
    plain = pair.cohort.cluster is None
    estimate = (
        normal_estimate(gap, float(np.linalg.norm(influence))) if plain else pair.estimate(gap, influence, 2)
    )
    return Landmark(time=time, estimate=within(estimate, -1, 1), number_needed=number_needed(estimate, sign))
