"""Doubly robust scores: for each patient and arm, a number whose mean is that arm's value."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.numerics.regression import tuned_ridge


@dataclass(frozen=True)
class Scores:
    """Outcomes are oriented so that higher is better."""

    arm: Ints  # (n,)
    pseudo: Floats  # (n,) the outcome, or for survival its doubly robust stand-in
    means: Floats  # (n, arms) predicted without the patient's own outcome
    chances: Floats  # (n, arms) of receiving the arm, and having a known outcome
    usable: Bools  # (n,) whether the patient's own outcome counts
    followed: Floats  # (n,) observed / G(Y−)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def received(self) -> tuple[Ints, Ints]:
        return np.arange(len(self.arm)), self.arm

    @property
    def residuals(self) -> Floats:
        return self.pseudo - self.means[self.received]

    @property
    def assignment_weights(self) -> Floats:
        return self.usable / self.chances[self.received]

    @property
    def weights(self) -> Floats:
        """(n,) for assignment, missing data and censoring together."""
        return self.assignment_weights * self.followed

    @cached_property
    def values(self) -> Floats:
        """(n, arms): μₐ(x) + I(arm received is a) × (Y − μₐ(x)) / P(a, observed | x)."""
        values = self.means.copy()
        values[self.received] += self.assignment_weights * self.residuals
        return values

    @property
    def benefits(self) -> Floats:
        """(n, arms - 1) over control."""
        return self.values[:, 1:] - self.values[:, :1]

    def plus(self, weight: float, other: Scores, propensity: Floats) -> Scores:
        """The scores of this outcome plus `weight` times another, each made up for its own censoring and gaps."""
        means = self.means + weight * other.means
        corrections = (
            self.assignment_weights * self.residuals + weight * other.assignment_weights * other.residuals
        )
        chances, usable = np.maximum(propensity, np.finfo(np.float32).tiny), self.usable | other.usable
        pseudo = means[self.received] + chances[self.received] * corrections
        return Scores(self.arm, pseudo, means, chances, usable, 1.0 * usable)


def held_out_means(x: Floats, arm: Ints, pseudo: Floats, forest: Floats, clusters: Ints | None) -> Floats:
    """(rows, arms): the forest blended with a ridge regression, neither having seen the patient's outcome.

    `x` and `forest` may go on, past the patients, to rows with no outcome.
    """
    linear = np.empty_like(forest)
    for index in range(forest.shape[1]):
        own = np.flatnonzero(arm == index)
        ridge = tuned_ridge(x[own], pseudo[own], None if clusters is None else clusters[own])
        linear[:, index] = ridge.intercept + x @ ridge.slopes
        linear[own, index] = ridge.left_out
    received = np.arange(len(arm)), arm
    gap = (linear - forest)[received]
    share = np.clip(gap @ (pseudo - forest[received]) / (gap @ gap or 1.0), 0, 1)
    return np.asarray(forest + share * (linear - forest))
