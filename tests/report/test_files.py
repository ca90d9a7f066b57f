import csv
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import docx
import numpy as np
import pytest

from reportgen.report.spreadsheet import as_text, write_csv
from tests.report.helpers import composed

RENDER = """
import sys, pathlib, matplotlib
from reportgen.contracts.results import Results
from reportgen.report import render
matplotlib.rcParams.update({"text.usetex": True, "svg.fonttype": "path", "path.sketch": (1, 9, 2)})
render(Results.model_validate_json(sys.stdin.buffer.read()), pathlib.Path(sys.argv[1]))
"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}


def test_another_process_writes_the_same_bytes_from_the_json_alone(results_of, folder_of, tmp_path):
    subprocess.run(
        [sys.executable, "-c", RENDER, tmp_path],
        input=results_of("survival").model_dump_json().encode(),
        env=os.environ | {"PYTHONHASHSEED": "12", "TZ": "Asia/Tokyo"},
        check=True,
    )
    first, second = contents(folder_of("survival")), contents(tmp_path)
    assert (
        {"report.html", "report.pdf", "report.docx", "tables.docx", "statistics.csv"}
        < first.keys()
        == second.keys()
    )
    assert [name for name in first if first[name] != second[name]] == []


def test_each_feature_has_its_part_of_the_report(results_of):
    def keys(name):
        document = composed(results_of(name))[0]
        return {part.key for part in (*document.sections, *document.tables, *document.figures)}

    extras = {
        "target",
        "changes",
        "interpretation",
        "points-card",
        "sparse-steps",
        "shifted",
        "gain-by-share",
    }
    assert extras | {"kaplan-meier", "accordance", "recommended-groups", "alternatives"} <= keys("survival")
    assert {"proportions", "groups-pooled", "group-directions", "leave-one-out", "mean-shifts"} <= keys(
        "groups"
    )
    assert {"distribution", "coefficients-original-arm-2", "targeting-arm-2"} <= keys("wide")
    assert not extras & keys("groups")


def test_the_extensions_and_the_meaning_of_alpha_are_stated(folder_of):
    html = (folder_of("survival") / "report.html").read_text(encoding="utf-8")
    assert "MiLD-tuned. This program&#39;s extension" in html
    assert "It is about that estimate, not the truth" in html
    assert "What linearity costs" in html


def test_no_output_names_a_patient(folder_of):
    assert not any(b"SUBJ-" in data for data in contents(folder_of("survival")).values())


def test_each_figure_is_a_file_whose_labels_are_text(folder_of, results_of, labels):
    files = list((folder_of("survival") / "figures").iterdir())
    assert len(files) == sum(len(figure.drawings) for figure in composed(results_of("survival"))[0].figures)
    texts = {node.text for file in files for node in ElementTree.parse(file).findall(".//{*}text")}
    assert {*labels.arms, *labels.covariates, *labels.levels} <= texts


def test_every_number_of_the_results_is_a_row_of_the_csv(trial, folder_of, results_of):
    def numbers(node):
        if isinstance(node, dict | list):
            return [
                n for child in (node.values() if isinstance(node, dict) else node) for n in numbers(child)
            ]
        return [node] if type(node) in (int, float) else []

    results, rows = results_of(trial), rows_of(folder_of(trial) / "statistics.csv")
    expected = numbers(results.model_dump(mode="json", exclude={"study", "format"}))
    assert [float(row["value"]) for row in rows if row["value"]] == expected
    by_path = {row["path"]: row for row in rows}
    assert len(by_path) == len(rows)
    assert float(by_path["arms[1].mean"]["value"]) == results.arms[1].mean
    assert by_path["arms[1].mean"]["subject"] == results.arms[1].label
    assert not any(re.match(r"[=+@]", cell) for row in rows for cell in row.values())


def test_a_spreadsheet_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    labels = ["=1+1", " @a", "-x", "-1", 'a,"b"\nc']
    write_csv(tmp_path / "out.csv", {"+h": labels, "x": np.array([-1.5, np.nan, 0.1, 1e-20, 3])})
    rows = rows_of(tmp_path / "out.csv")
    assert [row["'+h"] for row in rows] == ["'=1+1", "' @a", "'-x", "-1", 'a,"b"\nc']
    assert [row["x"] for row in rows] == ["-1.5", "", "0.1", "1e-20", "3.0"]


def test_word_gets_every_table(folder_of, results_of, labels):
    word = docx.Document(folder_of("survival") / "tables.docx")
    headings = [paragraph.text for paragraph in word.paragraphs if paragraph.style.name == "Heading 2"]
    assert headings == [
        f"Table {table.number}. {table.title}" for table in composed(results_of("survival"))[0].tables
    ]
    assert {*labels.covariates, *labels.levels} <= {cell.text for cell in word.tables[0].column_cells(0)}
    assert not (folder_of("groups") / "tables.docx").exists()


@pytest.mark.parametrize("label", ["+1", "+", "-", "-1e5", "-1,5"])
def test_a_label_with_a_sign_stays_text_in_a_spreadsheet(label):
    assert as_text(label) == f"'{label}"
