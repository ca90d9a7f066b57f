"""What all figures share: the look, sizes in points, and the way out to SVG and PNG.

Margins come from the measured width of the text. A layout engine would draw each figure twice.
"""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from reportgen.report.numbers import plain
from reportgen.report.typeface import FAMILY, PAGE_WIDTH, SIZE, fallback_families, text_width, wrap

LINE = 11.5
"""In points: the height of a line of text."""
TICKS = 17.0
"""In points: the height of an axis's ticks and their labels."""
INK, MUTED, RULE, GRID, TINT, ACCENT = "#1c2430", "#566070", "#8b95a3", "#e3e7ec", "#eef3f8", "#17456e"
GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.7, "linestyle": (0, (5, 4))}

# Okabe and Ito's colours for colour-blind readers, after a grey for control.
_COLOURS = ("#4d5663", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ((4, 1.6), (), (1, 1.4), (6, 1.5, 1, 1.5), (2.4, 1.2), (8, 2), (4, 1.2, 1, 1.2, 1, 1.2), ())
_LEGEND_KEY = 48.0  # points that a legend's entry needs beside its text
_PRINT_DPI = 220
_SETTINGS: dict[Any, Any] = {
    key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"
}
_SETTINGS |= {
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "path.simplify_threshold": 0.25,
    "font.family": FAMILY,
    "font.size": SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": RULE,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": SIZE,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.25,
    "legend.labelspacing": 0.25,
    "legend.handlelength": 2.4,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.width": 0.6,
    "ytick.left": False,
}


class Drawing(Figure):
    """As wide as the page's text. A notebook shows it whether or not pyplot is in use."""

    def __init__(self, height: float) -> None:
        super().__init__(figsize=(PAGE_WIDTH / 72, height / 72), dpi=72)
        self.height = height

    def place(self, left: float, top: float, width: float, height: float) -> Axes:
        """Axes, by points from the top left corner."""
        bottom = self.height - top - height
        return self.add_axes(
            (left / PAGE_WIDTH, bottom / self.height, width / PAGE_WIDTH, height / self.height)
        )

    def write(self, x: float, top: float, lines: Sequence[str], **style: Any) -> None:
        """Lines of text beside the axes, by points from the top left corner."""
        for index, line in enumerate(lines):
            if line:
                self.text(x / PAGE_WIDTH, 1 - (top + SIZE + index * LINE) / self.height, line, **style)

    def key(self, entries: Sequence[tuple[Artist, str]]) -> None:
        """A legend along the top, which takes `key_height` of its labels."""
        if entries:
            handles, labels = zip(*entries, strict=True)
            texts = [wrapped(label, PAGE_WIDTH - _LEGEND_KEY) for label in labels]
            self.legend(handles, texts, loc="upper right", ncols=_key_columns(labels))

    def _repr_svg_(self) -> str:
        return as_svg(self)


def _key_columns(labels: Sequence[str]) -> int:
    return max(1, min(len(labels), int(PAGE_WIDTH // (max(map(text_width, labels)) + _LEGEND_KEY))))


def key_height(labels: Sequence[str]) -> float:
    if not labels:
        return 0.0
    lines = sum(len(wrap(label, PAGE_WIDTH - _LEGEND_KEY)) for label in labels)
    return 5 + (LINE + 1) * -(-lines // _key_columns(labels))


def wrapped(text: str, width: float, bold: bool = False) -> str:
    return "\n".join(wrap(text, width, bold))


def text_height(text: str, width: float, bold: bool = False) -> float:
    return LINE * len(wrap(text, width, bold)) if text else 0.0


def pen(index: int) -> dict[str, Any]:
    """The colour and line style of an arm, or of any numbered series. The first is grey and dashed."""
    dashes = _DASHES[index % len(_DASHES)]
    return {"color": _COLOURS[index % len(_COLOURS)], "linestyle": (0, dashes) if dashes else "-"}


def numbered(axis: Axis, most: int = 5) -> None:
    """At most so many intervals between round ticks, written as the report writes numbers."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(lambda tick, _: plain(round(tick, 12)))


def label_x(axes: Axes, text: str, width: float) -> None:
    """It takes `TICKS` and its `text_height` below the axes."""
    axes.set_xlabel(wrapped(text, width))
    axes.xaxis.set_label_coords(0.5, -TICKS / axes.bbox.height)


def label_y(axes: Axes, text: str, gap: float) -> None:
    """`gap` points to the left of the axes, to clear the ticks."""
    axes.set_ylabel(wrapped(text, axes.bbox.height + 30))
    axes.yaxis.set_label_coords(-gap / axes.bbox.width, 0.5)


@contextmanager
def styled() -> Iterator[None]:
    """A user's matplotlibrc must not reach the report."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # In SVG, text stays text, so the viewer finds a font for whatever this one lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


class _Renderer(RendererSVG):
    """Writes no groups, whose names would clash in one page, and measures text from remembered widths."""

    def open_group(self, s: str, gid: str | None = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        # No line is set lower than its font's height, which matplotlib reads for itself.
        return text_width(s, prop.get_weight() == "bold"), 0.0, 0.0


def as_svg(figure: Figure) -> str:
    """Without the prologue and the stylesheet, so that several can sit in one page."""
    out = io.StringIO()
    with styled():
        metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        renderer = _Renderer(*figure.bbox.size, out, metadata=metadata)  # type: ignore[no-untyped-call]
        figure.draw(renderer)
        renderer.finalize()  # type: ignore[no-untyped-call]
    svg = out.getvalue()
    svg = re.sub(r"(?s)<defs>\s*<style.*?</defs>", "", svg[svg.index("<svg") :], count=1)
    svg = re.sub(r'<path d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), svg)
    svg = svg.replace(f"font-family: '{FAMILY}'", f"font-family: 'Report Sans', '{FAMILY}', sans-serif")
    return re.sub(r"\s*\n\s*", "\n", svg)


def as_png(figure: Figure) -> bytes:
    out = io.BytesIO()
    with styled():
        figure.savefig(out, format="png", dpi=_PRINT_DPI, metadata={"Software": None})
    return out.getvalue()


def with_fallback_fonts[Drawn: Figure](figure: Drawn) -> Drawn:
    """For pixels, which matplotlib draws itself, the machine's fonts supply what the typeface lacks."""
    for text in figure.findobj(Text):
        if families := fallback_families(text.get_text()):
            text.set_fontfamily([FAMILY, *families])
    return figure
