"""The global test, the modifiers, and the benefit along them."""

import numpy as np
import pytest
from scipy.stats import chi2, norm

import reportgen
from reportgen.analyses.modifiers import find_modifiers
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


def test_the_p_values_are_the_normal_and_sidaks():
    z = [0.3, 2.6, -1.7, 1.0]
    found, alone = with_statistics(z), 2 * norm.sf(np.abs(z))
    assert found.own_p_values == pytest.approx(alone, rel=0.05, abs=0.004)
    assert found.adjusted_p_values == pytest.approx(1 - (1 - alone) ** 4, rel=0.05, abs=0.008)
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
