"""Trials with a known answer, on which a plausible shortcut gives a wrong one."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import reportgen
from reportgen.errors import NotEstimableError

HIGHER = {"type": "continuous", "column": "y", "better": "higher"}


def patients(n, shares=(0.5, 0.5), seed=1):
    """Simulated, with noise alone as the outcome."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "other", "y"])
    return frame.assign(arm=rng.choice(list("ABC")[: len(shares)], n, p=shares))


def study(arms="AB", outcome=HIGHER, covariates=("x", "other"), rules=None, **settings):
    return {
        "treatment": {"column": "arm", "arms": list(arms)},
        "outcome": outcome,
        "covariates": list(covariates),
        "rules": {"trees": 50, "compare": []} | (rules or {}),
        "validation": {"repeats": 2},
        **settings,
    }


def codes(results):
    return [caution.code for caution in results.cautions]


@pytest.mark.parametrize("name", ["q-learning", "mild-v", "mild-tuned"])
def test_a_small_burden_keeps_the_best_of_three_arms(name):
    frame = patients(600, [1 / 3] * 3)
    frame["y"] += frame.arm.map({"A": 0, "B": 2, "C": 5})
    for burden, best in ((0.1, "C"), (6, "A")):
        rule = reportgen.fit(study("ABC", rules={"primary": name, "min_benefit": burden}), frame)[name]
        assert set(rule.recommend(frame)) == {best}


def in_target(tmp_path, x, **rules):
    """B is better above x = 0.4, so A is the trial's better arm."""
    frame = patients(1500)
    frame["y"] += (frame.x - 0.4) * (frame.arm == "B")
    rows = patients(len(x), seed=2).assign(x=x)
    rows.to_csv(tmp_path / "target.csv", index=False)
    return study(rules=rules, target={"file": str(tmp_path / "target.csv")}), frame, rows


def test_a_gain_in_the_target_is_over_the_arm_that_is_best_there(tmp_path):
    settings, frame, _ = in_target(tmp_path, np.linspace(0.7, 1.8, 1000))
    results = reportgen.analyze(settings, frame)
    assert (results.overall.leading_arm, results.target.leading_arm) == ("A", "B")
    assert abs(results.target.values[0].gain.value) < 0.05


def test_gaps_in_the_target_leave_its_moments_alone(tmp_path):
    x = np.random.default_rng(3).normal(0.8, 0.8, 1000)
    x[::2] = np.nan
    results = reportgen.analyze(*in_target(tmp_path, x)[:2])
    assert results.target.balance[0].target == pytest.approx(np.nanmean(x), abs=0.01)
    assert "missing-covariates" in codes(results)


def test_a_cap_holds_in_the_target(tmp_path):
    x = np.random.default_rng(3).normal(0.8, 0.8, 1000)
    settings, frame, rows = in_target(tmp_path, x, max_share=0.3, compare=["mild-v", "q-learning"])
    for rule in reportgen.fit(settings, frame).values():
        assert 0.2 < (rule.recommend(rows) == "B").mean() <= 0.3


@pytest.mark.parametrize("source", ["rows", "table"])
@pytest.mark.parametrize("slope", [0, 1])
def test_a_gain_under_a_cap_measures_whom_is_treated_and_not_how_many(tmp_path, source, slope):
    x = np.random.default_rng(3).normal(0.8, 1, 2000)
    settings, _, rows = in_target(tmp_path, x, max_share=0.3, primary="q-learning", compare=["mild-tuned"])
    settings |= {"target": {"means": {"x": 0.8}}} if source == "table" else {}
    frame = patients(3000)
    frame["y"] += (2 + slope * frame.x) * (frame.arm == "B")
    results, best = reportgen.analyze(settings, frame), slope * norm.pdf(norm.ppf(0.7))
    assert results.verdict.gain == pytest.approx(best, abs=0.1)
    assert results.target.values[0].gain.value == pytest.approx(best, abs=0.15)
    assert (reportgen.fit(settings, frame)["q-learning"].recommend(rows) == "B").mean() == pytest.approx(
        0.3, abs=0.04
    )


@pytest.mark.parametrize("name", ["mild-tuned", "mild-v", "mild-kernel", "mild-sparse"])
def test_a_cap_is_used_in_full_where_everyone_benefits(name):
    frame = patients(1000)
    frame["y"] += (2 + 0.3 * frame.x) * (frame.arm == "B")
    rule = reportgen.fit(study(rules={"primary": name, "max_share": 0.3}), frame)[name]
    assert (rule.recommend(frame) == "B").mean() == pytest.approx(0.3, abs=0.002)


@pytest.mark.parametrize("share", [0.45, 0.6])
def test_gaps_in_the_trial_invent_no_shift(share):
    rng, frame = np.random.default_rng(5), patients(6000)
    severe = rng.random(6000) < 0.45
    frame["y"] += 10 - 4 * severe
    frame["x"] = np.where(rng.random(6000) < 0.25, None, np.where(severe, "severe", "mild"))
    target = reportgen.analyze(study(target={"means": {"x": {"severe": share}}}), frame).target
    assert target.balance[0].before == pytest.approx(0.45, abs=0.02)
    assert target.values[-1].value.value == pytest.approx(10 - 4 * share, abs=0.1)


@pytest.mark.parametrize(("boundary", "skewed"), [(1.6, False), (-0.8, True)])
def test_a_card_can_cut_in_a_tail(boundary, skewed):
    frame = patients(2000)
    frame["y"] += 3 * (frame.x - boundary) * (frame.arm == "B")
    frame["x"] = np.exp(2.5 + 2.5 * frame.x) if skewed else frame.x
    settings = study(rules={"primary": "mild-sparse"})
    settings["covariates"] = {"x": {"transform": "log"} if skewed else {}, "other": {}}
    assert reportgen.analyze(settings, frame).sparse.card.agreement > 0.99


def test_a_few_patients_are_not_a_target(tmp_path):
    with pytest.raises(NotEstimableError, match="has 8 of the 10"):
        reportgen.fit(*in_target(tmp_path, np.linspace(0, 1, 8))[:2])


def test_patients_tied_at_a_cap_draw_lots_for_it():
    frame = patients(400).assign(x=np.resize(["F", "M"], 400))
    frame["y"] += (frame.arm == "B") * frame.x.map({"F": 3, "M": 1})
    advised = reportgen.fit(study(covariates="x", rules={"max_share": 0.4}), frame)["mild-tuned"].predict(
        frame
    )
    assert (advised.recommended == "B").groupby(frame.x).mean().to_dict() == {"F": 0.8, "M": 0.0}
    assert advised.by_lot.equals(frame.x == "F")


def test_a_small_arm_without_events_is_no_evidence():
    frame = patients(300).assign(arm=["A"] * 270 + ["B"] * 30, y=[1] * 16 + [0] * 284)
    results = reportgen.analyze(
        study(outcome={"type": "binary", "event": {"y": 1}, "better": "lower"}), frame
    )
    assert results.overall.supported_arm is None
    # prop.test(c(16, 0), c(270, 30), correct = FALSE)
    assert results.overall.contrasts[0].p_value == pytest.approx(0.1706, abs=1e-4)
    assert results.single_arms[1].lower is None


def test_a_risk_difference_has_newcombes_interval():
    # His worked example: 56/70 less 48/80.
    frame = patients(150).assign(arm=["B"] * 70 + ["A"] * 80, y=[1] * 56 + [0] * 14 + [1] * 48 + [0] * 32)
    results = reportgen.analyze(
        study(outcome={"type": "binary", "event": {"y": 1}, "better": "higher"}), frame
    )
    difference = results.overall.contrasts[0].difference
    assert (difference.lower, difference.upper) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_accordance_shows_no_effect_that_is_not_there_under_unequal_allocation():
    frame = patients(2400, [5 / 6, 1 / 6])
    frame["y"] += 2 * frame.x
    followed, departed = reportgen.analyze(study(rules={"primary": "mild-v"}), frame).out_of_fold.accordance
    assert followed.lower < departed.upper
    assert departed.lower < followed.upper


def test_one_wild_value_neither_disables_the_default_rule_nor_passes_unnoticed():
    frame = patients(500)
    frame["y"] += frame.x * frame.arm.map({"A": -1, "B": 1})
    frame.loc[0, "x"] = 871.3
    results = reportgen.analyze(study(), frame)
    assert results.verdict.lower > 0.3
    assert "extreme-value" in codes(results)


def test_coding_the_outcome_the_other_way_round_changes_nothing_even_with_ties():
    frame = patients(400).assign(x=np.resize(list("abc"), 400))
    frame["y"] += (frame.arm == "B") * frame.x.map({"a": 0.4, "b": 0, "c": -0.4})
    higher = reportgen.analyze(study(covariates="x"), frame)
    lower = reportgen.analyze(
        study(covariates="x", outcome=HIGHER | {"better": "lower"}), frame.assign(y=-frame.y)
    )
    assert lower.verdict.gain == pytest.approx(higher.verdict.gain)


@pytest.mark.parametrize(("n_control", "analysed"), [(0, 400), (3, 550)])
def test_a_healthy_centre_that_favours_one_arm_is_no_evidence_for_it(n_control, analysed):
    frame = patients(550).assign(site=[*np.resize(list("pqrs"), 400), *["t"] * 150])
    frame.loc[400:, "arm"] = ["A"] * n_control + ["B"] * (150 - n_control)
    frame.loc[400:, "y"] += 2
    results = reportgen.analyze(study(groups="site"), frame)
    assert results.patients.analysed == analysed
    assert results.overall.supported_arm is None


def test_the_stability_of_a_sign_counts_the_folds_that_tailored():
    frame = patients(300, seed=4)
    frame["y"] += (0.5 + 0.1 * frame.x) * (frame.arm == "B")
    rule = reportgen.analyze(study(rules={"primary": "q-learning"}), frame).rules["q-learning"]
    tailored = 10 - rule.single_arm_folds
    assert 0 < tailored < 10
    for term in rule.equations[0].terms:
        assert term.same_sign * tailored == pytest.approx(round(term.same_sign * tailored))
