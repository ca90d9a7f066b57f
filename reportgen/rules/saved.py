"""A rule in original units: freezing a fit into one, and scoring patients by it."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.rule import LinearForm, RuleCovariate, SavedRule, Score, Wave
from reportgen.contracts.study_methods import RuleName
from reportgen.encoding import Encoder
from reportgen.rules.fit import Fit, Waves


def freeze(name: RuleName, fit: Fit, encoder: Encoder, cohort: Cohort, used: list[int]) -> SavedRule:
    """`used` lists the covariates that a new patient must bring."""
    waves = []
    if fit.waves:
        waves = [
            Wave(weight=weight, angle=in_original_units(phase, frequency, encoder, used))
            for frequency, phase, weight in zip(
                fit.waves.frequencies.T, fit.waves.phases, fit.waves.weights, strict=True
            )
        ]
    scores = [
        Score(arm=arm, waves=waves, **dict(in_original_units(intercept, slopes, encoder, used)))
        for arm, intercept, slopes in zip(cohort.arm_labels[1:], fit.intercepts, fit.slopes, strict=True)
    ]
    covariates = [_frozen_covariate(index, encoder, cohort) for index in used]
    return SavedRule(name=name, arms=list(cohort.arm_labels), covariates=covariates, scores=scores)


def in_original_units(intercept: float, slopes: Floats, encoder: Encoder, used: list[int]) -> LinearForm:
    original = slopes / encoder.scale
    coefficients: dict[str, float | dict[str, float]] = {}
    for index in used:
        spec = encoder.specs[index]
        own = [(c, float(b)) for c, b in zip(encoder.columns, original, strict=True) if c.covariate == index]
        if spec.levels is None:
            coefficients[spec.name] = own[0][1] if own else 0.0
        else:
            points = {spec.levels[level]: slope for column, slope in own for level in column.levels}
            coefficients[spec.name] = dict.fromkeys(spec.levels, 0.0) | points
    return LinearForm(intercept=float(intercept - original @ encoder.centre), coefficients=coefficients)


def _frozen_covariate(index: int, encoder: Encoder, cohort: Cohort) -> RuleCovariate:
    spec, fill, values = encoder.specs[index], encoder.fill[index], cohort.covariates.values[:, index]
    if spec.levels is not None:
        return RuleCovariate(**dict(spec), fill=spec.levels[int(fill)])
    known = np.append(values[~np.isnan(values)], fill)
    return RuleCovariate(**dict(spec), fill=float(fill), low=float(known.min()), high=float(known.max()))


def score_matrix(rule: SavedRule, values: Floats) -> Floats:
    """(n, arms) from values laid out as in `Covariates`, for `rule.covariates`. Control's score is zero."""
    x = _plain_columns(rule, values)
    scores = np.zeros((len(values), len(rule.arms)))
    for arm, score in enumerate(rule.scores, 1):
        scores[:, arm] = score.intercept + x @ _slopes(rule, score)
        if score.waves:
            scores[:, arm] += Waves(
                np.column_stack([_slopes(rule, wave.angle) for wave in score.waves]),
                np.array([wave.angle.intercept for wave in score.waves]),
                np.array([wave.weight for wave in score.waves]),
            )(x)
    return scores


def _plain_columns(rule: SavedRule, values: Floats) -> Floats:
    columns = [np.zeros((len(values), 0))]
    for covariate, own in zip(rule.covariates, values.T, strict=True):
        if covariate.levels is None:
            filled = np.where(np.isnan(own), float(covariate.fill), own)[:, None]
            columns.append(np.log(filled) if covariate.transform == "log" else filled)
        else:
            filled = np.where(np.isnan(own), covariate.levels.index(str(covariate.fill)), own)
            columns.append(filled[:, None] == np.arange(len(covariate.levels)))
    return np.hstack(columns)


def _slopes(rule: SavedRule, form: LinearForm) -> Floats:
    slopes: list[float] = []
    for covariate in rule.covariates:
        entry = form.coefficients[covariate.name]
        slopes += [entry[level] for level in covariate.levels or []] if isinstance(entry, dict) else [entry]
    return np.array(slopes)
