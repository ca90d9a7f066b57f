"""Doubly robust scores: for each patient and arm, a number whose mean is that arm's value."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.numerics.regression import tuned_ridge


@dataclass(frozen=True)
class Adjusted:
    """Outcomes made up for assignment and censoring, oriented so that higher is better."""

    pseudo: Floats  # (n,) the outcome, or for survival its doubly robust stand-in
    weights: Floats  # (n,) observed / (G(Y−) × P(arm received))
    means: Floats  # (n, arms) predicted without the patient's own outcome
    scores: Floats  # (n, arms) doubly robust

    def take(self, rows: Ints) -> Adjusted:
        return Adjusted(self.pseudo[rows], self.weights[rows], self.means[rows], self.scores[rows])


def held_out_means(x: Floats, arm: Ints, pseudo: Floats, forest: Floats) -> Floats:
    """(n, arms): the forest blended with a ridge regression, neither having seen the patient's outcome."""
    linear = np.empty_like(forest)
    for index in range(forest.shape[1]):
        own = arm == index
        ridge = tuned_ridge(x[own], pseudo[own])
        linear[:, index] = ridge.intercept + x @ ridge.slopes
        linear[own, index] = ridge.left_out
    received = np.arange(len(arm)), arm
    gap = (linear - forest)[received]
    share = np.clip(gap @ (pseudo - forest[received]) / (gap @ gap or 1.0), 0, 1)
    return np.asarray(forest + share * (linear - forest))


def doubly_robust_scores(arm: Ints, pseudo: Floats, means: Floats, propensity: Floats) -> Floats:
    """(n, arms): μₐ(x) + I(arm received is a) × (Y − μₐ(x)) / P(a | x)."""
    received = np.arange(len(arm)), arm
    scores = means.copy()
    scores[received] += (pseudo - means[received]) / propensity[received]
    return scores
