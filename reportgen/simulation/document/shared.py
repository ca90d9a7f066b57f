"""Cells and figures that the sections have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from reportgen.contracts.base import Estimate
from reportgen.contracts.simulation import Cell, SimulationResults
from reportgen.report.blocks import Figure, Row, Table
from reportgen.report.canvas import pen_for
from reportgen.report.numbers import NE, NOT_APPLICABLE, Scale, count, fixed
from reportgen.report.plots.forest import Entry, forest
from reportgen.report.plots.lines import Panel, Series, line_panels

ERROR_NOTE = "Monte Carlo standard errors are in parentheses."
_BEST_LINEAR = "Best linear rule"
_MOST_COLUMNS = 5


def with_error(estimate: Estimate | None, decimals: int = 1) -> str:
    if estimate is None:
        return NOT_APPLICABLE
    # The space is unbreakable, to keep a figure and its error on one line.
    return (
        NE
        if estimate.value is None
        else f"{fixed(estimate.value, decimals)}\xa0({fixed(estimate.se, decimals)})"
    )


def trials_phrase(results: SimulationResults, unit: str = "percent") -> str:
    return f"Simulated data, {results.plan.replicates:,} trials for each scenario and size; {unit}"


def grouped[Summary: Cell, Key](
    cells: Iterable[Summary], key: Callable[[Summary], Key]
) -> dict[Key, list[Summary]]:
    groups: dict[Key, list[Summary]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return groups


def rows_of[Summary: Cell](cells: Sequence[Summary], figures: Callable[[Summary], list[str]]) -> list[Row]:
    """A row for each cell, which starts with its scenario and size. Several rules each get a heading."""
    by_rule, rows = grouped(cells, lambda cell: cell.rule), []
    for rule, own in by_rule.items():
        rows += [Row([rule], "group")] if len(by_rule) > 1 else []
        rows += [Row([cell.scenario, count(cell.n), *figures(cell)]) for cell in own]
    return rows


def comparison(
    results: SimulationResults,
    key: str,
    title: str,
    texts: Mapping[tuple[str, int, str], str],
    best_linear: Mapping[str, float | None] | None = None,
    unit: str = "percent",
    notes: Sequence[str] = (ERROR_NOTE,),
    subject: str = "Scenario",
) -> Table:
    """The rules side by side, from texts by scenario, size and rule. Too many for that get a row each."""
    present = {rule for *_, rule in texts}
    labels = [label for label in results.plan.rules if label in present]
    places = list(dict.fromkeys((name, n) for name, n, _ in texts))
    sizes = sorted({n for _, n in places})
    if best_linear:
        labels.append(_BEST_LINEAR)
        texts = {**texts, **{(name, n, _BEST_LINEAR): fixed(best_linear[name], 1) for name, n in places}}
    if len(labels) <= _MOST_COLUMNS or len(sizes) > len(labels):
        columns, text_columns = [subject, "Patients", *labels], 2
        rows = [
            Row([name, count(n), *(texts.get((name, n, label), NOT_APPLICABLE) for label in labels)])
            for name, n in places
        ]
    else:
        columns, text_columns, rows = [f"{subject} and rule", *(f"{n:,} patients" for n in sizes)], 1, []
        for name in dict.fromkeys(name for name, _ in places):
            rows.append(Row([name], "group"))
            rows += [
                Row([label, *(texts.get((name, n, label), NOT_APPLICABLE) for n in sizes)], "indent")
                for label in labels
                if any((name, n, label) in texts for n in sizes)
            ]
    gaps = [f"{NOT_APPLICABLE}: not simulated."] if any(NOT_APPLICABLE in row.cells for row in rows) else []
    return Table(key, title, trials_phrase(results, unit), columns, rows, [*notes, *gaps], text_columns)


def figure_of[Summary: Cell](
    results: SimulationResults,
    key: str,
    title: str,
    cells: Sequence[Summary],
    figure: Callable[[Summary], Estimate],
    axis: str,
    guides: float | dict[str, float | None],
    guide_name: str,
) -> Figure:
    """Curves against the number of patients; or, where there is only one size, a forest plot.

    `guides` is the height of a dashed line, for all scenarios or for each.
    """
    by_scenario = grouped(cells, lambda cell: cell.scenario)
    several = len({cell.rule for cell in cells}) > 1
    notes = ["Bars are 95% Monte Carlo intervals.", f"The dashed line is {guide_name}."]
    if len({cell.n for cell in cells}) > 1:
        panels = [
            Panel(
                name,
                "Patients",
                _curves(own, figure, list(results.plan.rules), several),
                reference=guides[name] if isinstance(guides, dict) else guides,
                x_ticks=sorted({cell.n for cell in own}),
                y_label=axis,
            )
            for name, own in by_scenario.items()
        ]
        height = 150 if len(panels) == 1 else 105
        drawings = line_panels(panels, across=2 if len(panels) <= 6 else 3, height=height)
    else:
        entries = [
            Entry(cell.rule, figure(cell), cell.scenario) if several else Entry(cell.scenario, figure(cell))
            for cell in cells
        ]
        guide = None if isinstance(guides, dict) else guides
        headers = (f"{count(cells[0].n)} patients", "", "Percent (95% interval)")
        edge = 100 if guide and guide > 90 else 0
        drawings = forest(entries, Scale(1), headers, axis, reference=edge, guide=guide)
        notes = notes[:1] if guide is None else notes
    description = f"{title}, for each simulated scenario and rule. This section's tables give the figures."
    return Figure(f"simulated-{key}", title, trials_phrase(results), description, drawings, notes)


def _curves[Summary: Cell](
    cells: Sequence[Summary], figure: Callable[[Summary], Estimate], labels: list[str], named: bool
) -> list[Series]:
    """One scenario's rules, each moved a little sideways so that their bars do not hide each other."""
    by_rule = grouped(cells, lambda cell: cell.rule)
    step = (cells[-1].n - cells[0].n) * min(0.02, 0.12 / len(by_rule))
    curves = []
    for place, (rule, own) in enumerate(by_rule.items()):
        estimates = [figure(cell) for cell in own]
        curves.append(
            Series(
                [cell.n + step * (place - (len(by_rule) - 1) / 2) for cell in own],
                [each.value for each in estimates],
                [each.lower for each in estimates],
                [each.upper for each in estimates],
                rule if named else "",
                pen_for(labels.index(rule) + 1),
                "bars",
            )
        )
    return curves


def burden_note(results: SimulationResults) -> str | None:
    settings = [variant.settings for variant in results.plan.rules.values()]
    if not any(each.min_benefit or each.max_share < 1 for each in settings):
        return None
    return "These figures ignore the plan's least benefit and cap. The verdict's gains allow for them."
