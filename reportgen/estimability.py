"""Whether sound data can answer the study's question at all."""

import math
import re
from dataclasses import replace

import numpy as np

from reportgen.arrays import Ints
from reportgen.contracts.cautions import Caution
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study import Study, SurvivalOutcome
from reportgen.errors import NotEstimableError
from reportgen.numerics.kaplan_meier import uncensored_curve
from reportgen.outcomes import outcome_for
from reportgen.outcomes.survival import exits

LEAST_FOLLOWED = 0.05  # the least chance of being followed to the horizon that weighting can make up for
BEYOND_CHANCE = 1e-4
LEAST_IN_ARM = 10
LEAST_EVENTS = 10
LEAST_CLUSTERS_IN_ARM = 5  # with fewer, no correction makes a cluster-robust interval hold
FEW_EVENTS = 50
FEW_AT_RISK = 10


def round_down(time: float) -> float:
    """To three significant figures, for a horizon that is offered to the user."""
    if time <= 0:
        return 0.0
    digits = 2 - math.floor(math.log10(time))
    return float(round(math.floor(time * 10**digits) / 10**digits, digits))


def longest_horizon(cohort: Cohort) -> float:
    """The last time just before which every arm's Kaplan-Meier G is at least 0.05."""
    longest = math.inf
    for arm in range(cohort.n_arms):
        own = cohort.arm == arm
        curve = uncensored_curve(cohort.response[own], exits(cohort)[own])
        too_low = curve.jumps[curve.values[1:] < LEAST_FOLLOWED]
        longest = min(longest, float(too_low[0])) if len(too_low) else longest
    return longest


def one_sided_groups(group: Ints, arm: Ints, n_arms: int) -> Ints:
    """The groups that lack an arm, and are too large to lack it by chance. No weight can stand in for that arm."""
    counts = count_by_arm(group, arm, n_arms)
    share_lacking = (counts == 0) @ counts.sum(axis=0) / max(len(arm), 1)
    return np.flatnonzero((1 - share_lacking) ** counts.sum(axis=1) < BEYOND_CHANCE)


def count_by_arm(group: Ints, arm: Ints, n_arms: int) -> Ints:
    """(groups, arms)."""
    n_cells = (int(group.max(initial=0)) + 1) * n_arms
    return np.bincount(group.astype(int) * n_arms + arm, minlength=n_cells).reshape(-1, n_arms)


def require_estimable(
    cohort: Cohort, study: Study, opening: str = "The study is not estimable."
) -> list[Caution]:
    """Raise NotEstimableError with every reason, or return the cautions about a thin trial."""
    endpoints = [
        f"The endpoint “{name}” cannot be weighed. {reason}"
        for name, endpoint in study.secondary.items()
        if endpoint.weight and (reason := endpoint_obstacle(cohort, study, name))
    ]
    patients = "patients" if cohort.known.all() else "patients with a known outcome"
    cohort = cohort if cohort.known.all() else cohort.take(cohort.known)
    least = max(LEAST_IN_ARM, study.validation.folds)
    sizes = np.bincount(cohort.arm, minlength=cohort.n_arms)
    reasons = [
        f"Arm “{label}” has {size} {patients}, and at least {least} are needed."
        for label, size in zip(cohort.arm_labels, sizes, strict=True)
        if size < least
    ]
    reasons += _too_few_clusters(cohort, study) + endpoints
    cautions = []
    if sizes.min() > 0:
        count, counted = outcome_for(study.outcome).information(cohort)
        if count < LEAST_EVENTS:
            counted = re.sub(r"s\b", "", counted, count=1) if count == 1 else counted
            reasons.append(f"The study has only {count} {counted}, and at least {LEAST_EVENTS} are needed.")
        elif count < FEW_EVENTS:
            message = f"There are only {count} {counted}: the rules are unstable, and the intervals rough."
            cautions.append(Caution(code="few-events", message=message))
        if study.outcome.type == "survival":
            reasons += _unsupported_horizon(cohort, study.outcome)
            cautions += _few_at_risk(cohort, study.outcome)
    if reasons:
        raise NotEstimableError(" ".join([opening, *reasons]).strip())
    return cautions


def endpoint_obstacle(cohort: Cohort, study: Study, name: str) -> str | None:
    """Why the arms cannot be compared on a secondary endpoint. Few events are no reason: many harms are rare."""
    settings, cohort = study.secondary[name], replace(cohort, **vars(cohort.secondary[name]))
    cohort = cohort if cohort.known.all() else cohort.take(cohort.known)
    if np.bincount(cohort.arm, minlength=cohort.n_arms).min() < LEAST_IN_ARM:
        return f"It is known for fewer than {LEAST_IN_ARM} patients of an arm."
    reasons = _too_few_clusters(cohort, study)
    if settings.type == "survival":
        reasons += _unsupported_horizon(cohort, settings)
    return " ".join(reasons) or None


def _too_few_clusters(cohort: Cohort, study: Study) -> list[str]:
    if cohort.cluster is None:
        return []
    counts = np.count_nonzero(count_by_arm(cohort.cluster, cohort.arm, cohort.n_arms), axis=0)
    if counts.min() < LEAST_CLUSTERS_IN_ARM:
        return [
            f"Arm “{cohort.arm_labels[int(np.argmin(counts))]}” has patients in only {counts.min()} of the clusters "
            f"in `{study.clusters}`, and at least {LEAST_CLUSTERS_IN_ARM} are needed to tell a treatment's effect "
            "from the clusters' own differences. If patients were randomised one by one within these units, name "
            "the column under `groups` and not `clusters`."
        ]
    if (n_clusters := len(np.unique(cohort.cluster))) < study.validation.folds:
        return [f"There are only {n_clusters} clusters, so set `validation.folds` to at most that."]
    return []


def _unsupported_horizon(cohort: Cohort, outcome: SurvivalOutcome) -> list[str]:
    longest = longest_horizon(cohort)
    if outcome.horizon <= longest:
        return []
    offer = longest if float(f"{longest:g}") == longest else round_down(longest)
    return [
        f"The horizon of {outcome.horizon:g} {outcome.unit} is not supported: in an arm, the chance of being "
        f"followed that long is under {LEAST_FOLLOWED}. The longest horizon that is supported is "
        f"{offer:g} {outcome.unit}."
    ]


def _few_at_risk(cohort: Cohort, outcome: SurvivalOutcome) -> list[Caution]:
    at_risk = np.bincount(cohort.arm[cohort.response >= outcome.horizon], minlength=cohort.n_arms)
    return [
        Caution(
            code="few-at-risk",
            message=f"Arm “{label}” has {n} at risk at the horizon, so its late survival is poorly known.",
        )
        for label, n in zip(cohort.arm_labels, at_risk, strict=True)
        if n < FEW_AT_RISK
    ]
