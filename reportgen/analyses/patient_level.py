"""Each patient's folds, weights and scores, for a second programmer. Written only on request."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.arrays import Ints
from reportgen.learning.populations import trial_population
from reportgen.learning.training import Fitted
from reportgen.trial import Trial
from reportgen.validation import CrossValidation


def patient_level(
    rows: Ints,
    ids: Sequence[str] | None,
    order: Ints,
    trial: Trial,
    fits: dict[str, Fitted],
    validation: CrossValidation,
) -> dict[str, Any]:
    """Columns in the data file's order. `order` took the file's patients to the analysis's."""
    labels, scores, design = np.array(trial.cohort.arm_labels, object), trial.evaluator.scores, trial.design
    columns: dict[str, Any] = {
        "arm": labels[scores.arm],
        "outcome": np.where(design.usable, trial.evaluator.observed, np.nan),
        "weight": design.weights * scores.weights,
    }
    if not design.weights.all():
        columns["weight of the scores"] = design.weights
    for arm, label in enumerate(labels):
        columns[f"propensity: {label}"] = design.propensity[:, arm]
        columns[f"doubly robust score: {label}"] = trial.outcome.reported(scores.values[:, arm])
    for name, fitted in fits.items():
        if name in validation.fixed:
            by_arm = validation.fixed[name].scores.T
        else:
            by_arm = fitted.policy.score_matrix(trial_population(trial.training).features).T
        columns |= {
            f"{name} score: {label}": score for label, score in zip(labels[1:], by_arm[1:], strict=True)
        }
    for name, fixed in validation.fixed.items():
        if name in fits and fixed.recommended.stand_in is not None:
            columns[f"{name}: weight for gaps"] = fixed.recommended.stand_in
    recommended = {name: validation.recommendations(name).arms for name in fits}
    for repeat, fold in enumerate(validation.fold):
        columns[f"repeat {repeat + 1}: fold"] = fold.astype(int) + 1
        columns |= {
            f"repeat {repeat + 1}: {name}": labels[arms[repeat % len(arms)]]
            for name, arms in recommended.items()
        }
    back = np.argsort(order)
    keys = {"row": rows} | ({} if ids is None else {"id": list(ids)})
    return keys | {name: column[back] for name, column in columns.items()}
