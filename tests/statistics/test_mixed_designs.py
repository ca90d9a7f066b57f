"""Two troubles at once. Each simulated study is large enough that mishandling either would miss the truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reportgen
from reportgen.analyses.overall import adjusted_difference
from reportgen.intake import load_cohort, load_study
from reportgen.scores.held_out import dominant_patient
from reportgen.trial import prepare

CONTINUOUS = {"type": "continuous", "column": "y", "better": "higher"}
SURVIVAL = {"type": "survival", "time": "y", "unit": "months", "horizon": 24, "event": {"died": 1}}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def coin(rng, chance):
    return rng.random(len(chance)) < chance


def settings(arm, columns, treatment=None, rules=None, **keys):
    frame = pd.DataFrame({"arm": np.where(arm, "E", "C"), **columns})
    frame["noise"] = np.random.default_rng(0).normal(size=len(frame))
    study = {
        "treatment": {"column": "arm", "control": "C", "experimental": "E", **(treatment or {})},
        "outcome": SURVIVAL if "died" in columns else CONTINUOUS,
        "covariates": [name for name in frame if name not in ("arm", "y", "died", "site")],
        "rules": {"compare": [], "trees": 40, **(rules or {})},
        "validation": {"repeats": 1},
    }
    return study | keys, frame


def made_ready(*arguments, **keys):
    study, frame = settings(*arguments, **keys)
    study = load_study(study)
    return prepare(load_cohort(study, frame).cohort, study)[0]


def assert_no_effect(trial, largest_se):
    found = adjusted_difference(trial, 1)
    assert abs(found.value) < 3 * found.se < 3 * largest_se


def test_a_few_clusters_do_not_hide_confounding_within_them(rng):
    x, w = rng.normal(size=(2, 3600))
    hidden = np.clip(x * w, -1.5, 1.5)
    columns = {"x": x, "w": w, "y": hidden + rng.normal(size=3600), "site": np.arange(3600) % 12}
    trial = made_ready(coin(rng, expit(hidden)), columns, clusters="site")
    assert trial.design.observational
    assert_no_effect(trial, 0.07)


@pytest.mark.parametrize("lacking", [(0.02, 0.08), (0.3, 0.3)])
def test_a_covariate_with_gaps_still_explains_the_missing_outcomes(rng, lacking):
    x, arm = rng.normal(size=8000), np.arange(8000) % 2
    y = np.where(coin(rng, np.where(arm, expit(-1.2 + 1.3 * x), 0.05)), np.nan, x + rng.normal(size=8000))
    trial = made_ready(arm, {"x": np.where(coin(rng, np.take(lacking, arm)), np.nan, x), "y": y})
    assert (trial.design.incomplete_confounders, trial.design.set_aside) == (("x",), set())
    assert_no_effect(trial, 0.05)


@pytest.mark.parametrize(
    ("size", "chances", "keys"), [(12, (0.3, 0.75), {"clusters": "site"}), (4, (0.44, 0.56), {})]
)
def test_small_sites_that_allocate_by_prognosis_are_compared_within(rng, size, chances, keys):
    site = np.arange(3960) // size
    columns = {"y": 2.0 * (site % 2) + rng.normal(size=3960), "site": site}
    trial = made_ready(coin(rng, np.take(chances, site % 2)), columns, groups="site", **keys)
    assert_no_effect(trial, 0.06)


def test_outcomes_that_go_missing_by_centre_are_made_up_for(rng):
    site, arm = np.arange(4000) % 40, np.arange(4000) // 40 % 2
    level = np.linspace(-1.7, 1.7, 40)[site]
    lost = coin(rng, np.where(arm, expit(-1.2 - 1.2 * level), 0.05))
    trial = made_ready(
        arm, {"y": np.where(lost, np.nan, level + rng.normal(size=4000)), "site": site}, groups="site"
    )
    assert_no_effect(trial, 0.042)  # without the centre in the outcome's model, it is 0.05


def test_a_wild_laboratory_value_does_not_blow_up_the_censoring_weights(rng):
    log, arm = rng.normal(size=3000), np.arange(3000) % 2
    event, dropout = rng.exponential(25 * np.exp(-0.8 * log)), rng.exponential(50 * np.exp(-0.6 * log * arm))
    trial = made_ready(
        arm, {"lab": np.exp(1.5 * log), "y": np.minimum(event, dropout), "died": 1 * (event < dropout)}
    )
    assert trial.study.validation.censoring != "km"
    assert_no_effect(trial, 0.35)


def test_gaps_in_a_confounder_may_follow_another_covariate_in_one_arm(rng):
    x, w = rng.normal(size=(2, 12_000))
    arm = coin(rng, expit(0.7 * x))
    y, lacking = x + 1.5 * w + rng.normal(size=12_000), coin(rng, np.where(arm, expit(-1 + 1.2 * w), 0.25))
    columns = {"x": np.where(lacking, np.nan, x), "w": np.append(np.nan, w[1:]), "y": y}
    assert_no_effect(made_ready(arm, columns, {"propensity": ["x"]}), 0.03)


def test_gaps_in_a_confounder_may_follow_the_outcome_in_a_step(rng):
    x = rng.normal(size=6000)
    arm, y = coin(rng, expit(0.7 * x)), x + rng.normal(size=6000)
    columns = {"x": np.where(coin(rng, np.where(arm & (y < 0), 0.6, 0.1)), np.nan, x), "y": y}
    assert_no_effect(made_ready(arm, columns, {"propensity": ["x"]}), 0.042)


def test_gaps_that_follow_a_confounder_do_not_cost_the_rule_its_modifier(rng):
    x, w = rng.normal(size=(2, 3000))
    arm = coin(rng, expit(x))
    columns = {
        "x": x,
        "w": np.where(coin(rng, expit(-2 + x)), np.nan, w),
        "y": x + arm * w + rng.normal(size=3000),
    }
    assert not made_ready(arm, columns, {"propensity": ["x"]}).design.set_aside


def test_pairs_give_the_error_of_a_paired_comparison(rng):
    pair, arm = np.arange(1000) // 2, np.arange(1000) % 2
    y = 3 * rng.normal(size=500)[pair] + rng.normal(size=1000)
    found = adjusted_difference(made_ready(arm, {"y": y, "site": pair}, clusters="site"), 1)
    assert found.se == pytest.approx((y[1::2] - y[::2]).std(ddof=1) / np.sqrt(500), rel=0.05)


def test_a_trait_of_the_cluster_is_no_copy_of_the_arm(rng):
    site = np.arange(960) // 40
    columns = {"list_size": rng.integers(2000, 12_000, 24)[site], "y": rng.normal(size=960), "site": site}
    assert_no_effect(made_ready(site % 2, columns, clusters="site"), 0.2)
    with pytest.raises(reportgen.DataError, match="a copy of the arm"):
        made_ready(site % 2, columns | {"given": site % 2}, clusters="site")


def test_gaps_in_the_trial_do_not_undo_a_joint_target(rng, tmp_path):
    def traits(n, alike):
        u = 1.0 * (rng.random(n) < 0.5)
        return u, np.where(rng.random(n) < alike, u, 1 - u)

    (u, v), arm, theirs = traits(4000, 0.2), np.arange(4000) % 2, traits(3000, 0.8)
    pd.DataFrame({"u": theirs[0], "v": theirs[1], "noise": rng.normal(size=3000)}).to_csv(tmp_path / "t.csv")
    y = arm * (1.3 * u * v - 0.3) + rng.normal(0, 0.5, 4000)
    columns = {"u": np.where(rng.random(4000) < 0.2, np.nan, u), "v": v, "y": y}
    _, control, treated = reportgen.analyze(
        *settings(arm, columns, target=str(tmp_path / "t.csv"))
    ).target.values
    assert treated.value.value - control.value.value == pytest.approx(
        1.3 * np.prod(theirs, axis=0).mean() - 0.3, abs=0.1
    )


def test_a_rule_that_does_harm_in_the_target_is_not_supported(rng, tmp_path):
    x, arm = rng.normal(size=6000), np.arange(6000) % 2
    pd.DataFrame({"x": rng.normal(1.3, 0.5, 3000), "noise": rng.normal(size=3000)}).to_csv(tmp_path / "t.csv")
    y = arm * np.where(x > 1, -0.7, np.clip(x + 0.6, -1, 1)) + rng.normal(0, 0.5, 6000)
    stated = {"primary": "high", "stated": {"high": {"treat_if": {"x": {"above": -0.6}}}}}
    results = reportgen.analyze(
        *settings(arm, {"x": x, "y": y}, rules=stated, target=str(tmp_path / "t.csv"))
    )
    assert (results.verdict.code, results.advice.code, results.advice.withheld) == ("gain", "none", "target")


def test_a_weight_that_has_run_away_gives_no_interval(rng):
    trial = made_ready(np.arange(200) % 2, {"y": rng.uniform(size=200)})
    scores, observed = trial.evaluator.scores, trial.evaluator.observed
    assert dominant_patient(scores, np.ones(200), observed) is None
    chances = np.where(np.arange(200)[:, None] == np.argmax(np.abs(scores.residuals)), 0.002, scores.chances)
    assert "One patient's weight" in dominant_patient(
        replace(scores, chances=chances), np.ones(200), observed
    )
