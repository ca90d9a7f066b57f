"""The numbers that committees ask for, against R 4.5 and closed forms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import reportgen

TRIALS = Path(__file__).parents[2] / "benchmarks" / "trials"
QUICK = {
    "rules": {"trees": 50, "primary": "mild-v", "compare": []},
    "validation": {"repeats": 1, "folds": 2},
    "sensitivity": {"robustness": [], "rho": []},
}


def analyse(name, shared_data, outcome=None, **keys):
    study = yaml.safe_load((TRIALS / f"{name}.yaml").read_text(encoding="utf-8")) | QUICK | keys
    study["outcome"] |= outcome or {}
    return reportgen.analyze(study | {"data": shared_data / Path(study["data"]).name})


def limits(estimate):
    return estimate.value, estimate.lower, estimate.upper


def test_byars_log_rank_landmarks_and_stratified_ratio(shared_data):
    results = analyse("prostate", shared_data, {"landmarks": [36]}, groups="stage")
    assert results.overall.log_rank_p == pytest.approx(0.0600, abs=5e-5)
    assert limits(results.arms[0].landmarks[0].estimate) == pytest.approx((0.4462, 0.3840, 0.5065), abs=5e-5)
    assert limits(results.arms[1].landmarks[0].estimate) == pytest.approx((0.5020, 0.4386, 0.5620), abs=5e-5)
    assert results.overall.contrasts[0].adjusted_hazard_ratio.value == pytest.approx(0.8041, abs=5e-5)


def test_byars_months_lost_and_grays_p(shared_data):
    results = analyse("prostate-causes", shared_data)
    lost = [figure for arm in results.arms for figure in (arm.time_lost.value, arm.time_lost.se)]
    assert lost == pytest.approx([11.0842, 1.1827, 6.8868, 0.9942], abs=5e-5)
    assert results.overall.gray_p == pytest.approx(0.0059, abs=5e-5)
    assert (results.arms[0].mean, results.overall.supported_arm, results.advice.code) == (None, None, "none")


@pytest.mark.parametrize(
    ("name", "difference", "se"), [("ppact", -0.6308, 0.1852), ("schools", 4.3300, 0.5795)]
)
def test_cluster_trials_have_the_sandwich_packages_errors(name, difference, se, shared_data):
    found = analyse(name, shared_data).overall.contrasts[0].difference
    assert found.value == pytest.approx(difference, abs=5e-5)
    assert found.se == pytest.approx(se, rel=0.01)


def test_quitting_smoking_adds_the_books_weight(shared_data):
    contrast = analyse("nhefs", shared_data).overall.contrasts[0]
    assert contrast.difference.value == pytest.approx(2.5406, abs=5e-5)
    assert contrast.adjusted_difference.value == pytest.approx(3.4405, abs=0.5255)


def made_up(outcome, **columns):
    frame = pd.DataFrame(columns)
    frame["x"] = np.random.default_rng(1).normal(size=len(frame))
    study = {"treatment": {"column": "arm", "arms": ["A", "B"], "randomised": True}, "covariates": "x"}
    return reportgen.analyze(study | {"outcome": outcome} | QUICK, frame)


def test_ratios_have_katzs_and_woolfs_intervals_and_the_number_needed_altmans():
    outcome = {"type": "binary", "event": {"died": 1}, "better": "lower"}
    died = [1] * 120 + [0] * 180 + [1] * 50 + [0] * 200
    contrast = made_up(outcome, arm=["A"] * 300 + ["B"] * 250, died=died).overall.contrasts[0]
    sides = 1.959964 * np.array([0, -1, 1])
    risk = 0.5 * np.exp(sides * np.sqrt(1 / 50 - 1 / 250 + 1 / 120 - 1 / 300))
    odds = 0.375 * np.exp(sides * np.sqrt(1 / 50 + 1 / 200 + 1 / 120 + 1 / 180))
    assert (*limits(contrast.risk_ratio), *limits(contrast.odds_ratio)) == pytest.approx([*risk, *odds])
    # The covariate is noise, so adjusting for it changes little.
    assert limits(contrast.adjusted_risk_ratio) == pytest.approx(risk, rel=0.03)
    assert limits(contrast.adjusted_odds_ratio) == pytest.approx(odds, rel=0.03)
    assert limits(contrast.number_needed) == pytest.approx(
        -1 / np.array(limits(contrast.adjusted_difference))
    )


def test_without_censoring_a_landmark_is_a_difference_of_proportions():
    outcome = {
        "type": "survival",
        "time": "t",
        "unit": "days",
        "event": {"e": 1},
        "horizon": 90,
        "landmarks": [60, 500],
    }
    times = np.append(np.arange(1, 101), np.arange(2, 202, 2))
    results = made_up(outcome, arm=["A"] * 100 + ["B"] * 100, t=times, e=1 * (times < 100))
    at_60, beyond = results.overall.contrasts[0].landmarks
    assert (at_60.estimate.value, at_60.estimate.se) == pytest.approx(
        (0.3, np.sqrt((0.4 * 0.6 + 0.7 * 0.3) / 100))
    )
    assert at_60.number_needed.value == pytest.approx(1 / 0.3)
    assert beyond.estimate.value is results.arms[0].landmarks[1].estimate.value is None


@pytest.mark.parametrize(("case", "ratio"), [("cox-diverges", 15.777), ("cox-crashes", 12.050)])
def test_a_far_higher_hazard_in_a_small_arm_is_coxphs(case, ratio, shared_data):
    results = reportgen.analyze(shared_data.parent / "cases" / case / "study.yaml")
    assert results.overall.hazard_ratio == pytest.approx(ratio, abs=5e-4)


def test_a_target_that_lacks_a_rare_level_gets_a_report(shared_data):
    assert reportgen.analyze(shared_data.parent / "cases" / "target-crash" / "study.yaml").target.balance
