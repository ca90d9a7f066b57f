"""Benefit against harm: each secondary endpoint by arm and under each rule, and how its weight moves the advice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.analyses.overall import crude_arms, overall_effect
from reportgen.contracts.benefit import AtWeight, SecondaryResults, Utility
from reportgen.contracts.findings import Advice
from reportgen.estimability import endpoint_obstacle
from reportgen.evaluation import Recommendations
from reportgen.learners import for_saving
from reportgen.trial import Trial
from reportgen.validation import CrossValidation

_MULTIPLES = (0.0, 0.5, 1.0, 2.0, 4.0)  # of the study's weight


def describe_utility(trial: Trial) -> Utility | None:
    if not trial.weighted_endpoints:
        return None
    evaluator, labels = trial.evaluator, trial.cohort.arm_labels
    unburdened = replace(evaluator, burden=np.zeros(len(labels)))
    return Utility(
        differences=[unburdened.difference(arm, 0, net=True) for arm in range(1, len(labels))],
        leading_arm=labels[evaluator.leading_arm],
    )


def describe_secondary(
    trial: Trial, name: str, label: str, validation: CrossValidation, advise: Callable[[Trial], Advice]
) -> SecondaryResults:
    study, cohort, weight = trial.study, trial.cohort, trial.study.secondary[name].weight
    endpoint = trial.weighted_endpoints.get(name) or trial.endpoint(name)
    described = SecondaryResults(label=label, weight=weight, arms=crude_arms(endpoint))
    if reason := endpoint_obstacle(cohort, study, name):
        return described.model_copy(update={"reason": reason})
    evaluator, primary = endpoint.outcome_evaluator, validation.recommendations(study.rules.primary)
    everyone = [Recommendations.everyone(arm, len(cohort)) for arm in range(cohort.n_arms)]
    weights = (
        [multiple * weight for multiple in _MULTIPLES] if weight and not trial.evaluator.obstacle else []
    )
    found = {
        "overall": overall_effect(endpoint, described.arms),
        "reason": evaluator.obstacle,
        "rules": {rule: evaluator.value(validation.recommendations(rule)) for rule in study.rule_names},
        "single_arms": list(map(evaluator.value, everyone)),
        "break_even_weight": _break_even(trial, endpoint, weight),
        "by_weight": [_at_weight(trial, name, own, primary, advise) for own in weights],
    }
    return described.model_copy(update=found)


def _break_even(trial: Trial, endpoint: Trial, weight: float) -> float | None:
    """The utility is linear in the weight."""
    if trial.cohort.n_arms > 2:
        return None
    lead, slope = trial.evaluator.difference(1, 0, net=True), endpoint.outcome_evaluator.difference(1, 0)
    if lead.value is None or not slope.value or not np.ptp(endpoint.models.response.value):
        return None
    break_even = weight - lead.value / slope.value
    return break_even if break_even > 0 else None


def _at_weight(
    trial: Trial, name: str, weight: float, primary: Recommendations, advise: Callable[[Trial], Advice]
) -> AtWeight:
    if weight != trial.study.secondary[name].weight:
        trial = trial.with_weight(name, weight)
    cohort, arms = trial.cohort, primary.arms[0]
    if primary.refitted:
        policy = for_saving(trial.study.rules.primary, trial.training).policy
        arms = policy.choose(policy.features(cohort.covariates))
    return AtWeight(
        weight=weight,
        advice=advise(trial),
        leading_arm=cohort.arm_labels[trial.evaluator.leading_arm],
        gain=trial.evaluator.gain(primary),
        shares=(np.bincount(arms, minlength=cohort.n_arms) / len(cohort)).tolist(),
    )
