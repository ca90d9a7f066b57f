"""Entropy balancing: the weights nearest to equal that give the trial the target's moments."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from reportgen.arrays import Floats
from reportgen.numerics.newton import maximise

_EXACT = 1e-9


@dataclass(frozen=True)
class Calibration:
    weights: Floats  # (n,) with mean 1
    imbalance: Floats  # (k,) what is left, in standard deviations

    @property
    def effective_n(self) -> float:
        return effective_size(self.weights)


def effective_size(weights: Floats) -> float:
    """Kish's (Σw)² / Σw²."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def entropy_balance(
    features: Floats, wanted: Floats, slack: float = _EXACT, base: Floats | None = None
) -> Calibration:
    """Weights ∝ base × exp(λ'features), from the dual. `slack` is a ridge on λ, which trades balance for steadiness."""
    spread = features.std(axis=0)
    gaps = (features - wanted) / np.where(spread > 0, spread, 1)

    with np.errstate(divide="ignore"):
        offset = 0.0 if base is None else np.log(base)

    def objective(tilt: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
        exponent = offset + gaps @ tilt

        def derivatives() -> tuple[Floats, Floats]:
            share = softmax(exponent)
            mean = share @ gaps
            rooted = (gaps - mean) * np.sqrt(share)[:, None]
            return -mean, rooted.T @ rooted

        return -float(logsumexp(exponent)), derivatives

    share = softmax(
        offset + gaps @ maximise(objective, np.full(gaps.shape[1], slack)).reached
    )  # `imbalance` shows if it fell short
    return Calibration(share * len(share), share @ gaps)
