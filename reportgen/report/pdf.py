"""HTML to PDF/A-2, by WeasyPrint."""

import io
import sys
import unicodedata
import zlib
from contextlib import redirect_stdout
from html import escape
from pathlib import Path
from typing import Any

from reportgen.errors import StudyError

_OPTIONS = {"pdf_variant": "pdf/a-2u", "full_fonts": True, "pdf_tags": True}
_FONT_COMPRESSION = 1  # WeasyPrint's level 9 spends a fifth of the PDF's time on whole fonts, to save a tenth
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


def write_pdf(html: str, path: Path) -> None:
    """PDF/A forbids the box that stands for a missing character, so a PDF with one does not claim to be PDF/A."""
    document = lay_out(html)
    content = document.write_pdf(finisher=_finish, **_OPTIONS)
    if _boxes(document):
        content = lay_out(html).write_pdf(finisher=_finish, **_OPTIONS | {"pdf_variant": None})
    path.write_bytes(content)


def _finish(_document: Any, pdf: Any) -> None:
    pdf.catalog["PageMode"] = "/UseOutlines"
    for stream in pdf.objects:
        if "Length1" in getattr(stream, "extra", ()):
            stream.stream = [zlib.compress(b"".join(stream.stream), _FONT_COMPRESSION)]
            stream.extra["Filter"] = "/FlateDecode"
            stream.compress = False


def _boxes(document: Any) -> list[str]:
    """The characters that WeasyPrint found in no font, once it has written the document."""
    return sorted({chr(code) for font in document.fonts.values() for code in font.missing})
