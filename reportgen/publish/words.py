"""A run, and the difference between two, in a few lines for a terminal."""

from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.contracts.changes import CountChange, Diff, NumberChange
from reportgen.contracts.findings import Verdict
from reportgen.contracts.study import Outcome

if TYPE_CHECKING:
    from reportgen.publish.job import Published

ACTIONS = {
    "fitted": "Published",
    "rendered": "The analysis is unchanged, so nothing was refitted. Published",
    "current": "Nothing has changed, so nothing was refitted. The report is current:",
}
MEASURES = {"least-lead": "least lead over the arms", "fold-favoured": "lead over each fold's favoured arm"}
VERDICTS = {
    "gain": "choosing treatment by the rule did better",
    "inconclusive": "no evidence that choosing treatment by the rule helps",
    "no-worthwhile-gain": "a worthwhile gain from the rule is ruled out",
    "not-estimable": "the data cannot say whether the rule helps",
}


def run_in_words(published: Published) -> str:
    results, directory = published.results, published.directory
    verdict = results.verdict
    lines = [f"Verdict [{verdict.code}]: {VERDICTS[verdict.code]}."]
    if verdict.gain is not None:
        lines.append(
            f"  Held-out gain of {results.rules[verdict.rule].label}: "
            f"{gain_in_words(verdict, _unit(results.study.outcome))}."
        )
    if verdict.reason:
        lines.append(f"  {verdict.reason}")
    if verdict.ceiling is not None:
        most = f"{_number(verdict.ceiling, 3)} {_unit(results.study.outcome)}".strip()
        lines.append(f"  The best linear rule could gain at most {most} (one-sided 95% bound).")
    if directory.is_relative_to(Path.cwd()):
        directory = directory.relative_to(Path.cwd())
    lines.append(f"{ACTIONS[published.action]} {directory}")
    documents = sorted({*published.directory.glob("report.*"), *published.directory.glob("*.docx")})
    return "\n".join(lines + [f"  {directory / path.name}" for path in documents])


def diff_in_words(diff: Diff) -> str:
    changes = diff.changes
    before, after = changes.verdict_before, changes.verdict_after
    counts: list[tuple[str, CountChange | NumberChange]] = [("patients", changes.patients)]
    counts.append(("events", changes.events))
    for arm in changes.arms:
        counts += [(f"{arm.label}: {name}", getattr(arm, key)) for name, key in _ARM_ROWS]
    sections = {
        "Data": [
            (table.name, (table.before or "-")[:12], (table.after or "-")[:12]) for table in changes.inputs
        ],
        "Settings": [(item.name, item.before or "-", item.after or "-") for item in changes.settings],
        "Versions": [(item.name, item.before or "-", item.after or "-") for item in changes.versions],
        "Patients": [_row(name, change) for name, change in counts],
        "Overall effect": [_row("hazard ratio", changes.hazard_ratio)] if changes.hazard_ratio else [],
        "Verdict": [
            ("code", before.code, after.code),
            ("rule", before.rule, after.rule),
            *_gain_rows(before, after),
        ],
        "Held-out values": [_row(value.label, value) for value in changes.values],
        "Coefficients": [
            _row(f"{term.rule}, {term.arm}: {term.label}", term) for term in changes.coefficients
        ],
    }
    lines = ["The findings are the same." if diff.same_findings else "The findings differ."]
    if not changes.same_scale:
        lines.append("The outcome is defined differently, so the two runs' values are not on one scale.")
    if before.measure != after.measure:
        lines.append(
            "The gain is defined differently in the two runs' formats, so the gains are not compared."
        )
    if before.code == after.code and not diff.same_findings:
        lines.append(f"The verdict is still {after.code}.")
    for title, rows in sections.items():
        if rows := [row for row in rows if row[1] != row[2]]:
            names, olds = (max(len(row[column]) for row in rows) for column in (0, 1))
            lines += ["", title, *(f"  {name:<{names}}  {old:>{olds}} -> {new}" for name, old, new in rows)]
    return "\n".join(lines)


_ARM_ROWS = (("patients", "n"), ("events", "events"), ("mean", "mean"))


def _gain_rows(before: Verdict, after: Verdict) -> list[tuple[str, str, str]]:
    if before.measure == after.measure:
        return [("gain", gain_in_words(before), gain_in_words(after))]
    return [
        (MEASURES[before.measure], gain_in_words(before), "-"),
        (MEASURES[after.measure], "-", gain_in_words(after)),
    ]


def _row(name: str, change: CountChange | NumberChange) -> tuple[str, str, str]:
    return name, _number(change.before), _number(change.after)


def _number(value: float | None, digits: int = 4) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value + 0:.{digits}g}"


def gain_in_words(verdict: Verdict, unit: str = "") -> str:
    if verdict.gain is None:
        return "NE"
    gain, lower, upper = (_number(value, 3) for value in (verdict.gain, verdict.lower, verdict.upper))
    interval = "" if verdict.lower is None else f" (95% CI {lower} to {upper})"
    return f"{gain} {unit}".rstrip() + interval


def _unit(outcome: Outcome) -> str:
    return "in probability" if outcome.type == "binary" else outcome.unit or ""
