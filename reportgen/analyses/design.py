"""How the arms were assigned, how well the weights balance them, and how strong a hidden bias would have to be."""

import math

import numpy as np

from reportgen.analyses.tipping import tipping_points
from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.descriptives import Contrast
from reportgen.contracts.design import BalanceRow, Confounding, DesignResults, Overlap
from reportgen.encoding import Encoder
from reportgen.estimability import count_by_arm
from reportgen.numerics.terms import Dictionary
from reportgen.scores.assignment import UNBALANCED_AT
from reportgen.trial import Trial

_CHECKS_SHOWN = 3  # of the squares and products, those worst balanced before weighting, and those after
_MOST_ROWS = 100_000
_LOG_RISK_RATIO_PER_SD = 0.91  # VanderWeele and Ding (2017), table 2


def describe_design(trial: Trial, contrasts: list[Contrast]) -> DesignResults:
    cohort, design = trial.cohort, trial.design
    labels = {spec.name: spec.label for spec in cohort.all_covariates.specs}
    unbalanced = design.imbalance_p_value < UNBALANCED_AT
    clusters = None if cohort.cluster is None else count_by_arm(cohort.cluster, cohort.arm, cohort.n_arms) > 0
    shown = 1 if cohort.n_arms == 2 else 0
    return DesignResults(
        kind="cohort" if design.observational else "trial",
        confounders=[labels[name] for name in design.confounders],
        detected=unbalanced and design.observational,
        imbalance_p_value=design.imbalance_p_value,
        clusters=None if clusters is None else clusters.sum(axis=0).tolist(),
        n_clusters=None if clusters is None else int(clusters.any(axis=1).sum()),
        balance=_balance(trial) if design.confounders or unbalanced else [],
        overlap_arm=cohort.arm_labels[shown] if design.confounders else None,
        overlap=_overlap(trial, shown) if design.confounders else [],
        confounding=[
            found for contrast in contrasts if design.observational and (found := _e_value(trial, contrast))
        ],
        tipping_points=tipping_points(trial),
        incomplete_confounders=[labels[name] for name in design.incomplete_confounders],
        n_stood_in_for=int(np.sum(design.weights == 0)),
        set_aside=[label for name, label in labels.items() if name in design.set_aside],
    )


def _balance(trial: Trial) -> list[BalanceRow]:
    """Every column; then the squares and products that are furthest out, which no model was told to balance."""
    rows = np.flatnonzero(trial.design.weights)[:: len(trial.cohort) // _MOST_ROWS + 1]
    baseline, arm = trial.cohort.all_covariates.take(rows), trial.cohort.arm[rows]
    encoder = Encoder.learn(baseline, trial.design.set_aside)
    z, labels = encoder.transform(baseline.values), encoder.labels
    weightings = (trial.design.weights[rows], trial.design.weights[rows] / trial.design.propensity[rows, arm])
    tamed = Dictionary.of(z)
    columns, products = [], []
    for weights in weightings:
        shares = [weights * (arm == own) / (weights @ (arm == own)) for own in range(trial.cohort.n_arms)]
        columns.append(_furthest(np.array([share @ z for share in shares])))
        products.append(_furthest(np.array([(tamed.plain.T * share) @ tamed.plain for share in shares])))
    # Differences are over the root of the arms' mean variance, unweighted, before and after alike.
    spread = np.sqrt(
        np.mean([z[arm == own].var(axis=0, ddof=1) for own in range(trial.cohort.n_arms)], axis=0)
    )
    before, after = np.array(columns) / np.where(spread > 0, spread, 1)
    found = [
        BalanceRow(
            label=labels[position],
            before=before[position],
            after=after[position],
            fitted=encoder.specs[encoder.columns[position].covariate].name in trial.design.confounders,
        )
        for position in encoder.display_order
    ]

    squares = tamed.plain**2
    spread = np.sqrt(
        np.maximum(squares.T @ squares / len(z) - (tamed.plain.T @ tamed.plain / len(z)) ** 2, 0)
    )
    owner = np.array([column.covariate for column in encoder.columns])
    informative = np.triu(owner[:, None] != owner) | np.diag(np.isin(np.arange(len(owner)), tamed.numeric))
    before, after = np.array(products) * informative / np.where(spread > 1e-9, spread, np.inf)
    worst = [np.argsort(-np.abs(own), axis=None, kind="stable")[:_CHECKS_SHOWN] for own in (before, after)]
    for first, second in dict.fromkeys(divmod(int(index), len(owner)) for index in np.concatenate(worst)):
        if informative[first, second]:
            label = f"{labels[first]}, squared" if first == second else f"{labels[first]} × {labels[second]}"
            found.append(
                BalanceRow(
                    label=label, before=before[first, second], after=after[first, second], fitted=False
                )
            )
    return found


def _furthest(means: Floats) -> Floats:
    """From (arms, ...), the difference from control that is furthest from zero."""
    gaps = means[1:] - means[0]
    return np.asarray(np.take_along_axis(gaps, np.abs(gaps).argmax(axis=0)[None], axis=0)[0])


def _overlap(trial: Trial, shown: int) -> list[Overlap]:
    found = []
    for arm, label in enumerate(trial.cohort.arm_labels):
        chances = trial.design.propensity[(trial.cohort.arm == arm) & (trial.design.weights > 0), shown]
        found.append(
            Overlap(arm=label, shares=(np.histogram(chances, 10, (0, 1))[0] / len(chances)).tolist())
        )
    return found


def _e_value(trial: Trial, contrast: Contrast) -> Confounding | None:
    ratio = contrast.adjusted_risk_ratio or contrast.adjusted_hazard_ratio
    effect: Estimate = ratio or contrast.adjusted_difference
    if effect.value is None or effect.lower is None or effect.upper is None:
        return None
    figures = np.array([effect.value, effect.lower, effect.upper])
    if contrast.adjusted_hazard_ratio:
        figures = (1 - 0.5 ** np.sqrt(figures)) / (1 - 0.5 ** np.sqrt(1 / figures))
    elif ratio is None:
        figures = np.exp(_LOG_RISK_RATIO_PER_SD * figures / np.nanstd(trial.cohort.response, ddof=1))
    value, lower, upper = figures.tolist()
    return Confounding(
        arm=contrast.arm,
        e_value=_from_risk_ratio(value),
        e_value_of_limit=_from_risk_ratio(min(max(1.0, lower), upper)),
        approximate=contrast.adjusted_risk_ratio is None,
    )


def _from_risk_ratio(ratio: float) -> float:
    ratio = max(ratio, 1 / ratio)
    return ratio + math.sqrt(ratio * (ratio - 1))
