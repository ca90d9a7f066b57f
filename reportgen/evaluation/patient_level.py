"""Each patient's folds, weights and scores, for a second programmer. Written only on request."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.arrays import Ints
from reportgen.contracts.study_methods import RuleName
from reportgen.evaluation.folds import CrossValidation
from reportgen.evaluation.values import Yardstick
from reportgen.rules.fit import Fit
from reportgen.rules.training import Training


def patient_level(
    rows: Ints,
    ids: Sequence[str] | None,
    order: Ints,
    training: Training,
    fits: dict[RuleName, Fit],
    validation: CrossValidation,
    yardstick: Yardstick,
) -> dict[str, Any]:
    """Columns in the data file's order. `order` took the file's patients to the analysis's."""
    labels = np.array(training.cohort.arm_labels, object)
    columns: dict[str, Any] = {
        "arm": labels[yardstick.arm],
        "outcome": yardstick.outcome,
        "weight": yardstick.weights,
    }
    for arm, label in enumerate(labels):
        columns[f"propensity: {label}"] = yardstick.propensity[:, arm]
        columns[f"doubly robust score: {label}"] = yardstick.sign * yardstick.scores[:, arm]
    for name, fit in fits.items():
        for label, score in zip(labels[1:], fit.scores(training.z).T[1:], strict=True):
            columns[f"{name} score: {label}"] = score
    for repeat, fold in enumerate(validation.fold):
        columns[f"repeat {repeat + 1}: fold"] = fold.astype(int) + 1
        columns[f"repeat {repeat + 1}: best single arm"] = labels[_favoured(validation, repeat)]
        for name in fits:
            columns[f"repeat {repeat + 1}: {name}"] = labels[validation.recommended[name][repeat]]
    back = np.argsort(order)
    keys = {"row": rows} | ({} if ids is None else {"id": list(ids)})
    return keys | {name: column[back] for name, column in columns.items()}


def _favoured(validation: CrossValidation, repeat: int) -> Ints:
    """The last arm with any share, which under a cap is the one that a random share receives."""
    given = validation.comparator[repeat] > 0
    return np.asarray(given.shape[1] - 1 - np.argmax(given[:, ::-1], axis=1))
