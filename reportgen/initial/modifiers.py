"""A model of how the covariates modify the effect, shrunk as far as the data allow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from reportgen.arrays import Floats
from reportgen.initial.basis import Basis, Shape
from reportgen.numerics.newton import Objective, UnsolvedError
from reportgen.numerics.shrinkage import Priors, shrink

_MOST_STEPS = 25
_LONGEST_STEP = 5.0  # in any one linear predictor, beyond which the approximation cannot be trusted
_SETTLED = 0.05  # in log likelihood

# The priors, on the scale of a log hazard ratio, log odds ratio or residual standard deviation.
_SLAB_SPREADS = (0.2, 0.45, 1.2, 3.0)
_EXPECTED_MODIFIERS = (3.0, np.inf)
_CURVE_CHANCES = (0.0, 0.3)  # relative to a slope's
_NO_MODIFIERS = 1 / 3
_CONSTANT_EFFECT_SPREAD = 0.3
_AVERAGE_EFFECT_SPREAD = 0.4  # relative to the modifiers' combined spread
_VAGUE_SPREAD = 2.0
_N_CONSTANT = 2


@dataclass(frozen=True)
class ModifierFit:
    prognosis: Floats  # (rows,)
    effects: Floats  # (rows, arms - 1) against control
    varies: float  # the posterior chance that anything modifies the effect
    relevance: Floats  # (columns,) the posterior chance that each one does
    degrees_of_freedom: float  # of the effects


def fit_modifiers(
    basis: Basis, contrasts: Floats, likelihood: Callable[[Floats], Objective], prognostic: bool
) -> ModifierFit:
    """Fit to the first n rows, whose `contrasts` (n, arms - 1) are the arms' indicators less their propensities."""
    n, n_contrasts = contrasts.shape
    terms = np.column_stack([np.ones(len(basis.values)), basis.values])
    main = terms if prognostic else terms[:, :1]
    design = np.hstack([main[:n], *(terms[:n] * contrast[:, None] for contrast in contrasts.T)])
    priors = _priors(basis.shape, main.shape[1], n_contrasts)
    objective = likelihood(design)

    # Each step replaces the likelihood by its quadratic approximation at the posterior mean so far.
    beta, start = np.zeros(design.shape[1]), None
    _, derivatives = objective(beta)
    for _ in range(_MOST_STEPS):
        gradient, information = derivatives()
        posterior = shrink(information, gradient + information @ beta, priors, start)
        step, start = posterior.mean - beta, posterior.means
        if step @ information @ step < _SETTLED:
            break
        # Without a prognosis the likelihood is the quadratic itself, and any step can be trusted.
        longest = np.abs(design @ step).max() if prognostic else 0.0
        beta = beta + step * _LONGEST_STEP / max(float(longest), _LONGEST_STEP)
        _, derivatives = objective(beta)
    else:
        raise UnsolvedError("the model of the modifiers did not settle")

    interactions = posterior.mean[main.shape[1] :].reshape(n_contrasts, -1)
    chances = posterior.inclusion[main.shape[1] :].reshape(n_contrasts, -1)[:, 1:].max(axis=0)
    relevance = np.zeros(basis.shape.n_columns)
    np.maximum.at(relevance, basis.columns, chances[:, None])
    prognosis = main @ posterior.mean[: main.shape[1]]
    return ModifierFit(
        prognosis,
        terms @ interactions.T,
        float(posterior.weight[_N_CONSTANT:].sum()),
        relevance,
        float(posterior.kept[main.shape[1] :].sum()),
    )


@lru_cache(maxsize=32)
def _priors(shape: Shape, n_main: int, n_contrasts: int) -> Priors:
    """The first `_N_CONSTANT` have no modifiers. All share one prior for the prognosis."""
    n_columns, counts = shape.n_columns, (shape.n_columns, shape.n_curves, shape.n_products)
    # The products were picked from every pair, so each has the prior chance of just one pair.
    one_pair = 1 / max(n_columns * (n_columns - 1) / 2, 1)
    main_chance = np.append(1.0, np.repeat([0.4, 0.15, 0.15], counts))[:n_main]
    main_spread = np.append(10.0, np.repeat([0.5, 0.25, 0.25], counts))[:n_main]
    varying = [
        (expected, curves, slab, _AVERAGE_EFFECT_SPREAD * slab * np.sqrt(min(expected, n_columns)))
        for expected, curves, slab in product(_EXPECTED_MODIFIERS, _CURVE_CHANCES, _SLAB_SPREADS)
    ]
    # The vague prior stops a very large constant effect from passing as evidence for modifiers.
    options = [(0.0, 0.0, 1.0, _CONSTANT_EFFECT_SPREAD), (0.0, 0.0, 1.0, _VAGUE_SPREAD), *varying]
    weight = [0.9 * _NO_MODIFIERS, 0.1 * _NO_MODIFIERS, *[(1 - _NO_MODIFIERS) / len(varying)] * len(varying)]
    inclusion, spreads = [], []
    for expected, curves, slab, average in options:
        slope = min(expected / n_columns, 1.0)
        chance = np.repeat([slope, slope * curves, one_pair * curves], counts)
        inclusion.append(np.concatenate([main_chance, np.tile(np.append(1.0, chance), n_contrasts)]))
        spread = np.append(average, slab * np.repeat([1.0, 0.7, 1.0], counts))
        spreads.append(np.concatenate([main_spread, np.tile(spread, n_contrasts)]))
    return Priors(np.array(inclusion), np.array(spreads), np.array(weight))
