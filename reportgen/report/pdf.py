"""HTML to PDF/A-2, by WeasyPrint."""

import io
import sys
import unicodedata
import zlib
from contextlib import redirect_stdout
from html import escape
from typing import Any

from reportgen.errors import StudyError

_OPTIONS = {"pdf_variant": "pdf/a-2u", "full_fonts": True, "pdf_tags": True}
_COMPRESSION = 1  # WeasyPrint's level 9 takes several times as long, to save a tenth
_LAST_PAGE = {"end-of-summary": 1, "end-of-brief": 4}
_PIXELS_PER_POINT = 96 / 72
# What `_complete` relies on, so it is not in print.css, which a sponsor may replace. A figure's text lies over its
# picture, and each line has a box as wide as the page, which is moved by its anchor.
_COMPLETED = """
.picture { position: relative; }
.picture img { display: block; position: relative; width: 486pt; z-index: -1; }
.picture div { height: 0; line-height: 10pt; white-space: pre; width: 486pt; }
.picture .middle { margin-left: -243pt; text-align: center; }
.picture .end { margin-left: -486pt; text-align: right; }
.picture .muted { color: #566070; }
.picture .bold { font-weight: bold; }
.picture .upright { position: absolute; transform: rotate(-90deg); transform-origin: 0 8.1pt; }
.picture .middle.upright { transform-origin: 50% 8.1pt; }
.paged .page { float: right; }
.paged::after { content: none !important; }
"""
_INSTALL = {
    "darwin": "brew install pango   (and, if it is still not found, "
    "export DYLD_FALLBACK_LIBRARY_PATH=/opt/homebrew/lib)",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango   (in MSYS2, from msys2.org; "
    r"set WEASYPRINT_DLL_DIRECTORIES if it is not in C:\msys64)",
}
_INSTALL_ON_LINUX = (
    "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0   (or: dnf install pango)"
)


def require_pango() -> None:
    try:
        with redirect_stdout(io.StringIO()):  # WeasyPrint prints its own advice there
            import weasyprint  # noqa: F401
    except OSError as error:
        raise StudyError(
            "A PDF needs the Pango library, which could not be loaded. Install it with\n"
            f"    {_INSTALL.get(sys.platform, _INSTALL_ON_LINUX)}\n"
            "or leave the PDF out with --format html."
        ) from error


def lay_out(html: str) -> Any:
    """WeasyPrint's pages. Nothing is fetched but `data:` URLs and the report's own typeface."""
    require_pango()
    from weasyprint import CSS, HTML
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    from reportgen.report.typeface import font_files

    faces = {f"typeface:{face}": path for face, path in font_files().items()}

    class EmbeddedOnly(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in faces:
                return URLFetcherResponse(url, faces[url].read_bytes())
            return super().fetch(url, headers)

    fetcher = EmbeddedOnly(allowed_protocols={"data"})
    document = HTML(string=html, url_fetcher=fetcher).render(stylesheets=[CSS(string=_COMPLETED)], **_OPTIONS)
    numbers = {name: n for n, page in reversed(list(enumerate(document.pages, 1))) for name in page.anchors}
    for page in document.pages:
        _complete(page._page_box, numbers)
    return document


def _complete(box: Any, page_numbers: dict[str, int]) -> None:
    """Moves a figure's labels from its corner to their places, and writes in the contents' page numbers.

    CSS can do both, at a third of the layout's time: each label has a style of its own, and pages are laid out again.
    """
    given = {} if box.element is None else box.element.attrib
    if "data-at" in given:
        box.translate(*(_PIXELS_PER_POINT * float(length) for length in given["data-at"].split()))
    elif "data-page-of" in given and hasattr(box, "text"):
        number = str(page_numbers.get(given["data-page-of"], ""))
        box.text = box.pango_layout.text = number.rjust(len(box.text), "\N{FIGURE SPACE}")
    elif box.element_tag not in ("p", "table"):
        for child in getattr(box, "children", ()):
            _complete(child, page_numbers)


def require_glyphs(text: str, stylesheet: str) -> None:
    """Raises StudyError, naming the scripts, if no font of the machine or of `stylesheet` can set some of `text`."""
    from reportgen.report.typeface import foreign

    if not (characters := foreign(text)):
        return
    document = lay_out(f"<style>{stylesheet}</style><p>{escape(' '.join(characters))}")
    document.write_pdf()
    if boxes := _boxes(document):
        examples = {_script(one): one for one in sorted(boxes, key=str.isalpha)}
        named = "; ".join(f"{script} ({one}, U+{ord(one):04X})" for script, one in examples.items())
        raise StudyError(
            f"The PDF would show boxes, because this machine has no font for: {named}. Install one, such as "
            "Noto Sans for that script (on Debian: fonts-noto-core, fonts-noto-cjk, fonts-noto-color-emoji), "
            "or leave the PDF out with --format html."
        )


def _script(character: str) -> str:
    if unicodedata.category(character).startswith("S"):
        return "symbols"
    script = unicodedata.name(character, "unnamed").split()[0]
    return "Chinese characters" if script == "CJK" else script.title()


def fitted(html: str, tight: str) -> Any:
    """The pages, laid out again with the stylesheet `tight` if the summary or the brief runs too long."""
    document = lay_out(html)
    if any(mark in page.anchors for mark, last in _LAST_PAGE.items() for page in document.pages[last:]):
        return lay_out(f"{html}<style>{tight}</style>")
    return document


def as_pdf(html: str, tight: str = "") -> bytes:
    """PDF/A forbids the box that stands for a missing character, so a PDF with one does not claim to be PDF/A."""
    document = fitted(html, tight)
    content: bytes = document.write_pdf(finisher=_finish, **_OPTIONS)
    if _boxes(document):
        content = fitted(html, tight).write_pdf(finisher=_finish, **_OPTIONS | {"pdf_variant": None})
    return content


def _finish(_document: Any, pdf: Any) -> None:
    pdf.catalog["PageMode"] = "/UseOutlines"
    # Left to itself, pydyf assembles and compresses each stream twice: once more for the file's identifier.
    for stream in pdf.objects:
        if getattr(stream, "compress", False):
            stream.compress = False
            content = stream.data.partition(b"\nstream\n")[2].removesuffix(b"\nendstream")
            stream.stream = [zlib.compress(content, _COMPRESSION)]
            stream.extra["Filter"] = "/FlateDecode"


def _boxes(document: Any) -> list[str]:
    """The characters that WeasyPrint found in no font, once it has written the document."""
    return sorted({chr(code) for font in document.fonts.values() for code in font.missing})
