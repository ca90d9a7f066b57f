import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from reportgen.contracts.simulation import Cell
from reportgen.simulation.monte_carlo import average, mean, rate
from reportgen.simulation.sample_size import next_size, sample_size
from reportgen.simulation.summaries import verdict_summary


@given(st.integers(0, 50), st.integers(1, 50))
def test_rates_have_wilsons_interval(hits, misses):
    found = rate([True] * hits + [False] * misses)
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert (found.lower / 100, found.upper / 100) == pytest.approx(tuple(expected), abs=1e-12)


def test_the_error_of_an_average_of_independent_means():
    found = average([mean([0, 6]), mean([1, None, 9])])
    assert (found.value, found.se) == pytest.approx((4, 2.5))
    assert average([mean([0, 6]), mean([])]).value is None


def summary(n, records):
    return verdict_summary(
        Cell(scenario="s", n=n, rule="r", trials=len(records)), records, has_target=False, helps=True
    )


def test_coverage_is_among_the_trials_that_gave_an_interval():
    interval = {"value": 1, "lower": 0, "upper": 2}
    found = summary(
        100,
        [
            {"code": "gain", "gain": interval | {"truth": 1.5}, "tailored": True, "heterogeneity_p": 0.01},
            {"code": "gain", "gain": interval | {"truth": 2.5}, "tailored": True, "heterogeneity_p": 0.0},
            {"code": "inconclusive", "gain": None, "tailored": False, "heterogeneity_p": 0.5},
            {"not_estimable": "Too few events."},
        ],
    )
    assert (found.intervals, found.coverage.value, found.true_gain.value) == (2, 50, 2)
    assert (found.never_tailored.value, found.coverage_if_tailored.value) == pytest.approx((100 / 3, 50))
    assert [share.value for share in found.codes.values()] == [50, 25, 0, 25]
    assert found.heterogeneity_rejected.value == pytest.approx(200 / 3)


def z_test(n, effect):
    hits = round(2000 * norm.cdf(effect * np.sqrt(n) - 1.96))
    return summary(n, [{"code": "gain"}] * hits + [{"code": "inconclusive"}] * (2000 - hits))


def search(effect, largest=16_000):
    cells = [z_test(500, effect)]
    while n := next_size(cells, 0.8, largest):
        cells = sorted([*cells, z_test(n, effect)], key=lambda cell: cell.n)
    return sample_size(cells, 0.8)


@pytest.mark.parametrize("effect", [0.03, 0.06, 0.125, 0.2])
def test_the_search_finds_the_textbook_size_of_a_z_test(effect):
    exact, found = ((1.96 + norm.ppf(0.8)) / effect) ** 2, search(effect)
    assert found.n == pytest.approx(exact, rel=0.01, abs=10)
    assert found.lower <= found.n <= found.upper


def test_no_size_is_extrapolated():
    assert (search(0.01).n, search(1).n) == (None, None)
    assert search(0.01, largest=3000).reason.startswith("More than 3,000 patients")
    assert search(1).reason.startswith("At most 62 patients")
