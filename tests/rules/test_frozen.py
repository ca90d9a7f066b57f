"""A rule that one study saves, and another tests."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import reportgen
from reportgen.contracts.cohort import Cohort, Covariates, CovariateSpec
from reportgen.errors import DataError, StudyError
from reportgen.policies.fingerprint import Fingerprint
from tests.rules.trials import QUICK, marker_trial, stated, study

NAMES = ["mild-tuned", "mild-kernel", "mild-sparse", "points-card", "tree"]
EXAMPLE = Path(__file__).parents[2] / "examples" / "confirm"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    for name, rule in reportgen.fit(
        study({"compare": NAMES}, title="The first trial"), marker_trial()
    ).items():
        rule.save(folder / f"{name}.json")
    return folder


def confirmed(path, table, **keys):
    return reportgen.analyze(study(stated({"file": str(path)}), **keys), table, jobs=1)


@pytest.mark.parametrize("name", NAMES)
def test_each_kind_is_confirmed_as_predict_applies_it(saved, name):
    table, path = marker_trial(seed=1), saved / f"{name}.json"
    results = confirmed(path, table, covariates=["age"])
    rule = results.rules["protocol"]
    assert results.verdict.code == "gain"
    assert rule.shares[1] == np.mean(reportgen.Rule.load(path).recommend(table) == "new")
    assert (rule.stated.overlap, rule.stated.provenance.title) == ("none-found", "The first trial")
    again = reportgen.fit(study(stated({"file": str(path)})), table)["protocol"]
    assert again.model_copy(update={"name": name}) == reportgen.Rule.load(path)


def test_the_arms_are_matched_by_label(saved):
    table, path = marker_trial(seed=1), saved / "mild-tuned.json"
    swapped = {"column": "arm", "control": "new", "experimental": "usual"}
    one, other = (confirmed(path, table, **keys).rules["protocol"] for keys in ({}, {"treatment": swapped}))
    assert one.shares == other.shares[::-1]
    assert one.gain.value == pytest.approx(other.gain.value, abs=0.02)
    assert [term.original for term in one.equations[0].terms] == [
        -t.original for t in other.equations[0].terms
    ]
    assert [band.predicted for band in one.stated.calibration] == [
        -b.predicted for b in other.stated.calibration
    ][::-1]
    with pytest.raises(StudyError, match="value_labels"):
        confirmed(path, table, value_labels={"arm": {"new": "Newer"}})


def test_the_equation_shown_gives_the_rules_own_score(saved):
    table, path = marker_trial(seed=1), saved / "mild-tuned.json"
    equation = confirmed(path, table).rules["protocol"].equations[0]
    columns = [
        table.stage == term.label[7:] if term.reference else table[term.covariate] for term in equation.terms
    ]
    by_hand = equation.intercept + sum(
        t.original * own for t, own in zip(equation.terms, columns, strict=True)
    )
    assert np.allclose(by_hand, reportgen.Rule.load(path).score(table))


def test_the_populations_and_the_benefits_are_compared(saved):
    first, table = marker_trial(), marker_trial(3000, seed=1).eval("age = age + 9")
    found = confirmed(saved / "mild-tuned.json", table).rules["protocol"].stated
    age = found.populations[0]
    assert (age.there.mean, age.here.mean) == pytest.approx((first.age.mean(), table.age.mean()))
    assert age.difference == pytest.approx(
        (age.here.mean - age.there.mean) / np.sqrt((first.age.var() + table.age.var()) / 2)
    )
    assert age.outside_range == np.mean(~table.age.between(*age.there.range))
    assert sum(band.n for band in found.calibration) == 3000
    for band, truth in ((found.calibration[0], -1), (found.calibration[-1], 1)):
        assert band.observed.lower < truth < band.observed.upper
        assert band.predicted == pytest.approx(truth, abs=0.45)


@pytest.mark.parametrize("name", ["mild-tuned", "points-card"])
@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.sample(frac=1, random_state=1),
        lambda table: table.astype({"weight": "float32", "marker": "float32"}),
        lambda table: table[table.age > 60],
        lambda table: pd.concat([table, marker_trial(900, seed=7)]),
        lambda table: table.assign(y=table.y.round(1) + table.age / 50),
    ],
    ids=["shuffled", "single precision", "subset", "superset", "another outcome"],
)
def test_a_rule_gets_no_verdict_on_its_own_patients(saved, name, change):
    results = confirmed(saved / f"{name}.json", change(marker_trial()), groups="site")
    rule = results.rules["protocol"]
    assert (results.verdict.code, results.verdict.gain, rule.value) == ("not-estimable", None, None)
    assert results.advice.code != "rule"
    assert not rule.stated.calibration + results.out_of_fold.groups
    assert results.heterogeneity[0].autoc.value is None


def test_other_patients_with_the_same_few_values_are_not_mistaken():
    def drawn(rng):
        values = rng.integers(0, [40, 2, 3], (1500, 3)).astype(float)
        columns = Covariates(tuple(CovariateSpec(name=name, label=name) for name in "abc"), values)
        chance = np.where(values[:, 1], 0.75, 0.4)
        cohort = Cohort(columns, 1 * (rng.random(1500) < chance), ("a", "b"), 1.0 * (rng.random(1500) < 0.3))
        return columns, cohort, np.column_stack([1 - chance, chance])

    rng = np.random.default_rng(0)
    own = drawn(rng)
    fingerprint = Fingerprint.of(*own)
    assert fingerprint.recognises(own[0].take(np.arange(1200)), own[1].take(np.arange(1200)), own[2][:1200])
    assert not any(fingerprint.recognises(*drawn(rng)) for _ in range(300))


def test_an_older_rule_is_compared_by_its_medians_and_ranges(saved, tmp_path):
    first, old = marker_trial(), json.loads((saved / "mild-tuned.json").read_text(encoding="utf-8"))
    del old["origin"], old["scores"][0]["kind"]
    for covariate in old["covariates"][:3]:
        covariate |= {"low": first[covariate["name"]].min(), "high": first[covariate["name"]].max()}
    (path := tmp_path / "old.json").write_text(json.dumps(old | {"format": 1}), encoding="utf-8")
    results = confirmed(path, marker_trial(seed=1))
    found = results.rules["protocol"].stated
    assert (results.verdict.code, found.overlap, found.provenance) == ("gain", "unconfirmed", None)
    assert found.populations[0].there.median == first.age.median()
    assert "rule-origin" in [caution.code for caution in results.cautions]
    assert confirmed(path, first).verdict.code == "not-estimable"


def test_patients_are_read_as_predict_reads_them(saved):
    table, path = marker_trial(seed=1), saved / "mild-tuned.json"
    table.loc[:29, "stage"] = "IV"
    table.loc[30:49, "weight"] = -1
    found = (
        confirmed(path, table, covariates=["age"], missing={"codes": {"weight": -1}}).rules["protocol"].stated
    )
    assert (found.unscored, found.imputed) == (30, 20)
    with pytest.raises(DataError, match="cannot score 100%"):
        confirmed(
            path, table.assign(weight=np.where(table.weight > 75, "heavy", "light")), covariates=["age"]
        )
    with pytest.raises(DataError, match='no column "weight"'):
        confirmed(path, table.drop(columns="weight"), covariates=["age"])


def test_a_changed_rule_file_refits(saved, tmp_path):
    marker_trial(seed=1).to_csv(tmp_path / "trial.csv", index=False)
    keys = study(stated({"file": "rule.json"}), data="trial.csv", report={"formats": ["html"]})
    (tmp_path / "study.yaml").write_text(json.dumps(keys), encoding="utf-8")
    kinds = []
    for name in ("mild-tuned", "points-card"):
        (tmp_path / "rule.json").write_bytes((saved / f"{name}.json").read_bytes())
        results = reportgen.run(tmp_path / "study.yaml", jobs=1).results
        kinds.append(results.rules["protocol"].kind)
    assert kinds == ["linear", "card"]
    assert [(one.role, one.name) for one in results.checks.inputs][1] == ("rule.protocol", "rule.json")


def test_the_tutorial_learns_the_true_tree_and_confirms_it(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("reports"))
    for name in ("learn", "confirm"):
        keys = yaml.safe_load((path := tmp_path / f"{name}.yaml").read_text(encoding="utf-8"))
        path.write_text(json.dumps(keys | QUICK | {"report": {"formats": ["html"]}}), encoding="utf-8")
        results = reportgen.run(path, jobs=1).results
    (treated,) = (leaf for leaf in results.rules["frozen"].wording.leaves if leaf.arm == "Add-on")
    assert sorted(treated.path) == ["Age < 70 years", "Eosinophils ≥ 300 cells/µL"]
    page = " ".join((tmp_path / "reports/second/run-0001/report.html").read_text(encoding="utf-8").split())
    assert "That confirms a rule made in another study." in page
    assert "fitted by Tree to 1,200 patients" in page
    ages = [pd.read_csv(tmp_path / f"simulated_{which}.csv").age.mean() for which in ("first", "second")]
    assert list(results.to_frame("populations-frozen").loc[0, ["There", "Here"]]) == pytest.approx(ages)
    bands = results.rules["frozen"].stated.calibration
    assert list(results.to_frame("calibration-frozen").Predicted) == pytest.approx(
        [100 * b.predicted for b in bands]
    )


def test_a_frozen_tree_is_reported_under_every_design_at_once(saved):
    table, rng = marker_trial(1200, seed=2), np.random.default_rng(2)
    table["practice"] = np.arange(1200) // 10
    table["arm"] = np.where(table.practice % 2, "new", "usual")
    benefit = (table.arm == "new") * np.where(table.marker > 20, 1, -1)
    ends = {
        "relapse": rng.exponential(20 * np.exp(benefit)),
        "other death": rng.exponential(90, 1200),
        "alive": rng.uniform(25, 60, 1200),
    }
    table["months"], table["status"] = pd.DataFrame(ends).min(axis=1), pd.DataFrame(ends).idxmin(axis=1)
    table["rash"] = 1 * (rng.random(1200) < 0.2)
    outcome = {"type": "survival", "time": "months", "unit": "months", "horizon": 24}
    keys = study(
        stated({"file": str(saved / "tree.json")}, max_share=0.3, min_benefit=0.5),
        outcome=outcome | {"event": {"status": "relapse"}, "competing": {"status": "other death"}},
        secondary={"rash": {"type": "binary", "event": {"rash": 1}, "better": "lower", "weight": 1}},
        clusters="practice",
    )
    results = reportgen.analyze(keys, table, jobs=1)
    rule = results.rules["protocol"]
    assert (results.verdict.code, results.advice.code) == ("gain", "rule")
    assert 0.29 < rule.shares[1] <= 0.3 < rule.stated.wanted_share
    assert rule.confirmation[0].n_80 < 1200
    # Its own study's outcome was a measurement, so it predicts nothing here.
    lower, *_, upper = results.to_frame("calibration-protocol").Observed
    assert lower < 0 < upper
    assert {band.predicted for band in rule.stated.calibration} == {None}


def test_a_frozen_tree_of_three_arms_is_matched_by_label(tmp_path):
    def drawn(seed):
        table = marker_trial(900, seed, effect=0).assign(arm=np.resize(["a", "b", "c"], 900))
        best = table.stage.map({"I": "a", "II": "b", "III": "c"})
        return table.assign(y=table.y + 1.5 * (table.arm == best)), best

    keys = study({"primary": "tree", "compare": []}, treatment={"column": "arm", "arms": ["a", "b", "c"]})
    reportgen.fit(keys, drawn(0)[0])["tree"].save(path := tmp_path / "tree.json")
    table, best = drawn(1)
    results = confirmed(path, table, treatment={"column": "arm", "arms": ["c", "a", "b"]})
    assert results.rules["protocol"].shares == pytest.approx([np.mean(best == arm) for arm in "cab"])
    assert results.verdict.lower < 1 < results.verdict.upper
    assert "stage is II" in [text.get_text() for text in results.plot("rule-protocol").texts]
