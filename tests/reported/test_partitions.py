"""Risk groups and prespecified subgroups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import norm

import reportgen
from reportgen.analyses.risk_groups import risk_groups, risk_quantiles
from reportgen.intake import load_cohort, load_study
from reportgen.trial import prepare
from tests.reported import trials
from tests.reported.by_hand import Z, assert_interval, exactly, standard_error
from tests.reported.test_committee import analyse, limits
from tests.statistics.helpers import prepared, trial

SUBGROUPS = {"High x": {"x": {"above": 0.5}}, "High z": {"z": {"above": 0}}, "Even": {"even": 1}}
BAD_EVENT = {"type": "binary", "event": {"y": 1}, "better": "lower"}


@pytest.fixture(scope="module")
def named(publish):
    data, study = trials.relapse()
    return publish(data.assign(even=np.arange(len(data)) % 2), study | {"subgroups": SUBGROUPS})


def with_members(run):
    return zip(run.results.subgroups, [run.data.x > 0.5, run.data.z > 0, run.data.even == 1], strict=True)


def katz(data):
    """The log risk ratio, and its variance."""
    old, new = (data.y[data.arm == arm] for arm in ("old", "new"))
    return np.log(new.mean() / old.mean()), sum(1 / y.sum() - 1 / len(y) for y in (old, new))


def quarters_of(run):
    study = load_study(run.study)
    ready, order = prepare(load_cohort(study, run.data).cohort, study)
    return np.floor(4 * risk_quantiles(ready))[np.argsort(order)]


def test_a_subgroup_has_its_patients_counts_values_benefit_and_ratio(named):
    for subgroup, members in with_members(named):
        for part, rows in zip(subgroup.parts, (members, ~members), strict=True):
            own, (effect,) = named.data[rows], part.effects
            counts = own.groupby("arm").y.agg(["size", "sum"]).loc[["old", "new"]]
            assert [[arm.n, arm.events] for arm in part.arms] == counts.to_numpy().tolist()
            assert [arm.value for arm in part.arms] == exactly(named.scores[rows].mean(axis=0))
            assert_interval(effect.benefit, -np.diff(named.scores[rows])[:, 0], widest=1.25)
            log, variance = katz(own)
            assert limits(effect.ratio) == exactly(np.exp(log + np.array([0, -Z, Z]) * np.sqrt(variance)))


def test_the_interactions_are_walds_on_each_scale(named):
    for subgroup, members in with_members(named):
        (found,), (yes, no) = subgroup.interactions, (part.effects[0].benefit for part in subgroup.parts)
        gap, se = no.value - yes.value, np.hypot(yes.se, no.se)
        assert (found.difference.value, found.difference.se) == exactly((gap, se))
        assert found.p_value == exactly(2 * norm.sf(abs(gap) / se))
        (first, one), (second, other) = katz(named.data[members]), katz(named.data[~members])
        assert found.ratio_p_value == exactly(2 * norm.sf(abs(first - second) / np.sqrt(one + other)))


def test_shrunken_benefits_are_the_posterior_means_at_the_likeliest_spread(named):
    gaps = [own.interactions[0].difference for own in named.results.subgroups]
    values, errors = np.array([(gap.value, gap.se) for gap in gaps]).T
    spread = minimize_scalar(lambda s: -norm.logpdf(values, 0, np.hypot(s, errors)).sum(), bounds=(0, 2)).x
    overall = -np.diff(named.scores).mean()
    for subgroup, error in zip(named.results.subgroups, errors, strict=True):
        for (effect,) in (part.effects for part in subgroup.parts):
            expected = overall + (effect.benefit.value - overall) / (1 + (error / spread) ** 2)
            assert effect.shrunken_benefit == pytest.approx(expected, abs=1e-4)


def test_byars_ratios_by_age_and_their_interaction(shared_data):
    (old,) = analyse("prostate", shared_data, subgroups={"Old": {"age": {"at_least": 75}}}).subgroups
    assert [part.effects[0].ratio.value for part in old.parts] == pytest.approx([1.1356, 0.6856], abs=5e-5)
    assert old.interactions[0].ratio_p_value == pytest.approx(0.0191, abs=5e-5)
    assert old.unplaced.n == 1
    assert [(arm.events, arm.value) for arm in old.unplaced.arms] == [(None, None)] * 2


def test_a_subgroup_too_small_to_compare_says_so():
    data = trials.linear(lambda x: 1).assign(rare=lambda data: 1 * (data.index < 6))
    study = trials.study_of(trials.HIGHER, ["x", "z"], subgroups={"Rare": {"rare": 1}})
    (rare,) = reportgen.analyze(study, data, jobs=1).subgroups
    assert rare.parts[0].effects[0].benefit.reason == "An arm has fewer than 5 of these patients."
    assert (rare.interactions[0].p_value, rare.parts[1].effects[0].shrunken_benefit) == (None, None)


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_under_confounding_the_weighted_ratios_are_right_where_the_crude_are_not(kind):
    rng, n = np.random.RandomState(8), 5000
    data = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(size=n)})
    data["arm"] = np.where(rng.rand(n) < expit(data.x), "new", "old")
    life = rng.exponential(np.exp(-0.7 * data.x))
    data = data.assign(time=np.minimum(life, 1), y=1 * (life < 1))
    survival = {"type": "survival", "time": "time", "unit": "years", "event": {"y": 1}, "horizon": 1}
    study = trials.study_of(
        BAD_EVENT if kind == "binary" else survival,
        ["x", "z"],
        "mild-v",
        treatment=trials.TWO_ARMS | {"propensity": ["x"]},
        subgroups={"High z": {"z": {"above": 0}}},
    )
    (subgroup,) = reportgen.analyze(study, data, jobs=1).subgroups
    effects = [part.effects[0] for part in subgroup.parts]
    for effect in effects:
        assert effect.adjusted_ratio.lower < 1 < effect.adjusted_ratio.upper < effect.ratio.lower
        assert effect.benefit.lower < 0 < effect.benefit.upper
    logs = np.log([limits(effect.adjusted_ratio) for effect in effects])
    z = (logs[0, 0] - logs[1, 0]) / np.linalg.norm((logs[:, 2] - logs[:, 0]) / Z)
    assert subgroup.interactions[0].adjusted_ratio_p_value == pytest.approx(2 * norm.sf(abs(z)), rel=1e-3)


def test_an_interaction_within_clusters_allows_for_what_they_share(publish):
    rng, practice = np.random.RandomState(9), np.arange(1200) // 30
    data = pd.DataFrame({"practice": practice, "x": rng.normal(size=1200), "even": np.arange(1200) % 2})
    data["arm"] = np.where(practice % 2, "new", "old")
    data["y"] = rng.normal(size=40)[practice] + rng.normal(size=1200)
    run = publish(
        data, trials.study_of(trials.HIGHER, ["x"], clusters="practice", subgroups={"Even": {"even": 1}})
    )
    benefits = pd.Series(np.diff(run.scores)[:, 0]).groupby([practice, data.even]).mean().unstack()
    gaps, (found,) = benefits[0] - benefits[1], run.results.subgroups[0].interactions
    assert found.difference.value == exactly(gaps.mean())
    assert found.difference.se == pytest.approx(standard_error(gaps), rel=0.08)


def test_a_marker_whose_gaps_differ_by_arm_makes_no_false_harm():
    rng, n = np.random.RandomState(10), 6000
    data = pd.DataFrame({"arm": trials.allocate(rng, old=3000, new=3000), "x": rng.normal(size=n)})
    data = data.assign(y=rng.binomial(1, 0.5, n), marker=1.0 * rng.binomial(1, 0.5, n))
    risks = data.groupby(["marker", "arm"]).y.mean().unstack()
    data.loc[rng.rand(n) < np.where((data.arm == "new") & (data.y == 1), 0.35, 0.1), "marker"] = np.nan
    study = trials.study_of(BAD_EVENT, ["x"], subgroups={"Marker": {"marker": 1}})
    (subgroup,) = reportgen.analyze(study, data, jobs=1).subgroups
    assert subgroup.n_stood_in_for == data.marker.isna().sum()
    for part, marker in zip(subgroup.parts, (1, 0), strict=True):
        (effect,), whole = part.effects, risks.loc[marker]
        assert effect.benefit.value == pytest.approx(whole.old - whole.new, abs=0.015)
        assert effect.ratio.upper < effect.adjusted_ratio.value
        assert effect.adjusted_ratio.value == pytest.approx(whole.new / whole.old, abs=0.03)


def test_quarters_of_risk_run_from_the_best_outlook_to_the_worst(run):
    quarters, parts = quarters_of(run), run.results.risk_groups.parts
    outlook = run.sign * run.data.expected
    assert (np.diff(outlook.groupby(quarters).mean()) < 0).all()
    assert [part.n for part in parts] == pytest.approx([len(run.data) / 4] * 4, abs=5)
    for index, part in enumerate(parts):
        scores = run.sign * run.scores[quarters == index]
        for arm, effect in enumerate(part.effects, 1):
            assert_interval(effect.benefit, scores[:, arm] - scores[:, 0], widest=1.3)


def test_the_trend_is_the_slope_of_the_quarters_benefits(run):
    groups = run.results.risk_groups
    values, errors = np.array([(p.effects[0].benefit.value, p.effects[0].benefit.se) for p in groups.parts]).T
    slope, se = np.polyfit(range(4), values, 1)[0], np.linalg.norm(errors * [0.3, 0.1, 0.1, 0.3])
    assert groups.interactions[0].p_value == exactly(2 * norm.sf(abs(slope) / se))


def test_the_trend_in_hazard_ratios_is_coxs(survival):
    from lifelines import CoxPHFitter

    data, quarter = survival.data, quarters_of(survival)
    new = 1.0 * (data.arm == "new")
    terms = pd.get_dummies(quarter, drop_first=True, dtype=float).assign(new=new, trend=new * quarter)
    fit = CoxPHFitter().fit(terms.join(data[["time", "died"]]), "time", "died")
    found = survival.results.risk_groups.interactions[0].ratio_p_value
    assert norm.isf(found / 2) == pytest.approx(abs(fit.summary.z["trend"]), rel=1e-3)


def test_with_competing_events_the_highest_risk_loses_most_time():
    ready = prepared(*trial("survival-competing-deaths", 1500))
    lost = [np.mean([arm.value for arm in part.arms]) for part in risk_groups(ready, False).parts]
    assert lost[0] < lost[3]


def test_risk_from_noise_does_not_sort_the_outcomes():
    rng = np.random.RandomState(11)
    noise = pd.DataFrame(rng.normal(size=(400, 40))).add_prefix("x")
    data = noise.assign(arm=trials.allocate(rng, old=200, new=200), y=rng.normal(size=400))
    parts = reportgen.analyze(trials.study_of(trials.HIGHER, list(noise)), data, jobs=1).risk_groups.parts
    means = [np.mean([arm.value for arm in part.arms]) for part in parts]
    assert abs(means[0] - means[3]) < 0.35  # fitted to the same patients, the gap is about 0.8


def test_a_patients_risk_depends_on_neither_the_arms_nor_their_own_outcome():
    ready = prepared(*trial("continuous-dense", 300))
    quantiles, cohort = risk_quantiles(ready), ready.cohort
    assert (risk_quantiles(replace(ready, cohort=replace(cohort, arm=cohort.arm[::-1]))) == quantiles).all()
    moved = risk_quantiles(
        replace(ready, cohort=replace(cohort, response=cohort.response + 999 * (np.arange(300) == 7)))
    )
    assert moved[7] == quantiles[7]
    assert (moved != quantiles).any()
