import csv
import io
import json
import math

import pandas as pd
import pyreadstat
import pytest

import reportgen
from reportgen.errors import DataError, StudyError
from reportgen.scoring import Rule, predict

SCORE = {"arm": "Drug", "intercept": -1, "coefficients": {"age": 0.02, "psa": -0.5, "sex": {"F": 0, "M": 1}}}
RULE = {
    "format": 1,
    "name": "mild-v",
    "arms": ["Placebo", "Drug"],
    "covariates": [
        {"name": "age", "label": "Age", "fill": 60, "low": 40, "high": 80, "missing_codes": ["999"]},
        {"name": "psa", "label": "PSA", "fill": 1, "low": 0.5, "high": 100, "transform": "log"},
        {
            "name": "sex",
            "label": "Sex",
            "fill": "F",
            "levels": ["F", "M"],
            "value_labels": {"1": "M", "2": "F"},
        },
    ],
    "scores": [SCORE],
}
PATIENT = {"age": 70, "psa": math.e, "sex": "M"}  # -1 + 1.4 - 0.5 + 1


@pytest.fixture
def rule():
    return Rule.model_validate(RULE)


@pytest.fixture
def run(trial):
    def run(patients, rule=RULE):
        out = io.BytesIO()
        path = trial.write(patients, "patients.csv") if isinstance(patients, str) else patients
        messages = predict(trial.write(json.dumps(rule), "rule.json"), path, out)
        return list(csv.DictReader(io.StringIO(out.getvalue().decode()))), messages

    return run


@pytest.mark.parametrize("form", [dict, pd.Series, lambda p: pd.DataFrame([p]), lambda p: [p]])
def test_one_patient_in_any_form(rule, form):
    assert rule.score(form(PATIENT)).tolist() == pytest.approx([0.9])
    assert rule.recommend(form(PATIENT)).tolist() == ["Drug"]


def test_a_frame_keeps_its_index_and_may_be_empty(rule):
    frame = pd.DataFrame([PATIENT, {"age": 40, "psa": 1, "sex": "F"}], index=["b", "a"])
    assert rule.recommend(frame).to_dict() == {"b": "Drug", "a": "Placebo"}
    assert rule.recommend(frame[:0]).tolist() == []


def test_missing_values_take_the_frozen_fill_and_are_flagged(rule):
    found = rule.predict({"age": [999, 90], "psa": [None, 0.1], "sex": ["F", None]})
    assert found["score"].tolist() == pytest.approx([-1 + 0.02 * 60, -1 + 0.02 * 90 - 0.5 * math.log(0.1)])
    assert found["imputed"].tolist() == ["age; psa", "sex"]
    assert found["outside_range"].tolist() == ["", "age; psa"]


def test_a_tie_goes_to_control(rule):
    assert rule.recommend({"age": 50, "psa": 1, "sex": "F"}).tolist() == ["Placebo"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"sex": "X"}, "sex: a level that the trial lacked"),
        ({"psa": 0}, "psa: not above zero"),
        ({"age": "old"}, "age: not a number"),
        ({"age": "#REF!"}, "age: not a number"),
        ({"age": -99}, "age: looks like a code for missing"),
        ({"age": 999, "psa": None, "sex": None}, "every covariate is missing"),
    ],
)
def test_a_patient_who_cannot_be_scored_gets_a_reason_and_the_others_their_advice(rule, run, cells, expected):
    patients = [PATIENT | cells, PATIENT | {"age": 99}]
    assert rule.recommend(patients).isna().tolist() == rule.score(patients).isna().tolist() == [True, False]
    (refused, scored), messages = run(pd.DataFrame(patients).to_csv(index=False))
    assert (refused["score"], refused["recommended"], scored["reason"]) == ("", "", "")
    assert refused["reason"].startswith(expected)
    assert "1 patient has no recommendation: see `reason`." in messages
    with pytest.raises(DataError, match="No patient can be scored"):
        run(pd.DataFrame(patients[:1]).to_csv(index=False))


def test_a_fitted_rule_keeps_the_declared_range_and_knows_its_rare_levels(trial):
    frame = trial.changed("region", {0: "West", 1: "West", 2: "Nowhere"})
    covariates = {"age": {"range": [18, 100]}, "region": None}
    study = trial.study(
        covariates=covariates,
        value_labels={"region": {"West": "West"}},
        rules={"primary": "cox", "compare": []},
    )
    rule = reportgen.fit(study, frame, jobs=1)["cox"]
    found = rule.predict({"age": [17, 60, 60, 20], "region": ["North", "West", "Nowhere", "South"]})
    assert found["recommended"].notna().tolist() == [False, False, False, True]
    assert found["reason"][0] == "age: below the least value allowed, 18"
    assert found["outside_range"][3] == "age"


def test_a_missing_column_refuses_the_file(rule):
    with pytest.raises(DataError, match='Did you mean "agee"'):
        rule.score({"agee": 70, "psa": 1, "sex": "F"})


def test_cells_are_echoed_as_typed_but_never_as_formulas(run):
    rows, messages = run('id;age;psa;sex;=note;delta\n007;70,0;1;m ;=1+1;-2\n008;85;;F;"a;""b""";@x\n')
    assert [list(row.values())[:6] for row in rows] == [
        ["007", "70,0", "1", "m ", "'=1+1", "-2"],
        ["008", "85", "", "F", 'a;"b"', "'@x"],
    ]
    assert list(rows[0])[4:] == [
        "'=note",
        "delta",
        "score",
        "recommended",
        "outside_range",
        "imputed",
        "reason",
    ]
    assert [float(row["score"]) for row in rows] == pytest.approx([1.4, 0.7])
    assert len(messages) == 2


def test_an_earlier_score_column_is_kept_under_another_name(run):
    rows, _ = run("age,psa,sex,score\n70,1,M,old\n")
    assert (rows[0]["input_score"], float(rows[0]["score"])) == ("old", pytest.approx(1.4))


def test_codes_and_labels_score_alike_and_a_files_own_labels_win(run, tmp_path):
    path = tmp_path / "patients.dta"
    frame = pd.DataFrame({"age": [70], "psa": [1], "sex": [2]})
    pyreadstat.write_dta(frame, path, variable_value_labels={"sex": {1: "F", 2: "M"}})
    for patients in ("age,psa,sex\n70,1,1", "age,psa,sex\n70,1,M", path):
        assert float(run(patients)[0][0]["score"]) == pytest.approx(1.4)


def test_with_several_arms_the_score_is_the_best_arms(run):
    rule = RULE | {
        "arms": ["Placebo", "Drug", "Both"],
        "scores": [SCORE, SCORE | {"arm": "Both", "intercept": -0.9}],
    }
    (high, low), _ = run("age,psa,sex\n70,1,M\n40,1,F", rule)
    scores = [float(high[name]) for name in ("score", "score_Placebo", "score_Drug", "score_Both")]
    assert scores == pytest.approx([1.5, 0, 1.4, 1.5])
    assert (high["recommended"], low["recommended"], low["score"]) == ("Both", "Placebo", "0")


def test_a_rule_survives_saving(rule, tmp_path):
    rule.save(tmp_path / "rule.json")
    assert Rule.load(tmp_path / "rule.json") == rule


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (json.dumps(RULE | {"format": 3, "new": 1}), "format 3, from a later reportgen"),
        (json.dumps(RULE)[:-9], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (json.dumps({"format": 1, "verdict": {}}), "not a rule"),
        (json.dumps(RULE | {"scores": []}), "one entry for each arm"),
        (json.dumps(RULE | {"covariates": RULE["covariates"][:2]}), "exactly the rule's covariates"),
        (json.dumps(RULE).replace('"fill": "F"', '"fill": "X"'), "fill of “sex”"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_not_a_sound_rule_is_refused(trial, content, expected):
    with pytest.raises(StudyError, match=expected):
        Rule.load(trial.write(content, "rule.json"))


def test_a_numeric_covariate_takes_its_value_labels_and_booleans():
    age = RULE["covariates"][0] | {"value_labels": {"90": "90 or over"}}
    rule = Rule.model_validate(RULE | {"covariates": [age, *RULE["covariates"][1:]]})
    patients = {"age": ["90 or over", 90], "psa": [True, True], "sex": ["F", "F"]}
    assert rule.score(patients).tolist() == pytest.approx([0.8, 0.8])


def test_a_list_in_another_column_does_not_change_a_patients_number(run):
    rows, _ = run('age,psa,sex,sites\n50,5.125,F,"1,2"\n50,4.250,F,"1,3"\n50,4.750,F,"2,3"\n')
    assert float(rows[0]["score"]) == pytest.approx(-0.5 * math.log(5.125))


def test_a_dropped_thousands_mark_and_empty_rows_are_reported(run):
    rows, messages = run('age,psa,sex\n\n60.5,"1,200",F\n,,\n70,4,M\n,,\n')
    assert len(rows) == 2
    assert "comma was read as a thousands separator" in messages[0]
    assert "2 empty rows (2, 4)" in messages[-1]


@pytest.mark.parametrize("others", ["", "70,1,M\n"])
def test_na_is_judged_by_the_trials_levels_and_not_by_the_other_rows(run, others):
    patients = f"age,psa,sex\n70,1,NA\n{others}"
    assert run(patients)[0][0]["imputed"] == "sex"  # numbered codes
    words = RULE | {"covariates": [*RULE["covariates"][:2], RULE["covariates"][2] | {"value_labels": {}}]}
    assert run(f"{patients}70,1,F\n", words)[0][0]["reason"].startswith("sex: a level that the trial lacked")


def test_a_rule_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "rule.json").open("wb") as hollow:
        hollow.truncate(100_000_001)
    with pytest.raises(StudyError, match="limit of 100 MB"):
        Rule.load(tmp_path / "rule.json")
