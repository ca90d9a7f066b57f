import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.contracts.cautions import Caution
from reportgen.contracts.forms import repeated
from reportgen.errors import StudyError
from reportgen.report.columns import slices
from reportgen.report.document import Row, Table
from reportgen.report.markup import markdown
from reportgen.report.templating import Templates
from reportgen.report.typeface import text_width, wrap
from reportgen.resources import shipped_folder
from tests.report.helpers import changed, composed

EXTENDS = '{% extends "reportgen/report.html.j2" %}\n'


@pytest.fixture(scope="module")
def html_with(results_of):
    return lambda overrides: composed(results_of("groups"), "none", overrides)[1]


def test_a_sponsor_can_add_to_one_block_and_replace_another(html_with, tmp_path):
    (tmp_path / "report.html.j2").write_text(
        EXTENDS
        + "{% block summary %}{{ super() }}<p>Acme: {{ results.patients.analysed }}</p>{% endblock %}"
        + "{% block references %}<p>On file.</p>{% endblock %}"
        + "{% block masthead %}<p>Acme Ltd</p>{{ super() }}{% endblock %}"
    )
    html = html_with(tmp_path)
    assert (
        html.index("Acme Ltd")
        < html.index("Question.")
        < html.index("Acme: 600")
        < html.index('id="estimand"')
    )
    assert "On file." in html
    assert "Electronic Journal" not in html


def test_the_example_that_release_1_documented_still_works(html_with, tmp_path):
    (tmp_path / "report.html.j2").write_text(
        EXTENDS
        + """
{% block masthead %}<p>Acme Ltd, protocol AC-101</p>{{ super() }}{% endblock %}

{% block patients %}
{{ super() }}
<p>The {{ results.patients.analysed }} patients were enrolled under amendment 3.</p>
{% endblock %}
"""
    )
    html = html_with(tmp_path)
    marks = ["AC-101", "<h1>", "were analysed", "The 600 patients were enrolled", 'id="overall"']
    assert [html.index(mark) for mark in marks] == sorted(html.index(mark) for mark in marks)


def test_the_example_in_the_manual_works(html_with, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "report.md").read_text(encoding="utf-8")
    (tmp_path / "report.html.j2").write_text(re.search("(?s)```jinja\n(.*?)```", manual)[1])
    html = html_with(tmp_path)
    assert all(words in html for words in ("AC-101", "Acme enrolled 600 patients.", "Participants"))


def test_every_block_that_release_1_documented_is_still_shown(results_of, tmp_path):
    names = (
        "head masthead contents closing summary estimand patients overall heterogeneity rules value target "
        "sensitivity groups diagnostics interpretation changes methods checks settings provenance references"
    )
    body = "[{0} {{{{ medium }}}} {{{{ document.title | length > 0 }}}} {{{{ 0.125 | percent }}}}]"
    blocks = (f"{{% block {name} %}}{body.format(name)}{{% endblock %}}" for name in names.split())
    (tmp_path / "report.html.j2").write_text(EXTENDS + "".join(blocks))
    html = "".join(composed(results_of(trial), "print", tmp_path)[1] for trial in ("survival", "groups"))
    assert [name for name in names.split() if f"[{name} print True 12.5%]" not in html] == []


def test_a_sponsor_can_change_one_sentence_and_one_title(html_with, tmp_path):
    plain = html_with(None)
    (tmp_path / "report.html.j2").write_text(
        EXTENDS
        + '{% set sponsor = "Acme" %}'
        + "{% block patients_analysed %}{{ sponsor }} enrolled {{ patients.analysed }}.{% endblock %}\n"
        + "{% block patients_title %}Participants{% endblock %}"
    )
    sentence = "All 600 patients in the data were analysed."
    expected = plain.replace(sentence, "Acme enrolled 600.").replace(" The patients<", " Participants<")
    assert sentence in plain
    assert html_with(tmp_path).split() == expected.split()


def test_a_sponsor_can_reword_one_kind_of_caution(results_of, tmp_path):
    (tmp_path / "report.html.j2").write_text(
        EXTENDS + '{% block caution %}{% if code == "few-events" %}<li>Ours.</li>'
        "{% else %}{{ super() }}{% endif %}{% endblock %}"
    )
    cautions = [Caution(code="few-events", message="Few."), Caution(code="rare-level", message="Rare.")]
    summary = composed(changed(results_of("groups"), cautions=cautions), "none", tmp_path)[0].sections[0]
    assert re.findall("<li>(.*?)</li>", summary.html) == ["Ours.", "Rare."]


def test_a_sponsor_can_write_a_section_with_a_table_of_their_own(results_of, tmp_path):
    (tmp_path / "sections").mkdir()
    (tmp_path / "sections" / "patients.html.j2").write_text(
        '{% call table("sizes", "Sizes", "Everyone.", ["Arm", "N"]) %}'
        "{% for arm in results.arms %}{{ row(arm.label, arm.n | count) }}{% endfor %}Ours.{% endcall %}"
    )
    results = results_of("groups")
    first, second, *_ = composed(results, "none", tmp_path)[0].tables
    assert (first.number, first.footnotes, second.number) == ("1", ["Ours."], "2")
    assert [row.cells for row in first.rows] == [[arm.label, str(arm.n)] for arm in results.arms]


def test_no_two_blocks_share_a_name():
    """One file overrides them all, so a name must mean one thing."""
    folder = shipped_folder("templates")
    files = [folder / "page.html.j2", *(folder / "sections").iterdir()]
    names = [
        name for file in files for name in re.findall(r"{% block (\w+)", file.read_text(encoding="utf-8"))
    ]
    names += [file.name.split(".")[0] for file in files]
    assert repeated(names) == []


@pytest.mark.parametrize("folder", [True, False])
def test_a_stylesheet_comes_after_the_built_in_one(html_with, tmp_path, folder):
    sheet = tmp_path / ("custom.css" if folder else "acme.css")
    sheet.write_text("@media screen{#summary > h2 { color: teal }}", encoding="utf-8-sig")
    html = html_with(tmp_path if folder else sheet)
    assert html.index(".callout") < html.index("\n@media screen{#summary > h2") < html.index("</style>")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (EXTENDS + "{% block summary %}{% if %}{% endblock %}", "report.html.j2, line 2"),
        (EXTENDS + "{% block sumary %}{% endblock %}", "no block named 'sumary'.*summary"),
        (EXTENDS + "{% block summary %}{{ results.nothing }}{% endblock %}", "line 2.*nothing"),
        (EXTENDS + "{% block summary %}{{ results.__class__.__name__ }}{% endblock %}", "line 2.*unsafe"),
        (
            EXTENDS + "{% block summary %}{{ results.study.locate('a').read_text() }}{% endblock %}",
            "line 2.*locate",
        ),
        (
            EXTENDS + "{% block summary %}{% include 'logo.svg' %}{% endblock %}",
            "no template named 'logo.svg'",
        ),
        ('{% extends "report.html.j2" %}', "extends itself"),
        ('{% extends "page.html.j2" %}', "declares no section"),
    ],
)
def test_a_faulty_template_is_named_with_its_line(html_with, tmp_path, source, message):
    (tmp_path / "report.html.j2").write_text(source)
    with pytest.raises(StudyError, match=message):
        html_with(tmp_path)


def test_overrides_that_would_do_nothing_are_refused(tmp_path):
    with pytest.raises(StudyError, match="neither a folder nor"):
        Templates(tmp_path / "absent").check()
    (tmp_path / "style.css").write_text("")
    with pytest.raises(StudyError, match=r"holds none of custom\.css"):
        Templates(tmp_path).check()


def test_markdown_is_formatted_but_loads_and_runs_nothing():
    html = markdown("# Title\n\n**Bold** <b>raw</b> ![a plot](plot.png) [link](javascript:run()) {{ x }}")
    assert "<h3>Title</h3>" in html
    assert "<strong>Bold</strong> &lt;b&gt;raw&lt;/b&gt; [a plot] [link](javascript:run()) {{ x }}" in html


@given(st.text("aW é漢", max_size=120), st.floats(12, 300))
def test_wrapping_keeps_every_character_within_the_width(text, width):
    lines = wrap(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(text_width(line) <= width for line in lines)


@given(st.integers(1, 30), st.integers(1, 200), st.integers(1, 40))
def test_a_wide_table_is_split_and_loses_no_column(columns, label, digits):
    names = [f"c{index}" for index in range(columns)]
    parts = slices(Table("key", "", "", ["Term", *names], [Row(["W" * label, *["9" * digits] * columns])]))
    assert [name for part in parts for name in part.columns[1:]] == names
    assert all(sum(part.widths) == pytest.approx(100) and min(part.widths) > 2 for part in parts)
