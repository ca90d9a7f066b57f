import re
import shutil
import subprocess
import sys
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from pypdf import PdfReader
from weasyprint.formatting_structure import boxes

from reportgen.errors import StudyError
from reportgen.report import render, require_formats, warm_up
from reportgen.report.markup import texts_of
from reportgen.report.pdf import fitted, lay_out
from reportgen.report.templating import Templates
from tests.report.helpers import changed, composed

TIGHT = Templates().stylesheet("tight.css")


def spills(html):
    """The text, tables and pictures that leave their cell or the page's text block. WeasyPrint never says."""
    found = []

    def visit(box, left, right, bottom):
        if box.style["transform"]:  # an upright label's box is where it lay before it was turned
            return
        if isinstance(box, boxes.TextBox | boxes.TableBox | boxes.ReplacedBox):
            x = box.position_x
            if x < left - 1 or x + box.width > right + 1 or box.position_y + box.height > bottom + 1:
                found.append(getattr(box, "text", box.element_tag))
        if isinstance(box, boxes.TableCellBox):
            left, right = box.padding_box_x(), box.padding_box_x() + box.padding_width()
        for child in getattr(box, "children", ()):
            visit(child, left, right, bottom)

    for page in lay_out(html).pages:
        box = page._page_box
        x, y = box.content_box_x(), box.content_box_y()
        visit(box.children[0], x, x + box.width, y + box.height)
    return found


@cache
def page_texts(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def test_nothing_runs_off_the_page(trial, results_of):
    assert spills(composed(results_of(trial), "print")[1]) == []


def test_the_brief_is_at_most_four_pages(trial, results_of):
    brief = changed(results_of(trial), study__report__edition="brief")
    document, html = composed(brief, "print")
    assert not any(section.annex for section in document.sections)
    assert len(fitted(html, TIGHT).pages) <= 4


def test_only_a_brief_that_would_run_over_is_set_tighter():
    def pages(n_brief, n_annex):
        page = '<p style="break-before: page">Text</p>'
        html = f'{page * n_brief}<div id="end-of-brief"></div>{page * n_annex}'
        return len(fitted(html, "p { break-before: auto !important }").pages)

    assert (pages(4, 2), pages(5, 0)) == (6, 1)


def test_the_overflow_check_sees_an_overflow():
    assert spills(f"<p>{'W' * 200}</p>") == ["W" * 200]


def test_every_page_names_the_study_its_status_and_its_number(folder_of, labels):
    pages = page_texts(folder_of("survival") / "report.pdf")
    for number, text in enumerate(pages, start=1):
        assert labels.title in text
        assert labels.status in text
        assert f"Page {number} of {len(pages)}" in text


def test_labels_and_figures_are_searchable_as_typed(folder_of, labels):
    text = " ".join(page_texts(folder_of("survival") / "report.pdf"))
    for label in (*labels.arms, *labels.covariates, *labels.levels, "Table 14.2.1.", "Number at risk"):
        assert label in text


def test_it_opens_with_bookmarks_and_holds_only_its_own_whole_fonts(folder_of):
    reader = PdfReader(folder_of("groups") / "report.pdf")
    assert reader.page_mode == "/UseOutlines"
    assert reader.outline[0].title == "1 Summary"
    assert round(reader.pages[0].mediabox.width) == 595
    assert not reader.attachments
    assert reader.metadata.creation_date is None
    for font in reader.pages[0]["/Resources"]["/Font"].values():
        descriptor = font["/DescendantFonts"][0]["/FontDescriptor"]
        assert "Report-Sans" in descriptor["/FontName"]
        assert len(descriptor["/FontFile2"].get_data()) > 600_000


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not installed")
def test_verapdf_passes_it_as_pdfa_2(folder_of):
    command = ["verapdf", "--flavour", "2u", "--format", "text", folder_of("survival") / "report.pdf"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("PASS")


def test_only_embedded_resources_are_fetched(tmp_path):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    (tmp_path / "local.svg").write_text(svg)
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        urls = [
            f"http://127.0.0.1:{server.server_port}/a.svg",
            (tmp_path / "local.svg").as_uri(),
            f"data:image/svg+xml,{svg}",
        ]
        try:
            page = lay_out("".join(f"<img src='{url}'>" for url in urls)).pages[0]._page_box
        finally:
            server.shutdown()
    pictures = [box.element.get("src") for box in page.descendants() if isinstance(box, boxes.ReplacedBox)]
    assert pictures == urls[-1:]
    assert asked == []


def test_missing_pango_is_explained_before_fitting(results_of, tmp_path, monkeypatch, capsys):
    study = results_of("groups").study
    (tmp_path / "weasyprint.py").write_text("print('advice')\nraise OSError('cannot load libpango-1.0-0')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint")
    with pytest.raises(StudyError, match=re.compile("install.*--format html", re.DOTALL | re.IGNORECASE)):
        require_formats(study)
    assert capsys.readouterr().out == ""
    require_formats(
        study.model_copy(update={"report": study.report.model_copy(update={"formats": ["html"]})})
    )


def test_a_figures_labels_lie_where_matplotlib_put_them_whatever_the_stylesheet(results_of, tmp_path):
    (tmp_path / "print.css").write_text("body { font: 9pt 'DejaVu Sans' } p, h1 { display: none }")
    brief = changed(results_of("survival"), study__report__edition="brief")
    document, html = composed(brief, "print", tmp_path)
    page = lay_out(html).pages[0]._page_box
    picture = next(box for box in page.descendants() if box.element_tag == "img")
    label = next(one for one in texts_of(document.figures[0].drawings[0]) if one.anchor == "middle")
    text = next(box for box in page.descendants() if getattr(box, "text", "") == label.text)
    middle, baseline = text.position_x + text.width / 2, text.position_y + text.baseline
    assert 0.75 * (middle - picture.position_x) == pytest.approx(label.x, abs=0.1)
    assert 0.75 * (baseline - picture.position_y) == pytest.approx(label.top + 8.1, abs=0.2)


def test_warming_up_changes_no_byte(results_of, folder_of, tmp_path):
    before = (folder_of("groups") / "report.pdf").read_bytes()
    warm_up(results_of("groups").study)
    render(results_of("groups"), tmp_path)
    assert (tmp_path / "report.pdf").read_bytes() == before


def test_the_contents_give_each_sections_page(folder_of, results_of):
    reader = PdfReader(folder_of("groups") / "report.pdf")
    bookmarks = [one for one in reader.outline if not isinstance(one, list)]
    pages = {one.title: reader.get_destination_page_number(one) + 1 for one in bookmarks}
    contents = next(page for page in reader.pages if "Contents" in page.extract_text())
    text = " ".join(contents.extract_text(extraction_mode="layout").split())
    for section in composed(results_of("groups"))[0].sections:
        title = f"{section.number} {section.title}"
        assert f"{title} {pages[title]} " in text
