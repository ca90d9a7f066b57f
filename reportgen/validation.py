"""Fitting methods to training sets, and applying them to the patients held out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Ints
from reportgen.evaluation import Recommendations
from reportgen.execution import Execution
from reportgen.learners import for_trial
from reportgen.learning.first_stage import MOST_TRAINING_ROWS
from reportgen.learning.training import Method
from reportgen.policies.policy import Policy
from reportgen.splits import Split, cross_validation_splits, fold_numbers
from reportgen.trial import Trial


@dataclass(frozen=True)
class HeldOut:
    """One method on one split."""

    policy: Policy
    arms: Ints  # (test rows,)
    tailored: bool  # whether it sent its training patients to different arms
    failed: bool


def rule_methods(trial: Trial) -> dict[str, Method]:
    """The study's rules, by name."""
    return {name: partial(for_trial, name) for name in trial.study.rule_names}


def fit_split(trial: Trial, methods: Mapping[str, Method], split: Split) -> dict[str, HeldOut]:
    """Nothing here reads an outcome of `split.test`."""
    train = split.train
    if len(train) > MOST_TRAINING_ROWS:
        rng = np.random.default_rng([trial.study.validation.seed, *split.test[:8]])
        train = np.sort(rng.choice(train, MOST_TRAINING_ROWS, replace=False))
    training = trial.take(train).training
    tested = training.units.features(trial.cohort.covariates.values[split.test])
    found = {}
    for key, method in methods.items():
        fitted = method(training)
        policy = fitted.policy
        found[key] = HeldOut(policy, policy.choose(tested), policy.tailors(training.features), fitted.failed)
    return found


def fit_splits(
    trial: Trial, methods: Mapping[str, Method], splits: Sequence[Split], execution: Execution, stage: str
) -> Iterator[dict[str, HeldOut]]:
    # A copy, so that a cluster's workers are not sent the whole trial's models.
    return execution.map(partial(fit_split, replace(trial), methods), splits, stage)


@dataclass(frozen=True)
class CrossValidation:
    fold: Ints  # (repeats, n)
    splits: list[Split]  # every fold of the first repeat, then of the second, and so on
    results: list[dict[str, HeldOut]]  # by split, then by the method's key

    def of(self, key: str) -> list[HeldOut]:
        return [result[key] for result in self.results]

    def by_patient(self, key: str, of_split: Callable[[HeldOut, Split], np.ndarray]) -> np.ndarray:
        """(repeats, n, ...) from what each split says of its held-out patients."""
        parts = [of_split(held_out, split) for held_out, split in zip(self.of(key), self.splits, strict=True)]
        laid_out = np.empty((*self.fold.shape, *parts[0].shape[1:]), parts[0].dtype)
        for index, (part, split) in enumerate(zip(parts, self.splits, strict=True)):
            laid_out[index * len(self.fold) // len(parts), split.test] = part
        return laid_out

    def recommendations(self, key: str) -> Recommendations:
        tailored = float(np.mean([held_out.tailored for held_out in self.of(key)]))
        return Recommendations(self.by_patient(key, lambda held_out, _: held_out.arms), True, tailored)


def cross_validate(trial: Trial, methods: Mapping[str, Method], execution: Execution) -> CrossValidation:
    fold = fold_numbers(trial.cohort, trial.study)
    splits = cross_validation_splits(fold)
    return CrossValidation(
        fold, splits, list(fit_splits(trial, methods, splits, execution, "Cross-validating"))
    )
