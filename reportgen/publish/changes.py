"""Comparing two runs."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import JsonValue

from reportgen.contracts.changes import (
    ArmChange,
    Changes,
    CoefficientChange,
    CountChange,
    Diff,
    NumberChange,
    TextChange,
    ValueChange,
)
from reportgen.contracts.results import Results
from reportgen.contracts.study_methods import RuleName
from reportgen.publish.fingerprints import analysis_settings, findings_key
from reportgen.publish.folder import find_run
from reportgen.publish.stored import StoredRun
from reportgen.publish.tolerance import differences

_OFF_THE_SCALE = {"label", "horizon_as_typed", "landmarks", "range"}


def diff_runs(before: Path, after: Path) -> Diff:
    old, new = StoredRun.open(find_run(before)), StoredRun.open(find_run(after))
    old_results, new_results = old.results(), new.results()
    return Diff(
        same_findings=same_findings(old_results, new_results),
        changes=compare(old_results, new_results, look=len(new.manifest.looks)),
    )


def same_findings(before: Results, after: Results) -> bool:
    """One analysis of the same data may round differently on another processor, or after an upgrade."""
    if findings_key(before) == findings_key(after):
        return True
    if _inputs(before) != _inputs(after) or analysis_settings(before.study) != analysis_settings(after.study):
        return False
    old, new = (run.model_dump(mode="json", include={"arms", "verdict", "rules"}) for run in (before, after))
    return not any(differences(old, new))


def compare(before: Results, after: Results, look: int) -> Changes:
    both = (before, after)
    arms = _paired(*({arm.label: arm for arm in run.arms} for run in both))
    scales = [run.study.outcome.model_dump(exclude=_OFF_THE_SCALE) for run in both]
    ratios = [run.overall.hazard_ratio for run in both]
    terms = [_coefficients(run) for run in both]
    labels = {key: label for run in terms for key, (label, _) in run.items()}
    return Changes(
        look=look,
        previous_data_cut=before.study.report.data_cut,
        inputs=_differing(*map(_inputs, both)),
        settings=_differing(*(dict(_flattened(analysis_settings(run.study))) for run in both)),
        versions=_differing(before.versions, after.versions),
        same_scale=scales[0] == scales[1],
        patients=CountChange(before=before.patients.analysed, after=after.patients.analysed),
        events=CountChange(before=_events(before), after=_events(after)),
        arms=[
            ArmChange(
                label=label,
                n=CountChange(before=old.n if old else None, after=new.n if new else None),
                events=CountChange(before=old.events if old else None, after=new.events if new else None),
                mean=NumberChange(before=old.mean if old else None, after=new.mean if new else None),
            )
            for label, old, new in arms
        ],
        hazard_ratio=None if ratios == [None, None] else NumberChange(before=ratios[0], after=ratios[1]),
        verdict_before=before.verdict,
        verdict_after=after.verdict,
        values=[
            ValueChange(label=label, before=old, after=new)
            for label, old, new in _paired(*map(_values, both))
        ],
        coefficients=[
            CoefficientChange(
                rule=key[0], arm=key[1], label=labels[key], before=old and old[1], after=new and new[1]
            )
            for key, old, new in _paired(*terms)
        ],
    )


def _paired[Key, Value](
    before: Mapping[Key, Value], after: Mapping[Key, Value]
) -> Iterator[tuple[Key, Value | None, Value | None]]:
    """In the later run's order, then what only the earlier one had."""
    return ((key, before.get(key), after.get(key)) for key in dict.fromkeys([*after, *before]))


def _differing(before: Mapping[str, str], after: Mapping[str, str]) -> list[TextChange]:
    return [
        TextChange(name=name, before=old, after=new)
        for name, old, new in _paired(before, after)
        if old != new
    ]


def _flattened(settings: dict[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            if prefix == "covariates.":  # One with no options has no leaf to show for itself.
                yield prefix + key, "included"
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _inputs(results: Results) -> dict[str, str]:
    return {table.role: table.sha256 for table in results.checks.inputs}


def _events(results: Results) -> int | None:
    counts = [arm.events for arm in results.arms if arm.events is not None]
    return sum(counts) if counts else None


def _values(results: Results) -> dict[str, float | None]:
    return {policy.label: policy.value for policy in (*results.rules.values(), *results.single_arms)}


def _coefficients(results: Results) -> dict[tuple[RuleName, str, str, str], tuple[str, float]]:
    """Each one's label and value, under a key that relabelling a covariate does not change."""
    labels = {row.name: row.label for row in results.baseline}
    found = {}
    for name, rule in results.rules.items():
        for equation in rule.equations:
            found[name, equation.arm, "", ""] = "Intercept", equation.intercept
            for term in equation.terms:
                own = labels[term.covariate]
                is_shared = list(labels.values()).count(own) > 1
                shown = f"{term.label} ({term.covariate})" if is_shared else term.label
                found[name, equation.arm, term.covariate, term.label.replace(own, "", 1)] = (
                    shown,
                    term.original,
                )
    return found
