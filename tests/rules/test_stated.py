"""Conditions that are stated in advance."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import learners, pipeline
from reportgen.errors import DataError, StudyError
from reportgen.intake import load_cohort
from tests.report.helpers import words_of
from tests.rules.trials import ABOVE_20, marker_trial, stated, study

DATING = Path(__file__).parents[3] / "shared/data/dating_party.csv"


def analysed(table, rule=ABOVE_20, settings=None, **keys):
    return reportgen.analyze(study(stated(rule, **settings or {}), **keys), table, jobs=1)


def test_the_leads_are_plain_means_of_the_scores():
    table = marker_trial()
    keys = reportgen.load_study(study(stated(ABOVE_20), report={"patient_level": True}))
    analysis = pipeline.analyse(load_cohort(keys, table), keys)
    listing, treated = analysis.patient_level, (table.marker > 20).to_numpy()
    assert np.array_equal(listing["repeat 2: protocol"] == "new", treated)
    benefit = listing["doubly robust score: new"] - listing["doubly robust score: usual"]
    for arm, own in zip(analysis.results.single_arms, (treated * benefit, ~treated * -benefit), strict=True):
        assert arm.primary_lead.value == pytest.approx(own.mean())
        assert arm.primary_lead.se == pytest.approx(own.std(ddof=1) / np.sqrt(len(own)))
    assert analysis.results.verdict.code == "gain"
    assert analysis.results.advice.code == "rule"


@pytest.mark.skipif(not DATING.exists(), reason="needs the public data")
def test_the_dating_experiment_gives_the_subgroups_differences():
    keys = {
        "data": str(DATING),
        "treatment": {"column": "treatment_republican_profile", "control": 0, "experimental": 1},
        "outcome": {"type": "continuous", "column": "attractiveness_score", "better": "higher"},
        "covariates": ["age", "male", "republican"],
        "rules": stated({"treat_if": {"republican": 1}}),
    }
    for arm, expected in zip(reportgen.analyze(keys, jobs=1).single_arms, (1.57, 4.36), strict=True):
        assert abs(arm.primary_lead.value - expected) < arm.primary_lead.se / 2


def test_no_learner_is_fitted_and_every_analysis_has_the_rule(monkeypatch, tmp_path):
    monkeypatch.setattr(learners, "uncapped", None)
    table = marker_trial()
    marker_trial(300, seed=5).drop(columns="marker").to_csv(tmp_path / "target.csv", index=False)
    results = analysed(
        table,
        settings={"max_share": 0.3, "min_benefit": 0.1},
        covariates=["age", "weight", "stage"],
        groups="site",
        target=str(tmp_path / "target.csv"),
        validation={"shift": {"covariate": "age", "healthier": "below", "repeats": 3}},
    )
    rule = results.rules["protocol"]
    assert list(results.rules) == ["protocol"]
    assert 0.29 < rule.shares[1] <= 0.3
    assert rule.stated.wanted_share == pytest.approx(np.mean(table.marker > 20))
    # Three in ten gain 1 less the burden, where a random three in ten would lose the burden.
    assert abs(rule.gain.value - 0.27) < 3 * rule.gain.se
    assert results.target.values[0].gain.lower > 0
    assert results.groups.leave_one_out.policies[0].worst_gain > 0
    assert results.shifted.rows[0].value > max(row.value for row in results.shifted.rows[1:])


def test_a_stated_rule_joins_the_learned_ones_unasked():
    keys = study({"compare": [], "stated": {"protocol": ABOVE_20}})
    rules = reportgen.analyze(keys, marker_trial(), jobs=1).rules
    assert list(rules) == ["mild-tuned", "protocol"]
    assert rules["protocol"].agreement["mild-tuned"] > 0.8


def test_a_rule_for_everyone_has_that_arms_value_and_no_gain():
    results = analysed(marker_trial(), {"treat_if": {"age": {"above": 0}}})
    assert results.rules["protocol"].value == pytest.approx(results.single_arms[1].value)
    assert results.verdict.gain <= 0
    assert results.verdict.code == "inconclusive"
    assert results.rules["protocol"].confirmation[0].n_80 is None


def test_a_gap_counts_only_where_it_could_change_the_answer():
    table = marker_trial()
    table.loc[:119, "marker"] = np.nan
    rule = {"treat_if": [{"marker": {"above": 20}}, {"stage": "iii"}]}
    results, left_open = analysed(table, rule), table.marker.isna() & (table.stage != "III")
    assert results.rules["protocol"].stated.unscored == left_open.sum()
    assert results.rules["protocol"].shares[1] == np.mean((table.marker > 20) | (table.stage == "III"))
    assert "unscored-patients" in [caution.code for caution in results.cautions]
    predicted = reportgen.fit(study(stated(rule)), table)["protocol"].predict(table)
    assert np.array_equal(predicted.recommended.isna(), left_open)
    assert np.array_equal(predicted.reason != "", left_open)


def test_gaps_that_follow_the_outcome_in_one_arm_make_no_gain():
    table = marker_trial(4000, effect=0)
    did_badly = (table.arm == "new") & (table.y < table.y.median())
    table["marker"] = table.marker.mask(np.random.default_rng(1).random(4000) < np.where(did_badly, 0.6, 0.1))
    results = analysed(table)
    assert results.rules["protocol"].stated.stood_in_for
    # Sending the gaps to control would credit the rule with about 0.1 over each arm.
    assert all(abs(arm.primary_lead.value) < 0.055 for arm in results.single_arms)
    for arm in results.single_arms:
        assert results.rules["protocol"].value - arm.primary_lead.value == pytest.approx(arm.value, abs=1e-4)


def test_row_order_changes_nothing():
    table, keys = marker_trial(), {"covariates": ["stage"]}
    table["y"] = (table.y > 2).astype(float) + np.arange(600) % 3
    table["patient"] = np.arange(600)
    one, other = (
        analysed(own, id="patient", **keys) for own in (table, table.sample(frac=1, random_state=1))
    )
    assert one.verdict == other.verdict


def test_saved_conditions_score_a_level_that_the_trial_lacked():
    rule = reportgen.fit(study(stated({"treat_if": {"stage": ["III", "Metastatic"]}})), marker_trial())[
        "protocol"
    ]
    assert list(rule.recommend(pd.DataFrame({"stage": ["Metastatic", "I", "III"]}))) == [
        "new",
        "usual",
        "new",
    ]


@pytest.mark.parametrize(
    ("rules", "error", "words"),
    [
        ({"stated": {"owl": ABOVE_20}}, StudyError, "built-in"),
        ({"stated": {"../up": ABOVE_20}}, StudyError, "also a file's"),
        ({"stated": {"One": ABOVE_20, "one": ABOVE_20}}, StudyError, "but for their case"),
        (stated({}), StudyError, "either conditions"),
        (stated(ABOVE_20 | {"file": "rule.json"}), StudyError, "either conditions"),
        (stated(ABOVE_20, primary="protocl"), StudyError, 'Did you mean "protocol"'),
        (stated({"treat_if": {"y": {"above": 0}}}), StudyError, "is the outcome"),
        (stated({"treat_if": {"stage": {"above": 1}}}), StudyError, "bounds do not pick out levels"),
        (stated({"treat_if": {"stage": "Advanced"}}), DataError, "which no row has"),
        (stated({"treat_if": {"markr": {"above": 1}}}), DataError, "no column"),
        (stated({"treat_if": {"later": {"above": 1}}}), DataError, "copy of the outcome"),
        (stated({"file": "absent.json"}), StudyError, "does not exist"),
    ],
)
def test_faults_are_named(rules, error, words):
    with pytest.raises(error, match=words):
        reportgen.fit(study(rules), marker_trial().eval("later = 2 * y"))


@pytest.mark.parametrize("is_after_baseline", [False, True])
def test_a_column_that_goes_with_the_arm_earns_a_caution(is_after_baseline):
    table = marker_trial(1000)
    table["level"] = table.marker * (1 + 0.5 * is_after_baseline * (table.arm == "new"))
    high = {"level": {"above": 20}}
    cautions = analysed(table, {"treat_if": high}, subgroups={"High": high}).cautions
    assert [own.code for own in cautions].count("uneven-groups") == 2 * is_after_baseline


def test_page_one_says_what_the_cap_and_the_ceiling_leave_out():
    text = words_of(analysed(marker_trial(2000), settings={"max_share": 0.3}, covariates=["age"]))
    assert "The cap has no room for all" in text
    assert "It chooses" not in text
    assert "That limit does not bind this rule" in text


def test_a_trait_that_two_clusters_share_is_no_repeated_patient():
    practice = np.arange(900) % 30
    table = marker_trial(900).assign(practice=practice, arm=np.where(practice % 2, "new", "usual"))
    table = table.assign(beds=10 + practice % 20, rural=practice % 5 == 0)
    results = analysed(
        table, {"treat_if": {"beds": {"above": 20}}}, clusters="practice", covariates=["rural"]
    )
    assert results.patients.analysed == 900
