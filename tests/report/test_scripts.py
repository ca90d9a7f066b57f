"""Labels in scripts that run right to left, or that the report's typeface lacks."""

import pytest
from pypdf import PdfReader
from weasyprint.formatting_structure import boxes

from reportgen.contracts.results import Results
from reportgen.errors import StudyError
from reportgen.report import render, require_fonts
from reportgen.report.pdf import lay_out
from reportgen.report.text import isolated
from tests.report.helpers import changed, composed

ARABIC = "دواء جديد 5 mg"
NO_FONT_HAS = "\U0010fffd"  # the last character for private use


def test_right_to_left_text_in_a_figure_is_set_as_a_whole_line(results_of):
    """Set a letter at a time, as WeasyPrint sets a picture's text, it would run backwards and unjoined."""
    stored = changed(results_of("groups"), study__report__edition="brief").model_dump_json()
    results = isolated(Results.model_validate_json(stored.replace("new drug", ARABIC)))
    page = lay_out(composed(results, "print")[1]).pages[0]._page_box
    pictures = [
        box
        for box in page.descendants()
        if box.element_tag == "div" and box.element.get("class") == "picture"
    ]
    lines = [box.text for box in pictures[0].descendants(placeholders=True) if isinstance(box, boxes.TextBox)]
    assert f"\u2068{ARABIC}\u2069" in lines


def test_only_right_to_left_labels_are_fenced_off():
    labels = [ARABIC, "placebo", f"Few patients had {ARABIC[:4]} in the trial."]
    assert isolated(labels) == [f"\u2068{ARABIC}\u2069", *labels[1:]]


def test_a_missing_font_is_named_before_fitting(results_of):
    results = results_of("groups")
    require_fonts(results.study, results.checks, [ARABIC, "Größe ≥ 5 µm"])
    with pytest.raises(StudyError, match=r"no font for.*U\+10FFFD.*--format html"):
        require_fonts(results.study, results.checks, [NO_FONT_HAS])
    require_fonts(changed(results.study, report__formats=["html"]), results.checks, [NO_FONT_HAS])


@pytest.mark.parametrize(("title", "archival"), [("Plain", True), (NO_FONT_HAS, False)])
def test_a_pdf_with_a_box_does_not_claim_to_be_pdfa(results_of, tmp_path, title, archival):
    report = changed(results_of("groups").study.report, edition="brief", formats=["pdf"])
    render(changed(results_of("groups"), study__title=title, study__report=report), tmp_path)
    metadata = PdfReader(tmp_path / "report.pdf").root_object.get("/Metadata")
    assert (metadata is not None and b"pdfaid" in metadata.get_data()) == archival
