"""Is tailoring better than every way of not tailoring? And what, then, does the evidence support?"""

from reportgen.analyses.ceiling import ceiling, is_under_ceiling
from reportgen.contracts.base import Estimate
from reportgen.contracts.findings import Advice, Verdict, VerdictCode
from reportgen.evaluation import Evaluator, Recommendations
from reportgen.learners import for_saving
from reportgen.learning.populations import trial_population
from reportgen.trial import Trial


def reach_verdict(trial: Trial, primary: Recommendations) -> Verdict:
    study, gain = trial.study, trial.evaluator.gain(primary)
    highest = ceiling(trial)
    code: VerdictCode = "inconclusive"
    if trial.evaluator.of(primary).obstacle:
        code = "not-estimable"
    elif gain.lower is not None and gain.lower > 0:
        code = "gain"
    elif study.worthwhile_gain and (
        _is_below(gain, study.worthwhile_gain)
        or (_is_below(highest, study.worthwhile_gain) and is_under_ceiling(trial, study.rules.primary))
    ):
        code = "no-worthwhile-gain"
    comparator = "the best single arm"
    if study.rules.max_share < 1:
        comparator = (
            f"control for all, or treating a random {100 * study.rules.max_share:g}%, whichever is better"
        )
    return Verdict(
        code=code,
        rule=study.rules.primary,
        gain=gain.value,
        lower=gain.lower,
        upper=gain.upper,
        reason=gain.reason,
        comparator=comparator,
        supported_horizon=trial.support.horizon,
        measure="least-lead",
        ceiling=highest.upper,
        ceiling_reason=highest.reason,
    )


def _is_below(estimate: Estimate, limit: float) -> bool:
    return estimate.upper is not None and estimate.upper < limit


def leads_every_arm(evaluator: Evaluator, arm: int) -> bool:
    others = (other for other in range(len(evaluator.burden)) if other != arm)
    return all((evaluator.difference(arm, other, net=True).lower or 0.0) > 0 for other in others)


def advise(
    trial: Trial, primary: Recommendations, net_of_competing: Evaluator | None, in_target: Evaluator | None
) -> Advice:
    """A rule or an arm is supported if it clearly leads on the outcome, and also once any competing event is counted.

    In any target, an arm must also be the one that is ahead, and a rule must not be clearly behind.
    """
    judges = [trial.evaluator] if net_of_competing is None else [trial.evaluator, net_of_competing]
    arm = trial.evaluator.leading_arm
    rule_leads = [(judge.gain(primary).lower or 0.0) > 0 for judge in judges]
    arm_leads = [leads_every_arm(judge, arm) for judge in judges]
    if all(rule_leads) and _is_worth_following(trial, primary):
        # Under a cap, the target has rules of its own.
        if in_target and trial.study.rules.max_share == 1 and _is_below(in_target.gain(primary), 0):
            return Advice(code="none", withheld="target")
        return Advice(code="rule")
    cancelled = (
        "competing-event" if any(leads[0] and not all(leads) for leads in (rule_leads, arm_leads)) else None
    )
    if not all(arm_leads):
        return Advice(code="none", withheld=cancelled)
    if in_target and not in_target.obstacle and in_target.leading_arm != arm:
        return Advice(code="none", withheld="target")
    rationed = arm > 0 and trial.study.rules.max_share < 1
    return Advice(
        code="any-share" if rationed else "arm", arm=trial.cohort.arm_labels[arm], withheld=cancelled
    )


def _is_worth_following(trial: Trial, primary: Recommendations) -> bool:
    """Not if its gain is surely too small to matter, or if, fitted to all patients, it no longer tailors."""
    too_small = (trial.evaluator.gain(primary).upper or 0.0) < (trial.study.worthwhile_gain or 0.0)
    if not primary.refitted:
        return not too_small and primary.tailored_share > 0
    policy = for_saving(trial.study.rules.primary, trial.training).policy
    return not too_small and policy.tailors(trial_population(trial.training).features)
