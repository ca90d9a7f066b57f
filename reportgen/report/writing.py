"""A document's files: HTML, PDF, Word, and each figure."""

import gc
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from time import perf_counter
from typing import Literal

from reportgen.contracts.study_report import Format
from reportgen.report import plots
from reportgen.report.document import Document, Figure
from reportgen.report.markup import svg_url, without_text
from reportgen.report.pdf import as_pdf
from reportgen.report.templating import Templates
from reportgen.report.text import printable

type Medium = Literal["screen", "print", "none"]
"""With `none`, tables and figures are declared, but neither laid out nor drawn."""


@contextmanager
def timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = perf_counter()
    yield
    seconds[stage] = seconds.get(stage, 0.0) + perf_counter() - start


class Source:
    """A template with its variables, which gives the document for each medium."""

    def __init__(self, template: str, variables: Mapping[str, object], overrides: Path | None = None) -> None:
        self.templates = Templates(overrides)
        self.templates.check()
        self._template = template
        self._variables = variables
        self.figures: dict[str, Figure] = {}

    def compose(self, medium: Medium) -> tuple[Document, str]:
        """The document's parts, and its HTML."""
        document = Document(self.figures)
        shown = {"medium": "screen" if medium == "none" else medium, "laid_out": medium != "none"}
        variables = {**self._variables, "document": document, **shown}
        return document, printable(self.templates.render(self._template, variables))


def _described(figure: Figure, drawing: str) -> str:
    """On its own, a drawing carries its title and text alternative."""
    opening, rest = drawing.split(">", 1)
    title, description = escape(figure.title), escape(figure.description)
    return printable(f"{opening}>\n<title>{title}</title>\n<desc>{description}</desc>{rest}")


@contextmanager
def _without_collection() -> Iterator[None]:
    """Drawing and layout make many objects that all live to the end, so searching them for garbage is wasted."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Counted as old, they wait for the next full collection, and most commands end before it.
        gc.freeze()
        gc.unfreeze()
        if enabled:
            gc.enable()


@_without_collection()
def rehearse(formats: Collection[Format]) -> None:
    """Draws and sets a small page, for the libraries to load what they load on first use."""
    from reportgen.report.style import Drawing, as_svg, styled

    templates = Templates()
    templates.load()
    for module in iter_modules(plots.__path__, f"{plots.__name__}."):
        import_module(module.name)
    with styled():
        drawing = Drawing(50)
        drawing.place(0, 0, 40, 40).set_title("0")
    picture = svg_url(without_text(as_svg(drawing)))
    if "pdf" in formats:
        as_pdf(f'<style>{templates.stylesheet("print.css")}</style><p>0 <b>0</b><img src="{picture}">')
    if "docx" in formats:
        import_module("reportgen.report.word")


@_without_collection()
def write_document(source: Source, folder: Path, formats: Collection[Format]) -> dict[str, float]:
    """Writes figures/ and the documents of each format. Returns seconds by stage."""
    seconds: dict[str, float] = {}
    folder.mkdir(parents=True, exist_ok=True)
    if "html" in formats:
        with timed(seconds, "html"):
            (folder / "report.html").write_bytes(source.compose("screen")[1].encode())
    if {"pdf", "docx"} & set(formats):
        with timed(seconds, "pdf" if "pdf" in formats else "docx"):
            document, html = source.compose("print")
    if "pdf" in formats:
        with timed(seconds, "pdf"):
            (folder / "report.pdf").write_bytes(as_pdf(html, source.templates.stylesheet("tight.css")))
    if "docx" in formats:
        with timed(seconds, "docx"):
            from reportgen.report.word import write_word

            write_word(document, html, folder)
    for figure in source.figures.values():
        (folder / "figures").mkdir(exist_ok=True)
        for part, drawing in enumerate(figure.drawings, start=1):
            name = figure.key if len(figure.drawings) == 1 else f"{figure.key}-part-{part}"
            (folder / "figures" / f"{name}.svg").write_bytes(_described(figure, drawing).encode())
    return seconds
