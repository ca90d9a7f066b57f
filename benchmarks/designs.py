"""Coverage and false findings under the designs that are not an ideal trial.

python benchmarks/designs.py [SCENARIO ...] [--trials 400] [--estimates-only]
"""

import argparse
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from reportgen.analyses.competing import competing_trial, net_of_competing
from reportgen.analyses.overall import adjusted_difference, crude_arms, direction, overall_effect
from reportgen.analyses.population import in_target, target_population
from reportgen.analyses.subgroups import baseline_subgroups
from reportgen.analyses.verdict import advise
from reportgen.errors import NotEstimableError
from reportgen.estimability import require_estimable
from reportgen.evaluation import Recommendations
from reportgen.execution import Execution
from reportgen.simulation.draws import Trial
from reportgen.simulation.scenarios import SCENARIOS
from reportgen.trial import prepare
from reportgen.validation import cross_validate, rule_methods

# Each design at its own size, then with another outcome type and size.
SIZES = {
    "survival-competing-deaths": 2000,
    "survival-competing-even": 800,
    "binary-missing-outcomes": 4000,
    "continuous-missing-outcomes": 800,
    "continuous-clusters": 800,
    "binary-clusters": 560,
    "binary-curved-confounding": 3000,
    "continuous-curved-confounding": 1000,
    "binary-skewed-confounder": 2000,
    "continuous-skewed-confounder": 800,
    "binary-undeclared-confounding": 2000,
    "continuous-undeclared-confounding": 800,
    "continuous-confounder-gaps": 2000,
    "binary-confounder-gaps": 1000,
    "continuous-small-centres": 7600,
    "binary-small-centres": 1520,
    "survival-allocation-by-period": 1500,
    "continuous-allocation-by-period": 600,
    "survival-informative-dropout": 1500,
    "binary-marker-missing-by-arm": 2000,
    "continuous-marker-missing-by-arm": 1000,
    "continuous-joint-target": 2000,
    "binary-joint-target": 1000,
    "continuous-rare-trait": 1500,
    "binary-rare-trait": 750,
}
QUICK = {"rules": {"trees": 100, "compare": []}, "validation": {"repeats": 2}}


def covers(estimate, truth):
    return None if estimate is None or estimate.lower is None else estimate.lower <= truth <= estimate.upper


def measure(name, replicate, truth, with_verdict):
    scenario = SCENARIOS[name]
    drawn = Trial(scenario, SIZES[name], replicate, seed=7)
    cohort, study, found = drawn.cohort(), scenario.study(**QUICK), {}
    if scenario.target:
        cohort = replace(cohort, target=drawn.registry(2000).covariates)
    with Execution(1).limits():
        try:
            require_estimable(cohort, study)
        except NotEstimableError:
            return {"refused": True}
        trial = prepare(cohort, study)[0]
        if with_verdict and not scenario.target:
            primary = cross_validate(trial, rule_methods(trial), Execution(1)).recommendations("mild-tuned")
            found["false gain"] = (trial.evaluator.gain(primary).lower or 0) > 0
            if cohort.competing is not None:
                advice = advise(trial, primary, net_of_competing(trial, competing_trial(trial)), None)
                found["supports E"] = advice.arm == "experimental" or advice.code == "rule"
        evaluator, difference = trial.evaluator, adjusted_difference(trial, 1)
        if scenario.target:
            evaluator = in_target(trial, target_population(trial))[0]
            difference = evaluator.difference(*((1, 0) if direction(trial) > 0 else (0, 1)))
        found["withheld"] = difference.lower is None
        found["difference"] = covers(difference, truth[1] - truth[0])
        found["control's value"] = covers(evaluator.value(Recommendations.everyone(0, len(cohort))), truth[0])
        if scenario.outcome == "survival" and cohort.competing is None:
            contrast = overall_effect(trial, crude_arms(trial)).contrasts[0]
            found["hazard ratio"] = covers(contrast.adjusted_hazard_ratio or contrast.hazard_ratio, 1)
        if "marker" in name:
            found["marker's subgroup"] = covers(baseline_subgroups(trial, 1)[replicate % 2].benefit, 0)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SIZES))
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--estimates-only", action="store_true")
    given = parser.parse_args()
    for name in given.scenarios:
        truth = SCENARIOS[name].population(1_000_000, np.random.default_rng(0)).means.mean(axis=0)
        work = (delayed(measure)(name, k, truth, not given.estimates_only) for k in range(given.trials))
        records = Parallel(given.jobs)(work)
        rates = []
        for key in dict.fromkeys(key for record in records for key in record):
            known = [record[key] for record in records if record.get(key) is not None]
            rates += [f"{key} {100 * np.mean(known):.1f}% of {len(known)}"] if known else []
        print(f"{name}, {SIZES[name]:,} patients: {'; '.join(rates)}", flush=True)


if __name__ == "__main__":
    main()
