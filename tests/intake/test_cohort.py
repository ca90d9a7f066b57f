"""What the cells mean: arms, outcomes, covariates, groups and targets."""

import numpy as np
import pandas as pd
import pytest
from pandera.config import ValidationDepth, config_context

from reportgen.errors import NotEstimableError, StudyError
from reportgen.intake import load_cohort


def levels(loaded, index=2):
    return loaded.cohort.covariates.specs[index].levels


def test_pooled_arms_are_named_and_other_arms_counted(trial):
    frame = trial.frame.assign(arm=["a", "b", "c", "d"] * 15)
    loaded = trial.load(frame, treatment={"column": "arm", "control": ["b", "a"], "experimental": "d"})
    assert loaded.cohort.arm_labels == ("b or a", "d")
    assert loaded.cohort.arm.tolist() == [0, 0, 1] * 15
    assert [(step.reason, step.n) for step in loaded.checks.exclusions] == [("In another arm (c)", 15)]


@pytest.mark.parametrize("values", [["1.1", "1.10"], ["010", "10"], ["a", "A"], ["NA", "None"]])
def test_arms_that_differ_only_in_their_text_stay_apart(trial, values):
    loaded = trial.load(
        trial.frame.assign(arm=values * 30), treatment={"column": "arm", "arms": values[::-1]}
    )
    assert loaded.cohort.arm.tolist() == [1, 0] * 30


def test_a_misnamed_or_mistyped_arm_is_refused(trial):
    treatment = {"column": "arm", "control": "Placebo", "experimental": "Active"}
    assert 'no patient is in the arm "Active". Did you mean "Active drug"' in trial.refusal(
        treatment=treatment
    )
    assert 'mistyped or respelt: row 4 has "Plcaebo"' in trial.refusal(trial.changed("arm", {2: "Plcaebo"}))


def test_a_patient_with_no_arm_or_group_is_left_out_and_one_with_no_outcome_stays(trial):
    frame = trial.changed("died", {1: "", 3: "NA"}).assign(site=["x", "y", "y"] * 20).astype({"time": object})
    frame.loc[0, "arm"], frame.loc[2, "time"], frame.loc[5, "site"] = "", ".", ""
    loaded = trial.load(frame, groups="site")
    assert [(step.reason, step.n, step.by_arm) for step in loaded.checks.exclusions] == [
        ("No arm recorded", 1, None),
        ("No site recorded", 1, [0, 1]),
    ]
    assert (loaded.patients.read, loaded.patients.analysed, loaded.rows[0]) == (60, 58, 3)
    assert loaded.cohort.known[:4].tolist() == [False, False, False, True]
    assert not loaded.cohort.event[:3].any()
    assert "3 patients had no outcome (1 on Placebo, 2 on Active drug)" in loaded.cautions[1].message


def test_with_nobody_left_the_study_is_not_estimable(trial):
    with pytest.raises(NotEstimableError, match="No site recorded: 60"):
        trial.load(trial.frame.assign(site=""), clusters="site")


@pytest.mark.parametrize("cell", ["0.7", "yes", "?", "01"])
def test_an_odd_event_code_is_never_censored(trial, cell):
    assert f'row 5 has "{cell}"' in trial.refusal(trial.changed("died", {3: cell}))


@pytest.mark.parametrize("cell", ["daed", "unknown", "1", "Died"])
def test_an_odd_event_word_is_never_censored(trial, cell):
    trial.frame["died"] = trial.frame["died"].map({0: "alive", 1: "dead"})
    message = trial.refusal(trial.changed("died", {3: cell}), outcome=trial.outcome(event={"died": "dead"}))
    assert f'row 5 has "{cell}"' in message


def test_an_event_value_that_nobody_has_is_refused(trial):
    assert 'names "Y", which no patient has' in trial.refusal(outcome=trial.outcome(event={"died": "Y"}))


def test_censored_is_the_complement_of_event(trial):
    trial.assert_clean(trial.load(outcome=trial.outcome(event=None, censored={"died": 0})))


def test_binary_and_continuous_outcomes(trial):
    binary = trial.load(outcome={"type": "binary", "event": {"died": 1}, "better": "lower"}).cohort
    assert (binary.response.tolist(), binary.event) == (trial.frame["died"].tolist(), None)
    outcome = {"type": "continuous", "column": "marker", "better": "lower"}
    assert (
        trial.load(outcome=outcome, covariates="age").cohort.response.tolist()
        == trial.frame["marker"].tolist()
    )


def test_zero_and_tied_times_work_but_negative_and_infinite_do_not(trial):
    assert trial.load(trial.frame.assign(time=[0, 0, 5] * 20)).cohort.response.tolist() == [0, 0, 5] * 20
    message = trial.refusal(trial.changed("time", {0: -1, 1: "inf"}))
    assert 'negative: row 2 has "-1"' in message
    assert 'row 3 has "inf"' in message


def test_text_stays_text(trial):
    frame = trial.frame.assign(region=["NA", "None", "EU"] * 20)
    frame.loc[[0, 1, 2], "id"] = ["001", "01", "1"]
    loaded = trial.load(frame, id="id", distinct={"region": "NA"})
    assert (levels(loaded), list(loaded.ids[:3])) == (["EU", "NA", "None"], ["001", "01", "1"])


@pytest.mark.parametrize(
    "expected",
    [["001", "01", "02"], ["AA", "Aa", "aa"], ["site 2", "site 10", "site 11"],
     ["$10% to $20%", "<b>", "=1+1"],
 ["+", "_other", "{{ x }}"], ["5 mg", "10 mg", "20 mg"]],
)  # fmt: skip
def test_levels_are_as_typed_in_an_order_that_ignores_the_rows(trial, expected):
    frame = trial.frame.assign(region=expected * 20, site=expected * 20)
    for rows in (frame, frame[::-1]):
        loaded = trial.load(rows, groups="site")
        assert levels(loaded) == list(loaded.cohort.group_labels) == expected


def test_declared_levels_set_the_order_and_the_unseen_are_dropped(trial):
    loaded = trial.load(covariates={"region": {"levels": ["South", "Mars", "north", "Île-de-France"]}})
    assert levels(loaded, 0) == ["South", "north", "Île-de-France"]
    assert (loaded.cohort.covariates.values[:, 0] == 0).tolist() == (
        trial.frame["region"] == "South"
    ).tolist()


def test_a_level_with_one_patient_and_a_centre_with_one_arm_load(trial):
    frame = trial.changed("region", {0: "West"}).assign(site=["c", *"ab" * 14, "a", *"ab" * 15])
    loaded = trial.load(frame, groups="site")
    assert (levels(loaded)[-1], loaded.cohort.group_labels) == (
        "(rarer values)",
        ("a", "b", "(small group 1)"),
    )


def test_missing_numbers_stay_missing_and_logs_are_not_taken(trial):
    frame = trial.changed("age", dict(enumerate(["", ".", "NA", "NaN", "999.0", "n.d."])))
    loaded = trial.load(
        frame, covariates={"age": {"transform": "log"}}, missing={"codes": {"age": [999, "n.d."]}}
    )
    values = loaded.cohort.covariates.values[:, 0]
    assert np.isnan(values[:6]).all()
    assert values[6:].tolist() == trial.frame["age"][6:].tolist()


@pytest.mark.parametrize("cell", ["<0.1", "12 mg", "n.d.", "1,5", "10³"])
def test_text_in_a_numeric_column_is_refused(trial, cell):
    message = trial.refusal(trial.changed("marker", {4: cell}))
    assert f'column "marker": not a number: row 6 has "{cell}"' in message
    assert "missing.codes" in message


def test_a_column_of_numbers_with_units_is_not_a_factor(trial):
    assert "not a number" in trial.refusal(
        trial.frame.assign(age=[f"{40 + i % 20} years" for i in range(60)])
    )


def test_the_missing_policies(trial):
    frame = trial.changed("age", {0: "", 1: "", 3: ""})
    assert trial.load(frame).cautions[0].code == "missing-covariates"
    assert trial.load(frame, missing={"covariates": "exclude"}).checks.exclusions[0].by_arm == [1, 2]
    assert "a value is missing: row 2 is blank" in trial.refusal(frame, missing={"covariates": "stop"})
    assert trial.load(frame, missing={"max_share": 0.05}).patients.analysed == 60
    assert "5.0% of the values are missing" in trial.refusal(frame, covariates={"age": {"max_missing": 0.04}})
    assert "no value for any" in trial.refusal(trial.frame.assign(age=""))


@pytest.mark.parametrize(
    "switched_off", [{}, {"validation_enabled": False}, {"validation_depth": ValidationDepth.SCHEMA_ONLY}]
)
def test_all_faults_come_at_once_even_with_pandera_switched_off(trial, switched_off):
    covariates = {
        "age": {"range": [18, 100]},
        "marker": {"transform": "log"},
        "region": {"levels": ["North", "South"]},
    }
    frame = trial.changed("age", {0: 17, 1: 101, 2: "old"})
    frame.loc[3, "time"] = -5
    with config_context(**switched_off):
        message = trial.refusal(frame, covariates=covariates, min_patients=100)
    assert message.startswith("7 problems in trial.csv")
    for part in ['row 2 has "17"', 'row 3 has "101"', 'row 4 has "old"', 'row 5 has "-5"', "above zero",
                 '"Île-de-France"', "and 15 more rows", "`min_patients` is 100"]:  # fmt: skip
        assert part in message


@pytest.mark.parametrize("ids", [[f"P-{i}" for i in range(60)], [f"{i:03}" for i in range(60)]])
def test_an_identifier_is_refused_by_name(trial, ids):
    message = trial.refusal(trial.frame.assign(number=ids), covariates=["age", "number"])
    assert 'column "number"' in message
    assert "identifier" in message


LEAKS = {
    "arm recoded": lambda f: f["arm"].map({"Placebo": 0, "Active drug": 50}),
    "arm renamed": lambda f: f["arm"].str[0],
    "arm received": lambda f: ["A", *f["arm"].str[0][1:]],
    "cumulative dose": lambda f: (f["arm"] != "Placebo") * f["age"],
    "recorded in one arm": lambda f: f["age"].where(f["arm"] == "Placebo"),
    "event reversed": lambda f: 1 - f["died"],
    "cause of death": lambda f: f["region"].where(f["died"] == 1, "alive"),
    "time in months": lambda f: (f["time"] / 30.4).round(),
    "time in months, one cell edited": lambda f: [99, *(f["time"] / 30.4)[1:]],
    "log time, with gaps": lambda f: -np.log(f["time"]).where(f["age"] > 45),
    "time in bands": lambda f: pd.cut(f["time"], 3, labels=["b", "c", "a"]),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_copy_of_the_arm_or_the_outcome_is_refused(trial, leak):
    frame = trial.frame.assign(extra=LEAKS[leak](trial.frame))
    assert 'column "extra" is a copy of the' in trial.refusal(frame, covariates=["age", "extra"])


@pytest.mark.parametrize("n", [8, 14, 30, 300, 9000])
def test_honest_covariates_raise_no_alarm(trial, n):
    for seed in range(8 if n < 100 else 2):
        rng = np.random.default_rng(seed)
        risk, arm = rng.normal(size=n), rng.permutation(np.arange(n) % 2)
        died = rng.permutation(np.arange(n) < max(2, n // 50))
        honest = {
            "baseline": risk + rng.normal(0, 0.1, n),
            "confounder": np.where(rng.random(n) < 0.85, arm, 1 - arm),
            "rare": (np.arange(n) < 2) * 1,
            "only_survivors": (~died & (rng.random(n) < 0.6)) * 1,
            "constant": np.ones(n),
            "site": rng.choice(list("abcd"), n),
        }
        frame = pd.DataFrame({"arm": arm, "time": np.exp(risk), "died": died, **honest})
        study = trial.study(treatment={"column": "arm", "arms": [0, 1]}, covariates=list(honest))
        assert load_cohort(study, frame).patients.analysed == n


def test_propensity_columns_need_not_be_covariates(trial):
    treatment = trial.keys["treatment"] | {"propensity": ["region", "age"]}
    cohort = trial.load(treatment=treatment, covariates=["marker", "age"]).cohort
    assert (cohort.covariates.names, cohort.propensity_covariates.names) == (
        ["marker", "age"],
        ["region", "age"],
    )
    assert cohort.propensity_covariates.values[:, 1].tolist() == trial.frame["age"].tolist()


def test_target_rows_take_the_trials_levels(trial):
    registry = trial.write("REGION;marker;age\n" + "south;1,5;101\nNorth;;70\n" * 5, "registry.csv")
    loaded = trial.load(target={"file": registry})
    np.testing.assert_array_equal(loaded.cohort.target.values, [[101, 1.5, 1], [70, np.nan, 0]] * 5)
    assert loaded.cohort.target.specs == loaded.cohort.covariates.specs
    assert [(table.role, table.rows) for table in loaded.checks.inputs] == [("data", 60), ("target", 10)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("age,marker,region\n70,1,Mars", 'column "region": not one of the trial\'s levels'),
        ("age,marker,region\n60-69,1,North", 'column "age": not a number'),
        ("age,region\n70,North", 'no column "marker"'),
        ("age,marker,region" + "\n70,,North\n71,1,North" * 4, 'fewer than 5 values of "marker"'),
    ],
)
def test_a_target_that_does_not_conform_is_refused_by_covariate(trial, content, expected):
    message = trial.refusal(target={"file": trial.write(content, "registry.csv")})
    assert expected in message
    assert "registry.csv" in message


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"rules": {"signs": {"region": "positive"}}}, "two-level"),
        ({"validation": {"shift": {"covariate": "region", "healthier": "below"}}}, "needs a numeric"),
        ({"target": {"means": {"region": 1}, "sds": {"region": 1}}}, "levels' shares"),
        ({"target": {"means": {"age": {"70": 0.5}}}}, "give its mean"),
        ({"target": {"means": {"region": {"Mars": 0.5}}}}, '"Mars" is not one of'),
    ],
)
def test_settings_must_suit_the_types_found(trial, keys, expected):
    with pytest.raises(StudyError, match=expected):
        trial.load(**keys)


@pytest.mark.parametrize("cells", [["?", "n.d.", "unknown"], ["tbd", "pending", "see notes"]])
def test_a_few_words_do_not_make_a_factor_of_zeros_and_ones(trial, cells):
    frame = trial.frame.assign(marker=[*cells, *[0, 1, 1] * 19])
    assert "`missing.codes`" in trial.refusal(frame)
    assert levels(trial.load(frame, missing={"codes": {"marker": cells}}), 1) is None


@pytest.mark.parametrize(
    ("code", "label"), [(999, "Not answered"), (0, "Age unknown"), (999, "Keine Angabe")]
)
def test_a_code_labelled_as_no_value_is_not_a_measurement(trial, code, label):
    frame, labels = trial.changed("age", {0: code}), {"age": {code: label}}
    assert "`missing.codes`" in trial.refusal(frame, value_labels=labels)
    loaded = trial.load(frame, value_labels=labels, missing={"codes": {"age": code}})
    assert np.isnan(loaded.cohort.covariates.values[0, 0])
    assert trial.load(frame, value_labels={"age": {code: code}}).cohort.covariates.values[0, 0] == code


def test_a_footnote_is_never_quoted(trial):
    loaded = trial.load(trial.frame.to_csv(index=False) + "\nP07 withdrew consent\n")
    assert "row 63 was skipped" in str(loaded.checks.notes) and "P07" not in loaded.checks.model_dump_json()


def test_an_identifier_is_not_a_group(trial):
    assert "looks like an identifier" in trial.refusal(groups="id")


def test_patients_without_a_group_are_a_caution(trial):
    loaded = trial.load(trial.changed("region", {0: "", 1: ""}), covariates=["age"], groups="region")
    assert ["not recorded for 2 patients" in caution.message for caution in loaded.cautions] == [True]


def test_an_invisible_character_does_not_make_another_arm(trial):
    trial.assert_clean(trial.load(trial.changed("arm", {0: "Placebo\u200b"})))


def test_percentage_points_are_not_taken_for_a_probability(trial):
    with pytest.raises(StudyError, match=r"for 5 percentage points, write 0\.05"):
        trial.study(outcome={"type": "binary", "event": {"died": 1}, "better": "lower"}, worthwhile_gain=5)
