"""The trial's patients, reweighted to stand for a target population."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.cohort import Covariates
from reportgen.encoding import Encoder
from reportgen.errors import NotEstimableError
from reportgen.evaluation import Evaluator
from reportgen.inference import Sampling
from reportgen.numerics.regression import least_squares, with_intercept
from reportgen.numerics.terms import Dictionary, Regression, select_terms
from reportgen.scores.calibration import Calibration, entropy_balance
from reportgen.scores.held_out import model_rows
from reportgen.scores.target_moments import Moment, features_of, moments_of_rows, moments_of_table
from reportgen.trial import Trial, without_gaps

_BALANCED = 0.01  # standard deviations
_LEAST_ROWS = 10
_UNCOVERED_BEYOND_CHANCE = 0.1
_LEAST_WITH_TRAIT = 5  # in each arm
_MATERIAL_EXCESS = (
    0.01  # of the target: how much more of it than of the trial may have a trait that is so rare
)


@dataclass(frozen=True)
class Reweighting:
    calibration: Calibration
    features: Floats  # (n, k) what was balanced

    @property
    def obstacle(self) -> str | None:
        """Why the weighted trial cannot stand for the population."""
        n, effective = len(self.features), self.calibration.effective_n
        if not np.abs(self.calibration.imbalance).max() <= _BALANCED:
            return "The study and the target barely overlap: no weights give the study the target's moments."
        # Enough patients for a normal interval, and enough of the trial that its far tail does not carry it.
        if effective < max(min(max(n / 4, 50), 100), min(0.15 * n, 500)):
            return (
                f"The study and the target barely overlap: the weights leave an effective {effective:.0f} of "
                f"{n:,} patients, too few for a valid interval."
            )
        return None

    def evaluator(self, trial: Trial) -> Evaluator:
        sampling = replace(
            trial.evaluator.sampling, weights=self.calibration.weights, calibrated_on=self.features
        )
        return trial.evaluator.in_population(sampling, self.obstacle)


@dataclass(frozen=True)
class TargetPopulation:
    reweighting: Reweighting
    moments: list[Moment]
    outside: Bools | None = None  # (target rows, covariates) beyond the trial's range or levels
    covered_only: bool = False  # whether the uncovered rows were left out of the moments


def outside_trial(trial: Covariates, rows: Floats) -> Bools:
    outside = np.zeros(rows.shape, bool)
    for index, spec in enumerate(trial.specs):
        known, theirs = np.unique(trial.values[:, index]), rows[:, index]
        known = known[~np.isnan(known)]
        if len(known):
            beyond = ~np.isin(theirs, known) if spec.levels else (theirs < known[0]) | (theirs > known[-1])
            outside[:, index] = beyond & ~np.isnan(theirs)
    return outside


def target_population(trial: Trial) -> TargetPopulation | None:
    """None without a target. Raises NotEstimableError for one that cannot be matched."""
    if trial.cohort.target:
        return _from_rows(trial, trial.cohort.target)
    if not (table := trial.training.target_table):
        return None
    moments = _usable(trial, moments_of_table(trial.training.encoder, table))
    _require_reachable(moments, _imputed(trial), shares_too=True)
    reweighting = _reweight(moments, trial)
    imbalance = np.abs(reweighting.calibration.imbalance)
    if not imbalance.max() <= _BALANCED:
        worst = moments[int(np.argmax(imbalance))]
        raise NotEstimableError(
            f"The target cannot be matched: no weighting of the study gives all of its figures at once. The "
            f"furthest off is the {worst.statistic} of {worst.label}. Check that figure and its unit, or leave it out."
        )
    return TargetPopulation(reweighting, moments)


def _from_rows(trial: Trial, target: Covariates) -> TargetPopulation:
    own, rows, encoder, imputed = (
        trial.cohort.covariates,
        target.values,
        trial.training.encoder,
        _imputed(trial),
    )
    if len(rows) < _LEAST_ROWS:
        raise NotEstimableError(
            f"The target has {len(rows)} of the {_LEAST_ROWS} or more rows that it takes to describe a "
            "population. To score a few patients, use `reportgen predict`."
        )
    if blank := [
        spec.label for spec, column in zip(target.specs, rows.T, strict=True) if np.isnan(column).all()
    ]:
        raise NotEstimableError(
            f"The target cannot be matched: its rows have no value of {', '.join(blank)}."
        )
    _require_reachable(moments_of_rows(encoder, rows), imputed, shares_too=False)
    outside = outside_trial(own, rows)
    # Even the trial's own population has 2 in n + 1 beyond the trial's range on each number.
    by_chance = 2 * sum(spec.levels is None for spec in own.specs) / (len(imputed) + 1)
    covered = ~outside.any(axis=1)
    covered_only = bool(1 - covered.mean() > by_chance + _UNCOVERED_BEYOND_CHANCE and covered.sum() > 1)
    moments = moments_of_rows(encoder, rows[covered] if covered_only else rows)
    moments = _usable(trial, [moment for moment in moments if np.ptp(moment.feature(imputed)) > 0])
    return TargetPopulation(_reweight(moments, trial), moments, outside, covered_only)


def _imputed(trial: Trial) -> Floats:
    return trial.training.encoder.impute(trial.cohort.covariates.values)


def _usable(trial: Trial, moments: list[Moment]) -> list[Moment]:
    names = trial.cohort.covariates.names
    if kept := [moment for moment in moments if names[moment.covariate] not in trial.design.set_aside]:
        return kept
    raise NotEstimableError(
        "The target cannot be matched: none of its covariates varies in the study, and can be used."
    )


def _reweight(moments: list[Moment], trial: Trial) -> Reweighting:
    features, wanted = features_of(moments, trial.cohort.covariates.values)
    return Reweighting(entropy_balance(features, wanted, base=trial.design.weights), features)


def _require_reachable(moments: list[Moment], imputed: Floats, shares_too: bool) -> None:
    for moment in moments:
        if moment.statistic == "mean" or (shares_too and moment.statistic == "share"):
            values = moment.variable(imputed)
            if not values.min() - 1e-9 <= moment.figure <= values.max() + 1e-9:
                raise NotEstimableError(
                    f"The target cannot be matched: its {moment.statistic} of {moment.label} is {moment.figure:g}, "
                    f"which is beyond all of the study's patients, whose own is {values.mean():.3g}. Check its unit, "
                    "or restrict the target to patients like the study's."
                )


def in_target(trial: Trial, population: TargetPopulation) -> tuple[Evaluator, int]:
    """Judges policies in the target. With its rows, also counts the joint terms that the estimator is augmented by.

    The augmentation regresses on further features, and moves the mean by their remaining imbalance. That is linear
    in the scores, so it is a change of weights, and every value and gain agrees with the others.
    """
    evaluator = population.reweighting.evaluator(trial)
    if evaluator.obstacle:
        return evaluator, 0
    sampling, n_terms = evaluator.sampling, 0
    labels = [moment.label for moment in population.moments]
    if population.outside is not None:
        ours, theirs, n_terms = _joint_features(trial, population)
        sampling = _augmented(sampling, ours, theirs)
        labels += ["a combination of traits"] * ours.shape[1]
    outside = None if population.covered_only else population.outside
    return evaluator.in_population(sampling, _rare_trait(trial, sampling, labels, outside)), n_terms


def _joint_features(trial: Trial, population: TargetPopulation) -> tuple[Floats, Floats, int]:
    """For the trial's patients, then the target's: the terms that tell the two apart, and the predicted outcomes."""
    own, rows, models = trial.cohort.covariates, trial.target_rows, trial.models
    kept = ~outside_trial(own, rows).any(axis=1) if population.covered_only else np.ones(len(rows), bool)
    # The median would pose as a difference between the populations.
    encoder, filled = Encoder.learn(own, trial.design.set_aside), without_gaps(own).values
    dictionary = Dictionary.of(encoder.transform(np.vstack([filled, rows[kept]])))
    n, n_both = len(own.values), len(dictionary.straight)
    weights = np.append(trial.design.weights, np.ones(n_both - n))
    is_target = Regression(dictionary, 1.0 * (np.arange(n_both) >= n), True, np.zeros((n_both, 0)), weights)
    features = dictionary.values(terms := select_terms(is_target, np.flatnonzero(weights)))
    owner = np.array([column.covariate for column in encoder.columns], int)
    gaps = np.isnan(own.values)
    known = np.where(gaps[:, owner], 0.0, dictionary.straight[:n])
    for feature, term in zip(features[:n].T, terms, strict=True):
        for covariate in {owner[column] for column, _ in term if gaps[:, owner[column]].any()}:
            # As among the margins, a gap counts as what the other covariates lead one to expect.
            others, lacking = with_intercept(known[:, owner != covariate]), gaps[:, covariate]
            feature[lacking] = others[lacking] @ least_squares(others[~lacking], feature[~lacking], 1.0)
    if trial.cohort.all_covariates is own:  # otherwise the forests read columns that the target lacks
        n_usable = len(models.cohort)
        of_target = models.forests.means[n_usable + np.flatnonzero(kept)]
        features = np.hstack(
            [features, np.vstack([models.forests.means[model_rows(trial.design, models)], of_target])]
        )
    return features[:n], features[n:], len(terms)


def _augmented(sampling: Sampling, ours: Floats, theirs: Floats) -> Sampling:
    assert sampling.calibrated_on is not None, "the margins are balanced first"
    n_balanced, features = sampling.calibrated_on.shape[1], np.hstack([sampling.calibrated_on, ours])
    joint = replace(sampling, calibrated_on=features, n_calibrating=len(theirs))
    shortfall = np.append(np.zeros(n_balanced), theirs.mean(axis=0) - sampling.shares @ ours)
    spread = features.std(axis=0)
    return replace(
        joint,
        weights=sampling.shares * (1 + joint.projection[1] @ (shortfall / np.where(spread > 0, spread, 1))),
    )


def _rare_trait(trial: Trial, sampling: Sampling, labels: list[str], outside: Bools | None) -> str | None:
    """A few patients cannot show their own variance, so no interval can allow for the weight that they would carry."""
    assert sampling.calibrated_on is not None, "the weights are calibrated"
    cohort, usable = trial.cohort, trial.design.usable
    for label, feature in zip(labels, sampling.calibrated_on.T, strict=True):
        values, position = np.unique(feature.round(9), return_inverse=True)
        for holders in (position == index for index in range(len(values) if len(values) <= 4 else 0)):
            excess = sampling.shares[holders].sum() - holders.mean()
            by_arm = np.bincount(cohort.arm[holders & usable], minlength=cohort.n_arms)
            if by_arm.min() < _LEAST_WITH_TRAIT and excess > max(_MATERIAL_EXCESS, holders.mean()):
                return (
                    f"The target has far more patients than the study with one value of {label}, which fewer than "
                    f"{_LEAST_WITH_TRAIT} patients of an arm have. They cannot stand for so many."
                )
    for spec, unseen in zip(
        cohort.covariates.specs, [] if outside is None else outside.mean(axis=0), strict=False
    ):
        if spec.levels and unseen > _MATERIAL_EXCESS:
            return (
                f"{unseen:.0%} of the target have a level of {spec.label} that no patient of the study has."
            )
    return None
