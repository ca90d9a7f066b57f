"""ADSL with ADTTE."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from reportgen.errors import DataError
from reportgen.intake import load_cohort


class Pair:
    def __init__(self, trial):
        self.trial, frame = trial, trial.frame.rename(columns={"id": "USUBJID"})
        self.adsl = frame.drop(columns=["time", "died"]).assign(ITTFL="Y")
        survival = frame[["USUBJID", "age"]].assign(PARAMCD="OS", PARAM="Overall survival", AVALU="DAYS")
        survival = survival.assign(AVAL=frame["time"], CNSR=(1 - frame["died"]) * ([1, 2, 3] * 20))
        self.adtte = pd.concat([survival.assign(PARAMCD="PFS", AVAL=1), survival[::-1]], ignore_index=True)
        self.keys = {
            "data": {"subjects": trial.folder / "adsl.xpt", "outcomes": trial.folder / "adtte.xpt"},
            "id": "USUBJID",
            "where": {"PARAMCD": "OS", "ITTFL": "Y"},
            "outcome": trial.outcome(time="AVAL", event={"CNSR": 0}),
        }

    def load(self, **changes):
        pyreadstat.write_xport(self.adsl, self.trial.folder / "adsl.xpt")
        pyreadstat.write_xport(self.adtte, self.trial.folder / "adtte.xpt")
        return load_cohort(self.trial.study(**self.keys | changes))

    def refusal(self, **changes):
        with pytest.raises(DataError) as raised:
            self.load(**changes)
        return str(raised.value)


@pytest.fixture
def pair(trial):
    return Pair(trial)


def test_the_join_is_by_identifier_and_every_cnsr_above_zero_is_censored(pair, trial):
    loaded = pair.load()
    trial.assert_clean(loaded)
    assert loaded.checks.outcome_label == "Overall survival"


def test_subjects_outside_the_population_or_the_arms_are_counted(pair):
    pair.adsl.loc[60] = ["S1", "Screen Failure", 50, 0.0, "North", "Y"]
    pair.adsl.loc[[0, 1], "ITTFL"] = "N"
    loaded = pair.load()
    assert (loaded.patients.read, loaded.patients.analysed) == (61, 58)
    flow = [(step.reason, step.n) for step in loaded.checks.exclusions]
    assert flow == [("ITTFL is not Y", 2), ("In another arm", 1)]


def test_several_parameters_are_refused_with_the_remedy(pair, trial):
    message = pair.refusal(where={})
    assert 'The rows differ in "PARAMCD"' in message
    assert "where: {PARAMCD: PFS}" in message
    merged = pair.adtte.merge(pair.adsl.drop(columns="age"))
    for frame in (merged, merged.drop(columns="USUBJID")):
        assert "where: {PARAMCD:" in trial.refusal(frame, outcome=pair.keys["outcome"])
    loaded = trial.load(merged, outcome=pair.keys["outcome"], where={"PARAMCD": "OS"})
    assert (loaded.patients.read, loaded.patients.analysed) == (60, 60)


def test_a_parameter_that_no_row_has_is_refused(pair):
    assert 'asks for "DFS", which no row has' in pair.refusal(where={"PARAMCD": "DFS"})


def test_a_subject_with_no_outcome_row_is_refused(pair):
    pair.adtte = pair.adtte[:-1]
    assert 'no row in adtte.xpt after `where`: row 1 has "P00"' in pair.refusal()


def test_an_outcome_row_with_no_subject_is_refused(pair):
    pair.adsl = pair.adsl[1:]
    assert 'not in adsl.xpt: row 120 has "P00"' in pair.refusal()


def test_shared_columns_must_agree(pair):
    pair.adtte.loc[119, "age"] = 18
    message = pair.refusal()
    assert 'adtte.xpt, column "age": it disagrees with adsl.xpt' in message
    assert 'row 120 has "18"' in message


def test_the_unit_must_be_the_files(pair):
    message = pair.refusal(outcome=pair.keys["outcome"] | {"unit": "months"})
    assert 'column "AVALU": the study\'s `unit` is months' in message


def test_other_reasons_for_censoring_are_never_events(pair):
    outcome = pair.keys["outcome"] | {"event": None, "censored": {"CNSR": 1}}
    assert "Write `event: {CNSR: 0}`" in pair.refusal(outcome=outcome)


def test_a_covariate_from_after_baseline_is_refused(pair):
    pair.adsl["EOSSTT"] = ["COMPLETED", "COMPLETED", "DISCONTINUED"] * 20
    pair.adsl["EOSBL"] = np.linspace(0.1, 0.9, 60)
    with pytest.raises(DataError, match="at_baseline: true"):
        pair.load(covariates=["EOSSTT"])
    assert pair.load(covariates={"EOSSTT": {"at_baseline": True}, "EOSBL": None}).cautions == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("AVALU", "Day(s)"),
        ("AVALU", "d"),
        ("PARAM", "Overall Survival (Days) - Investigator"),
        ("PARAM", "Overall survival in days"),
        ("PARAM", "Days to death"),
        ("PARAM", "Survival at 12 months [days]"),
    ],
)
def test_the_unit_in_any_spelling(pair, name, text):
    pair.adtte = pair.adtte.drop(columns="AVALU").assign(**{name: text})
    assert pair.load().patients.analysed == 60
    assert f'column "{name}"' in pair.refusal(outcome=pair.keys["outcome"] | {"unit": "months"})


@pytest.mark.parametrize("text", ["Death within 6 months", "Time to 12-week progression", "PFS at Year 2"])
def test_a_period_in_the_parameters_name_is_no_unit(pair, text):
    pair.adtte["PARAM"] = text
    assert pair.load().patients.analysed == 60


def test_in_a_single_file_a_subject_with_only_other_parameters_has_a_missing_outcome(pair, trial):
    pair.adsl.loc[0, "ITTFL"], pair.adsl.loc[2, "arm"] = "N", "Other"
    merged = pair.adtte[:-6].merge(pair.adsl.drop(columns="age"))  # P00 to P05 lack OS
    loaded = trial.load(merged, outcome=pair.keys["outcome"], where=pair.keys["where"])
    assert [(step.reason, step.n, step.by_arm) for step in loaded.checks.exclusions] == [
        ("ITTFL is not Y", 1, None),
        ("In another arm", 1, None),
    ]
    assert (loaded.patients.read, loaded.patients.analysed) == (60, 58)
    assert np.bincount(loaded.cohort.arm[~loaded.cohort.known]).tolist() == [1, 3]
    assert sorted(loaded.cohort.response[loaded.cohort.known]) == sorted(trial.frame["time"][6:])
    assert [caution.code for caution in loaded.cautions] == ["missing-arm-or-outcome"]


@pytest.mark.parametrize("is_joined", [True, False])
def test_a_missed_visit_is_a_missing_outcome_with_its_own_parameters_baseline(trial, is_joined):
    subjects = trial.frame.rename(columns={"id": "USUBJID"})
    early = subjects[["USUBJID"]].assign(
        PARAMCD="PAIN", PARAM="Pain", AVISIT="Week 2", BASE=subjects["marker"], CHG=0
    )
    late = early.assign(AVISIT="Week 6", CHG=subjects["time"])[10:]
    visits = pd.concat([early.assign(PARAMCD="SLEEP", PARAM="Sleep", BASE=50), early[1:], late])
    keys = {
        "id": "USUBJID",
        "where": {"PARAMCD": "PAIN", "AVISIT": "Week 6"},
        "outcome": {"type": "continuous", "column": "CHG", "better": "lower"},
        "covariates": ["age", "BASE"],
    }
    if is_joined:
        data = trial.write(visits.merge(subjects))
    else:
        data = {"subjects": trial.write(subjects, "adsl.csv"), "outcomes": trial.write(visits, "adqs.csv")}
    loaded = load_cohort(trial.study(data=data, **keys))
    cohort = loaded.cohort.take(np.argsort(loaded.ids))
    np.testing.assert_array_equal(cohort.response, [np.nan] * 10 + subjects["time"][10:].tolist())
    np.testing.assert_array_equal(cohort.covariates.values[:, 0], subjects["age"])
    np.testing.assert_array_equal(cohort.covariates.values[:, 1], [np.nan, *subjects["marker"][1:]])
    assert loaded.checks.outcome_label == "Change from baseline in Pain"
