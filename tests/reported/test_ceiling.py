"""The ceiling, and the verdict that rests on it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reportgen
from reportgen.analyses.ceiling import ceiling
from reportgen.numerics.rule_search import RuleSearch
from tests.report.helpers import words_of
from tests.reported import trials
from tests.reported.by_hand import Z, exactly, standard_error
from tests.rules.trials import stated, study
from tests.statistics.helpers import population, prepared, trial


def verdict_of(data, primary="q-learning", **keys):
    return reportgen.analyze(
        trials.study_of(trials.HIGHER, ["x", "z"], primary, **keys), data, jobs=1
    ).verdict


def test_it_holds_the_true_gain_of_the_best_rule_and_is_near_it(run):
    # In these trials the best of all rules is linear.
    net = run.sign * run.truth - run.burden
    attainable, verdict = net.max(axis=1).mean() - net.mean(axis=0).max(), run.results.verdict
    assert attainable < verdict.ceiling < attainable + 1.5 * (verdict.upper - verdict.lower)


def test_with_one_yes_or_no_marker_it_is_the_upper_limit_of_the_one_rule(publish):
    data = trials.linear(lambda x: np.where(x > 0.5, -1, 2))
    data["marker"] = 1 * (data.x > 0.5)
    run = publish(data, trials.study_of(trials.HIGHER, ["marker"]))
    lead = data.marker * (run.scores[:, 0] - run.scores[:, 1])
    assert run.results.verdict.ceiling == exactly(lead.mean() + Z * standard_error(lead))


@pytest.mark.parametrize(("burden", "cap"), [(0, 1), (0.3, 1), (0, 0.3)])
def test_with_one_number_it_is_the_highest_limit_of_any_cut(publish, burden, cap):
    study = trials.study_of(trials.HIGHER, ["x"], rules={"min_benefit": burden, "max_share": cap})
    run = publish(trials.linear(lambda x: 0.3 - 0.5 * x, n=200), study)
    x, benefit = run.data.x.to_numpy(), np.diff(run.net)[:, 0]
    rules = [rule for cut in x for rule in (x > cut, x <= cut) if 0 < rule.mean() <= min(cap, 0.999)]
    leads = np.array([[rule * benefit, (rule - cap) * benefit] for rule in rules])
    limits = leads.mean(axis=2) + Z * leads.std(axis=2, ddof=1) / np.sqrt(200)
    assert run.results.verdict.ceiling == exactly(limits.min(axis=1).max())


def best_found(z, benefit):
    """The greatest gain among the rules that the search yields, where the scores have no noise."""
    net, shares = np.column_stack([0 * benefit, benefit]), np.full(len(z), 1 / len(z))
    rules = RuleSearch(z, net, shares, np.eye(2), 1.0).rules()
    return max(np.mean(arms * benefit) for arms in rules) - max(benefit.mean(), 0)


def test_the_search_climbs_to_a_boundary_that_least_squares_misses():
    z = np.random.default_rng(0).normal(size=(4000, 4))
    benefit = np.sign(z[:, 0] + z[:, 1] - z[:, 2]) * np.exp(z[:, 1] + z[:, 3])
    assert best_found(z, benefit) > 0.995 * (np.maximum(benefit, 0).mean() - max(benefit.mean(), 0))


def test_the_search_finds_a_corner_of_a_benefit_that_has_no_slope():
    z = np.random.default_rng(0).choice([-1.0, 1.0], (4000, 6))
    assert best_found(z, z[:, 1] * z[:, 4]) > 0.23  # a quarter, by treating one corner


@pytest.mark.parametrize("seed", range(3))
def test_it_holds_an_oblique_step_in_a_large_trial(seed):
    data = trials.linear(lambda x: 0, n=6000, seed=seed)
    data["y"] += (data.arm == "new") * np.sign(data.x + data.z)
    assert 0.49 < verdict_of(data).ceiling < 0.6  # the truth is a half


@pytest.mark.parametrize(
    ("scenario", "burden"),
    [
        ("continuous-three-arms", {}),
        ("survival-stepped", {}),
        ("continuous-dense", {"max_share": 0.2}),
        ("binary-sparse", {"min_benefit": 0.05}),
    ],
)
def test_it_holds_with_arms_caps_and_burdens(scenario, burden):
    truth = population(scenario, 20_000).best_linear_gain(**burden)
    assert 0 < truth < ceiling(prepared(*trial(scenario, 2000, rules=burden))).upper < 3 * truth


@given(st.integers(0, 10_000), st.sampled_from([0.1, 0.4, 1.0]))
def test_every_rule_that_the_search_finds_is_a_cut_within_the_cap(seed, cap):
    rng = np.random.default_rng(seed)
    z, net = rng.normal(size=(60, 1)), rng.normal(size=(60, 2))
    for arms in RuleSearch(z, net, np.full(60, 1 / 60), np.array([[1, 0], [1 - cap, cap]]), cap).rules():
        assert np.count_nonzero(np.diff(arms[np.argsort(z[:, 0])])) <= 1
        assert arms.mean() <= cap + 1e-6


def test_units_direction_and_the_choice_of_control_change_nothing():
    data = trials.linear(lambda x: 0.5 + 0.4 * x)
    turned = data.assign(y=-10 * data.y, x=3 + 7 * data.x)
    swapped = {"column": "arm", "control": "new", "experimental": "old"}
    study = trials.study_of(trials.LOWER, ["z", "x"], treatment=swapped)
    results = reportgen.analyze(study, turned, jobs=1)
    assert results.verdict.ceiling == pytest.approx(10 * verdict_of(data).ceiling, rel=0.02)


def test_a_worthwhile_gain_is_ruled_out_above_the_ceiling_though_the_rule_never_tailored():
    data = trials.linear(lambda x: 5)
    unstated = verdict_of(data, "mild-tuned")
    assert unstated.upper is None
    codes = [verdict_of(data, "mild-tuned", worthwhile_gain=k * unstated.ceiling).code for k in (0.99, 1.01)]
    assert [unstated.code, *codes] == ["inconclusive", "inconclusive", "no-worthwhile-gain"]


def test_it_rules_nothing_out_for_a_rule_that_is_not_linear():
    verdict = verdict_of(trials.linear(lambda x: 5), "mild-kernel", worthwhile_gain=1)
    assert verdict.ceiling < 1
    assert (verdict.upper, verdict.code) == (None, "inconclusive")


@pytest.mark.parametrize(
    ("covariates", "code"), [(["x", "z"], "no-worthwhile-gain"), (["z"], "inconclusive")]
)
def test_it_bounds_a_frozen_rule_only_in_the_covariates_searched(tmp_path, covariates, code):
    earlier = trials.linear(lambda x: 8 + 0.5 * x, seed=6)
    reportgen.fit(trials.study_of(trials.HIGHER, ["x", "z"]), earlier, jobs=1)["q-learning"].save(
        tmp_path / "a.json"
    )
    stated = {"stated": {"frozen": {"file": tmp_path / "a.json"}}}
    study = trials.study_of(trials.HIGHER, covariates, "frozen", rules=stated, worthwhile_gain=1)
    verdict = reportgen.analyze(study, trials.linear(lambda x: 5), jobs=1).verdict
    assert (verdict.upper, verdict.code) == (None, code)


def test_page_one_sets_it_beside_the_overall_effect(relapse):
    ceiling, (contrast,) = relapse.results.verdict.ceiling, relapse.results.overall.contrasts
    text, difference = words_of(relapse.results), contrast.adjusted_difference.value
    assert f"unlikely to gain more than {100 * ceiling:.1f} percentage points a patient" in text
    assert f"differ by {-100 * difference:.1f} percentage points" in text


def test_there_is_none_where_no_interval_is_valid():
    found = ceiling(prepared(*trial("paper-3", 600)))
    assert found.upper is None
    assert "followed to the horizon" in found.reason


@pytest.mark.parametrize("seed", [0, 1])
def test_with_clusters_it_is_the_highest_clustered_limit_of_any_cut(seed):
    rng, site = np.random.default_rng(seed), np.arange(600) % 20
    z = (site % 5 + rng.integers(2, size=600))[:, None].astype(float)
    benefit = 0.5 + 2 * rng.normal(size=20)[site] + 0.3 * rng.normal(size=600)
    benefit += 0.5 - benefit.mean()

    def limit(rule):
        leads = np.array([rule * benefit, (rule - 1.0) * benefit])
        totals = np.array([np.bincount(site, own - own.mean()) for own in leads]) / 600
        return (leads.mean(axis=1) + 2.1 * np.linalg.norm(totals, axis=1)).min()

    net, shares = np.column_stack([0 * benefit, benefit]), np.full(600, 1 / 600)
    found = next(RuleSearch(z, net, shares, np.eye(2), 1.0, site, 2.1).rules())
    best = max(limit(rule) for cut in range(6) for rule in (z[:, 0] > cut, z[:, 0] <= cut))
    assert limit(found) == exactly(best)
    assert best > 0


def test_with_clusters_it_is_no_lower_than_the_limit_of_the_one_rule():
    rng, site = np.random.default_rng(0), np.arange(2400) % 24
    arm, marker = site % 2, 1 * (site // 2 % 3 == 0)
    y = arm * np.where(marker, -0.2, 0.6) + 0.7 * rng.normal(size=24)[site] + rng.normal(size=2400)
    table = pd.DataFrame({"arm": np.where(arm, "new", "usual"), "marker": marker, "site": site, "y": y})
    keys = study(stated({"treat_if": {"marker": 0}}), covariates=["marker"], clusters="site")
    verdict = reportgen.analyze(keys, table, jobs=1).verdict
    assert verdict.ceiling == exactly(verdict.upper)
    assert verdict.ceiling > 0.2 / 3  # the true gain
