"""Filters, subgroups, clusters and secondary endpoints, from the study's keys to the cohort."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.contracts.filters import evaluate
from reportgen.contracts.study import Study
from reportgen.errors import StudyError
from reportgen.intake import load_cohort, load_study
from reportgen.intake.filters import match_covariates
from reportgen.publish.paths import portable

PILOT = Path(__file__).parents[3] / "shared" / "data" / "cdisc_pilot"


def test_a_gap_leaves_a_match_open_only_if_it_could_change_it():
    cells = np.array(list(product([0, 1, np.nan], repeat=3)))
    filter = [{"a": [], "b": []}, {"c": []}]
    found = evaluate(filter, lambda name, _: cells[:, "abc".index(name)], len(cells))
    for row, answer in zip(cells, found, strict=True):
        fillings = product(*([0, 1] if np.isnan(cell) else [cell] for cell in row))
        possible = {bool((a and b) or c) for a, b, c in fillings}
        assert np.isnan(answer) if len(possible) == 2 else answer == possible.pop()


def test_where_takes_bounds_and_alternatives(trial):
    frame = trial.changed("age", {0: ""})
    age, is_north = pd.to_numeric(frame["age"]), frame["region"] == "North"
    bounded = trial.load(frame, where={"age": {"at_least": 50, "below": 80}})
    assert bounded.rows.tolist() == (np.flatnonzero((age >= 50) & (age < 80)) + 2).tolist()
    assert [step.reason for step in bounded.checks.exclusions] == [
        "No age recorded",
        "age is not at least 50 and below 80",
    ]
    either = trial.load(frame, where=[{"age": {"above": 70}}, {"region": "north"}])
    assert either.rows.tolist() == (np.flatnonzero((age > 70) | is_north) + 2).tolist()


def test_a_subgroup_is_the_same_from_the_table_and_from_parsed_covariates(trial):
    frame = trial.changed("age", dict.fromkeys(range(12), ""))
    subgroups = {"Old or northern": [{"age": {"above": 70}}, {"region": "North"}], "No age": {"age": ""}}
    cohort = trial.load(frame, subgroups=subgroups).cohort
    age, is_north = pd.to_numeric(frame["age"]), frame["region"] == "North"
    expected = np.where(is_north, 1, np.where(age.isna(), np.nan, age > 70))
    np.testing.assert_array_equal(cohort.subgroups["Old or northern"], expected)
    assert cohort.subgroups["No age"].sum() == 12
    for name, filter in trial.study(subgroups=subgroups).subgroups.items():
        np.testing.assert_array_equal(match_covariates(filter, cohort.covariates), cohort.subgroups[name])


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"subgroups": {"Dead": {"died": 1}}}, "subgroups.Dead.died: `died` is the outcome"),
        ({"where": {"age": {"over": 3}}}, "where.age.over: unknown key"),
        ({"clusters": "arm"}, "`arm` is the arm"),
        ({"secondary": {"m": {"type": "continuous", "column": "marker", "better": "lower"}}}, "would leak"),
        ({"secondary": {"nul": {"type": "continuous", "column": "y", "better": "lower"}}}, "also a file's"),
        ({"secondary": {"a/b": {"type": "continuous", "column": "y", "better": "lower"}}}, "also a file's"),
    ],
)
def test_a_study_that_contradicts_itself_is_refused(trial, keys, expected):
    with pytest.raises(StudyError, match=expected):
        trial.study(**keys)


def test_durations_keep_their_meaning_and_their_words_when_stored(trial):
    study = trial.study(
        outcome=trial.outcome(horizon="2 years", landmarks=["1 year", 30]),
        where=[{"a": 1}, {"b": {"above": 2}}],
    )
    again = Study.model_validate_json(study.model_dump_json())
    assert again == study
    assert (again.outcome.horizon_in_words, again.outcome.landmarks) == ("2 years", [365.25, 30])
    assert again.outcome.model_copy(update={"horizon": 100}).horizon_in_words == "100 days"


def test_log1p_allows_zero_and_nothing_lower(trial):
    keys = {"covariates": {"age": {"transform": "log1p", "label": "Nodes"}}}
    [spec] = trial.load(trial.changed("age", {0: 0}), **keys).cohort.covariates.specs
    assert (spec.term, spec.transformed(np.array([0, np.e - 1])).tolist()) == ("log(Nodes + 1)", [0, 1])
    assert "negative: row 2" in trial.refusal(trial.changed("age", {0: -0.5}), **keys)


def test_an_outcome_outside_its_range_is_refused(trial):
    outcome = {"type": "continuous", "column": "time", "better": "higher", "range": [0, 2500]}
    assert "above the greatest value allowed, 2500" in trial.refusal(outcome=outcome)


def test_clusters_are_codes_that_row_order_does_not_change(trial):
    frame = trial.frame.assign(practice=[f"SECRET {i % 20}" for i in range(59)] + [""])
    loaded, backwards = trial.load(frame, clusters="practice"), trial.load(frame[::-1], clusters="practice")
    assert (
        loaded.cohort.cluster.tolist()
        == [i % 20 for i in range(59)]
        == backwards.cohort.cluster[::-1].tolist()
    )
    assert loaded.checks.exclusions[0].reason == "No practice recorded"
    assert "SECRET" not in repr(loaded)


@pytest.mark.parametrize("size", [2, 3, 15])
def test_groups_with_one_arm_each_are_clusters(trial, size):
    frame = trial.frame.sort_values("arm").assign(site=np.arange(60) // size)
    assert "`clusters: site`" in trial.refusal(frame, groups="site")
    mixed = trial.frame.assign(site=np.arange(60) // 15)
    assert trial.load(mixed, groups="site", clusters="site").cohort.cluster.max() == 3


def test_an_endpoint_in_the_same_file_needs_no_identifier(trial):
    frame = trial.frame.assign(bleed=["Y", "N", "N", ""] * 15)
    bleeding = {"type": "binary", "event": {"bleed": "Y"}, "better": "lower"}
    loaded = trial.load(frame, secondary={"bleeding": bleeding}, where={"age": {"above": 50}})
    expected = frame["bleed"].map({"Y": 1, "N": 0})[frame["age"] > 50]
    np.testing.assert_array_equal(loaded.cohort.secondary["bleeding"].response, expected)


def test_an_endpoints_where_replaces_the_studys_on_its_own_columns(trial):
    later = trial.frame.assign(PARAMCD="PFS", time=np.arange(1, 61), ANL01FL="Y")[5:]
    spare = later.assign(ANL01FL="", time=1)
    frame = pd.concat([spare, later[::-1], trial.frame.assign(PARAMCD="OS", ANL01FL="Y")])
    secondary = {"PFS": trial.outcome(where={"PARAMCD": "PFS"})}
    loaded = trial.load(frame, id="id", where={"PARAMCD": "OS", "ANL01FL": "Y"}, secondary=secondary)
    trial.assert_clean(loaded)
    np.testing.assert_array_equal(loaded.cohort.secondary["PFS"].response, [np.nan] * 5 + list(range(6, 61)))


def test_a_log_of_events_leaves_the_unaffected_without_one(trial):
    log = trial.write("id,grade\nP00,1\nP00,4\nP01,2\nP02,\nP03,3\n", "log.csv")
    severe = {"type": "binary", "event": {"grade": {"at_least": 3}}, "better": "lower", "file": log}
    loaded = trial.load(id="id", secondary={"severe": severe})
    np.testing.assert_array_equal(loaded.cohort.secondary["severe"].response, [1, 0, np.nan, 1] + [0] * 56)
    assert [one.role for one in loaded.checks.inputs] == ["data", "secondary.severe"]
    assert portable(trial.study(id="id", secondary={"severe": severe})).files == {
        "secondary.severe": "log.csv"
    }
    trial.write("id,grade\nP0,4\n", "log.csv")
    assert "not in trial.csv" in trial.refusal(id="id", secondary={"severe": severe})


@pytest.mark.skipif(not PILOT.exists(), reason="the public data are absent")
def test_the_cdisc_pilots_adverse_events():
    study = {
        "data": {"subjects": PILOT / "adsl.xpt", "outcomes": PILOT / "adtte.xpt"},
        "id": "USUBJID",
        "where": {"PARAMCD": "TTDE", "SAFFL": "Y"},
        "treatment": {"column": "TRT01P", "arms": ["Placebo", "Xanomeline Low Dose", "Xanomeline High Dose"]},
        "outcome": {"type": "survival", "time": "AVAL", "unit": "days", "event": {"CNSR": 0}, "horizon": 120},
        "secondary": {
            "any": {
                "type": "binary",
                "event": {"TRTEMFL": "Y"},
                "better": "lower",
                "file": PILOT / "adae.csv",
            }
        },
        "covariates": ["AGE"],
    }
    cohort = load_cohort(load_study(study)).cohort
    assert np.bincount(cohort.arm, cohort.secondary["any"].response).tolist() == [65, 77, 76]
    assert np.bincount(cohort.arm).tolist() == [86, 84, 84]
