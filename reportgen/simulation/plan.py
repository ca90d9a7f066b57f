"""A plan file, resolved into scenarios and the studies that analyse them."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from reportgen.contracts.forms import Conflict
from reportgen.contracts.simulation import Plan, Skipped, Variant
from reportgen.contracts.study import Study, Target
from reportgen.errors import DataError, StudyError
from reportgen.intake.study_file import load_model
from reportgen.intake.wording import all_together, did_you_mean
from reportgen.simulation.design import design_scenario
from reportgen.simulation.draws import Trial
from reportgen.simulation.scenarios import SCENARIOS, SETS, Scenario
from reportgen.simulation.stated import SavedRules, stated_among

USUAL_SIZES = [250, 500, 1000]
MOST_TRIALS = 1_000_000
_TRIED_ON = 2000  # patients, to see whether a stated rule can read a scenario's


class _CheckedPlan(Plan):
    """A plan checked against the built-in scenarios while its lines are still known."""

    def conflicts(self) -> Iterator[Conflict]:
        yield from super().conflicts()
        known = [*SETS, *SCENARIOS]
        for name in self.scenarios:
            if name not in known:
                hint = f"{did_you_mean(name, known)}The sets are {', '.join(SETS)}"
                yield ("scenarios", name), f"this is neither a scenario nor a set. {hint}"
        if self.design and self.design.name in known:
            yield ("design", "name"), "a built-in scenario or set has this name. Choose another"
        scenarios = len(_built_in_names(self)) + bool(self.design)
        if (trials := scenarios * len(self.sizes or USUAL_SIZES) * self.replicates) > MOST_TRIALS:
            yield ("replicates",), f"the plan has {trials:,} trials, past the limit of {MOST_TRIALS:,}"


def load_plan(path: Path) -> Plan:
    return load_model(path, _CheckedPlan)


def _built_in_names(plan: Plan) -> list[str]:
    return list(dict.fromkeys(name for entry in plan.scenarios for name in SETS.get(entry, [entry])))


def scenarios_of(plan: Plan) -> list[Scenario]:
    own = [design_scenario(plan.design)] if plan.design else []
    return own + [SCENARIOS[name] for name in _built_in_names(plan)]


def study_for(
    plan: Plan, scenario: Scenario, variant: Variant, seed: int = 1, target: Target | None = None
) -> Study:
    validation = plan.validation.model_dump() | {"seed": seed}
    if scenario.outcome != "survival":
        del validation["censoring"]
    return scenario.study(
        rules=variant.settings.model_dump() | {"primary": variant.rule, "compare": []},
        validation=validation,
        worthwhile_gain=plan.worthwhile_gain,
        target=target,
    )


def skipped_pairs(plan: Plan, scenarios: list[Scenario], saved: SavedRules) -> list[Skipped]:
    """The rules that a scenario cannot take, such as Cox without a survival outcome."""
    skipped = []
    for label, variant in plan.rules.items():
        refusals = []
        for scenario in scenarios:
            try:
                study = study_for(plan, scenario, variant)
                if study.rules.stated:
                    patients = Trial(scenario, _TRIED_ON, 0, plan.seed).cohort().covariates
                    stated_among(patients, study, scenario.arm_labels, saved)
            except (StudyError, DataError) as unsuited:
                refusals.append(Skipped(scenario=scenario.name, rule=label, reason=str(unsuited).rstrip(".")))
            except ValidationError as invalid:
                refusals.append(
                    Skipped(scenario=scenario.name, rule=label, reason=invalid.errors()[0]["msg"])
                )
        if len(refusals) == len(scenarios):
            reasons = list(dict.fromkeys(f"{refusal.reason}." for refusal in refusals))
            raise StudyError(
                all_together(f"rules.{label}, which suits none of the plan's scenarios", reasons)
            )
        skipped += refusals
    return skipped
