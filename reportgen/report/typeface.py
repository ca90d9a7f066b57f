"""The typeface of the PDF and the figures, which matplotlib ships, and the width of text set in it."""

import unicodedata
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags

FAMILY = "DejaVu Sans"
SIZE = 9.0
"""In points: the smallest type that FDA's PDF specifications advise."""
PAGE_WIDTH = 486.0
"""In points: the text block, which is the same on Letter and A4."""

_FILES = {
    "regular": "DejaVuSans.ttf",
    "bold": "DejaVuSans-Bold.ttf",
    "italic": "DejaVuSans-Oblique.ttf",
    "bold-italic": "DejaVuSans-BoldOblique.ttf",
}


def font_files() -> dict[str, Path]:
    return {face: Path(matplotlib.get_data_path(), "fonts", "ttf", name) for face, name in _FILES.items()}


@cache
def _font(bold: bool) -> FT2Font:
    font = FT2Font(str(font_files()["bold" if bold else "regular"]))
    font.set_size(SIZE, 72)
    return font


def foreign(text: str) -> list[str]:
    """The visible characters that must come from the machine's fonts."""
    visible = (one for one in sorted(set(text)) if unicodedata.category(one) not in ("Cc", "Cf"))
    return [one for one in visible if not all(_font(bold).get_char_index(ord(one)) for bold in (False, True))]


@cache
def _family_with(character: str) -> str | None:
    from matplotlib.font_manager import fontManager, get_font

    fonts = sorted(fontManager.ttflist, key=lambda font: (font.name, font.fname))
    whole = (font for font in fonts if not font.name.startswith("Last Resort"))
    return next((font.name for font in whole if get_font(font.fname).get_char_index(ord(character))), None)


def fallback_families(text: str) -> list[str]:
    """The machine's fonts in which matplotlib finds what the typeface lacks."""
    return list(dict.fromkeys(filter(None, map(_family_with, foreign(text)))))


@cache
def _advance(character: str, bold: bool) -> float:
    font = _font(bold)
    if not (glyph := font.get_char_index(ord(character))):
        return SIZE  # another font will stand in, and ideographs are square
    return font.load_glyph(glyph, LoadFlags.NO_HINTING).linearHoriAdvance / 65536


def text_width(text: str, bold: bool = False) -> float:
    return sum(_advance(character, bold) for character in text)


def wrap(text: str, width: float, bold: bool = False) -> list[str]:
    """Lines no wider than `width`, broken between words where that is possible."""
    if text_width(text, bold) <= width:
        return [" ".join(text.split())]
    lines = [""]
    for word in text.split():
        joined = f"{lines[-1]} {word}".lstrip()
        if text_width(joined, bold) <= width:
            lines[-1] = joined
            continue
        if lines[-1]:
            lines.append("")
        for character in word:
            if lines[-1] and text_width(lines[-1] + character, bold) > width:
                lines.append("")
            lines[-1] += character
    return lines
