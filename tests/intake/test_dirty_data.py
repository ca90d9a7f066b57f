"""Faults that would give a plausible wrong answer are refused, and the line that the refusal names settles them."""

import re

import numpy as np
import pandas as pd
import pandera.errors
import pytest
import yaml

import reportgen
from reportgen.intake.draft import draft_study
from reportgen.intake.identifiers import numbers_identify
from reportgen.intake.missing_codes import find_codes
from reportgen.intake.near_misses import is_near_miss
from reportgen.intake.units import units_in

RNG = np.random.default_rng(7)
AGES = RNG.normal(60, 9, 400).round()
COSTS = RNG.lognormal(7, 1.5, 400).round()
SCORE = {"type": "continuous", "column": "score", "better": "higher"}


def settling(message, key):
    """The line of the study file that a refusal offers."""
    return yaml.load(re.search(rf"`({key}: .*?)`", message)[1], yaml.BaseLoader)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [999]),
        (AGES, [-9]),
        (AGES, [-1]),
        (AGES, [1e6]),
        (AGES, [0] * 200),
        (np.arange(400) % 4, [8]),
        (AGES, [1000] * 3),
        (AGES, [997, 998]),
        (AGES, [99] * 20),
        (AGES + 100, [0] * 6),
        (AGES / 10, [99.9]),
        (COSTS, [-99] * 2),
        (COSTS, [999] * 12),
        (RNG.integers(1, 6, 400), [9] * 4),
        (RNG.integers(0, 2, 400), [8, 9] * 2),
        (RNG.geometric(0.3, 400) - 1, [-1] * 9),
        (np.arange(400) % 5 + 1, [8, 9] * 2),
        (np.arange(400) % 4, [7, 9]),
    ],
)
def test_a_code_for_missing_stands_apart_from_its_column(values, codes):
    assert find_codes(values.astype(float)) == []
    assert find_codes(np.append(values, codes).astype(float)) == sorted(set(codes))


@pytest.mark.parametrize(
    "values",
    [
        np.append(COSTS, [999, 9999, 0, 0, 0]),
        RNG.integers(70, 100, 400),
        RNG.normal(88, 9, 400).round().clip(max=99),
        RNG.choice([0, 33, 66, 99], 400),
        RNG.integers(-9, 10, 400),
        RNG.choice([-1, 0, 1], 400),
    ],
)
def test_real_nines_are_values(values):
    assert find_codes(values.astype(float)) == []


def test_a_code_is_settled_either_way(trial):
    frame = trial.frame.assign(score=np.append(AGES[:58], [-88, -88]))
    message = trial.refusal(frame, outcome=SCORE)
    assert np.nanmin(trial.load(frame, outcome=SCORE, **settling(message, "missing")).cohort.response) > 0
    assert trial.load(frame, outcome=SCORE | {"range": [-100, None]}).cohort.response.min() == -88
    assert "code for missing" in trial.refusal(frame, subgroups={"Low": {"score": {"below": 50}}})
    target = trial.write(trial.changed("age", {3: 999}), "target.csv")
    assert 'target.csv, column "age"' in trial.refusal(target=target)


def test_a_covariate_that_is_almost_wholly_missing_is_refused(trial):
    frame = pd.concat([trial.frame] * 2).assign(id=range(120), marker=[1.5, 2, 3, 4, 5, 6] + [""] * 114)
    assert "`max_missing`" in trial.refusal(frame, id="id")
    assert len(trial.load(frame, id="id", covariates={"marker": {"max_missing": 1}}).cohort) == 120


@pytest.mark.parametrize(
    "pair",
    [
        "Placebo Palcebo",
        "Control Contrl",
        "Female Femal",
        "Y Yes",
        "M Male",
        "Arm_A ArmA",
        "DRUG DURG",
        "Active Activve",
        "Placebo Olacebo",
        "Metastatic Metastatik",
        "Yes Yse",
        "Active \u0410ctive",
    ],
)
def test_near_misses(pair):
    assert is_near_miss(*pair.split())


@pytest.mark.parametrize(
    "pair",
    ["DrugA DrugB", "10mg 100mg", "1.5 15", "PACS POCS", "Typical Atypical", "HER2+ HER2-", "IIIa IIIb", "Iran Iraq",
     "HFrEF HFpEF", "STEMI NSTEMI", "Male Female", "Site12 Site21", "1-5 15", "Grade_II Grade_III", "COHORTA COHORTB"],
)  # fmt: skip
def test_labels_that_differ(pair):
    assert not is_near_miss(*pair.split())


@pytest.mark.parametrize(
    ("column", "label", "slip", "keys"),
    [
        ("arm", "Placebo", "Placbo", {}),
        ("arm", "Placebo", "PBO", {}),
        ("arm", "Placebo", "Placeb0", {}),
        ("region", "North", "Nroth", {}),
        ("region", "South", "Sout", {"where": {"region": "South"}, "covariates": "age"}),
    ],
)
def test_a_common_near_miss_is_refused_until_it_is_merged_or_declared(trial, column, label, slip, keys):
    frame = trial.changed(column, dict.fromkeys(np.flatnonzero(trial.frame[column] == label)[:8], slip))
    message = trial.refusal(frame, **keys)
    merged, clean = trial.load(frame, **keys, **settling(message, "value_labels")), trial.load(**keys)
    np.testing.assert_array_equal(merged.cohort.covariates.values, clean.cohort.covariates.values)
    assert merged.cohort.arm.tolist() == clean.cohort.arm.tolist()
    apart = trial.load(frame, **keys, **settling(message, "distinct")).cohort
    assert len(apart) == len(clean.cohort) - 8 or slip in apart.covariates.specs[-1].levels


def visits(trial, times):
    rows = trial.frame.loc[trial.frame.index.repeat(times)]
    return rows.assign(score=RNG.normal(size=len(rows))).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f,
        lambda f: f.drop(columns="id"),
        lambda f: f.assign(
            id=0,
            marker=RNG.normal(size=len(f)),
            age=RNG.normal(size=len(f)),
            Visit=f.groupby("id").cumcount(),
        ),
        lambda f: f.rename(columns={"id": "kod"}).assign(marker=f["marker"] + f["score"]),
        lambda f: f.assign(arm=RNG.permutation(f["arm"])),
    ],
)
def test_several_rows_a_patient_are_refused_without_an_id(trial, change):
    frame = change(visits(trial, RNG.integers(1, 4, 60)))
    assert "patients seem to have several rows" in trial.refusal(frame, outcome=SCORE)


def test_several_rows_a_patient_may_be_declared_as_clusters(trial):
    assert trial.load(visits(trial, 2), outcome=SCORE, clusters="id").cohort.cluster.max() == 59


@pytest.mark.parametrize(
    ("name", "values"),
    [("n", RNG.permutation(60) + 100), ("code", RNG.integers(10**8, 10**9, 60)), ("Subject No", COSTS[:60])],
)
def test_a_number_that_identifies_is_no_covariate(trial, name, values):
    assert "looks like an identifier" in trial.refusal(trial.frame.assign(**{name: values}), covariates=name)
    assert len(trial.load(trial.frame.assign(cost=COSTS[:60]), covariates="cost").cohort) == 60


def test_outcomes_missing_by_what_they_are_are_refused(trial):
    frame = trial.frame
    assert "100% of those with an event" in trial.refusal(
        frame.assign(time=frame["time"].where(frame["died"] == 0))
    )
    assert "100% of the censored" in trial.refusal(frame.assign(time=frame["time"] * frame["died"]))
    ones = frame.assign(died=frame["died"].map({1: "1", 0: ""}))
    trial.assert_clean(trial.load(ones, outcome=trial.outcome(**settling(trial.refusal(ones), "censored"))))
    one_arm = frame.assign(score=frame["marker"].where((frame["arm"] == "Placebo") | (frame.index < 8)))
    assert '87% of the arm "Active drug"' in trial.refusal(one_arm, outcome=SCORE, covariates="age")


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("os_months", {"months"}), ("FollowUpYears", {"years"}), ("Time (wk)", {"weeks"}), ("days_to_death", {"days"}),
        ("fu.yrs", {"years"}), ("Weight [lb]", {"lb"}), ("glucose_mg_dl", {"mg/dL"}), ("death_30_days", set()),
        ("Score at Week 24", set()), ("cigarettes per day", set()), ("time_d", set()), ("BMI (kg/m2)", set()),
    ],
)  # fmt: skip
def test_the_unit_that_a_heading_gives(heading, expected):
    assert units_in(heading) == expected


def test_a_unit_that_the_file_contradicts_is_refused(trial):
    text = trial.frame.to_csv(index=False).replace("\n", "\n,,hrs,,years,ng/mL,\n", 1)
    assert "its row of units says hours" in trial.refusal(text)
    assert "says years" in trial.refusal(
        text, outcome=trial.outcome(unit="hours"), covariates={"age": {"unit": "months"}}
    )
    trial.assert_clean(trial.load(text, outcome=trial.outcome(unit="hours")))


def test_times_from_a_difference_of_dates_tie_and_reach_the_horizon(trial):
    start = RNG.uniform(2000, 2020, 60).round(1)
    frame = trial.frame.assign(
        time=(start + np.tile([0.7, 1.3], 30)) - start, arm=RNG.permutation(trial.frame["arm"])
    )
    assert set(trial.load(frame, outcome=trial.outcome(horizon=1.3)).cohort.response) == {0.7, 1.3}


def test_na_among_words_is_a_gap_where_the_file_shows_it(trial):
    frame = trial.changed("region", dict.fromkeys(range(6), "NA"))
    assert "as R writes one" in trial.refusal(frame)
    among_numbers = frame.assign(marker=["NA", *frame["marker"][1:]])
    for shown in (among_numbers, frame.replace("NA", ".b"), frame.replace("NA", "#N/A")):
        assert trial.load(shown).checks.covariates[2].missing == 6
    assert "NA" in trial.load(frame, distinct={"region": "NA"}).checks.covariates[2].levels


def test_a_flags_null_is_no_unless_it_also_has_n(trial):
    frame = trial.frame.assign(SMOKEFL=["Y", "", ""] * 20, HTNFL=["Y", "N", "", "N", "Y"] * 12)
    smoke, pressure = trial.load(frame, covariates=["SMOKEFL", "HTNFL"]).checks.covariates
    assert (smoke.levels, smoke.missing, pressure.missing) == (["N", "Y"], 0, 12)
    assert len(trial.load(frame, where={"SMOKEFL": ""}).cohort) == 40


def test_a_checkbox_on_a_form_that_was_never_opened_is_missing(trial):
    frame = trial.frame.assign(rash___2=[1, 0, 0] * 20, safety_complete=[2, 2, 0] * 20)
    keys = {"outcome": {"type": "binary", "event": {"rash___2": 1}, "better": "lower"}}
    assert np.nanmean(trial.load(frame, **keys).cohort.response) == 0.5
    frame.loc[0, "safety_complete"] = 0
    message = trial.refusal(frame, **keys)
    assert np.nanmean(trial.load(frame, **keys, **settling(message, "distinct")).cohort.response) == 1 / 3
    assert np.nanmean(trial.load(frame, **keys, **settling(message, "missing")).cohort.response) == 19 / 39


def test_a_row_for_each_event_is_read_as_init_drafts_it(trial):
    frame = trial.frame.rename(columns={"id": "record_id"})
    first = frame.drop(columns=["time", "died"]).assign(redcap_event_name="enrolment_arm_1")
    last = frame[["record_id", "time", "died"]].assign(redcap_event_name="close_arm_1")
    between = frame[["record_id"]].assign(redcap_event_name="week_4_arm_1", marker=0.5)
    data = trial.write(pd.concat([first, between, last]).sort_values("record_id", kind="stable"))
    drafted = yaml.safe_load(draft_study(data, trial.folder).read_text(encoding="utf-8"))
    keys = {key: drafted[key] for key in ("id", "baseline_row")}
    trial.assert_clean(trial.load(data, **keys))
    trial.assert_clean(trial.load(data, **keys, where={"redcap_event_name": "close_arm_1"}))


def test_init_drafts_the_lines_that_settle_codes_and_slips(trial):
    frame = trial.changed("age", {0: 999})
    frame.loc[np.flatnonzero(frame["region"] == "North")[:3], "region"] = "Nroth"
    text = draft_study(trial.write(frame), trial.folder).read_text(encoding="utf-8")
    drafted = yaml.safe_load(re.sub(r"(?m)^# (missing:|value_labels:|  )", r"\1", text))
    assert drafted["missing"] == {"codes": {"age": [999]}}
    assert drafted["value_labels"] == {"region": {"Nroth": "North"}}


@pytest.mark.parametrize(
    ("column", "value", "check"),
    [
        ("age", 17, "low"), ("marker", 999, "no-codes"), ("time", -1, "low"), ("time", "soon", "number"),
        ("region", "West", "levels"), ("arm", "Palcebo", "spelling"), ("died", 2, "levels"),
        ("id", "P01", "uniqueness"),
    ],
)  # fmt: skip
def test_the_studys_schema_judges_a_users_frame(trial, column, value, check):
    covariates = {
        "age": {"range": [18, 100]},
        "marker": None,
        "region": {"levels": ["north", "South", "Île-de-France"]},
    }
    study = trial.study(
        id="id",
        covariates=covariates,
        outcome=trial.outcome(censored={"died": 0}),
        missing={"codes": {"age": -9}},
    )
    schema = reportgen.data_schema(study)
    schema.validate(trial.changed("age", {1: -9, 2: np.nan}).infer_objects())
    with pytest.raises(pandera.errors.SchemaErrors) as raised:
        schema.validate(trial.changed(column, {0: value}).infer_objects(), lazy=True)
    failures = raised.value.failure_cases
    assert set(failures["column"]) == {column}
    assert failures["check"].str.contains(check).any()


def test_long_whole_numbers_identify_if_they_are_spread_evenly_and_not_in_a_bell():
    rng = np.random.default_rng(0)
    assert sum(numbers_identify("x", rng.normal(4e5, 6e4, 40).round()) for _ in range(300)) <= 3
    assert sum(numbers_identify("x", rng.choice(800_000, 100, replace=False) + 1e5) for _ in range(100)) >= 98
    assert numbers_identify("x", np.arange(5000.0, 5400, 10))


def test_a_patients_adjacent_rows_are_seen_with_few_covariates_but_a_sorted_file_passes(trial):
    patients = pd.DataFrame({"arm": np.resize(trial.frame["arm"], 400), "age": AGES, "female": AGES % 2})
    keys = {"outcome": SCORE, "covariates": ["age", "female"]}

    def scored(rows):
        return rows.assign(score=RNG.normal(size=len(rows)))

    repeated = patients.loc[patients.index.repeat(RNG.integers(1, 5, 400))]
    assert "with the next row" in trial.refusal(scored(repeated), **keys)
    assert len(trial.load(scored(patients.sort_values(["arm", "female", "age"])), **keys).cohort) == 400


@pytest.mark.parametrize(
    ("column", "better", "n_cautions"), [("Death", "higher", 1), ("alive", "lower", 1), ("died", "lower", 0)]
)
def test_a_binary_outcome_that_favours_death_raises_a_caution(trial, column, better, n_cautions):
    frame = trial.frame[["arm", "age"]].assign(**{column: RNG.integers(0, 2, 60)})
    loaded = trial.load(
        frame, covariates=["age"], outcome={"type": "binary", "event": {column: 1}, "better": better}
    )
    assert [caution.code for caution in loaded.cautions].count("inverted-outcome") == n_cautions


def test_an_id_that_only_numbers_the_rows_does_not_hide_repeated_patients(trial):
    frame = visits(trial, 2).rename(columns={"id": "subject"}).assign(id=range(120))
    message = trial.refusal(frame, outcome=SCORE, id="id")
    assert (
        trial.load(frame, outcome=SCORE, id="id", **settling(message, "clusters")).cohort.cluster.max() == 59
    )
    trial.assert_clean(trial.load(trial.frame.assign(subject=np.arange(60) % 15), id="id"))


@pytest.mark.parametrize("kept", [slice(0, None, 2), slice(0)])
def test_blanks_that_stand_for_censoring_in_one_arm_or_nearly_everywhere_are_refused(trial, kept):
    died = trial.frame["died"].astype(str)
    blanked = died.replace("0", "")
    blanked[kept] = died[kept]
    blanked[(died[::2] == "0").idxmax()] = "0"
    frame = trial.frame.assign(died=blanked)
    assert "a gap may mean none" in trial.refusal(frame)
    trial.assert_clean(trial.load(frame, outcome=trial.outcome(censored={"died": [0, ""]})))
    assert np.isnan(trial.load(frame, outcome=trial.outcome(censored={"died": 0})).cohort.response).any()


def test_a_row_with_one_unit_is_a_row_of_units(trial):
    frame = pd.concat([pd.DataFrame({"time": ["days"]}), trial.frame.astype(str)])[trial.frame.columns]
    trial.assert_clean(trial.load(frame))
    assert "its row of units says days" in trial.refusal(frame, outcome=trial.outcome(unit="weeks"))


def test_a_numbered_word_shows_an_inverted_coding(trial):
    frame = trial.frame.assign(status=trial.frame["died"].map({0: "0:LIVING", 1: "1:DECEASED"}))
    assert "swap `event`" in trial.refusal(frame, outcome=trial.outcome(event={"status": "0:LIVING"}))
