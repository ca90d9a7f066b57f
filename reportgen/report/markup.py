"""An author's Markdown, and figures, as HTML that loads nothing."""

import base64
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

_TEXT = re.compile(r"<text ([^>]*)>([^<]*)</text>")
_NUMBER = r"(-?[\d.]+(?:e-?\d+)?)"
_ASCENT = 8.1  # points from the top of a label's line to its baseline, as pdf.py sets it


def markdown(source: str) -> Markup:
    """Raw HTML stays text, pictures are left out unless embedded, and headings nest under the section's."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(source)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"
        for child in token.children or ():
            if child.type == "image" and not str(child.attrGet("src")).startswith("data:"):
                child.type, child.content = "text", f"[{child.content or 'picture'}]"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def svg_url(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


@dataclass(frozen=True)
class Label:
    """A line of a figure's text. Its anchor and its top are in points from the picture's top left corner."""

    text: str
    x: float
    top: float
    angle: float
    anchor: str
    colour: str
    bold: bool


def without_text(svg: str) -> str:
    return _TEXT.sub("", svg)


def texts_of(svg: str) -> Iterator[Label]:
    """For the PDF to set over the picture.

    WeasyPrint sets a picture's own text a letter at a time, which is slow, and turns Arabic backwards.
    """
    for attributes, content in _TEXT.findall(svg):
        place = re.search(rf'\bx="{_NUMBER}" y="{_NUMBER}"', attributes)
        place = place or re.search(rf"translate\({_NUMBER} {_NUMBER}", attributes)
        angle = re.search(rf"rotate\({_NUMBER}", attributes)
        style = dict(re.findall(r'([\w-]+): ([^;"]+)', attributes))
        assert place
        yield Label(
            text=html.unescape(content),
            x=float(place[1]),
            top=round(float(place[2]) - _ASCENT, 2),
            angle=float(angle[1]) if angle else 0.0,
            anchor=style.get("text-anchor", "start"),
            colour=style.get("fill", "#000"),
            bold="font-weight" in style,
        )
