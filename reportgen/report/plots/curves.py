"""Step curves of survival or of incidence, with their bands, above the numbers at risk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from reportgen.contracts.descriptives import Curve
from reportgen.report.numbers import count, plain
from reportgen.report.style import (
    GUIDE,
    LINE,
    MUTED,
    TICKS,
    Drawing,
    key_height,
    label_x,
    label_y,
    numbered,
    pen,
    text_height,
    wrapped,
)
from reportgen.report.typeface import PAGE_WIDTH, text_width, wrap

_WIDEST_LABEL = 150.0
_LEAST_MARGIN = 56.0  # for the vertical axis's ticks, and two lines of its label
_MOST_BANDS = 2  # more would hide each other


@dataclass(frozen=True)
class Item:
    curve: Curve
    pen: int
    """The arm whose colour and line it takes."""
    panel: str = ""
    """The title of its panel."""


def draw(
    items: Sequence[Item],
    room: float,
    *,
    x_label: str,
    y_label: str,
    at_risk: str,
    horizon: float,
    per_unit: float = 1.0,
    rising: bool = False,
    height: float = 125.0,
) -> Iterator[Drawing]:
    """Times are divided by `per_unit`. A `rising` curve is one minus its `survival`. Panels are stacked."""
    panels = [list(own) for _, own in groupby(items, lambda item: item.panel)]
    key = {item.pen: item.curve.label for item in items}
    half_cell = max(text_width(count(item.curve.n)) for item in items) / 2
    labels = min(_WIDEST_LABEL, 1 + max(text_width(label) for label in [at_risk, *key.values()]))
    left = max(_LEAST_MARGIN, labels + half_cell + 8)
    width = PAGE_WIDTH - left - half_cell - 2
    end = max(horizon, *(max(item.curve.time[-1], item.curve.ticks[-1]) for item in items))
    lowest = 100 * min(min(*item.curve.lower, *item.curve.survival) for item in items)

    def title_height(panel: list[Item]) -> float:
        return 6 + text_height(panel[0].panel, width, bold=True)

    def panel_height(panel: list[Item]) -> float:
        table = sum(text_height(item.curve.label, labels) for item in panel)
        return title_height(panel) + height + TICKS + LINE + table + 4

    top = key_height(list(key.values()))
    per_part = int(min(len(panels), max(1, (room - top) / max(map(panel_height, panels)))))
    for first in range(0, len(panels), per_part):
        part = panels[first : first + per_part]
        drawing, y = Drawing(top + sum(map(panel_height, part))), top
        drawing.key([(Line2D([], [], **pen(index)), label) for index, label in key.items()])
        for panel in part:
            axes = drawing.place(left, y + title_height(panel), width, height)
            axes.set_title(wrapped(panel[0].panel, width, bold=True))
            _curves(axes, panel, per_unit, rising)
            # Where events are rare, an axis from 0 to 100 would squeeze the curves together.
            reach = next(span for span in (5, 10, 20, 40, 60, 100) if lowest >= 100 - span)
            axes.set(xlim=(0, end / per_unit), ylim=(0, reach) if rising else (100 - reach, 100))
            axes.axvline(horizon / per_unit, **GUIDE, clip_on=False)
            ticks = [tick / per_unit for tick in panel[0].curve.ticks]
            axes.set_xticks(ticks, [plain(tick) for tick in ticks])
            label_x(axes, x_label, width)
            label_y(axes, y_label, 28)
            row = y + title_height(panel) + height + TICKS
            drawing.write(0, row, [at_risk], color=MUTED)
            row += LINE
            for item in panel:
                drawing.write(0, row, wrap(item.curve.label, labels), color=pen(item.pen)["color"])
                for tick, n in zip(item.curve.ticks, item.curve.at_risk, strict=True):
                    drawing.write(left + width * tick / end, row, [count(n)], ha="center")
                row += text_height(item.curve.label, labels)
            y += panel_height(panel)
        yield drawing


def _curves(axes: Axes, items: Sequence[Item], per_unit: float, rising: bool) -> None:
    for item in items:
        curve, style = item.curve, pen(item.pen)
        time = np.divide(curve.time, per_unit)
        shares = np.array([curve.survival, curve.lower, curve.upper])
        middle, lower, upper = 100 * (1 - shares if rising else shares)
        if len(items) <= _MOST_BANDS:
            axes.fill_between(
                time, lower, upper, step="post", color=style["color"], alpha=0.14, linewidth=0, clip_on=False
            )
        axes.step(time, middle, where="post", **style, clip_on=False)
    axes.spines.left.set_visible(False)
    axes.grid(axis="y", clip_on=False)
    numbered(axes.yaxis)
