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
from reportgen.stated import Fixed, fixed_rule
from reportgen.trial import Trial

# A larger trial's fits are mostly compiled loops, which threads run at once.
MOST_SHARED_PATIENTS = 5_000
_FEWEST_SHARED_SPLITS = 40  # fewer are done before the second process is ready


@dataclass(frozen=True)
class HeldOut:
    """One method on one split."""

    policy: Policy
    arms: Ints  # (test rows,)
    tailored: bool  # whether it sent its training patients to different arms
    failed: bool


type Methods = Mapping[str, Method | Fixed]


def rule_methods(trial: Trial) -> dict[str, Method | Fixed]:
    """The study's rules, by name."""
    stated = trial.study.rules.stated
    return {
        name: fixed_rule(trial, name) if name in stated else partial(for_trial, name)
        for name in trial.study.rule_names
    }


def fixed_among(methods: Methods) -> dict[str, Fixed]:
    return {key: method for key, method in methods.items() if isinstance(method, Fixed)}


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
    trial: Trial, methods: Methods, splits: Sequence[Split], execution: Execution, stage: str
) -> Iterator[dict[str, HeldOut]]:
    """A fixed rule is only applied."""
    learned = {key: method for key, method in methods.items() if not isinstance(method, Fixed)}
    is_shared = len(trial.cohort) <= MOST_SHARED_PATIENTS and len(splits) >= _FEWEST_SHARED_SPLITS
    # A copy, so that a cluster's workers are not sent the whole trial's models.
    fits = (
        execution.map(
            partial(fit_split, replace(trial), learned), splits, stage, "sharing" if is_shared else "threads"
        )
        if learned
        else ({} for _ in splits)
    )
    for split, found in zip(splits, fits, strict=True):
        for key, fixed in fixed_among(methods).items():
            recommended = fixed.recommended
            found[key] = HeldOut(
                fixed.policy, recommended.arms[0, split.test], bool(recommended.tailored_share), False
            )
        yield {key: found[key] for key in methods}


@dataclass(frozen=True)
class CrossValidation:
    fold: Ints  # (repeats, n)
    splits: list[Split]  # every fold of the first repeat, then of the second, and so on
    results: list[dict[str, HeldOut]]  # by split, then by the method's key
    fixed: dict[str, Fixed]  # the methods that learn nothing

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
        if key in self.fixed:
            return self.fixed[key].recommended
        tailored = float(np.mean([held_out.tailored for held_out in self.of(key)]))
        return Recommendations(self.by_patient(key, lambda held_out, _: held_out.arms), True, tailored)


def cross_validate(trial: Trial, methods: Methods, execution: Execution) -> CrossValidation:
    fold = fold_numbers(trial.cohort, trial.study)
    splits = cross_validation_splits(fold)
    return CrossValidation(
        fold,
        splits,
        list(fit_splits(trial, methods, splits, execution, "Cross-validating")),
        fixed_among(methods),
    )
