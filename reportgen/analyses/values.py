"""The held-out performance of each rule and single arm."""

import numpy as np

from reportgen.analyses.variants import unrobust_methods
from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.findings import Performance
from reportgen.evaluation import Evaluator, Recommendations
from reportgen.trial import Trial
from reportgen.validation import CrossValidation


def single_arm_label(arm: str) -> str:
    return f"Everyone gets {arm}"


def rule_performance(
    label: str, evaluator: Evaluator, recommended: Recommendations, primary: Recommendations | None
) -> Performance:
    lead = None if primary is None else evaluator.lead(primary, recommended)
    return _performance(label, evaluator, recommended, evaluator.gain(recommended), lead)


def single_arms(trial: Trial, primary: Recommendations) -> list[Performance]:
    evaluator, shares = trial.evaluator, np.eye(trial.cohort.n_arms)
    return [
        _performance(
            single_arm_label(label),
            evaluator,
            Recommendations.everyone(arm, len(trial.cohort)),
            evaluator.arm_gain(arm),
            evaluator.lead_over(primary, shares[arm]),
        )
        for arm, label in enumerate(trial.cohort.arm_labels)
    ]


def unrobust(trial: Trial, validation: CrossValidation, primary: Recommendations) -> list[Performance]:
    labels = unrobust_methods(trial.study)
    return [
        rule_performance(label, trial.evaluator, validation.recommendations(label), primary)
        for label in labels
    ]


def _performance(
    label: str, evaluator: Evaluator, recommended: Recommendations, gain: Estimate, lead: Estimate | None
) -> Performance:
    value, judge = evaluator.value(recommended), evaluator.of(recommended)
    mean, spread = (
        (None, None) if judge.obstacle else mean_and_spread(judge.weighted_values(recommended.arms))
    )
    return Performance(
        label=label,
        value=value.value,
        lower=value.lower,
        upper=value.upper,
        reason=value.reason,
        ipcw_value=mean,
        ipcw_split_sd=spread if recommended.refitted or mean is None else 0.0,
        gain=gain,
        primary_lead=lead,
    )


def mean_and_spread(values: Floats) -> tuple[float | None, float | None]:
    """Over the splits that gave a value."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None, float(known.std(ddof=1)) if len(known) > 1 else None
