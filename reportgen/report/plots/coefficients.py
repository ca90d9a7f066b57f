"""Forest plots side by side: a panel for each term, and a row for each group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from reportgen.contracts.base import Estimate
from reportgen.report.numbers import Scale
from reportgen.report.plots.forest import intervals
from reportgen.report.style import GUIDE, RULE, TICKS, Drawing, numbered, text_height, wrapped
from reportgen.report.typeface import PAGE_WIDTH, text_width

_WIDEST_LABEL = 125.0
_GAP = 20.0


@dataclass(frozen=True)
class Item:
    label: str
    estimates: Sequence[Estimate]
    """By term."""


def draw(
    items: Sequence[Item], room: float, *, scale: Scale, terms: Sequence[str], guides: Sequence[Estimate] = ()
) -> Iterator[Drawing]:
    """`guides`, by term, are dashed lines."""
    labels = 6 + min(_WIDEST_LABEL, 1 + max(text_width(item.label) for item in items))
    cell = (PAGE_WIDTH - labels) / len(terms)
    row = 1 + max(text_height(item.label, _WIDEST_LABEL) for item in items)
    head = 8 + max(text_height(term, cell - _GAP, bold=True) for term in terms)
    factor = 10**scale.power
    for part in batched(items, int(min(len(items), (room - head - TICKS) / row)), strict=False):
        drawing = Drawing(head + row * len(part) + TICKS)
        for index, term in enumerate(terms):
            axes = drawing.place(labels + cell * index + 4, head, cell - _GAP, row * len(part))
            axes.set_title(wrapped(term, cell - _GAP, bold=True))
            axes.axvline(0, color=RULE, linewidth=0.7)
            if guides and (guide := guides[index].value) is not None:
                axes.axvline(factor * guide, **GUIDE)
            intervals(axes, [(item.estimates[index], y) for y, item in enumerate(part)], factor)
            axes.set_ylim(len(part) - 0.5, -0.5)
            axes.spines.left.set_visible(False)
            numbered(axes.xaxis, 3)
            if index:
                axes.yaxis.set_visible(False)
            else:
                axes.set_yticks(range(len(part)), [wrapped(item.label, _WIDEST_LABEL) for item in part])
        yield drawing
