from itertools import product

import cvxpy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

from reportgen.numerics.cox import RiskSets
from reportgen.numerics.hinge import hinge_path
from reportgen.numerics.kaplan_meier import uncensored_curve
from reportgen.numerics.minimax import Moments, minimax_boundary, weighted_moments, worst_case_agreement
from reportgen.numerics.newton import UnsolvedError
from reportgen.numerics.regression import logistic, tuned_ridge, with_intercept
from reportgen.numerics.shrinkage import Priors, shrink
from reportgen.numerics.threshold import best_threshold
from reportgen.scores.calibration import entropy_balance
from tests.statistics.helpers import restricted_mean

UPPER = Moments(np.array([1, 0.5, 0]), np.array([[1, 0.3, 0], [0.3, 2, 0.2], [0, 0.2, 0.5]]))
LOWER = Moments(np.array([-0.5, 0, 0.3]), np.array([[0.6, -0.1, 0.1], [-0.1, 1, 0], [0.1, 0, 1.5]]))


@pytest.mark.parametrize(
    ("b", "expected"),  # β, β₀, κ and α, on which two other solvers agree
    [
        (0, [0.61205, 0.08765, -0.12698, -0.07970, 0.88302, 0.43812]),
        (0.1, [0.60756, 0.10090, -0.12737, -0.09075, 0.78508, 0.38132]),
    ],
)
def test_mild_matches_its_reference(b, expected):
    found = minimax_boundary(UPPER.widened(b * UPPER.size), LOWER.widened(b * LOWER.size))
    alpha = worst_case_agreement(found.kappa, 0)
    assert [*found.slopes, found.intercept, found.kappa, alpha] == pytest.approx(expected, abs=1e-4)


def test_equal_covariances_give_fishers_discriminant():
    gap = UPPER.mean - LOWER.mean
    fisher = np.linalg.solve(UPPER.covariance, gap)
    found = minimax_boundary(UPPER, Moments(LOWER.mean, UPPER.covariance))
    assert found.slopes == pytest.approx(fisher / (fisher @ gap), abs=1e-5)
    assert found.kappa == pytest.approx(np.sqrt(fisher @ gap) / 2)


def test_a_covariate_that_is_constant_within_each_class_separates_them():
    flat = np.diag([0.0, 1.0])
    found = minimax_boundary(Moments(np.array([1.0, 0.2]), flat), Moments(np.zeros(2), flat))
    assert found.kappa is None
    assert [found.intercept, *found.slopes] == pytest.approx([-0.5, 1, 0], abs=1e-4)


def test_sign_constraints_bind_or_leave_no_solution():
    assert minimax_boundary(UPPER, LOWER, np.array([0, 0, 1.0])).slopes[2] == 0
    with pytest.raises(UnsolvedError):
        minimax_boundary(UPPER, LOWER, np.array([-1, -1, 1.0]))


def test_no_guarantee_once_the_shift_reaches_kappa():
    assert worst_case_agreement(1.5, 0.5) == 0.5
    assert worst_case_agreement(1.5, 1.5) is None


def test_weighted_covariance_does_not_shrink_with_n():
    rng = np.random.default_rng(1)
    z, weights = rng.normal(size=(500, 3)), rng.random(500)
    assert weighted_moments(z, weights).covariance == pytest.approx(np.cov(z.T, aweights=weights, bias=True))


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1, max_size=40), st.integers(1, 9))
def test_censoring_weights_give_the_kaplan_meier_mean_whatever_the_ties(patients, horizon):
    time, event = map(np.array, zip(*patients, (9, False), strict=True))
    cut = np.minimum(time, horizon)
    weights = (event | (time >= horizon)) / uncensored_curve(time, event).just_before(cut)
    assert weights.sum() == pytest.approx(len(time))
    assert weights @ cut / len(time) == pytest.approx(restricted_mean(time, event, horizon))


@pytest.mark.parametrize("digits", [0, 8])
def test_cox_matches_lifelines_with_and_without_ties(digits):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(200, 3))
    time, event = (5 * rng.exponential(np.exp(-x @ [0.8, -0.4, 0]))).round(digits), rng.random(200) < 0.7
    frame = pd.DataFrame(x, columns=list("abc")).assign(time=time, event=event)
    expected = CoxPHFitter().fit(frame, "time", "event").params_.to_numpy()
    assert RiskSets(time, event).fit(x, np.full(3, 1e-9)).coefficients == pytest.approx(expected, abs=1e-4)


def test_logistic_matches_scikit_learn():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(300, 4))
    y = 1.0 * (x[:, 0] + rng.logistic(size=300) > 0)
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(x, y).coef_[0]
    assert logistic(x, y, 2.0) == pytest.approx(expected, abs=1e-5)


def test_a_left_out_prediction_ignores_its_own_outcome():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(80, 3))
    y = 3 * x[:, 0] + rng.normal(size=80)
    moved = y + 0.01 * (np.arange(80) == 0)
    assert tuned_ridge(x, moved).left_out[0] == pytest.approx(tuned_ridge(x, y).left_out[0], abs=1e-10)


def test_the_hinge_fit_matches_cvxpy():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(200, 3))
    reward, beta = x[:, 0] + 0.3 + rng.normal(size=200), cvxpy.Variable(4)
    hinge = cvxpy.pos(1 - cvxpy.multiply(np.sign(reward), with_intercept(x) @ beta))
    ridge = cvxpy.sum_squares(beta[1:]) + beta[0] ** 2 / 4
    cvxpy.Problem(cvxpy.Minimize(np.abs(reward) @ hinge / 200 + 0.1 * ridge / 2)).solve(cvxpy.CLARABEL)
    assert hinge_path(x, reward, np.array([1, 0.1]))[-1] == pytest.approx(beta.value, abs=0.01)


def test_shrinkage_is_exact_for_normal_priors_on_correlated_columns():
    rng = np.random.default_rng(6)
    x = rng.normal(size=(40, 3)) + rng.normal(size=(40, 1))
    y, spreads = x @ [0.4, -0.3, 0] + rng.normal(size=40), np.array([0.1, 0.6])
    posterior = shrink(
        x.T @ x, y @ x, Priors(np.ones((2, 3)), np.outer(spreads, np.ones(3)), np.full(2, 0.5))
    )
    evidence = np.array([multivariate_normal(cov=np.eye(40) + s**2 * x @ x.T).pdf(y) for s in spreads])
    means = [np.linalg.solve(x.T @ x + np.eye(3) / s**2, y @ x) for s in spreads]
    assert posterior.weight == pytest.approx(evidence / evidence.sum(), abs=1e-3)
    assert posterior.mean == pytest.approx(posterior.weight @ means, abs=1e-3)


def test_shrinkage_is_exact_for_a_spike_and_slab_on_orthogonal_columns():
    moment = np.array([30.0, 5.0])
    posterior = shrink(
        100 * np.eye(2), moment, Priors(np.full((1, 2), 0.2), np.full((1, 2), 0.5), np.ones(1))
    )
    slab, spike = (multivariate_normal(cov=variance).pdf(moment / 100) for variance in (0.26, 0.01))
    assert posterior.inclusion == pytest.approx(0.2 * slab / (0.2 * slab + 0.8 * spike))


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-5, 5)), min_size=1, max_size=20))
def test_the_threshold_is_the_best_of_all(patients):
    score, benefit = np.array(patients, float).T
    best = max(benefit[score > cut].sum() for cut in np.arange(-4, 4))
    assert benefit[score > best_threshold(score, benefit)].sum() == best


def test_entropy_weights_are_the_density_ratio_of_a_two_by_two_table():
    cells = np.repeat(np.array(list(product([0.0, 1.0], repeat=2))), 25, axis=0)
    weights = entropy_balance(cells, np.array([0.8, 0.3])).weights[::25]
    assert weights == pytest.approx(4 * np.outer([0.2, 0.8], [0.7, 0.3]).ravel(), abs=1e-6)
