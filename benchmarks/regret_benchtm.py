"""Regret on benchtm's four scenarios, beside that of giving everyone the experimental arm.

python benchmarks/regret_benchtm.py [RULE...] [--trials 200] [--outcome continuous] [--strength 2]
"""

import argparse
from functools import partial

import numpy as np
from benchtm import scenarios

from reportgen.contracts.simulation import Plan
from reportgen.execution import Execution
from reportgen.simulation.draws import Trial
from reportgen.simulation.measures import Task, measure

PATIENTS = 500


def regrets(plan, outcome, strength, index, replicate):
    """Each rule's on one trial, then that of treating everyone."""
    trial = Trial(scenarios(outcome, strength)[index], PATIENTS, replicate, plan.seed)
    records = measure(plan, Task(trial, {label: ("rule", rule) for label, rule in plan.rules.items()}))
    everyone = trial.target_population(plan.test_patients).regret(np.ones(plan.test_patients, int))
    return [*(record["regret"] for record in records.values()), everyone]


def show(name, means, variances):
    cells = (f"{mean:.1f} ({np.sqrt(variance):.2f})" for mean, variance in zip(means, variances, strict=True))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rules", nargs="*", default=["mild-tuned"])
    parser.add_argument("--trials", type=int, default=200, help="of each scenario")
    parser.add_argument("--outcome", choices=["continuous", "binary"], default="continuous")
    parser.add_argument(
        "--strength", type=float, choices=[0.5, 1, 1.5, 2], default=2, help="benchtm's b1_rel"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    # A plan must name a scenario, but only its rules and seed are used.
    plan = Plan(scenarios=f"{options.outcome}-null", rules=options.rules, seed=options.seed)
    print(f"| Regret, % (Monte Carlo error) | {' | '.join(plan.rules)} | Treat everyone |")
    print("| --- " * (len(plan.rules) + 2) + "|")
    means, variances = [], []
    for index, scenario in enumerate(scenarios(options.outcome, options.strength)):
        one = partial(regrets, plan, options.outcome, options.strength, index)
        found = np.array(list(Execution(options.jobs).map(one, range(options.trials), "", "processes")))
        means.append(found.mean(axis=0))
        variances.append(found.var(axis=0, ddof=1) / options.trials)
        show(scenario.name, means[-1], variances[-1])
    show("Mean", np.mean(means, axis=0), np.mean(variances, axis=0) / len(means))


if __name__ == "__main__":
    main()
