"""Running whichever of a plan's trials the journal lacks, and gathering the results."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from reportgen.contracts.simulation import (
    Cell,
    Plan,
    RuleSummary,
    SimulationResults,
    VerdictSummary,
)
from reportgen.execution import Execution
from reportgen.pipeline import versions
from reportgen.publish.files import hash_json
from reportgen.publish.fingerprints import code_key
from reportgen.simulation.draws import Trial
from reportgen.simulation.journal import Journal, Record
from reportgen.simulation.measures import Kind, Task, measure
from reportgen.simulation.plan import USUAL_SIZES, scenarios_of, skipped_pairs
from reportgen.simulation.sample_size import FIRST_SIZE, next_size, sample_size
from reportgen.simulation.scenarios import Scenario
from reportgen.simulation.stated import saved_rules
from reportgen.simulation.summaries import (
    mean_regrets,
    rule_summary,
    scenario_facts,
    tailoring_helps,
    verdict_summary,
)

_CANNOT_MOVE_A_NUMBER = frozenset(
    {"report", "publish", "intake", "document", "cli.py", "commands.py", "console.py"}
)


class Simulation:
    def __init__(self, plan: Plan, folder: Path = Path()) -> None:
        """`folder` is the one from which the plan names its files."""
        self.plan = plan
        self.saved = saved_rules(plan, folder)
        self.scenarios = scenarios_of(plan)
        self.skipped = skipped_pairs(plan, self.scenarios, self.saved)
        self.versions = versions()
        self._settings = {label: self._settings_key(label) for label in plan.rules}
        self._design = hash_json(plan.design.model_dump(mode="json")) if plan.design else None

    def _settings_key(self, label: str) -> str:
        """Everything but the trial that can move a record. Labels, and the rest of the plan, cannot."""
        shared = {"seed", "validation", "worthwhile_gain", "test_patients", "target_rows"}
        variant = self.plan.rules[label].model_dump(mode="json")
        if files := [own.file for own in self.plan.rules[label].settings.stated.values() if own.file]:
            variant["saved"] = self.saved[files[0]].model_dump(mode="json")
        code = code_key(without=_CANNOT_MOVE_A_NUMBER)
        return hash_json([self.plan.model_dump(mode="json", include=shared), variant, self.versions, code])

    def _key(self, scenario: Scenario, n: int, replicate: int, kind: Kind, label: str) -> str:
        is_design = self.plan.design and self.plan.design.name == scenario.name
        name = self._design if is_design else scenario.name
        return hash_json([name, n, replicate, kind, self._settings[label]])[:32]

    def labels(self, scenario: Scenario, kind: Kind) -> list[str]:
        unsuited = {each.rule for each in self.skipped if each.scenario == scenario.name}
        return [
            label
            for label in (self.plan.rules if kind == "rule" else self.plan.judged)
            if label not in unsuited
        ]

    def run(self, journal: Journal, execution: Execution) -> SimulationResults:
        plan = self.plan
        facts = list(execution.map(scenario_facts, self.scenarios, "Working out each scenario's truth"))
        searching = plan.power is not None and plan.sizes is None
        first = [min(FIRST_SIZE, plan.max_size)] if searching else sorted(set(plan.sizes or USUAL_SIZES))
        sizes = {scenario.name: first for scenario in self.scenarios}
        while True:
            self._fill(journal, sizes, execution)
            verdicts = self._verdicts(journal, sizes)
            curves = self._power_curves(verdicts)
            if plan.power is None or not searching:
                break
            more = [
                (cells[0].scenario, next_size(cells, plan.power, plan.max_size))
                for cells in curves
                if cells[0].tailoring_helps
            ]
            if not any(n for _, n in more):
                break
            sizes = {
                name: sorted({*old, *(n for at, n in more if n and at == name)})
                for name, old in sizes.items()
            }
        rules = self._rules(journal, sizes)
        return SimulationResults(
            versions=self.versions,
            plan=plan,
            scenarios=facts,
            rules=rules,
            mean_regrets=mean_regrets(plan, facts, rules),
            verdicts=verdicts,
            sample_sizes=[sample_size(cells, plan.power) for cells in curves] if plan.power else [],
            skipped=self.skipped,
        )

    def _fill(self, journal: Journal, sizes: dict[str, list[int]], execution: Execution) -> None:
        kinds: tuple[Kind, ...] = ("rule", "verdict")
        jobs = {
            scenario.name: [(kind, label) for kind in kinds for label in self.labels(scenario, kind)]
            for scenario in self.scenarios
        }
        tasks = []
        # Replicates come outermost, so that the work is spread evenly and the time left can be foretold.
        for replicate in range(self.plan.replicates):
            for scenario in self.scenarios:
                for n in sizes[scenario.name]:
                    wanted = {
                        key: (kind, self.plan.rules[label])
                        for kind, label in jobs[scenario.name]
                        if (key := self._key(scenario, n, replicate, kind, label)) not in journal.records
                    }
                    if wanted:
                        tasks.append(Task(Trial(scenario, n, replicate, self.plan.seed), wanted, self.saved))
        if tasks:
            shown = ", ".join(str(n) for n in sorted({task.trial.n for task in tasks}))
            stage = f"Simulating trials of {shown} patients"
            for records in execution.map(partial(measure, self.plan), tasks, stage, prefer="processes"):
                journal.add(records)

    def records(self, journal: Journal, scenario: Scenario, n: int, kind: Kind, label: str) -> list[Record]:
        """One for each replicate, in order."""
        keys = (self._key(scenario, n, replicate, kind, label) for replicate in range(self.plan.replicates))
        return [journal.records[key] for key in keys]

    def _cells(self, sizes: dict[str, list[int]], kind: Kind) -> list[tuple[Scenario, Cell]]:
        return [
            (scenario, Cell(scenario=scenario.name, n=n, rule=label, trials=self.plan.replicates))
            for scenario in self.scenarios
            for n in sizes[scenario.name]
            for label in self.labels(scenario, kind)
        ]

    def _rules(self, journal: Journal, sizes: dict[str, list[int]]) -> list[RuleSummary]:
        first, summaries = next(iter(self.plan.rules)), []
        for scenario, cell in self._cells(sizes, "rule"):
            paired = cell.rule != first and first in self.labels(scenario, "rule")
            own = self.records(journal, scenario, cell.n, "rule", cell.rule)
            other = self.records(journal, scenario, cell.n, "rule", first) if paired else None
            summaries.append(rule_summary(cell, own, other, scenario))
        return summaries

    @cached_property
    def _tailoring_helps(self) -> dict[tuple[str, str], bool]:
        return {
            (scenario.name, label): tailoring_helps(scenario, self.plan.rules[label])
            for scenario in self.scenarios
            for label in self.labels(scenario, "verdict")
        }

    def _verdicts(self, journal: Journal, sizes: dict[str, list[int]]) -> list[VerdictSummary]:
        return [
            verdict_summary(
                cell,
                self.records(journal, scenario, cell.n, "verdict", cell.rule),
                has_target=self.plan.rules[cell.rule].target != "none",
                helps=self._tailoring_helps[scenario.name, cell.rule],
            )
            for scenario, cell in self._cells(sizes, "verdict")
        ]

    def _power_curves(self, verdicts: Sequence[VerdictSummary]) -> list[list[VerdictSummary]]:
        """Each scenario's and rule's verdicts, in order of size."""
        return [
            cells
            for each in self.scenarios
            for label in self.plan.judged
            if (cells := [cell for cell in verdicts if (cell.scenario, cell.rule) == (each.name, label)])
        ]
