"""The global test, the modifiers, and the benefit along them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import chi2, norm, rankdata

import reportgen
from reportgen.analyses.modifiers import _blocks, find_modifiers
from reportgen.numerics.randomisation import Term, dependence
from tests.report.helpers import changed, composed, words_of
from tests.reported import trials
from tests.reported.by_hand import assert_interval
from tests.statistics.helpers import prepared, trial


def with_statistics(z):
    """Uncorrelated covariates of one term each, whose statistics are exactly `z`."""
    n = 400
    noise = np.linalg.qr(np.column_stack([np.ones(n), np.random.default_rng(0).normal(size=(n, len(z)))]))[0]
    scores = np.sqrt(1 - np.square(z) / n) * noise[:, 1:] + np.array(z) / n
    return dependence([[Term(own, 1.0, True)] for own in scores.T], np.full(n, 0.5))


def assert_drawn(found, exact):
    """To within three Monte Carlo errors of 4,000 draws."""
    assert (np.abs(found - exact) <= 3 * np.sqrt(exact * (1 - exact) / 4000)).all()


def test_with_unequal_arms_the_p_value_is_that_of_every_possible_assignment():
    residuals = np.array([9, 4, 2, 1.5, 1, -1, 0.5, -0.3, 0.2, 3])
    treated = np.array([0, 0, 1, 1, 1, 0, 1, 1, 1, 1], bool)
    every = np.array(list(product([False, True], repeat=10)))

    def statistic(treated):
        scores = np.where(treated, 1 / 0.75, -1 / 0.25) * residuals
        return scores.sum(axis=-1) ** 2 / (scores**2).sum(axis=-1), scores

    observed, scores = statistic(treated)
    exact = np.where(every, 0.75, 0.25).prod(axis=1) @ (statistic(every)[0] >= observed - 1e-9)
    assert_drawn(dependence([[Term(scores, 1.0, True)]], np.where(treated, 0.75, 0.25)).own_p_values, exact)


def test_a_number_is_judged_by_its_trend_its_bend_and_five_steps(publish):
    run = publish(trials.linear(lambda x: 0.3 * x, n=400), trials.study_of(trials.HIGHER, ["x", "z"]))
    benefit, rng = np.diff(run.scores)[:, 0], np.random.default_rng(1)
    signs = np.vstack([np.ones(400), rng.choice([-1, 1], (20_000, 400))])

    def evidence(values):
        rank = (rankdata(values) - 0.5) / 400
        steps = [rank > share for share in (0.1, 0.25, 0.5, 0.75, 0.9)]
        shapes = np.column_stack([rank, (rank - 0.5) ** 2, *steps])
        scores = (shapes - shapes.mean(axis=0)) * (benefit - benefit.mean())[:, None]
        return np.exp(0.425 * (signs @ scores) ** 2 / (scores**2).sum(axis=0)) @ [0.6, 0.1, *[0.06] * 5]

    factors = {name: evidence(run.data[name]) for name in "xz"}
    strongest = np.maximum(*factors.values())
    for found in run.results.modifiers:
        own = factors[found.covariate]
        assert_drawn(
            np.array([found.p_value, found.adjusted_p_value]),
            (np.array([own, strongest]) >= own[0]).mean(axis=1),
        )


def test_blocks_keep_clusters_whole_and_hold_patients_with_a_like_chance_of_their_arm():
    cohort = trial("continuous-heavy-tails", 2000)[0]
    treated = np.random.default_rng(0).uniform(0.1, 0.9, 2000)
    propensity = np.column_stack([1 - treated, treated])
    blocks, chances = _blocks(cohort, propensity)
    assert len(chances) == len(set(zip(blocks, cohort.arm, strict=True))) == pytest.approx(500, abs=1)
    assert chances[blocks] == pytest.approx(np.where(cohort.arm, treated, 1 - treated), abs=0.015)
    clusters = np.arange(2000) // 100
    blocks, chances = _blocks(replace(cohort, cluster=clusters), propensity)
    assert (blocks.tolist(), chances.tolist()) == (clusters.tolist(), [0.5] * 20)


def test_with_several_arms_the_chance_is_against_control():
    cohort = trial("continuous-three-arms")[0]
    blocks, chances = _blocks(cohort, np.tile([0.2, 0.2, 0.6], (len(cohort), 1)))
    assert chances[blocks] == pytest.approx(np.array([1 / 3, 0.5, 0.75])[cohort.arm])


def test_the_p_values_are_the_normal_and_sidaks():
    z = [0.3, 2.6, -1.7, 1.0]
    found, alone = with_statistics(z), 2 * norm.sf(np.abs(z))
    assert_drawn(found.own_p_values, alone)
    assert_drawn(found.adjusted_p_values, 1 - (1 - alone) ** 4)
    assert found.adjusted_p_values[1] <= found.p_value <= found.adjusted_p_values[1] / 0.8 + 0.002


def test_many_weak_modifiers_are_found_though_none_stands_out():
    found = with_statistics([1.6] * 10)
    assert found.adjusted_p_values.min() > 0.5
    assert found.p_value == pytest.approx(5 * chi2.sf(25.6, 10), abs=0.012)


def test_beyond_the_draws_the_p_value_is_bonferronis():
    assert with_statistics([6.0, 0.0]).adjusted_p_values[0] == pytest.approx(4 * norm.sf(6))


@pytest.mark.parametrize("scenario", ["continuous-heavy-tails", "continuous-clusters"])
def test_the_p_value_is_uniform_where_the_benefit_does_not_vary(scenario):
    found = [
        find_modifiers(prepared(*trial(scenario, 300, seed, rules={"trees": 20})), 0)[0].p_value
        for seed in range(60)
    ]
    assert np.mean(np.less(found, 0.05)) <= 0.12
    assert 0.4 < np.mean(found) < 0.62


def test_the_true_modifiers_come_first_and_the_others_are_not_named(pressure):
    modifiers = pressure.results.modifiers
    assert modifiers[0].covariate == "age"
    assert {own.covariate for own in modifiers if own.adjusted_p_value < 0.05} == {"age", "stage", "marker"}
    assert all(own.p_value <= own.adjusted_p_value for own in modifiers)


def test_a_benefit_at_both_ends_is_found():
    data = trials.linear(lambda x: 1.0 * (abs(x) > 1))
    results = reportgen.analyze(trials.study_of(trials.HIGHER, ["z", "x"]), data, jobs=1)
    assert results.heterogeneity_test.p_value < 0.01
    assert results.modifiers[0].covariate == "x"


def test_a_band_has_the_mean_benefit_of_the_patients_whom_it_names(run):
    modifier = run.results.modifiers[0]
    values = run.data[modifier.covariate]
    cuts = [float(band.label.split()[-1].replace("−", "-")) for band in modifier.bands[:-1]]
    assert cuts == pytest.approx(values.quantile([0.25, 0.5, 0.75]), abs=0.02 * values.std())
    for index, band in enumerate(modifier.bands):
        rows = np.searchsorted(cuts, values) == index
        assert band.n == rows.sum()
        for arm, benefit in enumerate(band.benefits, 1):
            assert_interval(benefit, run.sign * (run.scores[rows, arm] - run.scores[rows, 0]), widest=1.3)


def test_where_the_global_test_finds_nothing_no_covariate_is_singled_out(pressure):
    assert "it varies with age" in words_of(pressure.results, "heterogeneity")
    assert "modifiers" in [figure.key for figure in composed(pressure.results)[0].figures]
    null = changed(pressure.results, heterogeneity_test__p_value=0.06)
    assert "varies with" not in words_of(null, "heterogeneity")
    document = composed(null)[0]
    assert not [figure for figure in document.figures if "modifiers" in figure.key]
    assert "is not a finding" in next(t for t in document.tables if t.key == "modifiers").footnotes[0]
