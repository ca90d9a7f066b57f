"""Reproduce the simulation tables of Lu's 2017 slides on maximin-projection learning.

    python benchmarks/maximin.py [--replicates 500] [--coverage-replicates 2000]

It prints Markdown tables beside the published figures.
docs/groups.md explains the choices that the slides leave open.
"""

# ruff: noqa: E501  # the published tables keep one setting a line

import argparse
from dataclasses import replace

import numpy as np
from scipy import stats

from reportgen.execution import Execution
from reportgen.groups.data import GroupData
from reportgen.groups.intervals import direction_covariance, direction_of, value_of
from reportgen.groups.learning import Learned
from reportgen.groups.maximin import fit_maximin
from reportgen.groups.pooling import pool_groups
from reportgen.numerics.intervals import Z_95
from reportgen.simulation.scenarios import SCENARIOS, slides

GROUP_SIZE = 200
NUMBERS = {"I": 1, "II": 2}
RULES = ("pooled", "maximin", "average")
MAXIMIN = np.array([1, 1]) / np.sqrt(2)

# For each of RULES, the agreement (%) and the value in each group left out.
PUBLISHED = {
    ("I", "S1"): ("67.8 1.42 74.9 1.56 78.1 1.61 64.3 1.35", "71.7 1.50 79.8 1.64 85.0 1.71 68.9 1.45", "67.4 1.41 74.3 1.55 77.0 1.60 63.9 1.34"),
    ("I", "S2"): ("67.8 1.42 74.8 1.56 78.3 1.62 64.2 1.34", "72.0 1.51 79.8 1.64 84.5 1.71 68.8 1.44", "67.5 1.42 73.8 1.54 77.0 1.59 63.8 1.34"),
    ("I", "S3"): ("68.0 1.43 74.9 1.56 78.1 1.61 63.9 1.34", "71.3 1.49 79.0 1.62 83.8 1.69 68.6 1.44", "67.3 1.41 73.4 1.53 76.0 1.57 63.6 1.33"),
    ("I", "S4"): ("68.0 1.42 74.8 1.55 78.0 1.61 64.1 1.34", "71.3 1.49 79.0 1.63 83.7 1.69 68.2 1.43", "67.1 1.40 73.2 1.53 76.2 1.58 63.9 1.34"),
    ("II", "S1"): ("87.2 1.73 98.0 1.80 95.0 1.79 90.5 1.76", "87.0 1.73 96.7 1.79 94.0 1.78 89.4 1.75", "86.9 1.73 96.2 1.79 94.2 1.78 89.8 1.76"),
    ("II", "S2"): ("87.2 1.73 97.7 1.80 94.8 1.79 90.4 1.76", "86.9 1.73 96.3 1.79 93.8 1.78 89.3 1.75", "86.7 1.73 96.1 1.79 93.8 1.78 89.9 1.76"),
    ("II", "S3"): ("87.1 1.73 97.5 1.79 95.1 1.79 90.7 1.76", "86.7 1.73 95.6 1.79 93.4 1.78 89.4 1.75", "86.5 1.72 95.4 1.79 93.5 1.78 89.5 1.75"),
    ("II", "S4"): ("87.0 1.73 96.6 1.79 90.4 1.78 90.5 1.76", "85.8 1.71 94.4 1.78 92.3 1.77 88.9 1.75", "85.9 1.72 94.1 1.78 92.9 1.77 89.0 1.74"),
}  # fmt: skip
# Coverage (%) of the direction's two components, and of the value.
PUBLISHED_COVERAGE = {
    ("I", "S1"): (95.0, 97.4, 93.6),
    ("I", "S2"): (98.6, 95.0, 93.6),
    ("I", "S3"): (96.6, 97.2, 95.4),
    ("I", "S4"): (98.2, 97.0, 96.8),
    ("II", "S1"): (96.0, 95.0, 95.4),
    ("II", "S2"): (96.8, 96.8, 95.2),
    ("II", "S3"): (96.6, 97.4, 95.2),
    ("II", "S4"): (96.6, 97.8, 95.2),
}


def simulate(scenario, setting, generator):
    """Y = h(X) + 2A·X'β_g + ε. The covariates are drawn standardised, so they are used as they are."""
    known = SCENARIOS[f"slides-{NUMBERS[scenario]}-{setting.lower()}"]
    group = np.repeat(np.arange(4), GROUP_SIZE)
    x = generator.standard_normal((len(group), 2))
    arm = (generator.random(len(x)) < known.propensity(x)[:, 1]).astype(int)
    laws = enumerate(known.group_laws)
    outcome = np.concatenate([law.sample(x[group == k], arm[group == k], generator) for k, law in laws])
    return GroupData(x, x, arm, outcome, group, 4, ("x1", "x2"), assignment=x)


def true_value(scenario):
    """At the best threshold, which is zero: 1 + E[2X'β_g; X'β_0 > 0], averaged over the groups."""
    return 1 + 2 * stats.norm.pdf(0) * (slides.directions(NUMBERS[scenario]) @ MAXIMIN).mean()


def trial(scenario, setting, number):
    data = simulate(scenario, setting, np.random.default_rng([len(scenario), int(setting[1]), number]))
    pooling = pool_groups(data)
    return data, pooling, Learned.of(data, pooling).fits


def errors_of(scenario, fits):
    """(2, 3): the errors of the direction's two components and of the value, then their standard errors."""
    rule = fit_maximin(fits)
    estimate = value_of(fits, [rule.treats(sample.w) for sample in fits.samples])
    value, value_se = estimate.value, estimate.se
    errors = np.append(direction_of(fits, rule) - MAXIMIN, value - true_value(scenario))
    return errors, np.append(np.sqrt(np.diag(direction_covariance(fits, rule))), value_se)


def leave_one_out(data, pooling, fits):
    """(rules, groups, 2): agreement with the group's own rule, and the value by its own models."""
    table = np.empty((len(RULES), 4, 2))
    for left_out, unit in enumerate(pooling.units):
        others = Learned.of(data, replace(pooling, units=[u for u in pooling.units if u is not unit]))
        w = data.z[unit.rows] @ others.fits.whitener
        treated = {
            "pooled": others.pooled.at(w) > 0,
            "maximin": fit_maximin(others.fits).treats(w),
            "average": others.average[0] + w @ others.average[1:] > 0,
        }
        own, scores = fits.benefits[left_out].at(fits.samples[left_out].w) > 0, fits.scores[left_out]
        for row, name in enumerate(RULES):
            value = np.where(treated[name], scores[:, 1], scores[:, 0]).mean()
            table[row, left_out] = 100 * (treated[name] == own).mean(), value
    return table


def compare_rules(replicates):
    print(f"\nAgreement (%) and value in the group left out [published], over {replicates} replicates\n")
    print("| Scenario | Setting | Rule | Group 1 | Group 2 | Group 3 | Group 4 |\n" + "| --- " * 7 + "|")
    gaps, leads = {}, 0
    for (scenario, setting), rows in PUBLISHED.items():
        ours = np.mean([leave_one_out(*trial(scenario, setting, k)) for k in range(replicates)], axis=0)
        theirs = np.array([row.split() for row in rows], float).reshape(ours.shape)
        for name, our_row, their_row in zip(RULES, ours, theirs, strict=True):
            pairs = list(zip(our_row, their_row, strict=True))
            cells = [f"{a[0]:.1f}, {a[1]:.2f} [{b[0]:.1f}, {b[1]:.2f}]" for a, b in pairs]
            print(f"| {scenario} | {setting} | {name} | {' | '.join(cells)} |")
            gaps |= {(scenario, setting, name, group): abs(a - b) for group, (a, b) in enumerate(pairs, 1)}
        if scenario == "I":
            leads += (ours[1] > np.maximum(ours[0], ours[2])).all(axis=1).sum()
    print(f"\n- Maximin leads in agreement and in value in {leads} of the 16 cells of scenario I.")
    print(f"- The largest gap in value is {max(gap[1] for gap in gaps.values()):.3f}.")
    wide = {cell: gap[0] for cell, gap in gaps.items() if gap[0] > 2}
    print(f"- Agreement is within 2 points in {len(gaps) - len(wide)} of the {len(gaps)} cells.")
    for (scenario, setting, name, group), gap in wide.items():
        print(f"- It is {gap:.1f} points off in scenario {scenario}, {setting}, {name}, group {group}.")


def check_intervals(replicates):
    print(f"\nBias (standard deviation), and coverage (%) [published], over {replicates} replicates\n")
    print("| Scenario | Setting | β₁ | β₂ | Value |\n" + "| --- " * 5 + "|")
    hits = []
    for (scenario, setting), published in PUBLISHED_COVERAGE.items():
        found = [errors_of(scenario, trial(scenario, setting, k)[2]) for k in range(replicates)]
        errors, ses = np.swapaxes(found, 0, 1)
        hits.append(100 * (np.abs(errors) <= Z_95 * ses))
        columns = zip(errors.mean(axis=0), errors.std(axis=0), hits[-1].mean(axis=0), published, strict=True)
        cells = [f"{bias:z.3f} ({sd:.3f}), {ours:.1f} [{theirs:.1f}]" for bias, sd, ours, theirs in columns]
        print(f"| {scenario} | {setting} | {' | '.join(cells)} |")
    print()
    for count in sorted({min(500, replicates), replicates}):
        coverage = np.array(hits)[:, :count].mean(axis=1)
        print(
            f"- Over the first {count} replicates, coverage is {coverage.min():.1f}% to {coverage.max():.1f}%, "
            f"and under 92% in {(coverage < 92).sum()} of the {coverage.size} cells."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=500, help="for the comparison of rules")
    parser.add_argument("--coverage-replicates", type=int, default=2000)
    arguments = parser.parse_args()
    with Execution(jobs=1).limits():
        compare_rules(arguments.replicates)
        check_intervals(arguments.coverage_replicates)
