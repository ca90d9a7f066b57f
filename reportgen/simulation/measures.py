"""What is measured on one simulated trial."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.analyses.population import outside_trial, target_population
from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort, Covariates, Stated
from reportgen.contracts.simulation import Plan, Variant
from reportgen.contracts.study import Study, Target
from reportgen.contracts.study_methods import Rules
from reportgen.errors import NotEstimableError
from reportgen.estimability import require_estimable
from reportgen.learners import for_saving
from reportgen.learning.first_stage import FirstStage
from reportgen.learning.training import TrainingSet
from reportgen.policies.features import Features
from reportgen.policies.policy import Policy
from reportgen.simulation.draws import Trial
from reportgen.simulation.held_out import HeldOutVerdict, held_out_verdict
from reportgen.simulation.journal import Record
from reportgen.simulation.plan import study_for
from reportgen.simulation.scenarios import Population
from reportgen.simulation.stated import SavedRules, stated_among, stated_arms
from reportgen.trial import Trial as PreparedTrial
from reportgen.trial import prepare, with_defaults

Kind = Literal["rule", "verdict"]


@dataclass(frozen=True)
class Task:
    trial: Trial
    wanted: dict[str, tuple[Kind, Variant]]  # by key in the journal
    saved: SavedRules


def measure(plan: Plan, task: Task) -> dict[str, Record]:
    """A record for each key. That of a trial which cannot be analysed holds only `not_estimable`."""
    bench, records = _Bench(plan, task.trial, task.saved), {}
    for key, (kind, variant) in task.wanted.items():
        try:
            records[key] = bench.rule(variant) if kind == "rule" else bench.verdict(variant)
        except NotEstimableError as refusal:
            records[key] = {"not_estimable": str(refusal)}
        except Exception as error:
            trial = task.trial
            error.add_note(
                f"In {variant.rule} on {trial.scenario.name}, n = {trial.n}, replicate {trial.replicate}."
            )
            raise
    return records


class _Bench:
    """One trial, with whatever its variants can share."""

    def __init__(self, plan: Plan, trial: Trial, saved: SavedRules) -> None:
        self.plan, self.trial, self.saved = plan, trial, saved
        self.cohort = trial.cohort()
        self.prepared: dict[tuple[object, ...], PreparedTrial] = {}
        self.training_sets: dict[tuple[str, str], TrainingSet] = {}
        self._features: Features | None = None
        self.first_stages: dict[tuple[object, ...], FirstStage] = {}

    @cached_property
    def test_patients(self) -> Population:
        return self.trial.target_population(self.plan.test_patients)

    @cached_property
    def registry(self) -> Population:
        return self.trial.registry(self.plan.target_rows)

    def _inputs(self, variant: Variant) -> tuple[Cohort, Study]:
        cohort, target = self.cohort, None
        if variant.target == "rows":
            cohort, target = replace(cohort, target=self.registry.covariates), Target(file="simulated")
        elif variant.target == "table":
            target = self.registry.baseline_table()
        study = study_for(self.plan, self.trial.scenario, variant, self.trial.analysis_seed(), target)
        return replace(cohort, stated=self._stated(cohort.covariates, study)), study

    def _stated(self, patients: Covariates, study: Study) -> dict[str, Stated]:
        return stated_among(patients, study, self.cohort.arm_labels, self.saved)

    def _chances(self, held_out: HeldOutVerdict, patients: Covariates, in_target: bool = False) -> Floats:
        """(rows, arms) of each patient's getting each arm, under the rules that the verdict is about."""
        study = held_out.trial.study
        if not study.rules.stated:
            return held_out.policy(patients, in_target)
        arms = stated_arms(self._stated(patients, study)[study.rules.primary], study)
        return np.asarray(np.eye(self.cohort.n_arms)[arms].mean(axis=0))

    def rule(self, variant: Variant) -> Record:
        cohort, study = self._inputs(variant)
        patients = self.test_patients
        if cohort.stated:
            stated = self._stated(patients.covariates, study)[variant.rule]
            recommended, used = stated_arms(stated, study)[0], stated.rule.uses()
        else:
            policy = self._learned(variant, cohort, study)
            recommended, used = policy.choose(self._test_features(policy)), policy.uses()
        return {
            "regret": patients.regret(recommended),
            "misallocation": patients.misallocation(recommended),
            "value": patients.value(recommended),
            "single_arm": bool(np.ptp(recommended) == 0),
            "covariates_used": len(used),
            "modifiers_found": used >= set(self.trial.scenario.modifiers),
        }

    def _test_features(self, policy: Policy) -> Features:
        if self._features is None or self._features.covariates != policy.covariates:
            self._features = policy.features(self.test_patients.covariates)
        return self._features

    def _learned(self, variant: Variant, cohort: Cohort, study: Study) -> Policy:
        require_estimable(cohort, study)
        rules = with_defaults(study, len(cohort)).rules
        if (key := (variant.target, rules.model_dump_json(exclude={"primary"}))) not in self.training_sets:
            self.training_sets[key] = self._training_set(variant, cohort, study, rules)
        return for_saving(variant.rule, self.training_sets[key]).policy

    def _training_set(self, variant: Variant, cohort: Cohort, study: Study, rules: Rules) -> TrainingSet:
        if (inputs := (variant.target, rules.trees)) not in self.prepared:
            self.prepared[inputs] = prepare(cohort, study)[0]
        trial = self.prepared[inputs].with_section("rules", **dict(rules))
        target_population(trial)  # refuses a target that cannot be matched, as a real run does
        key = (variant.target == "rows", rules.initial, rules.trees)
        first_stage = self.first_stages.setdefault(key, trial.training.first_stage)
        return replace(trial.training, first_stage=first_stage)

    def verdict(self, variant: Variant) -> Record:
        own = self.trial.trial_population(self.plan.test_patients)
        held_out = held_out_verdict(*self._inputs(variant))
        verdict, evaluator, policy = (
            held_out.verdict,
            held_out.trial.evaluator,
            self._chances(held_out, own.covariates),
        )
        # The gain is net of the burden that the study puts on every arm but control.
        net = own.direction * own.means - evaluator.burden
        true_gain = float(
            (policy * net).sum(axis=1).mean() - (evaluator.comparators @ net.mean(axis=0)).max()
        )
        target_value = None
        if held_out.target_value:
            in_target = self._chances(held_out, self.test_patients.covariates, in_target=True)
            truth = self._value_in_target(in_target, held_out.target_covered_only)
            target_value = _against_truth(held_out.target_value, truth)
        return {
            "code": verdict.code,
            "gain": _against_truth(
                Estimate(value=verdict.gain, lower=verdict.lower, upper=verdict.upper), true_gain
            ),
            "tailored": verdict.lower is not None or verdict.gain is None,
            "advice": held_out.advice.code,
            "difference": _against_truth(held_out.difference, float(np.diff(own.means.mean(axis=0))[0])),
            "heterogeneity_p": held_out.heterogeneity_p,
            "target_value": target_value,
        }

    def _value_in_target(self, policy: Floats, covered_only: bool) -> float:
        patients = self.test_patients
        values = (policy * patients.means).sum(axis=1)
        if covered_only:
            values = values[~outside_trial(self.cohort.covariates, patients.covariates.values).any(axis=1)]
        return float(values.mean())


def _against_truth(estimate: Estimate, truth: float) -> Record | None:
    if estimate.lower is None or estimate.upper is None:
        return None
    return {"value": estimate.value, "lower": estimate.lower, "upper": estimate.upper, "truth": truth}
