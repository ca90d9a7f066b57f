"""The one interval function, against textbook formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reportgen.inference import Sampling, estimate_mean

VALUES = np.random.default_rng(1).normal(size=400)
EVERYONE = Sampling.equal(400)


def test_independent_patients_get_the_normal_interval():
    found = estimate_mean(VALUES, EVERYONE)
    assert (found.lower, found.upper) == pytest.approx(
        stats.norm.interval(0.95, VALUES.mean(), stats.sem(VALUES))
    )


def test_equal_clusters_get_the_t_interval_of_their_means():
    found = estimate_mean(VALUES, Sampling.equal(400, np.arange(400) // 50))
    interval = stats.ttest_1samp(VALUES.reshape(8, 50).mean(axis=1), 0).confidence_interval()
    assert (found.lower, found.upper) == pytest.approx(interval)


def test_two_arms_of_whole_clusters_get_the_two_sample_t_interval():
    arms = VALUES.reshape(2, 200)
    gap, centred = arms[0].mean() - arms[1].mean(), arms - arms.mean(axis=1, keepdims=True)
    found = estimate_mean(
        gap + (centred * [[2], [-2]]).ravel(), Sampling.equal(400, np.arange(400) // 40), n_means=2
    )
    interval = stats.ttest_ind(*arms.reshape(2, 5, 40).mean(axis=2)).confidence_interval()
    assert (found.lower, found.upper) == pytest.approx(interval)


def test_a_small_arm_of_clusters_costs_degrees_of_freedom():
    clusters = np.arange(400) // 20
    sampling = Sampling(np.ones(400), clusters, np.where(clusters < 5, 4, 4 / 3))
    assert sampling.degrees_of_freedom(2) == pytest.approx(
        (80 + 80 / 3) ** 2 / (1280 + 15 * (16 / 9) ** 2) - 2
    )


def test_one_cluster_has_no_interval():
    found = estimate_mean(VALUES, Sampling.equal(400, np.zeros(400, int)))
    assert (found.value, found.lower) == (pytest.approx(VALUES.mean()), None)


@given(st.integers(3, 399), st.floats(0.01, 100))
def test_a_weight_of_zero_leaves_a_patient_out_and_the_scale_of_weights_is_nothing(n, scale):
    found = estimate_mean(VALUES, EVERYONE.among(scale * (np.arange(400) < n)))
    assert (found.value, found.se) == pytest.approx((VALUES[:n].mean(), stats.sem(VALUES[:n])))


def test_what_varies_with_the_training_set_is_counted_again():
    plain, swing = stats.sem(VALUES), 0.1 * np.array([[1], [-1]]) * np.resize([1, -1], 400)
    assert estimate_mean(np.tile(VALUES, (5, 1)), EVERYONE, allowance=1).se == pytest.approx(plain)
    assert estimate_mean(VALUES + swing, EVERYONE, allowance=3).se == pytest.approx(
        np.sqrt(plain**2 + 3 * 0.02 / 400)
    )
    assert estimate_mean(VALUES, EVERYONE, allowance=1).se == pytest.approx(np.sqrt(2) * plain, rel=1e-3)
    assert estimate_mean(VALUES, EVERYONE, allowance=1, settled=VALUES).se == pytest.approx(plain)


def test_calibration_leaves_the_regressions_hc3_error_and_the_targets_own():
    x = np.random.default_rng(2).normal(size=400)
    y, centred = 3 * x + VALUES, x - x.mean()
    slope = centred @ y / (centred @ centred)
    residuals = (y - y.mean() - slope * centred) / (1 - centred**2 / (centred @ centred))
    for n_target, own in ((None, 0), (50, slope**2 * x.var() / 50)):
        found = estimate_mean(y, Sampling(np.ones(400), calibrated_on=x[:, None], n_calibrating=n_target))
        assert found.se**2 == pytest.approx(residuals @ residuals / (400 * 399) + own)
