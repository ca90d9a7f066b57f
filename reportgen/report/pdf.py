"""HTML to PDF/A-2, by WeasyPrint."""

import io
import logging
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from html import escape
from pathlib import Path
from typing import Any

from reportgen.errors import StudyError

_OPTIONS = {"pdf_variant": "pdf/a-2u", "full_fonts": True, "pdf_tags": True}
_FONT_COMPRESSION = 1  # WeasyPrint's level 9 spends a fifth of the PDF's time on whole fonts, to save a tenth
_INSTALL = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango   (in MSYS2)",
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
    from weasyprint import HTML
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    from reportgen.report.typeface import font_files

    faces = {f"typeface:{face}": path for face, path in font_files().items()}

    class EmbeddedOnly(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in faces:
                return URLFetcherResponse(url, faces[url].read_bytes())
            return super().fetch(url, headers)

    fetcher = EmbeddedOnly(allowed_protocols={"data"})
    return HTML(string=html, url_fetcher=fetcher).render(**_OPTIONS)


def require_glyphs(text: str, stylesheet: str) -> None:
    """Raises StudyError, naming the scripts, if no font of the machine or of `stylesheet` can set some of `text`."""
    from reportgen.report.typeface import foreign

    if not (characters := foreign(text)):
        return
    with _noting_boxes() as boxes:
        lay_out(f"<style>{stylesheet}</style><p>{escape(' '.join(characters))}").write_pdf()
    examples: dict[str, str] = {}
    for character in sorted(boxes):
        script = (
            unicodedata.name(character, "unnamed").split()[0].replace("CJK", "Chinese, Japanese or Korean")
        )
        examples.setdefault(
            "symbols" if unicodedata.category(character)[0] == "S" else script.title(), character
        )
    if examples:
        named = "; ".join(
            f"{script.replace(' Or ', ' or ')} ({one}, U+{ord(one):04X})" for script, one in examples.items()
        )
        raise StudyError(
            f"The PDF would show boxes, because this machine has no font for: {named}. Install one, such as "
            "Noto Sans for that script (on Debian: fonts-noto-core, fonts-noto-cjk, fonts-noto-color-emoji), "
            "or leave the PDF out with --format html."
        )


def write_pdf(html: str, path: Path) -> None:
    """PDF/A forbids the box that stands for a missing character, so a PDF with one does not claim to be PDF/A."""
    with _noting_boxes() as boxes:
        content = lay_out(html).write_pdf(finisher=_finish, **_OPTIONS)
        if boxes:
            content = lay_out(html).write_pdf(finisher=_finish, **_OPTIONS | {"pdf_variant": None})
    path.write_bytes(content)


def _finish(_document: Any, pdf: Any) -> None:
    pdf.catalog["PageMode"] = "/UseOutlines"
    for stream in pdf.objects:
        if "Length1" in getattr(stream, "extra", ()):
            stream.stream = [zlib.compress(b"".join(stream.stream), _FONT_COMPRESSION)]
            stream.extra["Filter"] = "/FlateDecode"
            stream.compress = False


@contextmanager
def _noting_boxes() -> Iterator[set[str]]:
    """The characters that WeasyPrint finds in no font. It tells only its log."""
    boxes: set[str] = set()

    def note(record: logging.LogRecord) -> bool:
        if is_box := str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            boxes.add(str(record.args[0]))
        return not is_box

    require_pango()
    logger = logging.getLogger("weasyprint")
    level = logger.level
    logger.setLevel(logging.WARNING)
    logger.addFilter(note)
    try:
        yield boxes
    finally:
        logger.removeFilter(note)
        logger.setLevel(level)
