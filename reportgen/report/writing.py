"""A document's files: HTML, PDF, tables for Word, and each figure."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path
from time import perf_counter
from typing import Literal

from reportgen.contracts.study_report import Format
from reportgen.report.blocks import Document, Figure
from reportgen.report.columns import slices
from reportgen.report.pdf import write_pdf
from reportgen.report.templating import Templates
from reportgen.report.typeface import printable


@contextmanager
def timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = perf_counter()
    yield
    seconds[stage] = seconds.get(stage, 0.0) + perf_counter() - start


def page_source(
    document: Document,
    medium: Literal["screen", "print"],
    templates: Templates,
    template: str = "page.html.j2",
    context: Mapping[str, object] | None = None,
) -> str:
    names = {"document": document, "medium": medium, "slices": slices, **(context or {})}
    return printable(templates.render(template, names))


def _described(figure: Figure, drawing: str) -> str:
    """On its own, a drawing carries its title and text alternative."""
    opening, rest = drawing.split(">", 1)
    title, description = escape(f"Figure {figure.number}. {figure.title}"), escape(figure.description)
    return printable(f"{opening}>\n<title>{title}</title>\n<desc>{description}</desc>{rest}")


def write_document(
    document: Document,
    folder: Path,
    formats: Collection[Format],
    *,
    template: str = "page.html.j2",
    context: Mapping[str, object] | None = None,
    overrides: Path | None = None,
) -> dict[str, float]:
    """Writes figures/ and, as asked, report.html, report.pdf and tables.docx. Returns seconds by stage."""
    seconds: dict[str, float] = {}
    templates = Templates(overrides)
    templates.check()
    folder.mkdir(parents=True, exist_ok=True)
    for figure in document.figures:
        (folder / "figures").mkdir(exist_ok=True)
        for part, drawing in enumerate(figure.drawings, start=1):
            name = figure.key if len(figure.drawings) == 1 else f"{figure.key}-part-{part}"
            (folder / "figures" / f"{name}.svg").write_bytes(_described(figure, drawing).encode())
    if "html" in formats:
        with timed(seconds, "html"):
            html = page_source(document, "screen", templates, template, context)
            (folder / "report.html").write_bytes(html.encode())
    if "pdf" in formats:
        with timed(seconds, "pdf"):
            write_pdf(page_source(document, "print", templates, template, context), folder / "report.pdf")
    if "docx" in formats:
        with timed(seconds, "docx"):
            from reportgen.report.word import write_tables

            write_tables(document, folder / "tables.docx")
    return seconds
