"""The flow of patients, from the rows read to each arm. It has no axes, so its boxes are placed by hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from reportgen.report.style import LINE, MUTED, RULE, TINT, Drawing
from reportgen.report.typeface import PAGE_WIDTH, wrap

_PADDING = 4.0
_GAP = 5.0
_TRUNK = 60.0
_BRANCH = 100.0


@dataclass(frozen=True)
class Item:
    title: str
    lines: Sequence[str] = ()
    aside: bool = False
    """Whether it branches off the trunk, as exclusions and arms do."""


def draw(items: Sequence[Item], _room: float) -> Iterator[Drawing]:
    width = PAGE_WIDTH - _BRANCH - 1
    titles = [wrap(item.title, width - 4 * _PADDING, bold=True) for item in items]
    bodies = [[part for line in item.lines for part in wrap(line, width - 4 * _PADDING)] for item in items]
    heights = [2 * _PADDING + LINE * len(title + body) for title, body in zip(titles, bodies, strict=True)]
    drawing, top, middle = Drawing(sum(heights) + _GAP * len(items)), 1.0, 0.0
    points = Affine2D().scale(1 / PAGE_WIDTH, -1 / drawing.height).translate(0, 1) + drawing.transFigure
    connector = {"color": MUTED, "linewidth": 0.8, "transform": points, "zorder": 0}
    for item, title, body, height in zip(items, titles, bodies, heights, strict=True):
        left, middle = _BRANCH if item.aside else 1.0, top + height / 2
        box = Rectangle((left, top), width if item.aside else width / 2, height, transform=points)
        box.set(facecolor="white" if item.aside else TINT, edgecolor=RULE, linewidth=0.6)
        drawing.add_artist(box)
        drawing.add_artist(Line2D([_TRUNK, _TRUNK, left], [_PADDING, middle, middle], **connector))  # type: ignore[arg-type]
        drawing.write(left + 2 * _PADDING, top + _PADDING, title, weight="bold")
        drawing.write(left + 2 * _PADDING, top + _PADDING + LINE * len(title), body)
        top += height + _GAP
    yield drawing
