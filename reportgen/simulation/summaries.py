"""From each trial's records to the figures of the report."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from reportgen.contracts.base import Estimate
from reportgen.contracts.findings import AdviceCode, VerdictCode
from reportgen.contracts.simulation import (
    Cell,
    MeanRegret,
    Plan,
    RuleSummary,
    ScenarioFacts,
    Variant,
    VerdictSummary,
)
from reportgen.simulation.journal import Record
from reportgen.simulation.monte_carlo import average, mean, rate
from reportgen.simulation.scenarios import SETS, Scenario

ALL = "all"
_REFERENCE_PATIENTS = 100_000
_NO_EFFECT = Estimate(reason="The arms do not differ, so no recommendation is wrong.")


def scenario_facts(scenario: Scenario) -> ScenarioFacts:
    # One seed for all, so that scenarios with the same target population have the same best linear rule.
    cohort = scenario.draw(_REFERENCE_PATIENTS, np.random.default_rng(0))
    target = scenario.population(_REFERENCE_PATIENTS, np.random.default_rng(0))
    trial = scenario.trial_population(_REFERENCE_PATIENTS, np.random.default_rng(0))
    linear = target.best_linear_rule().recommend(target.covariates)
    benefits = trial.means[:, 1:] - trial.means[:, :1]
    events, censored = cohort.response if scenario.outcome == "binary" else cohort.event, None
    if cohort.event is not None:
        censored = 100 * float(np.mean(~cohort.event & (cohort.response < scenario.horizon)))
    return ScenarioFacts(
        name=scenario.name,
        description=scenario.description,
        outcome=scenario.outcome,
        horizon=scenario.horizon if scenario.outcome == "survival" else None,
        unit=scenario.unit,
        events=None if events is None else 100 * float(events.mean()),
        censored=censored,
        shifted=scenario.target is not None,
        benefit_varies=bool(np.ptp(benefits, axis=0).max() > 1e-12 * np.abs(trial.means).max()),
        attainable_gain=trial.attainable_gain(),
        best_linear_regret=target.regret(linear),
        best_linear_misallocation=target.misallocation(linear),
        best_single_arm_regret=target.regret(target.best_single_arm()),
    )


def rule_summary(
    cell: Cell, records: Sequence[Record], first: Sequence[Record] | None, scenario: Scenario
) -> RuleSummary:
    """`first` holds the first rule's records on the same trials, unless this is that rule."""
    fitted = [record for record in records if "not_estimable" not in record]
    no_effect = bool(fitted) and all(record["regret"] is None for record in fitted)
    pairs = (
        (own.get("regret"), other.get("regret")) for own, other in zip(records, first or (), strict=False)
    )
    extra = mean(own - other for own, other in pairs if own is not None and other is not None)
    return RuleSummary(
        **cell.model_dump(),
        not_estimable=len(records) - len(fitted),
        regret=_NO_EFFECT if no_effect else mean(record["regret"] for record in fitted),
        misallocation=_NO_EFFECT if no_effect else mean(record["misallocation"] for record in fitted),
        value=mean(record["value"] for record in fitted),
        extra_regret=extra if first and not no_effect else None,
        single_arm=rate(record["single_arm"] for record in fitted),
        covariates_used=mean(record["covariates_used"] for record in fitted),
        modifiers_found=rate(record["modifiers_found"] for record in fitted) if scenario.modifiers else None,
    )


def _coverage(intervals: Sequence[Record]) -> Estimate:
    return rate(each["lower"] <= each["truth"] <= each["upper"] for each in intervals)


def tailoring_helps(scenario: Scenario, variant: Variant) -> bool:
    """Under the variant's burden: a cap can make tailoring pay, and a least benefit can stop it paying."""
    trial = scenario.trial_population(_REFERENCE_PATIENTS, np.random.default_rng(0))
    return trial.attainable_gain(variant.settings.min_benefit, variant.settings.max_share) > 0


def verdict_summary(cell: Cell, records: Sequence[Record], has_target: bool, helps: bool) -> VerdictSummary:
    codes = [record.get("code", "not-estimable") for record in records]
    gains = [record["gain"] for record in records if record.get("gain")]
    targets = [record["target_value"] for record in records if record.get("target_value")]
    p_values = [p for record in records if (p := record.get("heterogeneity_p")) is not None]
    return VerdictSummary(
        **cell.model_dump(),
        codes={code: rate(each == code for each in codes) for code in get_args(VerdictCode)},
        tailoring_helps=helps,
        intervals=len(gains),
        coverage=_coverage(gains),
        never_tailored=rate(not record["tailored"] for record in records if "tailored" in record),
        coverage_if_tailored=_coverage(gains),
        estimated_gain=mean(gain["value"] for gain in gains),
        true_gain=mean(gain["truth"] for gain in gains),
        width=mean(gain["upper"] - gain["lower"] for gain in gains),
        heterogeneity_rejected=rate(p < 0.05 for p in p_values),
        target_intervals=len(targets) if has_target else None,
        target_coverage=_coverage(targets) if has_target else None,
        advice={
            code: rate(record.get("advice") == code for record in records) for code in get_args(AdviceCode)
        },
        difference_coverage=_coverage(
            [record["difference"] for record in records if record.get("difference")]
        ),
    )


def mean_regrets(
    plan: Plan, facts: Sequence[ScenarioFacts], summaries: Sequence[RuleSummary]
) -> list[MeanRegret]:
    """For each set that the plan names, and for all its scenarios. A rule must have run on every member."""
    floors = {each.name: each.best_linear_regret for each in facts if each.best_linear_regret is not None}
    sets = {
        entry: [name for name in SETS[entry] if name in floors] for entry in plan.scenarios if entry in SETS
    }
    if not any(set(members) == set(floors) for members in sets.values()):
        sets[ALL] = list(floors)
    regrets = {(each.scenario, each.n, each.rule): each.regret for each in summaries}
    return [
        MeanRegret(
            set=name,
            scenarios=len(members),
            n=n,
            rule=label,
            regret=average([regrets[member, n, label] for member in members]),
            best_linear_regret=float(np.mean([floors[member] for member in members])),
        )
        for name, members in sets.items()
        for n in sorted({each.n for each in summaries})
        for label in plan.rules
        if len(members) > 1 and all((member, n, label) in regrets for member in members)
    ]
