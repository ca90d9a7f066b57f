"""The functions of the covariates from which the stack's regressions choose."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.numerics.shrinkage import Priors, shrink
from reportgen.numerics.terms import normal_scores

_MOST_CURVED = 30  # with more numeric columns than this, none gets curves
_MOST_PRODUCTS = 3
_EDGE = 3.0  # standard deviations, beyond which bends and products are flat
_SKEWED_AT = 1.0
_PROGNOSTIC_CHANCE = 0.1
_PROGNOSTIC_SPREAD = 0.4


@dataclass(frozen=True)
class Shape:
    n_columns: int
    n_curves: int
    n_products: int


@dataclass(frozen=True)
class Basis:
    values: Floats  # (rows, terms): the columns, their curves, then some products of two
    columns: Ints  # (terms, 2) the columns that each term is a function of
    shape: Shape
    chances: Floats  # (columns,) the prior chance that a modifier is this column; they sum to 1


def basis_for(x: Floats, n: int, signal: Floats, outcome: Floats) -> Basis:
    """Terms with mean 0 and variance 1 over the first `n` rows.

    `signal` (n, arms - 1) is each patient's evidence of benefit. It picks the few products worth offering.
    `outcome` (n,) has mean 0 and noise of about 1.
    """
    x = np.array(x, order="F")  # All that follows goes column by column.
    numeric = [index for index in range(x.shape[1]) if len(np.unique(x[:n, index])) > 4]
    for index in numeric:
        x[:, index] = _less_skewed(x[:, index], n)
    curved = numeric if len(numeric) <= _MOST_CURVED else []
    bounded, straight = np.clip(x, -_EDGE, _EDGE), x[:, curved]
    bends = _beyond(bounded[:, curved] ** 2, [straight], n)
    steps = _beyond(np.tanh(2 * straight), [straight, bends], n)
    first, second = _likeliest_pairs(bounded[:n], signal)
    products = _beyond(bounded[:, first] * bounded[:, second], [], n)
    single = [*range(x.shape[1]), *curved, *curved]
    columns = np.array([[*single, *first], [*single, *second]], int).T
    shape = Shape(x.shape[1], 2 * len(curved), len(first))
    values = np.concatenate([x, bends, steps, products], 1, out=np.empty((len(x), len(columns))))
    return Basis(values, columns, shape, _modifier_chances(x[:n], outcome))


def _modifier_chances(x: Floats, outcome: Floats) -> Floats:
    """What predicts the outcome is likelier to modify the effect (Cox, 1984), so it gets up to half the prior."""
    p = x.shape[1]
    priors = Priors(np.full((1, p), _PROGNOSTIC_CHANCE), np.full((1, p), _PROGNOSTIC_SPREAD), np.ones(1))
    prognostic = shrink(x.T @ x, outcome @ x, priors).inclusion
    chances = 1 / p + prognostic / max(float(prognostic.sum()), 1.0)
    return np.asarray(chances / chances.sum())


def _less_skewed(values: Floats, n: int) -> Floats:
    """A skewed column's normal scores: a few extreme patients would otherwise decide its slope."""
    if abs(np.square(values[:n]) @ values[:n] / n) < _SKEWED_AT:
        return values
    scores = normal_scores(values, values[:n])
    return np.asarray((scores - scores[:n].mean()) / scores[:n].std())


def _beyond(terms: Floats, earlier: list[Floats], n: int) -> Floats:
    """What each term adds to the same column of each earlier block, standardised."""
    terms = terms - terms[:n].mean(axis=0)
    for block in earlier:
        terms -= block * (np.vecdot(terms[:n].T, block[:n].T) / n)
    terms /= np.maximum(np.sqrt(np.vecdot(terms[:n].T, terms[:n].T) / n), 1e-6)
    return terms


def _likeliest_pairs(x: Floats, signal: Floats) -> tuple[Ints, Ints]:
    """The pairs of columns whose product has the largest robust score statistic."""
    first, second = np.triu_indices(x.shape[1], 1)
    statistic, squares = np.zeros(len(first)), x**2
    for own in (signal - signal.mean(axis=0)).T:
        score, variance = (x.T * own) @ x, (squares.T * own**2) @ squares
        statistic += score[first, second] ** 2 / np.maximum(variance[first, second], 1e-12)
    best = np.argsort(-statistic.round(8), kind="stable")[:_MOST_PRODUCTS]
    return first[best], second[best]
