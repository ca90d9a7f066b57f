"""The verdict alone, for a trial whose truth is known."""

from dataclasses import dataclass

import numpy as np

from reportgen.analyses.competing import competing_trial, net_of_competing
from reportgen.analyses.modifiers import find_modifiers
from reportgen.analyses.overall import adjusted_difference
from reportgen.analyses.population import in_target, target_population
from reportgen.analyses.target import target_key, target_methods
from reportgen.analyses.verdict import advise, reach_verdict
from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.contracts.findings import Advice, Verdict
from reportgen.contracts.study import Study
from reportgen.estimability import require_estimable
from reportgen.execution import Execution
from reportgen.trial import Trial, prepare, with_section
from reportgen.validation import CrossValidation, cross_validate, rule_methods


@dataclass(frozen=True)
class HeldOutVerdict:
    """The verdict, with what a simulation needs to work out the true value of its target."""

    trial: Trial
    validation: CrossValidation
    verdict: Verdict
    advice: Advice
    difference: Estimate  # adjusted, of the second arm from control
    heterogeneity_p: float | None
    target_value: Estimate | None  # of the rules that meet any cap in the target
    target_covered_only: bool  # whether that is for the target's patients within the trial's range

    def policy(self, patients: Covariates, in_target: bool = False) -> Floats:
        """(rows, arms) the share of the folds' rules that send each patient to each arm."""
        name = self.trial.study.rules.primary
        policies = [
            fold.policy for fold in self.validation.of(target_key(self.trial, name) if in_target else name)
        ]
        arms = np.array([policy.choose(policy.features(patients)) for policy in policies])
        return np.column_stack([(arms == arm).mean(axis=0) for arm in range(self.trial.cohort.n_arms)])


def held_out_verdict(cohort: Cohort, study: Study) -> HeldOutVerdict:
    """The same verdict as a whole run reaches, from the primary rule alone, on one core."""
    require_estimable(cohort, study)
    trial, _ = prepare(cohort, with_section(study, "rules", compare=[]))
    target, name = target_population(trial), study.rules.primary
    validation = cross_validate(trial, rule_methods(trial) | target_methods(trial), Execution(jobs=1))
    primary, for_target = validation.recommendations(name), in_target(trial, target)[0] if target else None
    net = None if cohort.competing is None else net_of_competing(trial, competing_trial(trial))
    return HeldOutVerdict(
        trial=trial,
        validation=validation,
        verdict=reach_verdict(trial, primary),
        advice=advise(trial, primary, net, for_target),
        difference=adjusted_difference(trial, 1),
        heterogeneity_p=find_modifiers(trial, n_drawn=0)[0].p_value,
        target_value=for_target.value(validation.recommendations(target_key(trial, name)))
        if for_target
        else None,
        target_covered_only=bool(target and target.covered_only),
    )
