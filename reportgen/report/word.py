"""The report for Word, from the HTML that the templates make for print."""

import base64
import io
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import docx
from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor

from reportgen.report.document import Document
from reportgen.report.style import ACCENT, INK, MUTED, as_png, with_fallback_fonts
from reportgen.report.text import printable
from reportgen.report.typeface import PAGE_WIDTH

_PAPER = {"letter": (612.0, 792.0), "a4": (595.3, 841.9)}
_MARGIN = 60.0
_HEADINGS = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2", "h4": "Heading 3"}
_CLASSES = {"headline": "Headline", "notes": "Note", "kicker": "Note", "facts": "Note"}
_LISTS = {"ul": "List Bullet", "ol": "List Number"}
_INLINE = ("a", "b", "br", "code", "em", "i", "img", "small", "span", "strong", "sub", "sup", "u")
_LEFT_OUT = ("nav", "style", "script", "svg")
_RASTER = re.compile(r"data:image/(?:png|jpeg|gif);base64,(.*)", re.DOTALL)
_STYLES = {  # size, points before, points after, colour
    "Normal": (10, 0, 6, INK),
    "Title": (18, 0, 6, ACCENT),
    "Heading 1": (13, 16, 6, ACCENT),
    "Heading 2": (11, 10, 4, ACCENT),
    "Heading 3": (10, 8, 3, ACCENT),
    "Headline": (12, 6, 4, ACCENT),
    "Caption": (9, 10, 2, INK),
    "Note": (9, 3, 4, MUTED),
    "Table Text": (9, 1, 1, INK),
}


def write_word(document: Document, html: str, folder: Path) -> None:
    """`report.docx` holds everything, and `tables.docx` the tables alone, each under a heading."""
    page = BeautifulSoup(html, "html.parser")
    _Writer(document, "Caption").save(page.select("body") or [page], folder / "report.docx")
    _Writer(document, "Heading 2").save(page.select("figure.table"), folder / "tables.docx")


class _Writer:
    def __init__(self, document: Document, caption_style: str) -> None:
        self._word: Any = docx.Document()
        self._caption_style = caption_style
        self._pictures = (
            as_png(with_fallback_fonts(part)) for figure in document.figures for part in figure.draw()
        )
        properties = self._word.core_properties
        properties.title = printable(document.title)[:255]
        properties.author = properties.comments = ""
        self._set_styles()
        page: Any = self._word.sections[0]
        page.page_width, page.page_height = map(Pt, _PAPER[document.paper])
        page.left_margin = page.right_margin = (page.page_width - Pt(PAGE_WIDTH)) // 2
        page.top_margin = page.bottom_margin = Pt(_MARGIN)
        header, footer = page.header.paragraphs[0], page.footer.paragraphs[0]
        header.text = printable(" · ".join(filter(None, [document.title, document.status])))
        header.style = footer.style = "Note"
        footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))

    def _set_styles(self) -> None:
        styles = self._word.styles
        for name, (size, before, after, colour) in _STYLES.items():
            style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.font.name = "Arial"
            # The theme's font would win over the one named.
            for theme in ("w:asciiTheme", "w:hAnsiTheme"):
                style.element.rPr.rFonts.attrib.pop(qn(theme), None)
            style.font.size = Pt(size)
            style.font.color.rgb = RGBColor.from_string(colour.removeprefix("#"))
            style.paragraph_format.space_before = Pt(before)
            style.paragraph_format.space_after = Pt(after)
            style.paragraph_format.line_spacing = 1.0
        styles["Headline"].font.bold = True
        styles["Caption"].paragraph_format.keep_with_next = True
        self._style_ids = {style.name: style.style_id for style in styles}

    def save(self, elements: Iterable[Tag], path: Path) -> None:
        self._blocks(elements)
        saved = io.BytesIO()
        self._word.save(saved)
        # A fresh ZipInfo carries no clock time, so the file is the same from run to run.
        with zipfile.ZipFile(saved) as dated, zipfile.ZipFile(path, "w") as undated:
            for name in dated.namelist():
                undated.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)

    def _styled(self, paragraph: Any, style: str) -> Any:
        paragraph._p.style = self._style_ids[style]  # by name, python-docx searches every style each time
        return paragraph

    def _paragraph(self, style: str) -> Any:
        return self._styled(self._word.add_paragraph(), style)

    def _blocks(self, elements: Iterable[PageElement], style: str = "Normal") -> None:
        """Text between the blocks makes paragraphs of `style`."""
        paragraph = None
        for element in elements:
            if isinstance(element, Tag) and element.name not in _INLINE:
                paragraph = None
                self._block(element, style)
            elif paragraph or element.get_text().strip() or _has_picture(element):
                paragraph = paragraph or self._paragraph(style)
                self._inline(paragraph, element)

    def _block(self, tag: Tag, style: str) -> None:
        classes = tag.get_attribute_list("class")
        if tag.name == "table":
            self._table(tag)
        elif tag.name == "figcaption":
            for line, own in zip(
                tag.find_all("span", recursive=False), (self._caption_style, "Note"), strict=False
            ):
                self._blocks(line.children, own)
                self._word.paragraphs[-1].paragraph_format.keep_with_next = True
        elif "annex" in classes:
            self._blocks(tag.children)
            self._word.add_page_break()
        elif "picture" in classes:
            picture = (
                self._paragraph("Normal")
                .add_run()
                .add_picture(io.BytesIO(next(self._pictures)), Pt(PAGE_WIDTH))
            )
            picture._inline.attrib.update({"distL": "0", "distR": "0"})
            picture._inline.docPr.set("descr", tag.select("img")[0]["alt"])
        elif tag.name not in _LEFT_OUT:
            named = (_CLASSES[name] for name in classes if name in _CLASSES)
            self._blocks(tag.children, next(named, (_HEADINGS | _LISTS).get(tag.name, style)))

    def _inline(self, paragraph: Any, element: PageElement, marks: frozenset[str] = frozenset()) -> None:
        if type(element) is NavigableString:
            text = str(element) if "cell" in marks else re.sub(r"[ \t\n]+", " ", element)
            run = paragraph.add_run(text if paragraph.runs else text.lstrip())
            if marks & {"b", "strong"}:
                run.bold = True
            if marks & {"i", "em"}:
                run.italic = True
        elif isinstance(element, Tag):
            if element.name == "br":
                paragraph.add_run().add_break()
            elif element.name == "img" and (data := _RASTER.fullmatch(str(element.get("src")))):
                picture = paragraph.add_run().add_picture(io.BytesIO(base64.b64decode(data[1])))
                shrink = min(1, Pt(PAGE_WIDTH) / picture.width)
                picture.width, picture.height = int(picture.width * shrink), int(picture.height * shrink)
            for child in element.children:
                self._inline(paragraph, child, marks | {element.name})

    def _table(self, tag: Tag) -> None:
        rows = [(row, row.find_all(("th", "td"))) for row in tag.find_all("tr")]
        n_columns = max((len(cells) for _, cells in rows), default=1)
        grid = self._word.add_table(0, n_columns, "Table Grid")
        grid.autofit = False
        for column, given in zip(grid.columns, tag.find_all("col"), strict=False):
            if share := re.search(r"([\d.]+)%", str(given.get("style"))):
                column.width = Pt(PAGE_WIDTH * float(share[1]) / 100)
        short = "short" in tag.parent.get_attribute_list("class")  # type: ignore[union-attr]
        for source, cells in rows:
            row, classes = grid.add_row(), source.get_attribute_list("class")
            is_header = source.find("th") is not None
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            if is_header:
                row._tr.trPr.append(OxmlElement("w:tblHeader"))
            if "group" in classes:
                row.cells[0].merge(row.cells[-1])
            bold = is_header or "group" in classes or "strong" in classes
            for index, (cell, own) in enumerate(zip(cells, row.cells, strict=False)):
                paragraph = self._styled(own.paragraphs[0], "Table Text")
                self._inline(paragraph, cell, frozenset({"cell", "b"} if bold else {"cell"}))
                if "n" in cell.get_attribute_list("class"):
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                elif index == 0 and "indent" in classes:
                    paragraph.paragraph_format.left_indent = Pt(10)
                if index == 0 and (short or bold):
                    paragraph.paragraph_format.keep_with_next = True


def _has_picture(element: PageElement) -> bool:
    return isinstance(element, Tag) and (element.name == "img" or element.find("img") is not None)
