from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from reportgen.groups.intervals import Resampler, direction_covariance, direction_of, value_of
from reportgen.groups.maximin import fit_maximin, within_noise
from reportgen.groups.picture import plane
from reportgen.groups.vectors import unit, vectors_of
from tests.groups.centres import centres, learn

VARIANTS = pytest.mark.parametrize("variant", ["slides", "journal"])


def advice(data, variant):
    fits = learn(data).fits
    return fit_maximin(fits, variant).treats(data.z @ fits.whitener)


@VARIANTS
def test_the_true_rule_is_found(variant):
    fits = learn(centres(size=5000, intercept=0.5)).fits
    rule = fit_maximin(fits, variant)
    assert direction_of(fits, rule) == pytest.approx([0.7071, 0.7071], abs=0.02)
    assert rule.solution.binding.tolist() == [True, False, False, True]
    # The benefit along the direction is 0.5 + 2·s·cos(angle): the mean angle's, or in the journal the worst.
    cosine = np.cos(np.radians([45, 35, 25, 45])).mean() if variant == "slides" else np.cos(np.pi / 4)
    assert rule.intercept / np.linalg.norm(rule.slopes) == pytest.approx(0.25 / cosine, abs=0.1)


def test_the_threshold_is_the_best_of_all_with_each_group_counting_equally():
    fits = learn(centres(size=[40, 40, 40, 200], intercept=[1, 1, 1, -1])).fits
    rule = fit_maximin(fits)

    def value(intercept):
        return value_of(fits, [replace(rule, intercept=intercept).treats(s.w) for s in fits.samples]).value

    cuts = np.concatenate([s.w @ rule.slopes for s in fits.samples]) + 1e-9
    assert value(rule.intercept) == pytest.approx(max(value(-cut) for cut in [-np.inf, *cuts]))


@VARIANTS
@given(st.integers(0, 10**6))
def test_no_linear_recoding_of_the_terms_changes_the_advice(variant, seed):
    data = centres(size=60, seed=seed, p=3)
    rng = np.random.default_rng(seed)
    z = data.z @ (np.linalg.qr(rng.standard_normal((3, 3)))[0] * rng.uniform(0.2, 5, 3))
    assert (advice(replace(data, z=z, adjusters=z), variant) == advice(data, variant)).all()


@VARIANTS
@pytest.mark.parametrize("logistic", [False, True])
def test_swapping_the_arms_or_the_direction_flips_the_advice(variant, logistic):
    data = centres(intercept=0.3)
    data = replace(data, assignment=data.z if logistic else None)
    assert (advice(replace(data, arm=1 - data.arm), variant) != advice(data, variant)).all()
    assert (advice(replace(data, outcome=7 - 1e6 * data.outcome), variant) != advice(data, variant)).all()


@VARIANTS
@pytest.mark.parametrize(
    ("degrees", "p"), [((0, 180), 2), ((0, 180), 6), ((0, 90, 180), 3), ((0, 120, 240), 4)]
)
def test_groups_that_cancel_conflict_although_their_estimates_never_quite_do(variant, degrees, p):
    for seed in range(10):
        fits = learn(centres(degrees, seed=seed, p=p)).fits
        rule = fit_maximin(fits, variant)
        assert rule.conflict
        assert not within_noise(fits, rule)


def test_groups_that_are_far_apart_but_do_not_cancel_keep_a_direction():
    for seed in range(10):
        fits = learn(centres((0, 150), seed=seed)).fits
        assert not fit_maximin(fits).conflict
        assert not within_noise(fits, fit_maximin(fits))


def test_a_direction_made_of_noise_is_called_noise():
    trials = [learn(centres(seed=seed, strength=0.0, p=5)).fits for seed in range(40)]
    assert sum(within_noise(fits, fit_maximin(fits)) for fits in trials) >= 38


def test_the_journal_estimator_solves_the_joint_equations():
    data = centres(intercept=[0.0, 1.0, 2.0, -1.0])
    data.z[:] += data.group[:, None] / 2
    fits = learn(data).fits

    def design(weight):
        shared = np.concatenate([weight(s) for s in fits.samples])
        own = [np.column_stack([s.w * weight(s)[:, None], np.ones(len(s)), s.w]) for s in fits.samples]
        return np.column_stack([shared, block_diag(*own)])

    x, instruments = design(lambda s: s.treated), design(lambda s: s.treated - s.propensity)
    joint = np.linalg.solve(instruments.T @ x, instruments.T @ data.outcome)
    vectors = vectors_of(fits, "journal")
    assert vectors.intercept == pytest.approx(joint[0])
    assert vectors.slopes == pytest.approx(joint[1:].reshape(4, 5)[:, :2])


@VARIANTS
def test_both_standard_errors_of_the_direction_match_its_spread_over_trials(variant):
    def trial(seed):
        data = centres((0, 45, 90), seed=seed, p=3)
        data.z[:] += np.array([0.0, 0.5, 0.5]) * (data.group[:, None] - 1)
        learned = learn(data)
        return learned, fit_maximin(learned.fits, variant)

    trials = [trial(seed) for seed in range(250)]
    spread = np.std([direction_of(learned.fits, rule) for learned, rule in trials], axis=0)
    variances = [np.diag(direction_covariance(learned.fits, rule)) for learned, rule in trials]
    assert np.sqrt(np.mean(variances, axis=0)) == pytest.approx(spread, rel=0.12)
    resampler = Resampler(trials[0][0].samples, trials[0][0].fits, variant, 0.0, seed=1)
    assert np.std([resampler(number)[0] for number in range(150)], axis=0) == pytest.approx(spread, rel=0.25)


def test_the_picture_keeps_every_angle_with_two_terms_and_ignores_rotation():
    directions = unit(np.array([[1.0, 0.1], [0.5, 1.0], [0.0, 1.0]]))
    first, turn = unit(np.ones(2)), np.array([[0.6, 0.8], [0.8, -0.6]])
    drawn = directions @ plane(directions, first)
    assert drawn @ drawn.T == pytest.approx(directions @ directions.T)
    assert directions @ turn @ plane(directions @ turn, first @ turn) == pytest.approx(drawn)
