"""Small multiples of lines, with bands or error bars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from reportgen.contracts.base import Estimate
from reportgen.report.numbers import Scale, plain
from reportgen.report.style import (
    GUIDE,
    LINE,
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
from reportgen.report.typeface import PAGE_WIDTH, text_width

_GAP = 14.0
_DODGE = 0.02  # of the axis: how far apart the bars of several series stand


@dataclass(frozen=True)
class Item:
    """A series. Those with the same `panel` share axes, whose settings come from the first."""

    panel: str
    x: Sequence[float]
    estimates: Sequence[Estimate]
    x_label: str = ""
    style: Literal["band", "bars", "points"] = "band"
    """A line with a band; a line with markers and error bars; or the markers and bars alone."""
    pen: int = 1
    label: str = ""
    """Labelled series appear in the legend."""
    guide: float | None = None
    """The height of a dashed line."""
    x_power: int = 0
    """2 shows shares as percentages."""
    x_names: Sequence[str] = ()
    """Names for the ticks, one at each x."""


def draw(
    items: Sequence[Item],
    room: float,
    *,
    scale: Scale,
    y_label: str = "",
    across: int = 2,
    height: float = 100.0,
) -> Iterator[Drawing]:
    titles = list(dict.fromkeys(item.panel for item in items))
    key = {item.label: item.pen for item in items if item.label}
    across = min(across, len(titles))
    cell = (PAGE_WIDTH + _GAP) / across
    reach = max(
        (abs(end or 0) for item in items for one in item.estimates for end in (one.lower, one.upper)),
        default=0,
    )
    ticks = 6 + text_width(f"−{plain(reach * 10**scale.power, 2)}0")
    margin = ticks + text_height(y_label, height + 30)
    width = cell - _GAP - margin - 12
    above = 6 + max(text_height(title, width + 12, bold=True) for title in titles)
    below = TICKS + max(text_height(item.x_label, width + 20) for item in items) + LINE / 2
    top, row = key_height(list(key)), above + height + below
    rows = int(min(len(titles), max(1, (room - top) / row)))
    for part in batched(titles, rows * across, strict=False):
        drawing = Drawing(top + row * -(-len(part) // across))
        drawing.key([(Line2D([], [], **pen(index)), label) for label, index in key.items()])
        for index, title in enumerate(part):
            own = [item for item in items if item.panel == title]
            axes = drawing.place(
                cell * (index % across) + margin, top + row * (index // across) + above, width, height
            )
            axes.set_title(wrapped(title, width + 12, bold=True))
            _panel(axes, own, 10**scale.power)
            label_x(axes, own[0].x_label, width + 20)
            label_y(axes, y_label, ticks)
        yield drawing


def _panel(axes: Axes, items: Sequence[Item], factor: float) -> None:
    first = items[0]
    for place, item in enumerate(items):
        x = np.multiply(item.x, 10.0**item.x_power)
        ends = np.array([(one.value, one.lower, one.upper) for one in item.estimates], float)
        value, lower, upper = factor * ends.T
        style = pen(item.pen) if item.label else {"color": pen(item.pen)["color"]}
        if item.style == "band":
            axes.fill_between(x, lower, upper, color=style["color"], alpha=0.15, linewidth=0, clip_on=False)
            axes.plot(x, value, **style, clip_on=False)
        else:
            x = x + np.ptp(x) * _DODGE * (place - (len(items) - 1) / 2)
            axes.vlines(x, lower, upper, color=style["color"], linewidth=1, clip_on=False)
            joined = style | {"linestyle": ""} if item.style == "points" else style
            axes.plot(x, value, marker="s", **joined, clip_on=False)
    if first.guide is not None:
        axes.axhline(factor * first.guide, **GUIDE, clip_on=False)
    if first.x_names:
        axes.set_xticks(np.multiply(first.x, 10.0**first.x_power), first.x_names)
    else:
        numbered(axes.xaxis, 4)
    axes.spines.left.set_visible(False)
    axes.grid(axis="y", clip_on=False)
    numbered(axes.yaxis, 4)
