"""A later data cut holds no less than the one before. One that does is more likely a bad export than news."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reportgen.contracts.cohort import Cohort, Endpoint
from reportgen.contracts.manifest import Extent
from reportgen.contracts.results import Results
from reportgen.contracts.study import Study
from reportgen.intake.loaded import Loaded
from reportgen.publish.fingerprints import analysis_settings
from reportgen.publish.stored import StoredRun

# Corrections move a few patients between arms, so an arm has shrunk only when it loses more than both of these.
_CORRECTED_SHARE = 0.05
_CORRECTED_PATIENTS = 2
_ROUNDING = 1e-9  # of a sum of times, in another order or from another format
_NO_BEARING = {
    "label",
    "better",
    "horizon",
    "horizon_as_typed",
    "landmarks",
    "weight",
    "propensity",
    "randomised",
}


def extents_of(cohort: Cohort, study: Study) -> list[Extent]:
    whole = Endpoint(cohort.response, cohort.event)
    kind = study.outcome.type
    return [
        _extent(whole, kind),
        *(_extent(whole.take(cohort.arm == i), kind, arm=arm) for i, arm in enumerate(cohort.arm_labels)),
        *(_extent(own, study.secondary[name].type, endpoint=name) for name, own in cohort.secondary.items()),
    ]


def _extent(outcomes: Endpoint, kind: str, arm: str | None = None, endpoint: str | None = None) -> Extent:
    known = outcomes.take(~np.isnan(outcomes.response))
    events = known.response if kind == "binary" else known.event
    return Extent(
        endpoint=endpoint,
        arm=arm,
        patients=len(known.response),
        events=None if events is None else int(events.sum()),
        follow_up=float(known.response.sum()) if kind == "survival" else None,
    )


def losses(run: StoredRun, results: Results, study: Study, loaded: Loaded) -> list[str]:
    """What the data have lost since `run`, unless the study now selects or reads its patients otherwise."""
    before, after = _selection(run.study()), _selection(study)
    secondary_before, secondary_after = before.pop("secondary"), after.pop("secondary")
    tables = [{(one.role, one.sha256) for one in checks.inputs} for checks in (results.checks, loaded.checks)]
    if before != after or tables[0] == tables[1]:
        return []
    now = {(one.endpoint, one.arm): one for one in extents_of(loaded.cohort, study)}
    found: list[str] = []
    for old in run.manifest.extents or _extents_in(results):
        new = now.get((old.endpoint, old.arm))
        if new and secondary_before.get(old.endpoint) == secondary_after.get(old.endpoint):
            found += _lost(old, new)
    if not run.manifest.extents:
        found += _lost_from_risk_table(results, loaded.cohort)
    return found


def _selection(study: Study) -> dict[str, Any]:
    """The settings that decide who is analysed, and what is an event. A new seed excuses no loss."""
    settings: dict[str, Any] = analysis_settings(study)
    keys = ["id", "where", "baseline_row", "value_labels", "distinct", "missing", "groups", "clusters"]
    if study.missing.covariates == "exclude":
        keys.append("covariates")

    def bearing(section: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in section.items() if key not in _NO_BEARING}

    return {key: settings[key] for key in keys} | {
        "treatment": bearing(settings["treatment"]),
        "outcome": bearing(settings["outcome"]),
        "secondary": {name: bearing(endpoint) for name, endpoint in settings["secondary"].items()},
    }


def _lost(old: Extent, new: Extent) -> Iterator[str]:
    whose = f"{old.endpoint or old.arm}: " if old.endpoint or old.arm else ""
    measures = {"patients": "patients with an outcome", "events": "events"}
    if old.arm is None:
        measures["follow_up"] = "total follow-up"
    for key, words in measures.items():
        before, after = getattr(old, key), getattr(new, key)
        if before is None or after is None:
            continue
        allowance = max(_CORRECTED_PATIENTS, _CORRECTED_SHARE * before) if old.arm else _ROUNDING * before
        if before - after > allowance:
            yield f"{whose}{words} fell from {before:,.10g} to {after:,.10g}"


def _extents_in(results: Results) -> list[Extent]:
    """For a run whose manifest has none."""
    arms = [Extent(arm=arm.label, patients=arm.n, events=arm.events) for arm in results.arms]
    events = [arm.events for arm in arms if arm.events is not None]
    return [Extent(patients=sum(arm.patients for arm in arms), events=sum(events) if events else None), *arms]


def _lost_from_risk_table(results: Results, cohort: Cohort) -> list[str]:
    """Such a run shows its follow-up only by the patients at risk at each tick."""
    curves = [arm.curve for arm in results.arms if arm.curve]
    before = sum(sum(curve.at_risk[1:]) for curve in curves)
    after = sum(
        np.sum(cohort.response[cohort.arm == index] >= tick * (1 - _ROUNDING))
        for index, curve in enumerate(curves)
        for tick in curve.ticks[1:]
    )
    return ["follow-up fell, as the numbers at risk show"] if after < before else []
