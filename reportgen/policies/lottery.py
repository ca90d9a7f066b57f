"""Lots for patients whom a rule cannot tell apart, where a cap has room for only some of them."""

from zlib import crc32

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Contract
from reportgen.policies.features import Features

_GOLDEN = (5**0.5 - 1) / 2  # its multiples fall evenly between 0 and 1, however many are taken


class Lottery(Contract):
    within: float
    """It is for the patients whose score is no further than this from zero."""
    chance: float
    """Those of them whose ticket is below this get the experimental arm."""

    def entrants(self, score: Floats) -> Bools:
        return np.asarray(np.abs(score) <= self.within)


def tickets(features: Features) -> Floats:
    """(n,) between 0 and 1, from a hash of each patient's values, so that order and company change nothing.

    Only patients who are alike in every covariate depend on each other: they take evenly spread tickets in turn.
    """
    hashes = np.zeros(len(features), np.uint64)
    for covariate in features.covariates:
        bits = (features.column(covariate.name) + 0.0).astype(np.float32).view(np.uint32).astype(np.uint64)
        hashes += mixed(bits + np.uint64(crc32(covariate.name.encode()) << 32))
    order = np.argsort(hashes, kind="stable")
    turn = np.empty(len(order))
    turn[order] = np.arange(len(order)) - np.searchsorted(hashes[order], hashes[order])
    return np.asarray((mixed(hashes) / 2.0**64 + turn * _GOLDEN) % 1)


def mixed(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))
