"""The arms compared within the parts of a population, on the absolute and the relative scale."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from reportgen.analyses.ratios import adjusted_ratios, crude_ratios, hazard_ratio
from reportgen.analyses.samples import describe_arms
from reportgen.analyses.subgroups import MISSING, benefit_among
from reportgen.analyses.weighted import WeightedPatients
from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.benefit import ArmInPart, Effect, Interaction, Part, Partition
from reportgen.contracts.cohort import Covariates
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.numerics.cox import RiskSets
from reportgen.numerics.intervals import Z_95, student_estimate, upper_tail
from reportgen.numerics.newton import maximise
from reportgen.outcomes import Binary, Survival
from reportgen.outcomes.survival import event_flags
from reportgen.trial import Trial


def partition(trial: Trial, label: str, labels: list[str], place: Floats, adjusted: bool) -> Partition:
    """`place` (n,) indexes `labels`, or is NaN. `adjusted` says whether the design calls for weighted ratios."""
    gaps = np.isnan(place)
    standing_in = trial.stand_in_weights(gaps)
    weights = np.ones(len(place)) if standing_in is None else standing_in
    comparison = _Comparison(trial, weights, adjusted or standing_in is not None)
    parts = [comparison.part(own, place == index) for index, own in enumerate(labels)]
    return Partition(
        label=label,
        parts=parts,
        interactions=[comparison.interaction(parts, place, arm) for arm in range(1, trial.cohort.n_arms)],
        unplaced=comparison.part(MISSING, gaps) if gaps.any() and standing_in is None else None,
        n_stood_in_for=0 if standing_in is None else int(gaps.sum()),
    )


@dataclass(frozen=True)
class _Comparison:
    trial: Trial
    standing_in: Floats  # (n,)
    adjusted: bool

    @cached_property
    def _crude(self) -> WeightedPatients:
        return _without_covariates(WeightedPatients.crude(self.trial.cohort, self.trial.outcome))

    @cached_property
    def _weighted(self) -> WeightedPatients:
        trial = self.trial
        weights = trial.design.weights * trial.outcome_evaluator.scores.assignment_weights * self.standing_in
        return _without_covariates(WeightedPatients.by_design(trial, weights))

    def part(self, label: str, rows: Bools) -> Part:
        cohort, crude = self.trial.cohort, self._crude.take(rows[self.trial.cohort.known])
        return Part(
            label=label,
            n=int(rows.sum()),
            arms=[self._arm(crude, rows, arm) for arm in range(cohort.n_arms)],
            effects=[self._effect(crude, rows, arm) for arm in range(1, cohort.n_arms)],
        )

    def _arm(self, crude: WeightedPatients, rows: Bools, arm: int) -> ArmInPart:
        evaluator, own = self.trial.outcome_evaluator, crude.cohort.take(crude.cohort.arm == arm)
        if len(own) < LEAST_SHOWN:
            return ArmInPart(n=len(own), events=None, value=None)
        value, sampling = None, evaluator.sampling.among(rows * self.standing_in)
        if not evaluator.obstacle and sampling.weights.any():
            mean = sampling.shares @ crude.outcome.reported(evaluator.scores.values[:, arm])
            value = float(np.clip(mean, *crude.outcome.limits))
        return ArmInPart(n=len(own), events=crude.outcome.n_events(own), value=value)

    def _effect(self, crude: WeightedPatients, rows: Bools, arm: int) -> Effect:
        trial, members = self.trial, rows * self.standing_in
        benefit, pair = benefit_among(trial, members, arm), _pair(crude, arm)
        is_shown = np.bincount(pair.cohort.arm, minlength=arm + 1)[[0, arm]].min() >= LEAST_SHOWN
        is_adjusted = self.adjusted and benefit.value is not None
        ratio = adjusted = None
        if is_shown and isinstance(trial.outcome, Survival):
            ratio = hazard_ratio(pair).estimate
            if is_adjusted:
                adjusted = hazard_ratio(_pair(self._weighted.take(rows[trial.design.usable]), arm)).estimate
        elif is_shown and isinstance(trial.outcome, Binary):
            samples = describe_arms(pair, trial.study)
            ratio = crude_ratios(pair, samples[arm], samples[0])[0]
            if is_adjusted:
                adjusted = adjusted_ratios(trial.outcome_evaluator.among(members), arm)[0]
        return Effect(arm=trial.cohort.arm_labels[arm], benefit=benefit, ratio=ratio, adjusted_ratio=adjusted)

    def interaction(self, parts: list[Part], place: Floats, arm: int) -> Interaction:
        cohort, effects = self.trial.cohort, [part.effects[arm - 1] for part in parts]
        difference, p_value = self._trend_in_benefit(effects, place, arm)
        crude = adjusted = None
        if cohort.cluster is None:
            crude = _trend_in_ratios([effect.ratio for effect in effects])
            adjusted = _trend_in_ratios([effect.adjusted_ratio for effect in effects])
        if crude is not None and isinstance(self.trial.outcome, Survival):
            crude = _cox_interaction(self._crude, place[cohort.known], arm)
        return Interaction(
            arm=cohort.arm_labels[arm],
            difference=difference,
            p_value=p_value,
            ratio_p_value=crude,
            adjusted_ratio_p_value=adjusted,
        )

    def _trend_in_benefit(
        self, effects: list[Effect], place: Floats, arm: int
    ) -> tuple[Estimate, float | None]:
        """The parts' benefits, regressed on their order. Parts that share clusters are not independent."""
        if lacking := [effect.benefit for effect in effects if not effect.benefit.se]:
            return Estimate(reason=lacking[0].reason), None
        evaluator, slopes = self.trial.outcome_evaluator, _slope_weights(len(effects))
        benefit, sampling = evaluator.scores.benefits[:, arm - 1], evaluator.sampling
        values, errors = np.array([(effect.benefit.value, effect.benefit.se) for effect in effects]).T
        parts = [sampling.among((place == index) * self.standing_in) for index in range(len(effects))]
        influences = np.array(
            [part.shares * (benefit - own) for part, own in zip(parts, values, strict=True)]
        )
        totals = sampling.totals(influences)
        totals /= np.maximum(np.linalg.norm(totals, axis=1, keepdims=True), np.finfo(float).tiny)
        correlation = totals @ totals.T
        np.fill_diagonal(correlation, 1)
        slope, se = (
            float(slopes @ values),
            float(np.sqrt((slopes * errors) @ correlation @ (slopes * errors))),
        )
        freedom = min(part.degrees_of_freedom(2) for part in parts)
        return student_estimate(slope, se, freedom), float(
            2 * stdtr(freedom, -abs(slope) / se)
        ) if se else None


def _without_covariates(patients: WeightedPatients) -> WeightedPatients:
    """So that taking a part copies little."""
    none = Covariates((), np.empty((len(patients.cohort), 0)))
    cohort = replace(patients.cohort, covariates=none, propensity_covariates=None, secondary={}, subgroups={})
    return replace(patients, cohort=cohort)


def _pair(patients: WeightedPatients, arm: int) -> WeightedPatients:
    return patients.take(np.isin(patients.cohort.arm, (0, arm)))


def _slope_weights(n_parts: int) -> Floats:
    """Of least squares on the parts' order. For two parts, the second less the first."""
    order = np.arange(n_parts) - (n_parts - 1) / 2
    return np.asarray(order / (order @ order))


def _trend_in_ratios(ratios: list[Estimate | None]) -> float | None:
    """From independent parts, whose intervals are normal on the log scale."""
    limits = [(ratio.lower, ratio.upper) for ratio in ratios if ratio and ratio.lower and ratio.upper]
    if len(limits) < len(ratios):
        return None
    (lower, upper), slopes = np.log(limits).T, _slope_weights(len(ratios))
    se = float(np.linalg.norm(slopes * (upper - lower) / (2 * Z_95)))
    return 2 * upper_tail(abs(slopes @ (lower + upper) / 2) / se)


def _cox_interaction(patients: WeightedPatients, place: Floats, arm: int) -> float | None:
    """Wald's test in one Cox model, of the arm, each part, and the arm times the part's order."""
    rows = ~np.isnan(place) & np.isin(patients.cohort.arm, (0, arm))
    cohort, place = patients.cohort.take(rows), place[rows]
    treated = 1.0 * (cohort.arm == arm)
    design = np.column_stack([place[:, None] == np.unique(place)[1:], treated, treated * place])
    likelihood = RiskSets(cohort.response, event_flags(cohort)).likelihood(design)
    fit = maximise(likelihood, np.zeros(design.shape[1]))
    if not fit.converged:
        return None
    _, information = likelihood(fit.coefficients)[1]()
    return 2 * upper_tail(abs(fit.coefficients[-1]) / np.sqrt(np.linalg.inv(information)[-1, -1]))
