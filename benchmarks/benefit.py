"""The ceiling's coverage, and the heterogeneity test's level and power, in simulated trials.

python benchmarks/benefit.py ceiling|test|targeting|cost SCENARIO ... [--n 500] [--trials 400] [--trees N] [--cap SHARE]

A scenario is a built-in one, `benchtm` for its four continuous ones, or one of the steps defined here.
"""

import argparse
import time
from dataclasses import replace

import benchtm
import numpy as np

from reportgen.analyses.ceiling import ceiling
from reportgen.analyses.heterogeneity import describe_heterogeneity, ranking_methods
from reportgen.analyses.modifiers import find_modifiers
from reportgen.analyses.risk_groups import risk_groups
from reportgen.execution import Execution
from reportgen.simulation.draws import Trial
from reportgen.simulation.scenarios import SCENARIOS
from reportgen.simulation.scenarios.patients import BINARY, normal
from reportgen.simulation.scenarios.patterns import Pattern
from reportgen.simulation.scenarios.wide import LINEAR_RISK
from reportgen.trial import prepare
from reportgen.validation import cross_validate, rule_methods

# Where benefit and harm are equal and a straight line parts them, a ceiling has no slack.
STEPS = {
    "step": (normal(10), lambda x: 0.5 * np.sign(x[:, 1])),
    "oblique-step": (normal(10), lambda x: 0.5 * np.sign(x[:, :3].sum(axis=1))),
    "rare-step": (normal(10), lambda x: 0.7 * np.sign(x[:, 0] + x[:, 1] + 1.8)),
    "two-traits": (BINARY, lambda x: 0.6 - 1.2 * x[:, 0] * x[:, 3]),
    "either-trait": (BINARY, lambda x: 0.6 - 1.2 * (x[:, 0] != x[:, 3])),
}
OWN = [
    Pattern(name, name, patients, LINEAR_RISK, (benefit,)).scenario(outcome)
    for name, (patients, benefit) in STEPS.items()
    for outcome in ("continuous", "binary", "survival")
]
KNOWN = SCENARIOS | {scenario.name: scenario for scenario in OWN}


def ceiling_measures(trial, scenario, truth):
    upper = ceiling(trial).upper
    return {} if upper is None else {"held": upper >= truth, "ceiling": upper, "truth": truth}


def test_measures(trial, scenario, truth):
    test, modifiers = find_modifiers(trial, n_drawn=0)
    if test.p_value is None:
        return {}
    found = {"rejects": test.p_value < 0.05, "names one": modifiers[0].adjusted_p_value < 0.05}
    return found | (
        {"true one first": modifiers[0].covariate in scenario.modifiers} if scenario.modifiers else {}
    )


def targeting_measures(trial, scenario, truth):
    """For scenarios whose benefit does not vary, so that the true curve is flat."""
    found = describe_heterogeneity(trial, cross_validate(trial, ranking_methods(trial), Execution(1)))[0]
    means = scenario.trial_population(20_000, np.random.default_rng(0)).means.mean(axis=0)
    average = scenario.direction * (means[1] - means[0])
    return {
        "area held": found.autoc.lower <= 0 <= found.autoc.upper,
        "curve held": np.mean(
            [point.estimate.lower <= 0 <= point.estimate.upper for point in found.toc[:-1]]
        ),
        "bands held": np.mean(
            [band.estimate.lower <= average <= band.estimate.upper for band in found.by_quantile]
        ),
    }


def cost_measures(trial, scenario, truth):
    """CPU seconds. Cross-validating the default rules is only a part of a run, so the share overstates."""
    start = time.process_time()
    cross_validate(trial, rule_methods(trial), Execution(1))
    trial.evaluator.difference(1, 0)
    middle = time.process_time()
    ceiling(trial), find_modifiers(trial), risk_groups(trial, adjusted=False)
    own = time.process_time() - middle
    return {"validation": middle - start, "these analyses": own, "share": own / (middle - start)}


MEASURES = {
    "ceiling": ceiling_measures,
    "test": test_measures,
    "targeting": targeting_measures,
    "cost": cost_measures,
}


def run(scenario, given):
    rules = {"trees": given.trees, "max_share": given.cap, "min_benefit": given.min_benefit}
    study = scenario.study(rules=rules, validation={"repeats": given.repeats})
    truth, start, records = None, time.process_time(), []
    if given.measure == "ceiling":
        patients = scenario.trial_population(100_000, np.random.default_rng(0))
        truth = patients.best_linear_gain(given.min_benefit, given.cap)
    for replicate in range(given.trials):
        trial, _ = prepare(Trial(scenario, given.n, replicate, given.seed).cohort(), study)
        records.append(MEASURES[given.measure](trial, scenario, truth))
    records = [record for record in records if record]
    means = "; ".join(f"{key} {np.mean([record[key] for record in records]):.4g}" for key in records[0])
    seconds = time.process_time() - start
    print(f"{scenario.name}, n = {given.n}, {len(records)} trials, {seconds:.0f} s: {means}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("scenarios", nargs="+")
    parser.add_argument("--n", type=int, default=500)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--trees", type=int)
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--cap", type=float, default=1.0)
    parser.add_argument("--min-benefit", type=float, default=0.0)
    parser.add_argument("--seed", type=int, default=2027)
    given = parser.parse_args()
    with Execution(1).limits():
        for name in given.scenarios:
            for scenario in benchtm.scenarios() if name == "benchtm" else [KNOWN[name]]:
                run(replace(scenario, target=None), given)


if __name__ == "__main__":
    main()
