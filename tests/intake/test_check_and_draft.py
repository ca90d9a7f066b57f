import json
import re

import pandas as pd
import pytest

from reportgen.contracts.base import FORMAT
from reportgen.errors import OutputError, StudyError
from reportgen.intake import load_cohort, load_study
from reportgen.intake.check import check_study
from reportgen.intake.draft import draft_study


def test_check_reads_the_study_back(trial):
    frame = trial.changed("age", {0: ""})
    frame.loc[1, "arm"] = "Screen failure"
    report = check_study(trial.study(), trial.write(frame))
    control = trial.frame[trial.frame["arm"] == "Placebo"]
    at_risk, words = (control["time"] >= 1500).sum(), report.in_words()
    assert re.search(rf"Placebo \(control\) +30 +{control['died'].sum()} +{at_risk} ", words)
    assert re.search(r"age +numeric +1 missing +35 to 90", words)
    assert "60 read, 59 analysed\n  1 left out: In another arm." in words
    as_json = json.loads(report.model_dump_json())
    assert (as_json["format"], as_json["patients"]) == (FORMAT, {"read": 60, "analysed": 59})


def test_check_prints_no_control_codes(trial):
    assert "\x1b" not in check_study(trial.study(title="\x1b[2J"), trial.frame).in_words()


def filled(path, **choices):
    text = path.read_text(encoding="utf-8")
    for key, value in choices.items():
        text = re.sub(rf"(?m)^( *{key}:) +# CHOOSE", rf"\1 {value} #", text)
    path.write_text(re.sub(r"(?m)^  # (age|marker|region):", r"  \1:", text), encoding="utf-8")
    return load_study(path)


def test_a_draft_leaves_the_choices_open_and_works_once_they_are_made(trial):
    data = trial.write(trial.frame.assign(**{"odd: #name\nx": ["a: b", "c\nd"] * 30}), "my trial, #1.csv")
    path = draft_study(data, trial.folder / "studies" / "study.yaml")
    assert path.read_text(encoding="utf-8").startswith("# yaml-language-server: $schema=file:")
    assert "arm: Active drug (30), Placebo (30)" in path.read_text(encoding="utf-8")
    with pytest.raises(StudyError) as raised:
        load_study(path)
    for key in ("treatment.column", "outcome.time", "outcome.unit", "outcome.horizon", "covariates"):
        assert f"{key}: this is required" in str(raised.value)
    choices = {"column": "arm", "control": "Placebo", "experimental": "Active drug", "time": "time"}
    trial.assert_clean(load_cohort(filled(path, **choices, event="{died: 1}", unit="days", horizon=9)))


def test_a_draft_never_overwrites(trial):
    existing = trial.write("mine", "study.yaml")
    with pytest.raises(OutputError, match="never overwritten"):
        draft_study(trial.write(trial.frame), existing)
    assert existing.read_text() == "mine"


def test_a_draft_of_an_adam_folder_knows_the_names_and_warns_of_later_variables(trial):
    frame = trial.frame.rename(columns={"id": "USUBJID", "arm": "TRT01P", "time": "AVAL"})
    trial.write(frame.drop(columns=["AVAL", "died"]).assign(DTHFL=frame["died"], EOSSTT="X"), "adsl.csv")
    adtte = frame[["USUBJID", "AVAL"]].assign(CNSR=1 - frame["died"], AVALU="DAYS")
    trial.write(pd.concat([adtte.assign(PARAMCD=code) for code in ("OS", "PFS")]), "adtte.csv")
    path = draft_study(trial.folder, trial.folder / "study.yaml")
    assert re.search(r"WARNING.*after baseline.*\n.*DTHFL, EOSSTT", path.read_text(encoding="utf-8"))
    study = filled(path, PARAMCD="OS", control="Placebo", experimental="Active drug", horizon="2 years")
    trial.assert_clean(load_cohort(study))


def test_a_draft_of_a_workbook_names_the_sheet_of_patients(shared_data, tmp_path):
    path = draft_study(shared_data / "formats" / "tb_trial.xlsx", tmp_path)
    assert "sheet: A participants}" in path.read_text(encoding="utf-8")
