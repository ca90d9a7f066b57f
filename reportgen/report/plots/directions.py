"""The groups' directions around the maximin, in the unit disc."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from reportgen.contracts.groups import Arrow
from reportgen.report.style import GRID, LINE, MUTED, RULE, Drawing, key_height, pen, text_height, wrapped
from reportgen.report.typeface import PAGE_WIDTH, wrap

_RADIUS = 95.0
_NAMES = PAGE_WIDTH / 2 - _RADIUS - 24
"""In points: the width of the column of names on each side."""


@dataclass(frozen=True)
class Item:
    arrow: Arrow
    kind: str
    """Its entry in the legend."""
    pen: int
    named: bool = True


def draw(items: Sequence[Item], _room: float, *, axes_note: str) -> Iterator[Drawing]:
    key = {item.kind: item.pen for item in items}
    sides = {
        side: [item.arrow for item in items if item.named and math.copysign(1, item.arrow.x) == side]
        for side in (-1, 1)
    }
    height = 8 + max(
        2 * _RADIUS, *(sum(text_height(one.label, _NAMES) for one in own) for own in sides.values())
    )
    top = key_height(list(key))
    drawing = Drawing(top + height + text_height(axes_note, PAGE_WIDTH) + 4)
    drawing.key([(Line2D([], [], color=pen(index)["color"]), kind) for kind, index in key.items()])
    axes = drawing.place(0, top, PAGE_WIDTH, height)
    axes.set(xlim=(-PAGE_WIDTH / 2, PAGE_WIDTH / 2), ylim=(-height / 2, height / 2))
    axes.set_axis_off()
    axes.add_patch(Circle((0, 0), _RADIUS, fill=False, color=RULE, linewidth=0.6))
    axes.plot([-_RADIUS, _RADIUS, 0, 0, 0], [0, 0, 0, -_RADIUS, _RADIUS], color=GRID, linewidth=0.6)
    for item in items:
        x, y = _RADIUS * item.arrow.x, _RADIUS * item.arrow.y
        width = 1.6 if item.pen else 0.7
        axes.plot(
            [0, x], [0, y], "D-", markevery=[1], markersize=3.5, color=pen(item.pen)["color"], linewidth=width
        )
    for side, arrows in sides.items():
        _name(axes, sorted(arrows, key=lambda arrow: -arrow.y), side, height / 2)
    drawing.write(PAGE_WIDTH / 2, top + height, wrap(axes_note, PAGE_WIDTH), ha="center", color=MUTED)
    yield drawing


def _name(axes: Axes, arrows: Sequence[Arrow], side: int, reach: float) -> None:
    """Names in a column beside the circle, each as near its arrow's height as the others allow."""
    heights = [text_height(arrow.label, _NAMES) for arrow in arrows]
    x, free = side * (_RADIUS + 20), reach
    for index, arrow in enumerate(arrows):
        top = min(free, max(_RADIUS * arrow.y + LINE / 2, sum(heights[index:]) - reach))
        axes.text(x, top - 1, wrapped(arrow.label, _NAMES), ha="left" if side > 0 else "right", va="top")
        axes.plot(
            [_RADIUS * arrow.x, x - 3 * side],
            [_RADIUS * arrow.y, top - LINE / 2],
            ":",
            color=RULE,
            linewidth=0.5,
        )
        free = top - heights[index]
