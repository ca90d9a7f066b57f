"""A user's own design, as a scenario."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit

from reportgen.arrays import Floats
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.simulation import Design, DesignCovariate, Effect, SurvivalDesign
from reportgen.simulation.scenarios.laws import Additive, Censoring, Law, Logistic, Surface, Weibull, by_arm
from reportgen.simulation.scenarios.patients import Patients, correlated_normals, levels_of, spec
from reportgen.simulation.scenarios.patterns import constant, staggered_entry
from reportgen.simulation.scenarios.scenario import Scenario, Setting

_CALIBRATING_PATIENTS = 100_000


def design_scenario(design: Design) -> Scenario:
    outcome = design.outcome
    patients = _patients(design)
    survival = outcome if isinstance(outcome, SurvivalDesign) else None
    neutral = 0 if outcome.type == "continuous" else 1
    modifiers = [
        name
        for name, covariate in design.covariates.items()
        if any(size != neutral for size in _by_level(covariate, covariate.modifier).values())
    ]
    return Scenario(
        design.name,
        f"The plan's own design, with {len(modifiers) or 'no'} effect modifier{'s' * (len(modifiers) != 1)}.",
        outcome.type,
        Setting(patients, _law(design, patients)),
        direction=1 if outcome.better in ("longer", "higher") else -1,
        horizon=survival.horizon if survival else np.inf,
        censoring=_censoring(survival) if survival else None,
        allocation=design.allocation,
        modifiers=tuple(modifiers),
        unit=None if outcome.type == "binary" else outcome.unit,
    )


def _shares(covariate: DesignCovariate) -> dict[str, float]:
    """A factor's levels. A number has none."""
    if covariate.share:
        return {"no": 1 - covariate.share, "yes": covariate.share}
    levels = covariate.levels or {}
    return {level: share / sum(levels.values()) for level, share in levels.items()}


def _spec(name: str, covariate: DesignCovariate) -> CovariateSpec:
    logged = {"transform": "log"} if covariate.median else {}
    return spec(name, list(_shares(covariate)) or None).model_copy(update=logged)


def _values(covariate: DesignCovariate, z: Floats) -> Floats:
    if shares := _shares(covariate):
        return levels_of(z, list(shares.values())).astype(float)
    if covariate.median and covariate.log_sd:
        return np.asarray(covariate.median * np.exp(covariate.log_sd * z))
    return (covariate.mean or 0) + (covariate.sd or 1) * z


def _standardised(covariate: DesignCovariate, values: Floats) -> Floats:
    if covariate.median and covariate.log_sd:
        return np.asarray(np.log(values / covariate.median) / covariate.log_sd)
    return (values - (covariate.mean or 0)) / (covariate.sd or 1)


def _patients(design: Design) -> Patients:
    def sample(n: int, rng: Generator) -> Floats:
        z = correlated_normals(n, len(design.covariates), design.correlation, rng)
        return np.column_stack([_values(each, z[:, j]) for j, each in enumerate(design.covariates.values())])

    return Patients(tuple(_spec(name, each) for name, each in design.covariates.items()), sample)


def _by_level(covariate: DesignCovariate, effect: Effect | None) -> dict[int | None, float]:
    """An effect's sizes by the index of their level, or under None for a slope or for yes against no."""
    if isinstance(effect, dict):
        return {list(_shares(covariate)).index(level): size for level, size in effect.items()}
    return {} if effect is None else {None: effect}


def _surface(design: Design, start: float, effect_of: Callable[[DesignCovariate], Effect | None]) -> Surface:
    def surface(x: Floats) -> Floats:
        total = np.full(len(x), start)
        for covariate, values in zip(design.covariates.values(), x.T, strict=True):
            for level, size in _by_level(covariate, effect_of(covariate)).items():
                total += _additive(design, size) * (
                    _standardised(covariate, values) if level is None else values == level
                )
        return total

    return surface


def _additive(design: Design, effect: float) -> float:
    return effect if design.outcome.type == "continuous" else float(np.log(effect))


def _law(design: Design, patients: Patients) -> Law:
    """The law whose control arm has the design's mean or event rate."""
    outcome = design.outcome
    prognosis = _surface(design, 0.0, lambda covariate: covariate.prognostic)
    treatment = _surface(design, _additive(design, design.effect), lambda covariate: covariate.modifier)
    risks = prognosis(patients.sample(_CALIBRATING_PATIENTS, np.random.default_rng(0)))

    def with_intercept(intercept: float) -> Callable[[Floats], Floats]:
        return by_arm(lambda x: intercept + prognosis(x), treatment)

    def intercept_for(rate: float, chance: Callable[[Floats], Floats]) -> float:
        reach = 50 + np.abs(risks).max()
        return float(brentq(lambda intercept: chance(intercept + risks).mean() - rate, -reach, reach))

    if outcome.type == "continuous":
        return Additive(with_intercept(outcome.mean - float(risks.mean())), outcome.sd)
    if outcome.type == "binary":
        return Logistic(with_intercept(intercept_for(outcome.event_rate, expit)))
    at_horizon = intercept_for(
        outcome.event_rate, lambda log_hazard: -np.expm1(-np.exp(np.minimum(log_hazard, 9)))
    )
    return Weibull(with_intercept(at_horizon - outcome.shape * np.log(outcome.horizon)), outcome.shape)


def _censoring(outcome: SurvivalDesign) -> Censoring:
    shortest, longest = outcome.follow_up or (outcome.horizon, outcome.horizon)
    return staggered_entry(shortest, longest, constant(abs(np.log1p(-outcome.dropout)) / outcome.horizon))
