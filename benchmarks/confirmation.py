"""Stated rules, planned sizes, and the readable learners.

python benchmarks/confirmation.py coverage|planning|regret|speed|public [SCENARIO ...] [--trials N] [--trees N]
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import benchtm
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import reportgen
from reportgen.analyses.planning import planned_sizes
from reportgen.errors import NotEstimableError
from reportgen.estimability import require_estimable
from reportgen.execution import Execution
from reportgen.learners import for_saving
from reportgen.simulation.draws import Trial
from reportgen.simulation.scenarios import SCENARIOS
from reportgen.simulation.stated import stated_among, stated_arms
from reportgen.stated import fixed_rule
from reportgen.trial import prepare

SEED = 11
OUTCOMES = ("survival", "continuous", "binary")
STEP = {"x1": {"above": -0.3}, "x2": {"below": 0.5}}
X1, X2, MARKER = {"x1": {"above": 0}}, {"x2": {"above": 0}}, {"marker": {"above": 20}}
# Each scenario's size and conditions.
COVERAGE = {
    **{f"{outcome}-stepped": (500, STEP) for outcome in OUTCOMES},
    **{f"{outcome}-null": (500, MARKER) for outcome in OUTCOMES},
    "continuous-clusters": (800, X1),
    "binary-clusters": (560, X1),
    "continuous-curved-confounding": (1000, X1),
    "survival-curved-confounding": (1000, X1),
}
PLANNING = {
    "continuous-stepped": (1000, STEP),
    "binary-unequal": (1000, X2),
    "survival-sparse": (1000, {"x2": {"above": -0.17}}),
    "continuous-clinical": (600, MARKER),
}
TRIALS_A_PILOT = 25
READABLE = ("tree", "mild-boolean")


def stated_study(scenario, treat_if, trees, **keys):
    rules = {"primary": "protocol", "stated": {"protocol": {"treat_if": treat_if}}, "trees": trees}
    return scenario.study(rules=rules, **keys)


def true_leads(scenario, study):
    """Over each arm, with positive better."""
    patients = scenario.trial_population(400_000, np.random.default_rng(0))
    stated = stated_among(patients.covariates, study, scenario.arm_labels, {})["protocol"]
    return patients.direction * (patients.value(stated_arms(stated, study)[0]) - patients.means.mean(axis=0))


def tested(scenario, study, n, replicate):
    cohort = Trial(scenario, n, replicate, SEED).cohort()
    cohort = replace(cohort, stated=stated_among(cohort.covariates, study, cohort.arm_labels, {}))
    require_estimable(cohort, study)
    trial = prepare(cohort, study)[0]
    return trial, fixed_rule(trial, "protocol").recommended


def judged(name, study, n, replicate):
    """The limits of the lead over each arm, and whether they show a gain. A refusal shows none."""
    with Execution(1).limits():
        try:
            trial, recommended = tested(SCENARIOS[name], study, n, replicate)
        except NotEstimableError:
            return [np.nan] * 4 + [False]
        leads = [trial.evaluator.lead_over(recommended, shares) for shares in trial.evaluator.comparators]
        limits = [end for lead in leads for end in (lead.lower, lead.upper)]
        return [*limits, (trial.evaluator.gain(recommended).lower or 0) > 0]


def coverage(given):
    for name in given.scenarios or COVERAGE:
        n, treat_if = COVERAGE[name]
        study = stated_study(SCENARIOS[name], treat_if, given.trees)
        truth = true_leads(SCENARIOS[name], study)
        work = (delayed(judged)(name, study, n, replicate) for replicate in range(given.trials or 1000))
        found = np.array(Parallel(given.jobs)(work), float)
        kept = found[~np.isnan(found).any(axis=1)]
        covered = ((kept[:, 0:4:2] <= truth) & (truth <= kept[:, 1:4:2])).mean(axis=0)
        print(
            f"{name}, {n} patients, true leads {truth.round(3)}: covered {(100 * covered).round(1)}% of {len(kept)}; "
            f"{'gain' if truth.min() > 1e-9 else 'FALSE gain'} in {100 * found[:, 4].mean():.1f}%",
            flush=True,
        )


def planning(given):
    """Each pilot plans for the rule's true least lead, and trials of its sizes follow."""
    for name in given.scenarios or PLANNING:
        scenario, (n, treat_if), trials = SCENARIOS[name], PLANNING[name], given.trials or 1000
        gain = true_leads(scenario, stated_study(scenario, treat_if, given.trees)).min()
        study, plans = stated_study(scenario, treat_if, given.trees, worthwhile_gain=gain), []
        for pilot in range(trials // TRIALS_A_PILOT):
            trial, recommended = tested(scenario, study, n, trials + pilot)
            plans.append(planned_sizes(trial, recommended, recommended.arms)[1])
        for power in (80, 90):
            sizes = np.repeat([getattr(plan, f"n_{power}") for plan in plans], TRIALS_A_PILOT).tolist()
            work = (delayed(judged)(name, study, size, replicate) for replicate, size in enumerate(sizes))
            reached = np.mean([found[4] for found in Parallel(given.jobs)(work)])
            print(
                f"{name}, planned for {power}% by pilots of {n}: {min(sizes)} to {max(sizes)} patients; "
                f"gain in {100 * reached:.1f}% of {len(sizes)}",
                flush=True,
            )


def regrets(scenario, n, replicate, trees):
    drawn = Trial(scenario, n, replicate, SEED)
    with Execution(1).limits():
        training = prepare(drawn.cohort(), scenario.study(rules={"trees": trees}))[0].training
        policies = [for_saving(name, training).policy for name in ("mild-tuned", *READABLE)]
    fresh = drawn.target_population(10_000)
    return [fresh.regret(policy.choose(policy.features(fresh.covariates))) for policy in policies]


def regret(given):
    families = {f"{outcome}-stepped": (2000, [SCENARIOS[f"{outcome}-stepped"]]) for outcome in OUTCOMES}
    families["benchtm"] = 500, benchtm.scenarios()
    for name in given.scenarios or families:
        n, scenarios = families[name]
        work = (
            delayed(regrets)(own, n, k, given.trees) for own in scenarios for k in range(given.trials or 100)
        )
        found = np.array(Parallel(given.jobs)(work))
        errors = found.std(axis=0, ddof=1) / np.sqrt(len(found))
        cells = zip(("mild-tuned", *READABLE), found.mean(axis=0), errors, strict=True)
        print(
            f"{name}, {len(found)} trials:",
            "; ".join("{} {:.1f} (SE {:.1f})".format(*own) for own in cells),
            flush=True,
        )


def speed(given):
    """The analysis alone. Reading and rendering take the same time with either learner, so a run's ratio is less."""
    scenario = SCENARIOS["survival-stepped"]
    for n in map(int, given.scenarios or (500, 50_000)):
        cohort = Trial(scenario, n, 0, SEED).cohort()
        table = pd.DataFrame(cohort.covariates.values, columns=cohort.covariates.names)
        table["simulated arm"] = np.take(cohort.arm_labels, cohort.arm)
        table["simulated time"], table["simulated event"] = cohort.response, 1 * cohort.event
        usual, seconds = scenario.study().rule_names[1:], {}
        reportgen.analyze(
            scenario.study(rules={"compare": [*usual, *READABLE]}, validation={"repeats": 1}), table[:500]
        )
        for added in ((), *zip(READABLE)):
            start = time.process_time(), time.perf_counter()
            reportgen.analyze(scenario.study(rules={"compare": [*usual, *added]}), table, jobs=given.jobs)
            seconds[added] = np.subtract((time.process_time(), time.perf_counter()), start)
            ratios = seconds[added] / seconds[()]
            print(
                f"{n} patients, {added[0] if added else 'default'}: CPU {seconds[added][0]:.1f} s (×{ratios[0]:.2f}), "
                f"wall {seconds[added][1]:.1f} s (×{ratios[1]:.2f})",
                flush=True,
            )


def public(given):
    """The reports are left in benchmarks/confirm/reports. Later studies name run-0001, so delete that folder first."""
    for name in ("dating", "gbsg", "rotterdam", "psoriasis-first", "psoriasis-others"):
        results = reportgen.run(Path(__file__).parent / "confirm" / f"{name}.yaml", jobs=given.jobs).results
        leads = [
            f"{arm.label} {arm.primary_lead.value:.3g} (SE {arm.primary_lead.se or np.nan:.3g})"
            for arm in results.single_arms
        ]
        print(f"{name}: {results.verdict.code}; leads over {'; '.join(leads)}", flush=True)


def main():
    parts = {part.__name__: part for part in (coverage, planning, regret, speed, public)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("scenarios", nargs="*", help="for `speed`, the numbers of patients")
    parser.add_argument("--trials", type=int)
    parser.add_argument("--trees", type=int)
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    parts[given.part](given)


if __name__ == "__main__":
    main()
