"""A regression on the terms that may modify the effect, shrunk as far as the data allow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.initial.basis import Basis
from reportgen.numerics.newton import Objective, UnsolvedError
from reportgen.numerics.shrinkage import Priors, shrink

_MOST_STEPS = 25
_LONGEST_STEP = 5.0  # in any one linear predictor, beyond which the approximation cannot be trusted
_SETTLED = 0.05  # in log likelihood

# Spreads are on the scale of a log hazard ratio, log odds ratio or residual standard deviation.
# A row is a prior: the modifiers expected, a curve's chance relative to a slope's, their spread, and its weight.
_PRIORS = np.array(
    [
        (0.0, 0.0, 1.0, 1e-9),  # a constant effect, against which the others' evidence is measured
        (1.0, 0.0, 0.45, 0.06),
        (3.0, 0.0, 0.45, 0.08),
        (np.inf, 0.0, 0.12, 0.45),
        (np.inf, 0.0, 0.25, 0.15),
        (np.inf, 0.0, 0.45, 0.05),
        (3.0, 0.3, 0.45, 0.08),
        (3.0, 0.3, 1.2, 0.09),
        (3.0, 0.3, 3.0, 0.04),
    ]
)
_VAGUE_SPREAD = 2.0  # of the average effect, which is shrunk later


@dataclass(frozen=True)
class ModifierFit:
    """The posterior, given that something modifies the effect."""

    prognosis: Floats  # (rows,)
    average: Floats  # (arms - 1,) effects against control
    average_variance: Floats  # (arms - 1,)
    effects: Floats  # (rows, arms - 1) less their average
    log_evidence: float  # against a constant effect
    curved: float  # the chance of the priors that allow curves
    relevance: Floats  # (columns,) the chance that each one modifies the effect
    degrees_of_freedom: float  # of `effects`


def fit_modifiers(
    basis: Basis, contrasts: Floats, likelihood: Callable[[Floats], Objective], prognostic: bool
) -> ModifierFit:
    """Fit to the first n rows, whose `contrasts` (n, arms - 1) are the arms' indicators less their propensities."""
    n, n_contrasts = contrasts.shape
    n_main = 1 + prognostic * basis.values.shape[1]
    design = _design(basis.values[:n], contrasts, n_main)
    priors = _priors(basis, n_main, n_contrasts)
    objective = likelihood(design)

    # Each step replaces the likelihood by its quadratic approximation at the posterior mean so far.
    beta, start = np.zeros(design.shape[1]), None
    _, derivatives = objective(beta)
    for _ in range(_MOST_STEPS):
        gradient, information = derivatives()
        posterior = shrink(information, gradient + information @ beta, priors, start)
        step, start = posterior.mean - beta, posterior.means
        # Without a prognosis the likelihood is the quadratic itself, and one step is enough.
        if not prognostic or step @ information @ step < _SETTLED:
            break
        longest = float(np.abs(design @ step).max())
        beta = beta + step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
        _, derivatives = objective(beta)
    else:
        raise UnsolvedError("the model of the modifiers did not settle")

    def by_arm(values: Floats) -> Floats:
        return values[n_main:].reshape(n_contrasts, -1)

    interactions = by_arm(posterior.mean)
    relevance = np.zeros(basis.shape.n_columns)
    np.maximum.at(relevance, basis.columns, by_arm(posterior.inclusion)[:, 1:].max(axis=0)[:, None])
    return ModifierFit(
        prognosis=posterior.mean[0] + basis.values[:, : n_main - 1] @ posterior.mean[1:n_main],
        average=interactions[:, 0],
        average_variance=1 / np.maximum(by_arm(np.diag(information))[:, 0], _VAGUE_SPREAD**-2),
        effects=basis.values @ interactions[:, 1:].T,
        log_evidence=float(posterior.log_evidence - posterior.each_log_evidence[0]),
        curved=float(posterior.weight[_PRIORS[:, 1] > 0].sum()),
        relevance=relevance,
        degrees_of_freedom=float(by_arm(posterior.kept)[:, 1:].sum()),
    )


def _design(values: Floats, contrasts: Floats, n_main: int) -> Floats:
    """The first `n_main` of 1 and the values, then each contrast times them all. It is large, so filled in place."""
    design = np.empty((len(values), n_main + (1 + values.shape[1]) * contrasts.shape[1]))
    design[:, 0], design[:, 1:n_main] = 1.0, values[:, : n_main - 1]
    for block, contrast in zip(np.hsplit(design[:, n_main:], contrasts.shape[1]), contrasts.T, strict=True):
        block[:, 0] = contrast
        np.multiply(values, contrast[:, None], out=block[:, 1:])
    return design


def _priors(basis: Basis, n_main: int, n_contrasts: int) -> Priors:
    """All share one prior for the prognosis."""
    shape = basis.shape
    counts = (shape.n_columns, shape.n_curves, shape.n_products)
    expected, curves, slab, weight = _PRIORS.T
    main_chance = np.append(1.0, np.repeat([0.4, 0.15, 0.15], counts))[:n_main]
    main_spread = np.append(10.0, np.repeat([0.5, 0.25, 0.25], counts))[:n_main]

    first, second = basis.chances[basis.columns.T]
    chance = np.minimum(np.outer(expected, first), 1.0)
    # The products were picked from every pair, so each has the prior chance of just one pair.
    n_single = shape.n_columns + shape.n_curves
    chance[:, n_single:] = (2 * first * second)[n_single:]
    chance[:, shape.n_columns :] *= curves[:, None]
    spread = np.outer(slab, np.repeat([1.0, 0.7, 1.0], counts))

    def laid_out(main: Floats, average: float, modifiers: Floats) -> Floats:
        of_arm = np.column_stack([np.full(len(weight), average), modifiers])
        return np.hstack([np.tile(main, (len(weight), 1)), np.tile(of_arm, n_contrasts)])

    return Priors(laid_out(main_chance, 1.0, chance), laid_out(main_spread, _VAGUE_SPREAD, spread), weight)
