"""Forward selection of curves and products, for regressions that must not assume a straight line."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri, ndtri

from reportgen.arrays import Floats, Ints
from reportgen.numerics.clusters import less_cluster_means, varies_within
from reportgen.numerics.regression import expit, least_squares, logistic, with_intercept

_EDGE = 3.5  # standard deviations, beyond which every term is flat
_SKEWED_AT = 1.0
_FEW_VALUES = 2  # a column with no more has no curve
_KNOTS = (-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5)  # normal scores
_STEPS = (-0.67, 0.0, 0.67)
_N_CURVES = 1 + len(_KNOTS) + len(_STEPS)
_SCREENED = 15  # of each kind of candidate, that get the exact statistic
_MOST_TERMS = 30
_FALSE_TERMS = 0.5  # expected by chance: a needless term costs little, and an omitted one leaves confounding
_MOST_ROWS = 30_000
_MOST_CELLS = 30_000_000

type Factor = tuple[int, int]  # a column, and its curve or −1 for the column itself
type Term = tuple[Factor, ...]


def normal_scores(values: Floats, reference: Floats) -> Floats:
    """Where each value stands among the reference, as a standard normal quantile."""
    ordered, ranks = np.sort(reference), np.empty(len(values), int)
    order = np.argsort(values)  # Values in order are found several times as quickly.
    ranks[order] = sum(np.searchsorted(ordered, values[order], side) for side in ("left", "right"))
    return np.asarray(ndtri(np.clip(ranks, 1, 2 * len(ordered) - 1) / (2 * len(ordered))))


def standardised(x: Floats) -> Floats:
    spread = x.std(axis=0)
    return np.asarray((x - x.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf))


@dataclass(frozen=True)
class Dictionary:
    """Columns with their wild values pulled in, and the curves and products that can be made of them."""

    straight: Floats  # (n, p) standardised; a skewed column is replaced by its normal scores
    plain: Floats  # (n, p) never replaced
    ranked: Floats  # (n, p) normal scores
    numeric: Ints

    @classmethod
    def of(cls, x: Floats) -> Self:
        z = standardised(x)
        numeric = np.array(
            [j for j in range(z.shape[1]) if len(np.unique(z[:_MOST_ROWS, j])) > _FEW_VALUES], int
        )
        plain, ranked = z.copy(), z.copy()
        plain[:, numeric] = standardised(np.clip(z[:, numeric], -_EDGE, _EDGE))
        for column in numeric:
            ranked[:, column] = np.clip(normal_scores(z[:, column], z[:, column]), -_EDGE, _EDGE)
        skewed = np.abs((z * z * z).mean(axis=0)) > _SKEWED_AT
        return cls(standardised(np.where(skewed, ranked, plain)), plain, ranked, numeric)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.straight[rows], self.plain[rows], self.ranked[rows], self.numeric)

    def sample(self, rows: Ints) -> Ints:
        """As many of the rows as a search can afford."""
        most = min(_MOST_ROWS, _MOST_CELLS // (self.straight.shape[1] + _N_CURVES * len(self.numeric) + 1))
        return (
            rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        )

    def factor(self, column: int, curve: int) -> Floats:
        if curve < 0:
            return self.straight[:, column]
        if curve == 0:
            return self.plain[:, column]
        if curve <= len(_KNOTS):
            return np.asarray(np.maximum(self.ranked[:, column] - _KNOTS[curve - 1], 0))
        return np.asarray(self.ranked[:, column] > _STEPS[curve - 1 - len(_KNOTS)], float)

    def values(self, terms: list[Term]) -> Floats:
        """(n, terms)."""
        values = np.ones((len(self.straight), len(terms)), order="F")
        for column, term in zip(values.T, terms, strict=True):
            for factor in term:
                column *= self.factor(*factor)
        return values

    def design(self, terms: list[Term]) -> Floats:
        """The columns, then the terms, all standardised. A product's far tail is pulled in like a column's."""
        return np.hstack(
            [self.straight, standardised(np.clip(standardised(self.values(terms)), -_EDGE, _EDGE))]
        )

    @cached_property
    def curves(self) -> tuple[list[Term], Floats]:
        """Every curve, less its own column's straight line."""
        terms: list[Term] = [((int(column), curve),) for column in self.numeric for curve in range(_N_CURVES)]
        values = self.values(terms)
        values -= values.mean(axis=0)
        for position, column in enumerate(self.numeric):
            own, line = values.T[position * _N_CURVES : (position + 1) * _N_CURVES], self.straight[:, column]
            own -= np.outer(own @ line / len(line), line)
        return terms, values

    @property
    def n_candidates(self) -> int:
        p = self.straight.shape[1]
        return int(max(p * (p - 1) // 2 + _N_CURVES * len(self.numeric), 1))


@dataclass(frozen=True)
class Regression:
    """A linear or logistic regression whose terms are still to be chosen."""

    dictionary: Dictionary
    y: Floats
    binary: bool
    given: Floats  # (n, k) columns that are always in the model
    weights: Floats
    clusters: Ints | None = None

    def take(self, rows: Ints) -> Self:
        clusters = None if self.clusters is None else self.clusters[rows]
        return type(self)(
            self.dictionary.take(rows),
            self.y[rows],
            self.binary,
            self.given[rows],
            self.weights[rows],
            clusters,
        )

    def residuals(self, design: Floats) -> tuple[Floats, Floats]:
        """(n,) twice: the weighted residuals of a fit to the design, and the working weights."""
        if self.binary:
            chance = expit(design @ logistic(design, self.y, 0.1, weights=self.weights))
            return self.weights * (self.y - chance), self.weights * chance * (1 - chance)
        root = np.sqrt(self.weights)
        fitted = design @ least_squares(design * root[:, None], self.y * root, 1e-6)
        return self.weights * (self.y - fitted), self.weights

    def scores(self, candidates: Floats, design: Floats, residual: Floats, working: Floats) -> list[Floats]:
        """(units, candidates) scores for adding a candidate to the design, for each kind of independent unit.

        A few clusters can show little, so where y varies within them, their patients are compared with each other too.
        """
        root = np.sqrt(working)[:, None]
        beyond = candidates - design @ least_squares(design * root, candidates * root, 1e-6)
        # What the design already spans is rounding error, which a ratio would blow up.
        least_spread = 1e-3 * candidates.std(axis=0)
        beyond[:, beyond.std(axis=0) < least_spread] = 0
        scores = beyond * residual[:, None]
        if self.clusters is None:
            return [scores]
        found = [np.column_stack([np.bincount(self.clusters, column) for column in scores.T])]
        if varies_within(self.y, self.clusters):
            within = np.column_stack([less_cluster_means(column, self.clusters) for column in beyond.T])
            within[:, within.std(axis=0) < least_spread] = 0
            found.append(within * less_cluster_means(residual, self.clusters)[:, None])
        return found


def chi_squares(scores: list[Floats]) -> Floats:
    """(candidates,) the largest robust score statistic of each column."""
    statistics = [own.sum(axis=0) ** 2 / np.maximum((own**2).sum(axis=0), 1e-300) for own in scores]
    return np.asarray(np.max(statistics, axis=0))


def select_terms(regression: Regression, rows: Ints) -> list[Term]:
    """The curves and products that the rows call for, beyond every column's straight line."""
    regression = regression.take(regression.dictionary.sample(rows))
    threshold, terms = chdtri(1, min(_FALSE_TERMS / regression.dictionary.n_candidates, 0.05)), []  # type: ignore[var-annotated]
    while len(terms) < _MOST_TERMS:
        design = with_intercept(np.hstack([regression.given, regression.dictionary.design(terms)]))
        term, statistic = _best_candidate(regression, terms, design, *regression.residuals(design))
        if term is None or statistic < threshold:
            break
        terms.append(term)
    return terms


def dependence_p_value(regression: Regression, rows: Ints) -> float:
    """Whether y depends on the dictionary at all: through one column, many, or a curve or product."""
    regression = regression.take(regression.dictionary.sample(rows))
    dictionary, design = regression.dictionary, with_intercept(regression.given)
    if not dictionary.straight.shape[1]:
        return 1.0
    residual, working = regression.residuals(design)
    scores = regression.scores(dictionary.straight, design, residual, working)
    units = scores[-1]
    solution, _, rank, _ = np.linalg.lstsq(units.T @ units, units.sum(axis=0), rcond=1e-10)
    p_values = [
        chdtrc(1, chi_squares(scores).max()) * units.shape[1] * len(scores),
        chdtrc(max(rank, 1), max(float(solution @ units.sum(axis=0)), 0.0)),
        chdtrc(1, _best_candidate(regression, [], design, residual, working)[1]) * dictionary.n_candidates,
    ]
    return float(min(len(p_values) * min(p_values), 1.0))


def _best_candidate(
    regression: Regression, terms: list[Term], design: Floats, residual: Floats, working: Floats
) -> tuple[Term | None, float]:
    """Candidates are each curve, and each column's product with another column or with a chosen term."""
    dictionary = regression.dictionary
    curves, values = dictionary.curves
    rough = (residual @ values) ** 2 / np.maximum(residual**2 @ values**2, 1e-12)
    candidates = [curves[index] for index in np.argsort(-rough.round(8), kind="stable")[:_SCREENED]]

    x, parents = dictionary.straight, dictionary.design(terms)
    parent_terms: list[Term] = [*(((column, -1),) for column in range(x.shape[1])), *terms]
    rough = ((parents.T * residual) @ x) ** 2 / np.maximum((parents.T**2 * residual**2) @ x**2, 1e-12)
    rough[: x.shape[1]] = np.triu(rough[: x.shape[1]], 1)
    for index in np.argsort(-rough.round(8), axis=None, kind="stable")[:_SCREENED]:
        parent, column = divmod(int(index), x.shape[1])
        if all(column != own for own, _ in parent_terms[parent]):
            candidates.append((*parent_terms[parent], (column, -1)))
    if not candidates:
        return None, 0.0
    statistics = chi_squares(regression.scores(dictionary.values(candidates), design, residual, working))
    best = int(np.argmax(statistics.round(8)))
    return candidates[best], float(statistics[best])
