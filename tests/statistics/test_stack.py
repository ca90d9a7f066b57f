"""The models that the tuned rules stack, against the same sums done the long way."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from reportgen.initial.subgroups import fit_subgroups
from reportgen.numerics.shrinkage import Priors, shrink

CHANCES = np.array([0.5, 0.3, 0.2])


def small_trial(n=80):
    rng = np.random.default_rng(3)
    x = rng.integers(0, [2, 3, 4], (n + 10, 3)).astype(float)
    contrast = rng.integers(0, 2, n) - 0.4
    return x, contrast, 1.5 * contrast * ((x[:n, 1] > 0) & (x[:n, 2] < 2)) + rng.normal(size=n)


def every_subgroup(x):
    """Its members, its prior chance, and the columns that set it."""
    cuts = [np.unique(column)[:-1] for column in x.T]
    for j in range(3):
        for cut in cuts[j]:
            yield x[:, j] <= cut, 0.2 * CHANCES[j] / len(cuts[j]), [j]
    for j, k in permutations(range(3), 2):
        for first, second, low, left in product(cuts[j], cuts[k], (True, False), (True, False)):
            prior = 0.8 / 4 * CHANCES[j] * CHANCES[k] / len(cuts[j]) / len(cuts[k])
            yield ((x[:, j] <= first) == low) & ((x[:, k] <= second) == left), prior, [j, k]


def test_the_subgroup_model_is_the_average_over_every_subgroup():
    x, contrast, y = small_trial()
    n = len(y)
    weights, effects, used = [], [], []
    for members, prior, columns in every_subgroup(x):
        centred = members - np.average(members[:n], weights=contrast**2)
        term = centred[:n] * contrast
        covariance = np.eye(n) + 0.8**2 * np.outer(term, term)
        factor = multivariate_normal(cov=covariance).pdf(y) / multivariate_normal(cov=np.eye(n)).pdf(y)
        weights.append(prior * factor)
        effects.append(centred * (0.8**2 * term @ np.linalg.solve(covariance, y)))
        used.append(np.isin(range(3), columns))
    fit = fit_subgroups(x, contrast[:, None], y, CHANCES)
    assert fit.log_evidence == pytest.approx(np.log(sum(weights)))
    assert fit.effects[:, 0] == pytest.approx(np.average(effects, axis=0, weights=weights))
    assert fit.relevance == pytest.approx(np.average(used, axis=0, weights=weights))


def test_its_degrees_of_freedom_are_how_far_the_fit_follows_each_outcome():
    x, contrast, y = small_trial()

    def fitted(patient, nudge):
        nudged = y + nudge * (np.arange(len(y)) == patient)
        return contrast[patient] * fit_subgroups(x, contrast[:, None], nudged, CHANCES).effects[patient, 0]

    followed = sum(fitted(patient, 1e-5) - fitted(patient, -1e-5) for patient in range(len(y))) / 2e-5
    assert fit_subgroups(x, contrast[:, None], y, CHANCES).degrees_of_freedom == pytest.approx(followed, 1e-4)


def test_shrinkage_gives_the_evidence_of_its_priors():
    moment, spreads = np.array([30.0, 5.0]), np.array([0.1, 0.5])
    priors = Priors(np.ones((2, 2)), np.outer(spreads, np.ones(2)), np.array([0.3, 0.7]))
    densities = [multivariate_normal(cov=(0.01 + s**2) * np.eye(2)).pdf(moment / 100) for s in (0, *spreads)]
    factors = np.array(densities[1:]) / densities[0]
    posterior = shrink(100 * np.eye(2), moment, priors)
    assert posterior.each_log_evidence == pytest.approx(np.log(factors))
    assert posterior.log_evidence == pytest.approx(np.log(priors.weight @ factors))


def test_a_clear_subgroups_jumps_are_found_for_each_of_three_arms():
    rng, n = np.random.default_rng(1), 3000
    x, arm = rng.integers(0, 2, (n, 3)).astype(float), rng.choice(3, n, p=[0.5, 0.3, 0.2])
    contrasts = (arm[:, None] == [1, 2]) - np.array([0.3, 0.2])
    effects = np.outer(x[:, 1] - 0.5, [2, -1])
    fit = fit_subgroups(x, contrasts, (effects * contrasts).sum(axis=1) + rng.normal(size=n), CHANCES)
    assert fit.effects == pytest.approx(effects, abs=0.15)
