"""Forest plots and bar charts: a label, an interval and its figures on each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from matplotlib.axes import Axes

from reportgen.contracts.base import Estimate
from reportgen.report.numbers import Scale
from reportgen.report.style import (
    ACCENT,
    GUIDE,
    INK,
    LINE,
    MUTED,
    RULE,
    TICKS,
    Drawing,
    label_x,
    numbered,
    pen,
    text_height,
)
from reportgen.report.typeface import PAGE_WIDTH, text_width, wrap

_GAP = 10.0
_INDENT = 9.0
_NARROWEST_PLOT = 115.0
_NARROWEST_LABELS = 60.0


@dataclass(frozen=True)
class Item:
    label: str
    estimate: Estimate
    group: str = ""
    """A heading, shown above the first of the items that share it."""
    before: Sequence[str] = ()
    """Short columns between the label and the plot, such as the number of patients."""
    after: Sequence[str] = ()
    """Columns after the estimate's own figures."""
    tests: Sequence[str] = ()
    """Beside the group's heading, in the columns from the estimate's own."""
    strong: bool = False
    shadow: Estimate | None = None
    """A second estimate, such as a shrunken one, drawn hollow."""
    bar: int | None = None
    """Draws a bar from zero, in this arm's colour."""


def draw(
    items: Sequence[Item],
    room: float,
    *,
    scale: Scale,
    headers: Sequence[str],
    axis: str,
    reference: float = 0.0,
    guide: float | None = None,
) -> Iterator[Drawing]:
    """`headers` name the label, `before`, the figures and `after`. `reference` is solid, and `guide` dashed."""
    cells = [[*item.before, scale.estimate(item.estimate), *item.after] for item in items]
    widths = [
        _GAP
        + max(
            _width(header, True),
            *(_width(row[at], item.strong) for item, row in zip(items, cells, strict=True)),
        )
        for at, header in enumerate(headers[1:])
    ]
    wanted = max(_width(headers[0], True), *(_width(item.label, item.strong) + _INDENT for item in items))
    labels = max(_NARROWEST_LABELS, min(wanted + 1, PAGE_WIDTH - sum(widths) - _NARROWEST_PLOT - 2 * _GAP))
    n_before = len(items[0].before)
    left = labels + sum(widths[:n_before]) + 1.5 * _GAP
    width = PAGE_WIDTH - labels - sum(widths) - 2 * _GAP
    edges = [
        labels + sum(widths[: at + 1]) + (at >= n_before) * (width + 2 * _GAP - 1)
        for at in range(len(widths))
    ]
    head = 3 + LINE * max(len(header.split("\n")) for header in headers)
    axis_width = 2 * min(left + width / 2, PAGE_WIDTH - left - width / 2)
    foot = TICKS + text_height(axis, axis_width) + 2
    factor = 10**scale.power
    ends = [end for item in items for end in _ends(item)] + [reference] + [guide] * (guide is not None)
    limits = [factor * end for end in ends if end is not None]

    for part in _parts(items, labels, room - head - foot):
        height = sum(_heights(part, labels)) + 3
        drawing = Drawing(head + height + foot)
        for x, header in zip([0, *edges], headers, strict=True):
            lines = header.split("\n")
            drawing.write(x, head - 3 - LINE * len(lines), lines, weight="bold", ha="right" if x else "left")
        top, middles = head, []
        for index, (item, own) in enumerate(zip(part, _heights(part, labels), strict=True)):
            heading = _heading(part, index)
            drawing.write(0, top + 1, heading, weight="bold", zorder=2)
            for x, test in zip(edges[n_before:], item.tests if heading else (), strict=False):
                drawing.write(x, top + 1, [test], ha="right", color=MUTED)
            indent, weight = _INDENT * bool(item.group), "bold" if item.strong else "normal"
            lines = wrap(item.label, labels - indent, item.strong)
            middle = top + (own + LINE * len(heading)) / 2
            drawing.write(indent, middle - LINE * len(lines) / 2, lines, weight=weight)
            for at, (x, cell) in enumerate(zip(edges, cells[items.index(item)], strict=True)):
                colour = MUTED if at < n_before else INK
                drawing.write(x, middle - LINE / 2, [cell], ha="right", weight=weight, color=colour)
            middles.append(middle - head)
            top += own
        axes = drawing.place(left, head, width, height)
        axes.update_datalim([(limit, 0) for limit in limits])
        axes.set(ylim=(height, 0), facecolor="none")
        axes.yaxis.set_visible(False)
        axes.spines.left.set_visible(False)
        axes.axvline(factor * reference, color=RULE, linewidth=0.7, clip_on=False)
        if guide is not None:
            axes.axvline(factor * guide, **GUIDE, clip_on=False)
        _marks(axes, part, middles, factor)
        numbered(axes.xaxis, 4 if width < 2 * _NARROWEST_PLOT else 6)
        label_x(axes, axis, axis_width)
        yield drawing


def _width(text: str, bold: bool) -> float:
    return max(text_width(line, bold) for line in text.split("\n"))


def _ends(item: Item) -> list[float | None]:
    return [item.estimate.value, item.estimate.lower, item.estimate.upper, (item.shadow or Estimate()).value]


def _marks(axes: Axes, items: Sequence[Item], heights: Sequence[float], factor: float) -> None:
    known = [(item, y) for item, y in zip(items, heights, strict=True) if item.estimate.value is not None]
    for item, y in known:
        if item.bar is not None:
            length = factor * (item.estimate.value or 0)
            axes.barh(y, length, LINE + 2, color=pen(item.bar)["color"], alpha=0.45, clip_on=False)
    intervals(axes, [(item.estimate, y) for item, y in known if not item.strong], factor)
    intervals(axes, [(item.estimate, y) for item, y in known if item.strong], factor, INK, "D")
    if shadows := [
        (factor * item.shadow.value, y) for item, y in known if item.shadow and item.shadow.value is not None
    ]:
        axes.plot(*zip(*shadows, strict=True), "o", color=pen(2)["color"], mfc="white", mew=1, clip_on=False)


def intervals(
    axes: Axes, rows: Sequence[tuple[Estimate, float]], factor: float, colour: str = ACCENT, marker: str = "s"
) -> None:
    """Each estimate, times `factor`, as a marker on a horizontal line at its height."""
    gap = float("nan")
    spans = [
        point
        for one, y in rows
        if one.lower is not None and one.upper is not None
        for point in ((factor * one.lower, y), (factor * one.upper, y), (gap, gap))
    ]
    if spans:
        axes.plot(*zip(*spans, strict=True), color=colour, linewidth=1.1, clip_on=False)
    if points := [(factor * one.value, y) for one, y in rows if one.value is not None]:
        axes.plot(*zip(*points, strict=True), marker, color=colour, clip_on=False)


def _heading(items: Sequence[Item], index: int) -> list[str]:
    group = items[index].group
    opens = group and (index == 0 or items[index - 1].group != group)
    return wrap(group, PAGE_WIDTH / (2 if items[index].tests else 1), bold=True) if opens else []


def _heights(items: Sequence[Item], labels: float) -> list[float]:
    """Each item's, with that of the heading above it."""
    return [
        (1.5 if item.bar is None else 9)
        + LINE * len(_heading(items, index))
        + LINE * len(wrap(item.label, labels - _INDENT * bool(item.group), item.strong))
        for index, item in enumerate(items)
    ]


def _parts(items: Sequence[Item], labels: float, room: float) -> list[list[Item]]:
    """Broken between groups, unless one is very tall."""
    parts: list[list[Item]] = [[]]
    for _, members in groupby(items, lambda item: item.group):
        rows = list(members)
        for unit in [rows] if sum(_heights(rows, labels)) < room / 2 else [[item] for item in rows]:
            if sum(_heights(parts[-1] + unit, labels)) > room:
                parts.append([])
            parts[-1] += unit
    return parts
