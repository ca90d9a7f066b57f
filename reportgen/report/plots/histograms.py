"""A continuous outcome's distribution in each arm, on one axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.contracts.descriptives import Distribution
from reportgen.report.style import INK, LINE, TICKS, Drawing, label_x, numbered, pen, text_height
from reportgen.report.typeface import PAGE_WIDTH, wrap

_LABELS = 125.0
_ROW = 58.0


@dataclass(frozen=True)
class Item:
    label: str
    distribution: Distribution
    pen: int


def draw(items: Sequence[Item], _room: float, *, axis: str) -> Iterator[Drawing]:
    """Bars show each arm's share of patients, on a common scale. Under them lie the quartiles."""
    width = PAGE_WIDTH - _LABELS - 30
    row = max(_ROW, *(text_height(item.label, _LABELS) for item in items))
    drawing = Drawing(row * len(items) + TICKS + text_height(axis, width) + 2)
    axes = drawing.place(_LABELS + 12, 0, width, row * len(items))
    shares = [np.divide(item.distribution.counts, sum(item.distribution.counts)) for item in items]
    stretch = 0.75 / max(map(np.max, shares))
    for index, (item, own) in enumerate(zip(items, shares, strict=True)):
        colour, base = pen(item.pen)["color"], len(items) - index - 0.8
        first, median, third = item.distribution.quartiles
        axes.stairs(
            base + stretch * own, item.distribution.edges, baseline=base, fill=True, color=colour, alpha=0.6
        )
        axes.plot([first, third], [base - 0.1] * 2, color=colour, linewidth=2)
        axes.plot(median, base - 0.1, "s", color=INK)
        lines = wrap(item.label, _LABELS)
        drawing.write(0, row * (index + 0.5) - LINE * len(lines) / 2, lines)
    axes.set_ylim(0, len(items))
    axes.yaxis.set_visible(False)
    axes.spines.left.set_visible(False)
    numbered(axes.xaxis, 7)
    label_x(axes, axis, width)
    yield drawing
