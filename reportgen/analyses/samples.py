"""The outcome of a set of patients."""

from typing import Any

import numpy as np

from reportgen.analyses.curves import SurvivalTable
from reportgen.analyses.weighted import WeightedPatients
from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.descriptives import Distribution, Landmark, Sample
from reportgen.contracts.durations import time_ticks
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.privacy import coarse_range, may_summarise
from reportgen.contracts.study import Study, SurvivalOutcome
from reportgen.numerics.intervals import within
from reportgen.outcomes import Competing

_HORIZONS_DRAWN = 2  # a few long survivors would otherwise squeeze the period that matters
_HISTOGRAM_BINS = 24


def quartiles(values: Floats) -> tuple[float, float, float]:
    lower, middle, upper = np.quantile(values, [0.25, 0.5, 0.75], method="averaged_inverted_cdf")
    return float(lower), float(middle), float(upper)


def standard_deviation(values: Floats) -> float | None:
    return float(values.std(ddof=1)) if len(values) > 1 else None


def landmarks_of(outcome: SurvivalOutcome) -> list[float]:
    return [outcome.horizon] if outcome.landmarks is None else outcome.landmarks


def describe_arms(whole: WeightedPatients, study: Study) -> list[Sample]:
    arms = enumerate(whole.cohort.arm_labels)
    return [describe_sample(label, whole, whole.cohort.arm == arm, study) for arm, label in arms]


def describe_sample(label: str, whole: WeightedPatients, rows: Bools, study: Study) -> Sample:
    """Axes come from the `whole`, so that samples can be drawn together. Counts are never weighted."""
    patients, settings = whole.take(rows), study.outcome
    cohort = patients.cohort
    is_shown = may_summarise(cohort.response)
    mean = (
        mean_of(patients)
        if is_shown
        else Estimate(reason=f"There are fewer than {LEAST_SHOWN} such patients.")
    )
    extras: dict[str, Any] = {}
    if is_shown and settings.type == "survival":
        table = SurvivalTable.of(patients, landmarks_of(settings))
        end = min(float(whole.cohort.response.max()), _HORIZONS_DRAWN * settings.horizon)
        end = end if whole.followed is None else settings.horizon
        extras["median"] = table.median()
        extras["at_risk_at_horizon"] = int(np.sum(cohort.response >= settings.horizon))
        extras["curve"] = table.curve(label, cohort, time_ticks(end, settings.unit), end)
        extras["landmarks"] = [
            Landmark(time=time, estimate=table.at(time)) for time in landmarks_of(settings)
        ]
    elif is_shown and settings.type == "continuous":
        edges = np.histogram_bin_edges([], _HISTOGRAM_BINS, coarse_range(whole.cohort.response))
        extras["distribution"] = Distribution(
            edges=edges.tolist(),
            counts=np.histogram(np.clip(cohort.response, edges[0], edges[-1]), edges)[0].tolist(),
            quartiles=quartiles(cohort.response),
            sd=standard_deviation(cohort.response),
        )
    if isinstance(whole.outcome, Competing):
        extras["time_lost"], mean = mean, Estimate(reason="With competing events, see the time lost.")
    return Sample(
        label=label,
        n=len(cohort),
        events=whole.outcome.n_events(cohort),
        mean=mean.value,
        se=mean.se,
        lower=mean.lower,
        upper=mean.upper,
        reason=mean.reason,
        **extras,
    )


def mean_of(patients: WeightedPatients) -> Estimate:
    plain = patients.outcome.mean(patients.cohort)
    if patients.is_plain or plain.value is None:
        return plain
    value, influence = patients.mean()
    if np.abs(influence).max() <= 1e-12 * abs(value):
        return Estimate(value=value, reason="The outcome does not vary, so there is no interval.")
    return within(patients.estimate(value, influence), *patients.outcome.limits)
