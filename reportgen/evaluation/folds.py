"""Fitting every rule to one training set, and applying it to the patients held out."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import RuleName
from reportgen.encoding import Column
from reportgen.evaluation.splits import Split, cross_validation_splits, fold_numbers
from reportgen.evaluation.values import HeldOut
from reportgen.execution import Execution
from reportgen.numerics.conic import UnsolvedError
from reportgen.numerics.regression import least_squares
from reportgen.rules import sparse
from reportgen.rules.aim import best_arm_for_aim
from reportgen.rules.burden import untailored_policy, within_cap
from reportgen.rules.card import points_card
from reportgen.rules.fit import Fit
from reportgen.rules.patients import intended_patients, trial_patients
from reportgen.rules.table import fit_uncapped
from reportgen.rules.training import MOST_TRAINING_ROWS, Training

CARD = "card"


def unrobust_key(name: str) -> str:
    return f"{name} at b = 0"


def sparse_key(n_covariates: int) -> str:
    return f"mild-sparse on {n_covariates}"


def with_rule_settings(study: Study, **settings: object) -> Study:
    return study.model_copy(update={"rules": study.rules.model_copy(update=settings)})


def unrobust_names(study: Study) -> list[RuleName]:
    """The published rules that are also fitted at b = 0, as in the paper's Table 1."""
    if study.rules.robustness == 0 and study.rules.rho is None and study.target is None:
        return []
    return [name for name in study.rule_names if name in ("mild-v", "mild-p")]


@dataclass(frozen=True)
class FoldResult:
    recommended: dict[str, Ints]  # (test rows,) by rule name, and by the keys of the variants above
    target_recommended: dict[str, Ints]  # by rule name, with any cap met in the target and not in the trial
    comparator: Floats  # (arms,) the untailored policy that the training data favour
    target_comparator: Floats  # (arms,) the one that they favour for the target, if there is one
    priority: Floats  # (test rows, arms - 1) who should benefit most from each arm
    slopes: dict[str, Floats]  # (arms - 1, p)
    columns: tuple[Column, ...]  # (p,)
    one_arm: frozenset[str]  # the rules that give all their training patients one arm
    failed: frozenset[RuleName]
    on_population: Ints | None  # (2, other rows) the primary rule's advice: trial's cap, then target's


def fit_fold(
    cohort: Cohort, study: Study, split: Split, variants: bool = False, population: Floats | None = None
) -> FoldResult:
    """Nothing here reads an outcome of `split.test`."""
    rng = np.random.default_rng([study.validation.seed, *split.test[:8]])
    train = split.train
    if len(train) > MOST_TRAINING_ROWS:
        train = np.sort(rng.choice(train, MOST_TRAINING_ROWS, replace=False))
    training = Training(cohort.take(train), study)
    tested = cohort.covariates.values[split.test]
    z = training.encoder.transform(tested)

    uncapped: dict[str, Fit] = {}
    failed = set()
    for name in study.rule_names:
        try:
            uncapped[name] = fit_uncapped(name, training)
        except UnsolvedError, np.linalg.LinAlgError:
            uncapped[name] = training.best_arm_for_all()
            failed.add(name)
    # A rule and its comparator must meet the cap in the same population, or the gain would count patients treated.
    for_target = {name: within_cap(fit, training, intended_patients) for name, fit in uncapped.items()}
    uncapped |= _variants(training, uncapped) if variants else {}
    fits = {key: within_cap(fit, training, trial_patients) for key, fit in uncapped.items()}
    recommended = {key: fit.recommend(z) for key, fit in fits.items()}
    if variants and "mild-sparse" in fits:
        card = points_card(fits["mild-sparse"], training, trial_patients(training))
        recommended[CARD] = (
            card.recommend(training.encoder.impute(tested)) if card else recommended["mild-sparse"]
        )
    primary, aimed = fits[study.rules.primary], (study.target or cohort.target) and z.shape[1]
    return FoldResult(
        recommended=recommended,
        target_recommended={name: fit.recommend(z) for name, fit in for_target.items()} if aimed else {},
        comparator=untailored_policy(training, training.best_arm),
        target_comparator=untailored_policy(
            training, best_arm_for_aim(training) if aimed else training.best_arm
        ),
        priority=_priority(training, primary, z, rng),
        slopes={name: fits[name].slopes for name in study.rule_names},
        columns=training.encoder.columns,
        one_arm=frozenset(key for key, fit in fits.items() if np.ptp(fit.recommend(training.z)) == 0),
        failed=frozenset(failed),
        on_population=None
        if population is None
        else _advice(training.encoder.transform(population), primary, for_target[study.rules.primary]),
    )


def _advice(z: Floats, *fits: Fit) -> Ints:
    return np.array([fit.recommend(z) for fit in fits])


def _variants(training: Training, fits: dict[str, Fit]) -> dict[str, Fit]:
    unrobust = training.with_study(with_rule_settings(training.study, robustness=0.0, rho=0.0))
    found = {unrobust_key(name): fit_uncapped(name, unrobust) for name in unrobust_names(training.study)}
    if "mild-sparse" in fits:
        steps = sparse.path(training)
        for size in range(1, sparse.most_covariates(training.study) + 1):
            found[sparse_key(size)] = steps[:size][-1].fit if steps else fits["mild-sparse"]
    return found


def _priority(training: Training, primary: Fit, z: Floats, rng: np.random.Generator) -> Floats:
    """Quantiles of the primary rule's score. Where that is constant, of a ridge fit to the training scores."""
    priority, tie_break = np.empty((len(z), training.cohort.n_arms - 1)), rng.random(len(z))
    for arm, score in enumerate(primary.scores(z).T[1:], 1):
        if not primary.slopes[arm - 1].any() and not primary.waves:
            benefit = training.scores[:, arm] - training.scores[:, 0]
            score = z @ least_squares(training.z, benefit - benefit.mean(), len(benefit) / 2)
        priority[np.lexsort([tie_break, score]), arm - 1] = (np.arange(len(z)) + 0.5) / len(z)
    return priority


@dataclass(frozen=True)
class CrossValidation:
    fold: Ints  # (repeats, n)
    recommended: dict[str, Ints]  # (repeats, n)
    comparator: Floats  # (repeats, n, arms)
    priority: Floats  # (repeats, n, arms - 1)
    results: list[FoldResult]

    def one_arm_folds(self, key: str) -> int:
        return sum(key in result.one_arm for result in self.results)

    def held_out(self, key: str) -> HeldOut:
        return HeldOut(self.recommended[key], self.comparator, self.one_arm_folds(key) / len(self.results))

    def for_target(self) -> Self:
        """With any cap met in the target, and gains over the arm that each training set favours there."""
        advice = _advice_by_patient(self.fold, [result.target_recommended for result in self.results])
        comparator = _by_patient(self.fold, [result.target_comparator[None] for result in self.results])
        return replace(self, recommended=self.recommended | advice, comparator=comparator)

    def everyone(self, arm: int) -> HeldOut:
        return HeldOut(np.full_like(self.fold, arm), self.comparator)


def cross_validate(
    cohort: Cohort,
    study: Study,
    execution: Execution,
    variants: bool = True,
    population: Floats | None = None,
) -> CrossValidation:
    fold = fold_numbers(cohort, study)
    splits = cross_validation_splits(fold)
    work = partial(fit_fold, cohort, study, variants=variants, population=population)
    results = list(execution.map(work, splits, "Cross-validating"))
    return CrossValidation(
        fold=fold,
        recommended=_advice_by_patient(fold, [result.recommended for result in results]),
        comparator=_by_patient(fold, [result.comparator[None] for result in results]),
        priority=_by_patient(fold, [result.priority for result in results]),
        results=results,
    )


def _by_patient(fold: Ints, by_fold: list[NDArray[Any]]) -> NDArray[Any]:
    """(repeats, n, ...) from each fold's rows for its held-out patients, or its one row for them all."""
    laid_out = np.empty((*fold.shape, *by_fold[0].shape[1:]), by_fold[0].dtype)
    for index, rows in enumerate(by_fold):
        repeat, number = divmod(index, len(by_fold) // len(fold))
        laid_out[repeat, fold[repeat] == number] = rows
    return laid_out


def _advice_by_patient(fold: Ints, by_fold: list[dict[str, Ints]]) -> dict[str, Ints]:
    return {key: _by_patient(fold, [advice[key] for advice in by_fold]) for key in by_fold[0]}
