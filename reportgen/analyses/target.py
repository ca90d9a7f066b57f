"""The rules' values in a target population, or, without one, as each covariate's mean shifts."""

from functools import partial

import numpy as np

from reportgen.analyses.population import Reweighting, TargetPopulation, target_population
from reportgen.analyses.rules import linear_scores
from reportgen.analyses.samples import describe_arms
from reportgen.analyses.values import single_arm_label
from reportgen.analyses.weighted import WeightedPatients
from reportgen.contracts.base import Estimate
from reportgen.contracts.cautions import Caution
from reportgen.contracts.cohort import Covariates
from reportgen.contracts.extensions import Balance, MeanShift, TargetResults, TargetValue, Uncovered
from reportgen.evaluation import Evaluator, Recommendations
from reportgen.learners import for_saving
from reportgen.learning.training import Method
from reportgen.policies.policy import Policy
from reportgen.scores.calibration import entropy_balance
from reportgen.scores.target_moments import figures_of
from reportgen.stated import Fixed, fixed_rule
from reportgen.trial import Trial
from reportgen.validation import CrossValidation

_SHIFTS = (-0.5, -0.25, 0.0, 0.25, 0.5)
_MOST_SHIFTED_COLUMNS = 20
_FEW_ROWS = 100


def target_key(trial: Trial, name: str) -> str:
    """A rule and its comparators must meet a cap in the same population, so under one the target has its own fits."""
    has_target = trial.cohort.target or trial.study.target
    return f"{name} for the target" if has_target and trial.study.rules.max_share < 1 else name


def target_methods(trial: Trial) -> dict[str, Method | Fixed]:
    methods: dict[str, Method | Fixed] = {}
    for name in trial.study.rule_names:
        if (key := target_key(trial, name)) == name:
            continue
        if name in trial.cohort.stated and (population := target_population(trial)):
            methods[key] = fixed_rule(trial, name, population.reweighting.calibration.weights)
        else:
            methods[key] = partial(for_saving, name)
    return methods


def describe_target(
    trial: Trial,
    population: TargetPopulation,
    evaluator: Evaluator,
    joint_terms: int,
    validation: CrossValidation,
) -> TargetResults:
    cohort, reweighting, outside = trial.cohort, population.reweighting, population.outside
    weights, moments = reweighting.calibration.weights, population.moments
    before, after = (
        figures_of(moments, reweighting.features, each) for each in (trial.design.weights, weights)
    )
    counts = [] if outside is None else zip(cohort.covariates.specs, outside.sum(axis=0), strict=True)
    arms = []
    if cohort.event is not None and not evaluator.obstacle:
        in_arms = np.maximum(evaluator.sampling.weights, 0) * evaluator.scores.assignment_weights
        arms = describe_arms(WeightedPatients.by_design(trial, in_arms / in_arms.mean()), trial.study)
    return TargetResults(
        source="table" if outside is None else "rows",
        n=None if outside is None else len(outside),
        covered_only=population.covered_only,
        balance=[
            Balance(
                label=moment.label, statistic=moment.statistic, target=moment.figure, before=old, after=new
            )
            for moment, old, new in zip(moments, before, after, strict=True)
        ],
        effective_n=reweighting.calibration.effective_n,
        largest_weight=float(weights.max()),
        n_uncovered=None if outside is None else int(outside.any(axis=1).sum()),
        uncovered=[Uncovered(covariate=spec.label, n=n) for spec, n in counts if n],
        reason=evaluator.obstacle,
        leading_arm=None if evaluator.obstacle else cohort.arm_labels[evaluator.leading_arm],
        values=[] if evaluator.obstacle else _values(trial, evaluator, validation),
        joint_terms=joint_terms,
        arms=arms,
    )


def _values(trial: Trial, evaluator: Evaluator, validation: CrossValidation) -> list[TargetValue]:
    found = []
    for name in trial.study.rule_names:
        own = validation.recommendations(target_key(trial, name))
        found.append(
            TargetValue(
                label=trial.study.rules.label(name), value=evaluator.value(own), gain=evaluator.gain(own)
            )
        )
    for arm, label in enumerate(trial.cohort.arm_labels):
        value = evaluator.value(Recommendations.everyone(arm, len(trial.cohort)))
        found.append(TargetValue(label=single_arm_label(label), value=value, gain=evaluator.arm_gain(arm)))
    return found


def target_gaps(rows: Covariates | None) -> list[Caution]:
    """`rows` as they were read."""
    if rows is None or not (gaps := np.isnan(rows.values).sum(axis=0)).any():
        return []
    listed = "; ".join(f"{spec.label}, {n:,}" for spec, n in zip(rows.specs, gaps, strict=True) if n)
    message = (
        f"Values are missing among the target's {len(rows.values):,} rows ({listed}). They were filled from the "
        "target's known values, as if they were missing completely at random."
    )
    return [Caution(code="missing-covariates", message=message)]


def target_cautions(trial: Trial, population: TargetPopulation, evaluator: Evaluator) -> list[Caution]:
    obstacle, outside = None if trial.evaluator.obstacle else evaluator.obstacle, population.outside
    messages = [obstacle] if obstacle else []
    if outside is not None and len(outside) < _FEW_ROWS:
        messages.append(
            f"The target has only {len(outside)} rows. The tuned rules are aimed at those patients alone, and may "
            "miss a split that would suit others."
        )
    if outside is not None and population.covered_only:
        messages.append(
            f"{outside.any(axis=1).sum():,} of the target's {len(outside):,} patients lie outside the study's range. "
            "The study says nothing about them, so the figures for the target are for the others only."
        )
    return [Caution(code="target-overlap", message=message) for message in messages]


def mean_shifts(trial: Trial, policy: Policy, primary: Recommendations) -> list[MeanShift]:
    """For the columns that weigh most in the primary rule. A shift that the trial cannot reach has no estimate."""
    # Under a cap, a shift moves the share treated, and the gain would measure that and not the tailoring.
    if trial.evaluator.of(primary).obstacle or not primary.tailored_share or trial.study.rules.max_share < 1:
        return []
    encoder, units = trial.training.encoder, trial.training.units
    z = encoder.transform(trial.cohort.covariates.values)
    weight = np.array(
        [encoder.specs[column.covariate].name in policy.uses() for column in encoder.columns], float
    )
    if primary.refitted:
        weight += sum(np.abs(units.standardised_slopes(score)) for score in linear_scores(policy))
    heaviest = np.argsort(-weight, kind="stable")[:_MOST_SHIFTED_COLUMNS]

    def gain(column: np.ndarray, shift: float) -> Estimate:
        if shift == 0:
            return trial.evaluator.gain(primary)
        if not column.min() < shift < column.max():
            return Estimate(reason="The study has no patients that far out.")
        calibration = entropy_balance(column, np.array([shift]), base=trial.design.weights)
        return Reweighting(calibration, column).evaluator(trial).gain(primary)

    return [
        MeanShift(
            label=encoder.labels[position],
            shifts=list(_SHIFTS),
            gains=[gain(z[:, [position]], shift) for shift in _SHIFTS],
        )
        for position in encoder.display_order
        if position in heaviest
    ]
