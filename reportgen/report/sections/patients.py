"""Who was analysed."""

from collections.abc import Iterator

from reportgen.contracts.checks import Exclusion
from reportgen.contracts.descriptives import BaselineRow, NumericSummary
from reportgen.contracts.results import Results
from reportgen.report.blocks import Block, Figure, Paragraph, Row, Table
from reportgen.report.numbers import (
    NE,
    Scale,
    count,
    count_of,
    counted,
    decimals_for,
)
from reportgen.report.plots.flow import flow
from reportgen.report.wording import Wording, joined, with_unit


def blocks(results: Results, words: Wording) -> Iterator[Block]:
    patients, follow_up = results.patients, results.overall.median_follow_up
    incomplete = sum(bool(row.missing[-1]) for row in results.baseline)
    yield Paragraph(
        joined(
            f"All {count(patients.read)} rows read were analysed."
            if patients.read == patients.analysed
            else f"Of {count(patients.read)} rows read, {count(patients.analysed)} patients were analysed.",
            f"Values were missing for {incomplete} of {counted(len(results.baseline), 'covariate')}, and "
            "were filled in from the training patients."
            if incomplete
            else "No covariate was missing for any of them.",
            f"Median follow-up, by reverse Kaplan-Meier, was {words.difference(follow_up)}."
            if follow_up
            else None,
        )
    )
    yield _flow(results, words)
    sizes = [*(arm.n for arm in results.arms), patients.analysed]
    yield Table(
        "baseline",
        "Baseline characteristics",
        words.everyone,
        [
            "Characteristic",
            *(f"{arm}\nN = {count(n)}" for arm, n in zip([*words.arms, "All"], sizes, strict=True)),
        ],
        [row for covariate in results.baseline for row in _baseline_rows(covariate, sizes)],
        [
            "Levels show n (% of the column's N). SD: standard deviation. Q1, Q3: quartiles, as SAS "
            "defines them by default (R's type 2). Summaries are of the values recorded, before any "
            "imputation."
        ],
    )


def _flow(results: Results, words: Wording) -> Figure:
    def line(exclusion: Exclusion) -> str:
        counts = zip(words.arms, exclusion.by_arm or (), strict=False)
        by_arm = "; ".join(f"{arm}: {count(n)}" for arm, n in counts)
        return joined(f"{exclusion.reason}: {count(exclusion.n)}", by_arm and f"({by_arm})")

    patients = results.patients
    left_out = patients.read - patients.analysed
    exclusions = [f"Left out: {count(left_out) if left_out else 'none'}"]
    exclusions += [line(exclusion) for exclusion in results.checks.exclusions if exclusion.n]
    arms = [
        [
            arm.label + " (control)" * (index == 0),
            counted(arm.n, "patient"),
            *([] if arm.events is None else [counted(arm.events, "event")]),
        ]
        for index, arm in enumerate(results.arms)
    ]
    read, analysed = f"Rows read: {count(patients.read)}", f"Analysed: {count(patients.analysed)}"
    description = ". ".join([read, *exclusions, analysed, *(", ".join(lines) for lines in arms)])
    return Figure(
        "patient-flow",
        "Flow of patients",
        "Every row of the data. Each is counted at its first reason for exclusion.",
        f"Flow diagram. {description}.",
        flow(read, exclusions, analysed, arms),
    )


def _baseline_rows(row: BaselineRow, sizes: list[int]) -> Iterator[Row]:
    def counts(label: str, by_arm: list[int]) -> Row:
        return Row([label, *map(count_of, by_arm, sizes, strict=False)], "indent")

    yield Row([with_unit(row.label, row.unit)], "group")
    if row.numeric:
        scale = Scale(decimals_for(0.3 * (row.numeric[-1].sd or 1.0), 2))
        means = (NE if one.mean is None else f"{scale(one.mean)} ({scale(one.sd)})" for one in row.numeric)
        yield Row(["Mean (SD)", *means], "indent")
        if all(value.is_integer() for one in row.numeric for value in one.quartiles or ()):
            scale = Scale(0)
        yield Row(["Median (Q1, Q3)", *(_quartiles(one, scale) for one in row.numeric)], "indent")
    yield from (counts(level, by_arm) for level, by_arm in (row.levels or {}).items())
    if row.missing[-1]:
        yield counts("Missing", row.missing)


def _quartiles(summary: NumericSummary, scale: Scale) -> str:
    return "{1} ({0}, {2})".format(*map(scale, summary.quartiles)) if summary.quartiles else NE
