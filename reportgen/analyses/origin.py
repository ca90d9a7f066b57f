"""What a rule remembers of its study when it is saved, and how that compares with the study that later tests it."""

from collections.abc import Iterator

import numpy as np

from reportgen.analyses.subgroups import benefit_among
from reportgen.arrays import Floats
from reportgen.contracts.cautions import Caution
from reportgen.contracts.cohort import CovariateSpec, Stated
from reportgen.contracts.confirmation import (
    CalibrationBand,
    Distribution,
    PopulationRow,
    Provenance,
    StatedResult,
)
from reportgen.contracts.forms import DAYS_IN
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.privacy import coarse_range, may_summarise
from reportgen.contracts.study import Study
from reportgen.learning.benefit_sample import benefit_sample
from reportgen.learning.training import TrainingSet
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.fingerprint import Fingerprint
from reportgen.policies.origin import Baseline, Forecast, Origin
from reportgen.policies.policy import Policy
from reportgen.stated import OWN_PATIENTS, Fixed, with_gaps
from reportgen.trial import Trial
from reportgen.version import __version__

_LEAST_IN_BAND = 20


def origins(trial: Trial, policies: dict[str, Policy]) -> dict[str, Origin]:
    """Each rule has a fingerprint of all the covariates, and one of its own, since a new file may have only those."""
    if not policies:
        return {}
    cohort, covariates = trial.cohort, trial.cohort.covariates
    baseline = [
        Baseline(covariate=spec, distribution=_distribution(spec, values))
        for spec, values in zip(covariates.specs, covariates.values.T, strict=True)
    ]
    is_of_outcome = not trial.weighted_endpoints  # a forecast of the utility could not be checked
    everything = tuple(sorted(covariates.names))
    needed = {name: tuple(sorted(own.name for own in policy.covariates)) for name, policy in policies.items()}
    fingerprints = {
        names: Fingerprint.of(covariates.only(names), cohort, trial.design.propensity)
        for names in {everything, *needed.values()}
    }
    return {
        name: Origin(
            provenance=_provenance(trial.study, name, len(cohort)),
            baseline=baseline,
            forecasts=_forecasts(trial.training, policy) if is_of_outcome else [],
            fingerprints=[
                fingerprints[names] for names in dict.fromkeys([everything, needed[name]]) if names
            ],
        )
        for name, policy in policies.items()
    }


def _provenance(study: Study, name: str, n: int) -> Provenance:
    outcome = study.outcome
    return Provenance(
        title=study.title,
        method=study.rules.label(name),
        version=__version__,
        n=n,
        outcome=outcome.type,
        outcome_label=outcome.label or outcome.columns[0],
        better=outcome.better,
        unit=None if outcome.type == "binary" else outcome.unit,
        horizon=outcome.horizon if outcome.type == "survival" else None,
        competing=outcome.type == "survival" and bool(outcome.competing),
    )


def _distribution(spec: CovariateSpec, values: Floats) -> Distribution:
    known = np.sort(values[~np.isnan(values)])
    if not may_summarise(known):
        return Distribution()
    if spec.levels is None:
        return Distribution(
            mean=known.mean(), sd=known.std(ddof=1), median=np.median(known), range=coarse_range(known)
        )
    counts = dict(zip(spec.levels, np.bincount(known.astype(int), minlength=len(spec.levels)), strict=False))
    shares = {level: n / len(known) for level, n in counts.items() if n >= LEAST_SHOWN or not n}
    return Distribution(shares=shares, commonest=max(counts, key=lambda level: counts[level]))


def _forecasts(training: TrainingSet, policy: Policy) -> list[Forecast]:
    if not policy.uses():
        return []
    sample = benefit_sample(training)
    columns = [sample.features.positions[covariate.name] for covariate in policy.covariates]
    features = Features(policy.covariates, sample.features.values[:, columns])
    scores, forecasts = policy.score_matrix(features), []
    for arm in range(1, len(policy.arms)):
        cuts = _band_cuts(scores[:, arm])
        band = np.searchsorted(cuts, scores[:, arm])
        benefits = np.bincount(band, sample.weights * sample.benefits[:, arm]) / np.bincount(
            band, sample.weights
        )
        forecasts.append(Forecast(cuts=cuts, benefits=np.nan_to_num(benefits).tolist()))
    return forecasts


def _band_cuts(score: Floats) -> list[float]:
    """Zero, where the advice changes, and a round number near the middle of each side; if the bands are not small."""
    middles = [float(f"{np.median(side):.2g}") for side in (score[score <= 0], score[score > 0]) if len(side)]
    cuts: list[float] = []
    for cut in (0.0, *middles):
        wider = sorted([*cuts, cut])
        if np.bincount(np.searchsorted(wider, score), minlength=len(wider) + 1).min() >= _LEAST_IN_BAND:
            cuts = wider
    return cuts


def describe_stated(trial: Trial, name: str, fixed: Fixed) -> StatedResult:
    stated, stand_in = trial.cohort.stated[name], fixed.recommended.stand_in
    is_fitted, origin = fixed.overlap is not None, stated.rule.origin
    is_rationed = (fixed.recommended.arms != fixed.wanted).any()
    return StatedResult(
        fitted=is_fitted,
        unscored=int(stated.unscorable.sum()),
        imputed=int(np.sum(with_gaps(stated) & ~stated.unscorable)) if is_fitted else 0,
        stood_in_for=stand_in is not None,
        wanted_share=np.average(fixed.wanted, weights=stand_in) if is_rationed else None,
        provenance=origin.provenance if origin else None,
        overlap=fixed.overlap,
        populations=list(_populations(stated)) if is_fitted else [],
        calibration=list(_calibration(trial, stated, fixed)) if is_fitted else [],
    )


def _populations(stated: Stated) -> Iterator[PopulationRow]:
    if origin := stated.rule.origin:
        remembered = {own.covariate.name: own.distribution for own in origin.baseline}
    else:
        remembered = {own.name: _from_fill_and_range(own) for own in stated.rule.covariates}
    for spec, values in zip(stated.baseline.specs, stated.baseline.values.T, strict=True):
        there, here = remembered[spec.name], _distribution(spec, values)
        outside = None
        if there.range and may_summarise(values):
            outside = np.sum((values < there.range[0]) | (values > there.range[1])) / np.sum(
                ~np.isnan(values)
            )
        yield PopulationRow(
            label=spec.label,
            unit=spec.unit,
            there=there,
            here=here,
            difference=_standardised_difference(there, here),
            outside_range=outside,
        )


def _from_fill_and_range(covariate: RuleCovariate) -> Distribution:
    if isinstance(covariate.fill, str):
        return Distribution(commonest=covariate.fill)
    if covariate.low is None or covariate.high is None:
        return Distribution(median=covariate.fill)
    # Format 1 stored two patients' own values as the range, so it is rounded outwards before it is shown.
    ends = np.linspace(covariate.low, covariate.high, LEAST_SHOWN)
    return Distribution(median=covariate.fill, range=coarse_range(ends))


def _standardised_difference(there: Distribution, here: Distribution) -> float | None:
    gaps_and_variances = []
    if there.mean is not None and here.mean is not None:
        gaps_and_variances.append((here.mean - there.mean, (there.sd or 0) ** 2 + (here.sd or 0) ** 2))
    for level, old in (there.shares or {}).items():
        if (new := (here.shares or {}).get(level)) is not None:
            gaps_and_variances.append((new - old, old * (1 - old) + new * (1 - new)))
    differences = [gap / (variance / 2) ** 0.5 for gap, variance in gaps_and_variances if variance]
    return max(reversed(differences), key=lambda own: round(abs(own), 9), default=None)


def _calibration(trial: Trial, stated: Stated, fixed: Fixed) -> Iterator[CalibrationBand]:
    """Forecasts are against the rule's own control. Between two arms, the other order only turns them."""
    if fixed.recommended.obstacle or not stated.rule.uses():
        return
    origin, stand_in = stated.rule.origin, fixed.recommended.stand_in
    weights = ~stated.unscorable * (1.0 if stand_in is None else stand_in)
    factor = _in_this_unit(origin.provenance, trial.study) if origin else None
    for arm in range(1, trial.cohort.n_arms):
        score, forecast = fixed.scores[:, arm], _forecast(stated, arm)
        cuts = forecast.cuts if forecast else _band_cuts(score[weights > 0])
        ends: list[float | None] = [None, *cuts, None]
        for band in range(len(cuts) + 1):
            members = weights * (np.searchsorted(cuts, score) == band)
            yield CalibrationBand(
                arm=trial.cohort.arm_labels[arm],
                above=ends[band],
                at_most=ends[band + 1],
                n=int(np.count_nonzero(members)),
                predicted=factor * forecast.benefits[band] if forecast and factor else None,
                observed=benefit_among(trial, members, arm),
            )


def _forecast(stated: Stated, arm: int) -> Forecast | None:
    origin = stated.rule.origin
    if not origin or not origin.forecasts:
        return None
    if stated.arms[0] == 0:
        return origin.forecasts[stated.arms.index(arm) - 1]
    if stated.arms[0] != arm:
        return None
    own = origin.forecasts[stated.arms.index(0) - 1]
    return Forecast(cuts=[0.0 - cut for cut in own.cuts[::-1]], benefits=[-b for b in own.benefits[::-1]])


def _in_this_unit(there: Provenance, study: Study) -> float | None:
    """What turns a benefit there into one here. None if the two outcomes are not on one scale."""
    here = study.outcome
    if there.outcome != here.type:
        return None
    if here.type == "survival":
        if there.competing != bool(here.competing):
            return None
        factor = DAYS_IN.get(there.unit or "", 0.0) / DAYS_IN[here.unit]
        return factor if np.isclose((there.horizon or 0) * factor, here.horizon, rtol=0.01) else None
    return 1.0 if here.type == "binary" or there.unit == here.unit else None


def stated_cautions(trial: Trial, rules: dict[str, Fixed]) -> Iterator[Caution]:
    for name, stated in trial.cohort.stated.items():
        fixed = rules[name]
        if fixed.overlap == "found":
            yield Caution(code="rule-overlap", message=f"“{name}” gets no verdict. {OWN_PATIENTS}")
        elif fixed.overlap == "unconfirmed":
            what = (
                "Any overlap of patients"
                if stated.rule.origin
                else "Its origin, and any overlap of patients,"
            )
            message = (
                f"“{name}” is taken to have been fitted to other patients. {what} could not be confirmed."
            )
            yield Caution(code="rule-origin", message=message)
        if fixed.recommended.stand_in is not None:
            message = (
                f"{with_gaps(stated).sum():,} of the patients lack a value that “{name}” needs. The others were "
                "weighted to stand for them, which assumes that the values are missing at random."
            )
            yield Caution(code="unscored-patients", message=message)
        elif stated.unscorable.any():
            message = (
                f"“{name}” cannot score {stated.unscorable.sum():,} of the patients. They stay in the "
                f"comparison, and count as recommended “{trial.cohort.arm_labels[0]}”."
            )
            yield Caution(code="unscored-patients", message=message)
