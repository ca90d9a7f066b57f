"""Leaving one group out: how each rule does in a group that it was not learned from."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.contracts.base import Estimate
from reportgen.contracts.groups import HeldOutCell, HeldOutPolicy, LeaveOneOut
from reportgen.execution import Execution
from reportgen.groups.learning import Learned
from reportgen.groups.samples import clusters_among
from reportgen.inference import Sampling, estimate_mean
from reportgen.learning import grouped
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.scores.doubly_robust import Scores
from reportgen.splits import Split
from reportgen.trial import Trial
from reportgen.validation import fit_splits, fixed_among, rule_methods

_BEST_ARM = "the best single arm"
MOST_REFITS = 40
LEAST_REFITS = 5
MOST_ROWS_REFITTED = 600_000
SAME_ARM = "The policy gives the whole group the arm that it is compared with, so there is no interval."


def leave_one_out(
    trial: Trial, learned: Learned | None, labels: list[str], execution: Execution
) -> LeaveOneOut:
    cohort, training, evaluator = trial.cohort, trial.training, trial.evaluator
    assert cohort.group is not None, "the study names its groups"
    rows: list[Ints] = [
        np.flatnonzero(np.isin(cohort.group, unit.members)) for unit in grouped.pooling(training).units
    ]
    refits = min(len(rows), int(np.clip(MOST_ROWS_REFITTED // len(cohort), LEAST_REFITS, MOST_REFITS)))
    splits, methods = _splits(rows, refits, len(cohort)), rule_methods(trial) | {_BEST_ARM: _best_arm}
    fixed = {key: own.recommended for key, own in fixed_among(methods).items()}
    methods = {key: method for key, method in methods.items() if key not in fixed or not fixed[key].obstacle}
    recommended = {key: np.zeros(len(cohort), int) for key in methods}
    for split, result in zip(
        splits, fit_splits(trial, methods, splits, execution, "Leaving out groups"), strict=True
    ):
        for key, arms in recommended.items():
            arms[split.test] = result[key].arms

    own_advice = np.zeros(len(cohort), int)
    if learned:
        for own, benefit in zip(rows, learned.fits.benefits, strict=True):
            white = training.encoder.transform(cohort.covariates.values[own]) @ learned.fits.whitener
            own_advice[own] = benefit.at(white) > training.settings.min_benefit
    scores = _balanced_within(trial, evaluator.scores, rows)
    net = _balanced_within(trial, evaluator.judged, rows) - evaluator.burden
    untailored = (evaluator.comparators[recommended.pop(_BEST_ARM)] * net).sum(axis=1)

    def mean(contributions: Floats, own: Ints, weights: Floats) -> Estimate:
        clusters = clusters_among(cohort.cluster, own)
        sampling = Sampling(weights[own], clusters)
        return estimate_mean(contributions[own], sampling, n_means=1 if clusters is None else 2)

    def policy(label: str, rule: str | None, arms: Ints) -> HeldOutPolicy:
        chosen = np.arange(len(arms)), arms
        values, gains = trial.outcome.reported(scores[chosen]), net[chosen] - untailored
        weights = evaluator.of(fixed[rule]).sampling.weights if rule in fixed else trial.design.weights
        weights = _or_design(weights, trial, rows)
        cells = [
            HeldOutCell(
                value=mean(values, own, weights),
                gain=mean(gains, own, weights) if gains[own].any() else Estimate(value=0.0, reason=SAME_ARM),
                agreement=np.mean(arms[own] == own_advice[own]) if learned else None,
            )
            for own in rows
        ]
        return _across_groups(label, rule, cells, labels)

    policies = [policy(name, name, arms) for name, arms in recommended.items()]
    policies += [
        policy(label, None, np.full(len(cohort), arm)) for arm, label in enumerate(cohort.arm_labels)
    ]
    notes = ["The intervals take each rule as it was learned, and do not allow for picking the worst group."]
    if refits < len(rows):
        notes.append(f"To bound the work, the {len(rows):,} groups were left out in {refits} batches.")
    return LeaveOneOut(
        groups=labels, sizes=list(map(len, rows)), policies=policies, refits=refits, notes=notes
    )


def _or_design(weights: Floats, trial: Trial, rows: list[Ints]) -> Floats:
    """In a group where a stated rule can score nobody, everyone has control, and nobody need stand in."""
    weights = weights.copy()
    for own in rows:
        if not weights[own].any():
            weights[own] = trial.design.weights[own]
    return weights


def _best_arm(training: TrainingSet) -> Fitted:
    return training.one_arm(training.best_arm)


def _balanced_within(trial: Trial, scores: Scores, rows: list[Ints]) -> Floats:
    """(n, arms) scores whose weights add up within each group. The pool's do not: it lacks the one-arm groups."""
    received = (scores.arm[:, None] == np.arange(trial.cohort.n_arms)) * scores.assignment_weights[:, None]
    chances = scores.chances.copy()
    for own in rows:
        chances[own] *= np.average(received[own], axis=0, weights=trial.design.weights[own])
    return replace(scores, chances=chances).values


def _splits(rows: list[Ints], refits: int, n: int) -> list[Split]:
    """The largest group first, each joins the batch that has the fewest patients so far."""
    batch_of_row, sizes = np.full(n, -1), np.zeros(refits, int)
    for own in sorted(rows, key=lambda own: (-len(own), own.min())):
        batch_of_row[own] = batch = np.argmin(sizes)
        sizes[batch] += len(own)
    return [
        Split(np.flatnonzero(batch_of_row != b), np.flatnonzero(batch_of_row == b)) for b in range(refits)
    ]


def _across_groups(
    label: str, rule: str | None, cells: list[HeldOutCell], groups: list[str]
) -> HeldOutPolicy:
    values, gains = np.array([(cell.value.value, cell.gain.value) for cell in cells]).T
    agreements = [cell.agreement for cell in cells if cell.agreement is not None]
    worst = int(np.argmin(gains))
    return HeldOutPolicy(
        label=label,
        rule=rule,
        cells=cells,
        mean_value=values.mean(),
        mean_gain=gains.mean(),
        mean_agreement=float(np.mean(agreements)) if agreements else None,
        worst_group=groups[worst],
        worst_value=values[worst],
        worst_gain=gains[worst],
        worst_agreement=min(agreements, default=None),
    )
