from pathlib import Path

import nbformat
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient

import reportgen
from tests.report.helpers import changed, composed

EXAMPLE = Path(__file__).parents[2] / "examples" / "gbsg2" / "notebook.ipynb"


@pytest.fixture
def results(results_of):
    return reportgen.Results(**dict(changed(results_of("survival"), study__report__edition="brief")))


def test_results_print_briefly(results):
    assert len(repr(results)) < 300 and len(str(results)) < 300
    assert results.verdict.code in repr(results)


def test_the_display_gives_the_answer_and_keeps_labels_as_text(results, labels):
    html = results._repr_html_()
    assert "What to give whom" in html
    assert "<script>" not in html and "&lt;script&gt;" in html


def test_a_frame_holds_the_unrounded_numbers_even_of_the_annex(results):
    frame = results.to_frame("values").set_index("Policy")
    for policy in (*results.rules.values(), *results.single_arms):
        row = frame.loc[policy.label]
        assert row["Doubly robust value"] == policy.value
        assert (row["Doubly robust value lower"], row["Doubly robust value upper"]) == (
            policy.lower,
            policy.upper,
        )
    assert set(frame.dtypes.astype(str)) == {"float64"}


def test_every_table_is_a_frame_and_every_figure_a_plot(trial, results_of, monkeypatch):
    results = reportgen.Results(**dict(results_of(trial)))
    document = composed(results)[0]
    monkeypatch.setattr(reportgen.Results, "_document", lambda _: document)
    for table in document.tables:
        assert len(results.to_frame(table.key)) == sum(row.style != "group" for row in table.rows)
    assert all(isinstance(results.plot(figure.key), Figure) for figure in document.figures)


def test_a_plot_has_axes_that_hold_the_curves(results):
    (axes,) = results.plot("kaplan-meier").axes
    for line, arm in zip(axes.lines, results.overall.adjusted_arms or results.arms, strict=False):
        assert line.get_ydata() == pytest.approx([100 * share for share in arm.curve.survival])
    assert list(axes.get_xticks()) == [0, 12, 24, 36, 48, 60, 72]


def test_an_unknown_name_is_answered_with_the_known_ones(results):
    with pytest.raises(reportgen.StudyError, match=r"no table named 'valeus'.*values"):
        results.to_frame("valeus")


def test_the_example_notebook_runs_and_shows_each_answer():
    notebook = nbformat.read(EXAMPLE, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLE.parent}}).execute()
    shown = [cell.outputs[-1]["data"] for cell in notebook.cells if cell.cell_type == "code"]
    assert all({"text/html", "image/svg+xml", "image/png"} & data.keys() for data in shown)
    assert all(len(data["text/plain"]) < 5_000 for data in shown)
    assert "log(Tumour size)" in shown[3]["text/html"]
