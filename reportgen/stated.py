"""A rule that was fixed in advance, applied to the trial's patients. It is never refitted or rescaled."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import Stated
from reportgen.contracts.confirmation import Overlap
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.study import Study
from reportgen.evaluation import Recommendations
from reportgen.policies.policy import Policy
from reportgen.trial import Trial

OWN_PATIENTS = (
    "The rule was fitted to these same patients, or to many of them, so testing it here would flatter it. "
    "Test it on other patients."
)
_TELLING_EXTREMES = 3  # that few patients share: another trial would hardly repeat so many, and every median


@dataclass(frozen=True)
class Fixed:
    """Arms are numbered as in the study."""

    policy: Policy
    scores: Floats  # (n, arms) against control
    wanted: Ints  # (n,) before any cap
    recommended: Recommendations
    overlap: Overlap | None


def fixed_rule(trial: Trial, name: str, population: Floats | None = None) -> Fixed:
    """A patient whom it cannot score gets control. Any cap is met among the patients weighted by `population`.

    Gaps that differ by arm arose after baseline. To send those patients anywhere would bias the comparison, so the
    others stand in for them.
    """
    stated = trial.cohort.stated[name]
    scores, wanted = applied(stated)
    stand_in = trial.stand_in_weights(with_gaps(stated))
    weights = trial.design.weights if population is None else population
    weights = weights if stand_in is None else weights * stand_in
    arms = rationed(trial.study, wanted, scores[:, 1], weights / weights.sum())
    overlap = _overlap(trial, stated)
    recommended = Recommendations(
        arms,
        refitted=False,
        tailored_share=float(np.ptp(wanted) > 0 or (np.ptp(arms) > 0 and np.ptp(scores[:, 1]) > 0)),
        stand_in=stand_in,
        obstacle=OWN_PATIENTS if overlap == "found" else None,
    )
    return Fixed(stated.rule, scores, wanted, recommended, overlap)


def applied(stated: Stated) -> tuple[Floats, Ints]:
    """(n, arms) the scores against the study's control, and (n,) the arms before any cap."""
    features = stated.rule.features(stated.patients)
    own = stated.rule.score_matrix(features)
    wanted = np.where(stated.unscorable, 0, np.take(stated.arms, stated.rule.choose(features, own)))
    scores = own[:, np.argsort(stated.arms)]
    scores = scores - scores[:, :1]
    scores[stated.unscorable, 1:] = np.minimum(scores[:, 1:].min(axis=0), 0)
    return scores, wanted.astype(np.int8)


def with_gaps(stated: Stated) -> Bools:
    """(n,) those who lack a value that the rule uses, or whom it cannot score."""
    used = stated.patients.only(sorted(stated.rule.uses()))
    return np.asarray(np.isnan(used.values).any(axis=1) | stated.unscorable)


def rationed(study: Study, wanted: Ints, score: Floats, shares: Floats) -> Ints:
    """(repeats, n): the highest scores go first, and each repeat draws its own lots among ties."""
    cap, validation = study.rules.max_share * (1 + 1e-12), study.validation
    if study.rules.max_share == 1 or shares @ wanted <= cap:
        return wanted[None]
    rng, queue = np.random.default_rng(validation.seed), np.flatnonzero(wanted)
    arms = np.zeros((validation.repeats or 1, len(wanted)), np.int8)
    for repeat in arms:
        order = queue[np.lexsort([rng.random(len(queue)), -score[queue]])]
        repeat[order[np.cumsum(shares[order]) <= cap]] = 1
    return arms


def _overlap(trial: Trial, stated: Stated) -> Overlap | None:
    if stated.rule.kind == "conditions":
        return None
    if stated.rule.origin is None:
        return "found" if _has_same_extremes(stated) else "unconfirmed"
    readable = [
        own for own in stated.rule.origin.fingerprints if set(own.columns) <= set(stated.baseline.names)
    ]
    for own in readable:
        if own.recognises(stated.baseline.only(own.columns), trial.cohort, trial.design.propensity):
            return "found"
    return "none-found" if any(own.bits for own in readable) else "unconfirmed"


def _has_same_extremes(stated: Stated) -> bool:
    """A rule of format 1 has no fingerprint, but it has each number's exact median and range."""
    telling = 0
    for covariate, values in zip(stated.rule.covariates, stated.patients.values.T, strict=True):
        known = values[~np.isnan(values)]
        if covariate.low is None or covariate.high is None or not len(known):
            continue
        stored = [covariate.low, float(covariate.fill), covariate.high]
        if not np.allclose(np.quantile(known, [0, 0.5, 1]), stored, rtol=1e-6, atol=0):
            return False
        telling += sum(np.sum(known == end) < LEAST_SHOWN for end in (known.min(), known.max()))
    return telling >= _TELLING_EXTREMES
