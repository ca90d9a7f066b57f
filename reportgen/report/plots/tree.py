"""A decision tree, read downwards: findings in plain boxes, and under each path the arm that it leads to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from reportgen.report.style import ACCENT, LINE, MUTED, RULE, TINT, Drawing
from reportgen.report.typeface import PAGE_WIDTH, wrap

_PADDING = 4.0
_GAP = 11.0
_WIDEST = 170.0


@dataclass(frozen=True)
class Item:
    path: Sequence[str]
    advice: str
    detail: str


@dataclass(frozen=True)
class _Box:
    leaves: range  # those that it stands over
    bold: list[str]
    plain: list[str]

    @property
    def height(self) -> float:
        return 2 * _PADDING + LINE * len(self.bold + self.plain)


def draw(items: Sequence[Item], _room: float, root: str) -> Iterator[Drawing]:
    column = PAGE_WIDTH / len(items)
    width = min(column - _GAP, _WIDEST)
    levels = _levels(items, root, width - 2 * _PADDING)
    heights = [max(box.height for box in level) for level in levels]
    drawing, top = Drawing(sum(heights) + _GAP * (len(levels) - 1) + 2), 1.0
    points = Affine2D().scale(1 / PAGE_WIDTH, -1 / drawing.height).translate(0, 1) + drawing.transFigure
    above: dict[int, tuple[float, float]] = {}  # by leaf, the foot of the last box on its path
    for level, height in zip(levels, heights, strict=True):
        for box in level:
            middle = column * (box.leaves.start + box.leaves.stop) / 2
            if box.leaves.start in above:
                (x, y), bend = above[box.leaves.start], top - _GAP / 2
                line = Line2D([x, x, middle, middle], [y, bend, bend, top], color=MUTED, linewidth=0.8)
                line.set_transform(points)
                drawing.add_artist(line)
            frame = Rectangle((middle - width / 2, top), width, height, transform=points, linewidth=0.6)
            frame.set(facecolor=TINT if box.bold else "white", edgecolor=ACCENT if box.bold else RULE)
            drawing.add_artist(frame)
            drawing.write(middle, top + _PADDING, box.bold, weight="bold", ha="center")
            drawing.write(middle, top + _PADDING + LINE * len(box.bold), box.plain, ha="center")
            above |= dict.fromkeys(box.leaves, (middle, top + height))
        top += height + _GAP
    yield drawing


def _levels(items: Sequence[Item], root: str, width: float) -> list[list[_Box]]:
    levels = [[_Box(range(len(items)), [], wrap(root, width))]]
    for depth in range(1, 1 + max(len(item.path) for item in items)):
        paths = [item.path[:depth] for item in items]
        runs = [(path, list(run)) for path, run in groupby(range(len(items)), paths.__getitem__)]
        levels.append(
            [
                _Box(range(run[0], run[-1] + 1), [], wrap(path[-1], width))
                for path, run in runs
                if len(path) == depth
            ]
        )
    ends = [
        _Box(range(index, index + 1), wrap(item.advice, width, bold=True), wrap(item.detail, width))
        for index, item in enumerate(items)
    ]
    return [*levels, ends]
