"""A search for the linear rules that look best on the very patients whom they are fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from reportgen.arrays import Floats, Ints
from reportgen.numerics.intervals import Z_95
from reportgen.numerics.regression import with_intercept

_SHARPNESS = (2.0, 5.0, 12.0, 30.0, 80.0)  # of the smoothed boundary, per standard deviation of the score
_SHARPEST = 4.0  # times the squared ratio of signal to noise in the slopes
_STEPS = 15
_RIDGE = 1e-3  # only keeps collinear columns solvable
_LOTS = 1e-7  # standard deviations: far above rounding error, and far below a real difference
_EDGE = 4.0  # standard deviations, beyond which a value cannot steer the first guesses


@dataclass(frozen=True)
class RuleSearch:
    z: Floats  # (n, p) standardised
    net: Floats  # (n, arms) scores, with higher better
    shares: Floats  # (n,) the patients' weights, which add up to 1
    comparators: Floats  # (policies, arms)
    max_share: float
    clusters: Ints | None = None  # (n,)
    reach: float = Z_95  # of an upper limit, in standard errors

    def rules(self) -> Iterator[Ints]:
        """Each (n,) arms: the best cut of any one column, then rules climbed from several first guesses."""
        others = [arm for arm in range(self.net.shape[1]) if arm != self._leading]
        cuts = (
            (*self._best_cut(sign * column, arm, np.full(len(self.z), self._leading)), index, sign, arm)
            for index, column in enumerate(self.z.T)
            for sign in (1, -1)
            for arm in others
        )
        _, arms, index, sign, arm = max(cuts, key=lambda cut: round(cut[0] / self._noise, 8))
        yield arms
        slopes, signal = self._regression()
        yield from self._climb(slopes, signal)
        column = np.zeros(self.z.shape[1])
        column[index] = sign
        yield from self._climb(self._towards(arm, column), signal)
        for arm in others:
            for direction, strength in self._bends(arm):
                yield from self._climb(self._towards(arm, direction), strength)

    @cached_property
    def _leading(self) -> int:
        return int(np.argmax(self.shares @ self.net))

    @cached_property
    def _stakes(self) -> Floats:
        """(n, arms) each patient's part in what each arm gains over the leading one."""
        return np.asarray(self.shares[:, None] * (self.net - self.net[:, [self._leading]]))

    @cached_property
    def _noise(self) -> float:
        return float(np.linalg.norm(self._stakes)) or 1.0

    @cached_property
    def _lots(self) -> Floats | float:
        """Under a cap, tied patients draw lots."""
        return _LOTS * np.random.default_rng(0).random(len(self.z)) if self.max_share < 1 else 0.0

    @cached_property
    def _tamed(self) -> tuple[Floats, Floats]:
        """(n, p) the columns centred and uncorrelated, without their wild values; and (p, p) the map to them."""
        tamed = np.clip(self.z, -_EDGE, _EDGE)
        tamed -= self.shares @ tamed
        spreads, axes = np.linalg.eigh((tamed.T * self.shares) @ tamed)
        whitener = (axes / np.sqrt(spreads + _RIDGE)) @ axes.T
        return tamed @ whitener, whitener

    @cached_property
    def _centred_stakes(self) -> Floats:
        return np.asarray(self._stakes - np.outer(self.shares, self._stakes.sum(axis=0)))

    def _regression(self) -> tuple[Floats, float]:
        """(1 + p, arms) each arm's least-squares score; and the slopes' length over what noise would give."""
        white, whitener = self._tamed
        slopes = white.T @ self._centred_stakes
        noise = np.linalg.norm(self._centred_stakes) * np.sqrt(len(slopes))
        return np.vstack([self._stakes.sum(axis=0), whitener @ slopes]), float(
            np.linalg.norm(slopes) / (noise or 1)
        )

    def _bends(self, arm: int) -> Iterator[tuple[Floats, float]]:
        """The directions along which an arm's benefit curves most, which least squares cannot see (Li, 1992).

        Each comes with its curvature over the most that noise would give, and only if that is above 1.
        """
        (white, whitener), stakes = self._tamed, self._centred_stakes[:, arm]
        curvatures, axes = np.linalg.eigh((white.T * stakes) @ white)
        noise = 2 * np.linalg.norm(stakes) * np.sqrt(len(axes) + 1)
        for end in (0, -1):
            if abs(curvatures[end]) > noise:
                yield from (
                    (sign * whitener @ axes[:, end], abs(curvatures[end]) / noise) for sign in (1, -1)
                )

    def _towards(self, arm: int, direction: Floats) -> Floats:
        """(1 + p, arms) scores that give `arm` beyond the best cut of a direction, and the leading arm short of it."""
        score = self.z @ direction
        beyond = self._best_cut(score, arm, np.full(len(score), self._leading))[1] == arm
        scores = np.zeros((1 + len(direction), self.net.shape[1]))
        scores[0] = -score.std()
        scores[0, self._leading] = 0
        scores[:, arm] = np.append(-np.quantile(score, 1 - beyond.mean()), direction)
        return scores

    def _climb(self, scores: Floats, signal: float) -> Iterator[Ints]:
        """Up the smoothed value, ever less smooth. The boundary is never made sharper than the data can place it."""
        x = with_intercept(self.z)
        yield self._recut(x @ scores)
        for sharpness in _SHARPNESS:
            spread = (x @ scores).std(axis=0).max()
            if sharpness > _SHARPEST * signal**2 or not spread:
                return
            scores = _ascend(x, self._rationed(x @ scores), sharpness * scores / spread)
            yield self._recut(x @ scores)

    def _rationed(self, scores: Floats) -> Floats:
        """The stakes, less what a place under the cap is worth: the benefit of the patients at its edge."""
        stakes = self._stakes / self._noise
        if self.max_share == 1:
            return stakes
        ranks = np.argsort(np.argsort(scores[:, 0] - scores[:, 1], kind="stable")) / len(scores)
        near = np.abs(ranks - self.max_share) <= max(
            min(self.max_share, 1 - self.max_share) / 2, 1 / len(ranks)
        )
        price = max((stakes[near, 1] - stakes[near, 0]).sum() / self.shares[near].sum(), 0)
        return np.asarray(stakes - np.outer(self.shares, [0, price]))

    def _recut(self, scores: Floats) -> Ints:
        """(n,) arms, once each arm's intercept in turn has been set at its best."""
        scores = scores / (scores.std(axis=0).max() or 1)
        arms: Ints = scores.argmax(axis=1)
        for arm in range(1, scores.shape[1]):
            rest = np.where(np.arange(scores.shape[1]) == arm, -np.inf, scores)
            margin = scores[:, arm] - rest.max(axis=1)
            arms = self._best_cut(margin, arm, rest.argmax(axis=1))[1]
            given = arms == arm
            scores[:, arm] -= margin[given].min() - _LOTS if given.any() else margin.max() + 1
        return np.asarray(arms)

    def _best_cut(self, score: Floats, arm: int, otherwise: Ints) -> tuple[float, Ints]:
        """The upper limit of the gain, and (n,) arms, for the cut above which `arm` makes that limit highest."""
        score = score.round(9) + self._lots
        order = np.argsort(-score)
        stakes, shares, rest = self._stakes[order], self.shares[order], otherwise[order]
        untailored = self.comparators @ stakes.T
        below, above = stakes[np.arange(len(rest)), rest] - untailored, stakes[:, arm] - untailored
        lead = _by_cut(above, below)
        if self.clusters is None:
            variance: Floats = _by_cut(above**2, below**2) - lead**2 / len(rest)
        else:
            variance = _clustered_variance(above, below, shares, self.clusters[order])
        upper = (lead + self.reach * np.sqrt(np.maximum(variance, 0))).min(axis=0)
        upper[1:-1][np.diff(score[order]) == 0] = -np.inf
        if self.max_share < 1:
            upper[_by_cut(shares * (arm > 0), shares * (rest > 0)) > self.max_share + _LOTS] = -np.inf
        count = int(np.argmax((upper / self._noise).round(8)))
        arms = otherwise.copy()
        arms[order[:count]] = arm
        return float(upper[count]), arms


def _by_cut(above: Floats, below: Floats) -> Floats:
    """(..., n + 1) the total when the first k patients bring `above`, and the others `below`."""
    total = below.sum(axis=-1, keepdims=True)
    return np.concatenate([total, total + np.cumsum(above - below, axis=-1)], axis=-1)


def _clustered_variance(above: Floats, below: Floats, shares: Floats, clusters: Ints) -> Floats:
    """(policies, n + 1) of each total by cut. A patient who crosses the cut moves one cluster's part of it."""
    grouped, steps = np.argsort(clusters, kind="stable"), above - below
    earlier = np.cumsum(steps[:, grouped], axis=1) - steps[:, grouped]
    at_first = np.array([np.bincount(clusters, own) for own in below])
    before = at_first[:, clusters]
    before[:, grouped] += earlier - earlier[:, np.searchsorted(clusters[grouped], clusters[grouped])]
    squares = (at_first**2).sum(axis=1, keepdims=True) + _by_cut((before + steps) ** 2 - before**2, 0 * steps)
    sizes, lead = np.bincount(clusters, shares), _by_cut(above, below)
    with_sizes = _by_cut(above * sizes[clusters], below * sizes[clusters])
    return np.asarray(squares - 2 * lead * with_sizes + lead**2 * (sizes @ sizes))


def _ascend(x: Floats, stakes: Floats, start: Floats) -> Floats:
    """Raise the value of the rule that picks an arm by softmax. The scores keep their spread, or sharpness."""
    covariance, by_arm = np.cov(x.T), np.ascontiguousarray(stakes.T)
    start = start - start.mean(axis=1, keepdims=True)

    def spread(scores: Floats) -> float:
        return float(np.sqrt(np.sum(scores * (covariance @ scores))))

    def loss(flat: Floats) -> tuple[float, Floats]:
        scores = flat.reshape(start.shape)
        factor = spread(start) / spread(scores)
        chances = (factor * scores).T @ x.T
        chances = np.exp(chances - chances.max(axis=0))
        chances /= chances.sum(axis=0)
        expected = (chances * by_arm).sum(axis=0)
        gradient = ((chances * (by_arm - expected)) @ x).T
        gradient -= covariance @ scores * np.sum(gradient * scores) / spread(scores) ** 2
        return -float(expected.sum()), -factor * gradient.ravel()

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return np.asarray(found.x.reshape(start.shape))
