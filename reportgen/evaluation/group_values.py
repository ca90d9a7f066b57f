"""Leaving one group out: how each rule does in a group that it was not learned from."""

from functools import partial

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.contracts.base import Estimate
from reportgen.contracts.groups import HeldOutCell, HeldOutPolicy, LeaveOneOut
from reportgen.contracts.study_methods import RuleName
from reportgen.evaluation.folds import fit_fold
from reportgen.evaluation.inference import plain_estimate
from reportgen.evaluation.splits import Split
from reportgen.execution import Execution
from reportgen.groups.learning import Learned
from reportgen.rules import grouped
from reportgen.rules.training import Training

MOST_REFITS = 40
LEAST_REFITS = 5
MOST_ROWS_REFITTED = 600_000
SAME_ARM = "The policy gives the whole group the arm that it is compared with, so there is no interval."


def leave_one_out(
    training: Training, learned: Learned | None, labels: list[str], scores: Floats, execution: Execution
) -> LeaveOneOut:
    cohort, study = training.cohort, training.study
    rows = [unit.rows for unit in grouped.pooling(training).units]
    refits = min(len(rows), int(np.clip(MOST_ROWS_REFITTED // len(cohort), LEAST_REFITS, MOST_REFITS)))
    splits = _splits(rows, refits, len(cohort))

    recommended = {name: np.zeros(len(cohort), int) for name in study.rule_names}
    comparator = np.zeros_like(scores)
    folds = execution.map(partial(fit_fold, cohort, study), splits, "Leaving out groups")
    for split, fold in zip(splits, folds, strict=True):
        comparator[split.test] = fold.comparator
        for name, arms in recommended.items():
            arms[split.test] = fold.recommended[name]

    own_advice = np.zeros(len(cohort), int)
    if learned:
        for own, sample, benefit in zip(rows, learned.fits.samples, learned.fits.benefits, strict=True):
            own_advice[own] = benefit.at(sample.w) > study.rules.min_benefit
        scores = _with_own_propensities(scores, training, learned)
    net = scores - training.burden
    untailored = (comparator * net).sum(axis=1)

    def policy(label: str, rule: RuleName | None, arms: Ints) -> HeldOutPolicy:
        chosen = np.arange(len(arms)), arms
        values, gains = training.outcome.sign * scores[chosen], net[chosen] - untailored
        cells = [
            HeldOutCell(
                value=plain_estimate(values[own]),
                gain=plain_estimate(gains[own]) if gains[own].any() else Estimate(value=0.0, reason=SAME_ARM),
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


def _with_own_propensities(scores: Floats, training: Training, learned: Learned) -> Floats:
    """The trial's propensity model knows neither each group's own way of assigning nor the pool's members."""
    scores = scores.copy()
    for index, unit in enumerate(grouped.pooling(training).units):
        if unit.is_pool or training.study.treatment.propensity:
            scores[unit.rows] = learned.fits.left_out_scores(index)
    return scores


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
    label: str, rule: RuleName | None, cells: list[HeldOutCell], groups: list[str]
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
