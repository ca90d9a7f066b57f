"""Gray's (1988) test that samples share one cumulative incidence of an event, with ρ = 0."""

import numpy as np
from scipy.special import chdtrc

from reportgen.arrays import Bools, Floats, Ints


def gray_p_value(time: Floats, event: Bools, competing: Bools, sample: Ints) -> float | None:
    """The score is his (2.3), and its covariance (2.10), with the usual corrections for ties."""
    n_samples, position = int(sample.max()) + 1, np.unique(time, return_inverse=True)[1]

    def counts(flags: Bools) -> Floats:
        """(times, samples)."""
        cells = position * n_samples + sample
        return np.bincount(cells, flags, (position.max() + 1) * n_samples).reshape(-1, n_samples)

    events, others = counts(event), counts(competing)
    at_risk = np.cumsum(counts(np.ones(len(time), bool))[::-1], axis=0)[::-1]
    free = np.cumprod(1 - _ratio(events + others, at_risk), axis=0)
    free_before = np.vstack([np.ones(n_samples), free[:-1]])
    jumps = free_before * _ratio(events, at_risk)
    # How many of each sample censoring alone would have left, and how many of those are yet to have the event.
    uncensored = _ratio(at_risk, free_before)
    exposed = uncensored * (1 - np.cumsum(jumps, axis=0) + jumps)
    n_events, total = events.sum(axis=1), uncensored.sum(axis=1)
    score = events.sum(axis=0) - _ratio(n_events, exposed.sum(axis=1)) @ exposed

    pooled_jumps = n_events / total
    spared = 1 - np.cumsum(pooled_jumps)
    covariance = np.zeros((n_samples, n_samples))
    for own in range(n_samples):
        direct = uncensored * ((np.arange(n_samples) == own) - (uncensored[:, own] / total)[:, None])
        steps = direct * _ratio(pooled_jumps, spared + pooled_jumps)[:, None]
        later, odds = steps.sum(axis=0) - np.cumsum(steps, axis=0), _ratio(spared, free[:, own])[:, None]
        untied = 1 - _ratio(np.maximum(n_events - 1, 0), total * free_before[:, own] - 1)
        by_event = direct + (1 - odds) * later
        covariance += (by_event.T * untied * _ratio(pooled_jumps, uncensored[:, own])) @ by_event
        untied = 1 - _ratio(np.maximum(others[:, own] - 1, 0), at_risk[:, own] - 1)
        covariance += ((odds * later).T * untied * _ratio(others[:, own], uncensored[:, own] ** 2)) @ (
            odds * later
        )
    if np.linalg.matrix_rank(covariance[1:, 1:], tol=1e-9) < n_samples - 1:
        return None
    return float(chdtrc(n_samples - 1, score[1:] @ np.linalg.solve(covariance[1:, 1:], score[1:])))


def _ratio(above: Floats, below: Floats) -> Floats:
    """Zero where nobody is left."""
    return np.asarray(above / np.where(below > 1e-12, below, np.inf))
