"""However a table was saved, it gives the clean result or a message that names the cause."""

import csv
import hashlib
import json
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from reportgen.errors import DataError
from reportgen.intake import load_cohort, load_study
from reportgen.intake.readers import arff


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def on_rows(frame, change):
    header, *rows = text(frame).splitlines()
    return "\n".join([header, *map(change, rows)])


def after_header(frame, line):
    return text(frame).replace("\n", f"\n{line}\n", 1)


SAVED_AS = {
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "byte-order mark": lambda f: text(f).encode("utf-8-sig"),
    "Windows text": lambda f: text(f).encode("cp1252"),
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "CRLF": lambda f: text(f).replace("\n", "\r\n"),
    "CR": lambda f: text(f).replace("\n", "\r"),
    "CR CR LF": lambda f: text(f).replace("\n", "\r\r\n"),
    "title rows": lambda f: 'Trial export, "final"\n\n' + text(f),
    "sep line": lambda f: "sep=;\n" + text(f, sep=";"),
    "empty rows": lambda f: after_header(f, "\n,,,,,,\n  ") + "\n\n",
    "trailing separator on rows": lambda f: on_rows(f, lambda row: row + ","),
    "trailing separator on the header": lambda f: text(f).replace("\n", ",\n", 1),
    "padded cells": lambda f: on_rows(f, lambda row: row.replace(",", " , ")),
    "space before quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "recased headers": lambda f: text(f.rename(columns=lambda name: f" {name.upper()} ")),
    "recased labels": lambda f: text(f).replace("Placebo", "PLACEBO ", 2).replace("North", "north", 1),
    "whole numbers with a point": lambda f: text(f.astype({"died": float, "time": float})),
    "thousands": lambda f: text(f.assign(time=f["time"].map("{:,}".format))),
    "typographic minus": lambda f: text(f.assign(marker=f["marker"].astype(str).str.replace("-", "−"))),
    "units row": lambda f: after_header(f, ",,days,,years,10^9/L,"),
    "rule and comment": lambda f: after_header(f, "-------\n# checked, twice"),
    "total row": lambda f: text(f) + "Total,,90000,40,,,\n",
    "footer": lambda f: text(f) + "\nExported on Monday\n",
    "a note over two lines": lambda f: text(f.assign(note="first\nsecond")),
    "unnamed index": lambda f: f.to_csv(),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_text_file_as_people_save_it(trial, way):
    trial.assert_clean(trial.load(SAVED_AS[way](trial.frame)))


def test_a_named_encoding_is_used_and_must_fit(trial):
    path = trial.write(text(trial.frame).replace("Île-de-France", "東京").encode("shift_jis"))
    loaded = load_cohort(trial.study(data={"file": path, "encoding": "shift_jis"}))
    assert "東京" in loaded.cohort.covariates.specs[2].levels
    with pytest.raises(DataError, match="is not utf-8 text"):
        load_cohort(trial.study(data={"file": path, "encoding": "utf-8"}))


def test_rows_are_numbered_as_the_editor_shows_them(trial):
    content = "Title\n\n" + after_header(trial.changed("age", {1: "old"}), "")
    assert content.splitlines()[5].startswith("P01")
    assert 'trial.csv, column "age": not a number: row 6 has "old"' in trial.refusal(content)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda t: t[:-15], "row 61 has"),
        (lambda t: t.replace("P03,", "P03,extra,"), "row 5 has 8 cells"),
        (lambda t: t.replace("North\n", '"North\n', 1), "quotation mark"),
        (lambda t: t.replace("id,", "age,", 1), 'Several columns are named "age"'),
        (lambda t: t.replace("marker", "markr"), 'no column "marker". Did you mean "markr"'),
        (lambda t: t.replace("P50", "P\0"), "row 52: there is a NUL"),
        (lambda t: t.splitlines()[0], "no rows"),
        (lambda t: "", "is empty"),
    ],
)
def test_a_damaged_text_file_is_refused(trial, damage, expected):
    assert expected in trial.refusal(damage(text(trial.frame)))


def test_a_stray_separator_cannot_hide_behind_a_blank_last_cell(trial):
    content = text(trial.frame.assign(note="")).replace("P03,", "P,03,")
    assert "row 5 has 9 cells" in trial.refusal(content)


def test_an_ambiguous_mark_is_refused_until_it_is_declared(trial):
    frame = trial.frame.assign(marker=[f"{1 + i % 7},{100 + i % 14}" for i in range(60)])
    assert "decimal mark or a thousands separator" in trial.refusal(frame)
    for decimal, first in [("comma", 1.1), ("point", 1100)]:
        study = trial.study(data={"file": trial.write(frame), "decimal": decimal})
        assert load_cohort(study).cohort.covariates.values[0, 1] == first


def test_one_stray_comma_does_not_turn_decimals_into_thousands(trial):
    frame = trial.frame.assign(marker=["12,5", *(f"{1 + i % 7}.{101 + i}" for i in range(59))])
    assert 'column "marker"' in trial.refusal(frame)


def dataset_json(frame, path):
    meta = {"records": len(frame), "columns": [{"name": name, "label": name.title()} for name in frame]}
    rows = frame.astype(object).to_numpy().tolist()
    parts = [meta | {"rows": rows}] if path.suffix == ".json" else [meta, *rows]
    content = "\n".join(map(json.dumps, parts)).encode()
    path.write_bytes(zlib.compress(content) if path.suffix == ".dsjc" else content)


def with_labels(write):
    return lambda frame, path: write(frame, path, column_labels=[name.title() for name in frame])


WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.astype({"region": "category"}).to_parquet(path),
    "xpt": with_labels(pyreadstat.write_xport),
    "dta": with_labels(pyreadstat.write_dta),
    "sav": with_labels(pyreadstat.write_sav),
    "json": dataset_json,
    "ndjson": dataset_json,
    "dsjc": dataset_json,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_cohort_and_is_refused_when_cut(trial, suffix):
    path = trial.folder / f"trial.{suffix}"
    WRITERS[suffix](trial.frame, path)
    loaded, content = trial.load(path), path.read_bytes()
    trial.assert_clean(loaded)  # zeros among them, which pandas misreads in XPT
    assert loaded.checks.inputs[0].sha256 == hashlib.sha256(content).hexdigest()
    assert loaded.cohort.covariates.specs[0].label == ("age" if suffix in ("xlsx", "parquet") else "Age")
    for n_lost in (160, 200, len(content) // 2):
        assert path.name in trial.refusal(trial.write(content[:-n_lost], path.name))


def test_ndjson_that_has_lost_whole_rows_is_refused(trial):
    path = trial.folder / "trial.ndjson"
    dataset_json(trial.frame, path)
    shorter = trial.write("\n".join(path.read_text().splitlines()[:-2]), path.name)
    assert "declares 60 records, but has 58" in trial.refusal(shorter)


def test_a_frame_of_any_dtypes_gives_the_clean_result(trial):
    types = {"died": bool, "age": "Int64", "marker": np.float32, "region": "category", "arm": "string"}
    frame = trial.frame.astype(types).assign(other=[[1], {}, None] * 20).set_index("id")
    loaded = load_cohort(trial.study(id="id"), frame)
    trial.assert_clean(loaded)
    assert list(loaded.ids) == trial.frame["id"].tolist()


def test_a_frames_hash_follows_its_content(trial):
    frames = [trial.frame, trial.frame.copy(), trial.frame.assign(age=trial.frame["age"] + 1)]
    first, same, other = (load_cohort(trial.study(), frame).checks.inputs[0].sha256 for frame in frames)
    assert first == same != other


def workbook(trial, **sheets):
    path = trial.folder / "trial.xlsx"
    with pd.ExcelWriter(path) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return path


def test_the_sheet_with_the_columns_is_used(trial):
    summary = trial.frame.groupby("arm", as_index=False)["age"].mean()
    loaded = trial.load(workbook(trial, Summary=summary, Patients=trial.frame))
    trial.assert_clean(loaded)
    assert loaded.rows[0] == 4


def test_two_sheets_with_the_columns_need_a_choice(trial):
    path = workbook(trial, Old=trial.frame[:30], New=trial.frame)
    assert '"Old", "New" all have the columns' in trial.refusal(path)
    trial.assert_clean(load_cohort(trial.study(data={"file": path, "sheet": "New"})))
    assert 'Did you mean "New"' in trial.refusal(path, data={"file": path, "sheet": "Neww"})


def test_a_spreadsheet_error_is_not_a_blank_and_a_merged_cell_is_not_missing(trial):
    path = workbook(trial, Patients=trial.frame.sort_values("arm"))
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("C4:C33")
    book.save(path)
    assert np.bincount(trial.load(path).cohort.arm).tolist() == [30, 30]
    book.active["F5"] = "#DIV/0!"
    book.save(path)
    assert 'row 5 has "#DIV/0!"' in trial.refusal(path)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize(("control", "event"), [("Placebo", "yes"), (1, 1)])
def test_labelled_values_are_named_by_code_or_by_label(trial, suffix, control, event):
    regions = {1: "South", 2: "North", 3: "Île-de-France"}
    labels = {"arm": {1: "Placebo", 2: "Active drug"}, "died": {0: "no", 1: "yes"}, "region": regions}
    frame = trial.frame.assign(
        arm=[1, 2] * 30, region=trial.frame["region"].map({v: k for k, v in regions.items()})
    )
    path = trial.folder / f"trial.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(frame, path, variable_value_labels=labels)
    treatment = {"column": "arm", "control": control, "experimental": 2}
    loaded = trial.load(path, treatment=treatment, outcome=trial.outcome(event={"died": event}))
    trial.assert_clean(loaded)
    assert loaded.cohort.covariates.specs[2].levels == list(regions.values())


def test_a_value_that_is_one_code_and_another_label_is_refused(trial):
    frame = trial.frame.assign(died=trial.frame["died"] + 1)
    assert "could be codes or their labels" in trial.refusal(frame, value_labels={"died": {1: 0, 2: 1}})


def test_a_code_labelled_unknown_is_not_a_measurement(trial):
    frame, labels = trial.changed("age", {0: 999}), {"age": {999: "Unknown"}}
    assert 'row 2 has "999"' in trial.refusal(frame, value_labels=labels)
    loaded = trial.load(frame, value_labels=labels, missing={"codes": {"age": "Unknown"}})
    assert loaded.checks.covariates[0].missing == 1


def test_an_ordered_categorical_keeps_its_order_and_its_text(trial):
    frame = trial.frame.assign(age=pd.cut(trial.frame["age"], [-5, 50, 100]))
    assert load_cohort(trial.study(), frame).checks.covariates[0].levels == ["(-5, 50]", "(50, 100]"]


def test_row_names_without_a_heading_do_not_shift_the_columns(trial):
    assert "row 2 has 8 cells" in trial.refusal(trial.frame.to_csv(index_label=False))


def test_row_names_without_a_heading_are_named_as_the_cause(trial):
    assert "row.names = FALSE" in trial.refusal(trial.frame.to_csv(index_label=False))


def test_a_shipped_data_set_has_one_hash_whatever_its_wheels_line_endings(tmp_path, monkeypatch):
    study = load_study(Path(__file__).parents[2] / "examples" / "gbsg2" / "study.yaml")
    lines, inputs = arff.shipped_path("gbsg2").read_bytes().splitlines(), []
    monkeypatch.setattr(arff, "shipped_path", lambda _: tmp_path / "GBSG2.arff")
    for ending in (b"\n", b"\r\n"):
        (tmp_path / "GBSG2.arff").write_bytes(ending.join(lines))
        inputs.append(load_cohort(study).checks.inputs)
    assert inputs[0] == inputs[1]
