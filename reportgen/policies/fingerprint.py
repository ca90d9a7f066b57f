"""Recognising the patients that a rule was fitted to, without keeping any of them.

Each patient's covariates are hashed to one of m buckets and a sign. A bucket adds up its patients' signs, each times
how far the patient's arm was from the arm expected, and keeps one bit: whether the sum is positive. Who got which arm
is chance, so another trial's sums agree with these bits no more than coins would, however alike its patients are.
One patient's bit agrees half the time by chance, so it can at most double the odds of any guess about them.
"""

from hashlib import sha256
from typing import Annotated, Self
from zlib import crc32

import numpy as np
from pydantic import StringConstraints

from reportgen.arrays import Floats
from reportgen.contracts.base import Contract
from reportgen.contracts.cohort import RARER_VALUES, Cohort, Covariates, CovariateSpec
from reportgen.policies.lottery import mixed

_ROWS_A_BIT = 2  # distinct rows; with as many bits as rows, the bits would single patients out
_LEAST_BITS = 48  # with fewer, even the very same patients would hardly stand out from chance
_MOST_BITS = 8192
_SHARED_AT = 4.0  # standard errors, which other patients reach less than once in 30,000 times
_DROPPED_BITS = 11  # of a single-precision number, so that a value saved with fewer digits stays the same
_DIGEST_DIGITS = 8  # too few to tell one table from all the others that could be guessed


class Fingerprint(Contract):
    columns: list[str]
    digest: str
    """Of these columns, the arms and the outcomes of all the patients together, in any order."""
    bits: Annotated[str, StringConstraints(pattern="^([0-9a-f]{2})*$")]
    """In hexadecimal. Empty where the columns take too few values to tell patients apart."""

    @classmethod
    def of(cls, columns: Covariates, cohort: Cohort, propensity: Floats) -> Self:
        keys = _keys(columns)
        n_bits = min(len(np.unique(keys)) // _ROWS_A_BIT, _MOST_BITS) // 8 * 8
        bits = ""
        if n_bits >= _LEAST_BITS:
            sums = _sums(keys, cohort, propensity, n_bits).round(6)
            coins = mixed(np.arange(n_bits, dtype=np.uint64) + keys.sum()) % 2 == 1  # hide an empty bucket
            bits = np.packbits(np.where(sums == 0, coins, sums > 0)).tobytes().hex()
        return cls(columns=sorted(columns.names), digest=_digest(keys, cohort), bits=bits)

    def recognises(self, columns: Covariates, cohort: Cohort, propensity: Floats) -> bool:
        """Whether these are the same patients, or many of them are."""
        keys = _keys(columns)
        if _digest(keys, cohort) == self.digest:
            return True
        if not self.bits:
            return False
        signs = 2.0 * np.unpackbits(np.frombuffer(bytes.fromhex(self.bits), np.uint8)) - 1
        sums = _sums(keys, cohort, propensity, len(signs))
        return bool(signs @ sums > _SHARED_AT * np.linalg.norm(sums))


def _keys(columns: Covariates) -> np.ndarray:
    keys = np.zeros(len(columns.values), np.uint64)
    for spec, values in zip(columns.specs, columns.values.T, strict=True):
        keys += mixed(_codes(spec, values) + np.uint64(crc32(spec.name.encode()) << 32))
    return keys


def _codes(spec: CovariateSpec, values: Floats) -> np.ndarray:
    """A level too rare to be scored counts as a gap, since that is how it is read again."""
    if spec.levels is None:
        return _rounded(values)
    rare = {RARER_VALUES, *spec.rare_levels}
    codes = [0 if level in rare else crc32(level.encode()) for level in spec.levels]
    return np.take(np.array([*codes, 0], np.uint64), np.nan_to_num(values, nan=-1).astype(int))


def _rounded(values: Floats) -> np.ndarray:
    with np.errstate(over="ignore"):
        single = np.where(np.isnan(values), np.inf, values + 0.0).astype(np.float32)
    return (single.view(np.uint32).astype(np.uint64) + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS


def _arm_ranks(cohort: Cohort) -> np.ndarray:
    """(arms,) by label, so that it does not matter which arm is control."""
    return np.argsort(np.argsort([label.casefold() for label in cohort.arm_labels]))


def _sums(keys: np.ndarray, cohort: Cohort, propensity: Floats, n_bits: int) -> Floats:
    ranks, hashes = _arm_ranks(cohort), mixed(keys)
    surprise = ranks[cohort.arm] - propensity @ ranks
    signs = np.where(hashes >> 63, 1.0, -1.0)
    return np.asarray(np.bincount((hashes % n_bits).astype(np.intp), signs * surprise, n_bits), float)


def _digest(keys: np.ndarray, cohort: Cohort) -> str:
    arms = _arm_ranks(cohort)[cohort.arm].astype(np.uint64)
    rows = np.sort(mixed(keys + (arms << 32) + _rounded(cohort.response)))
    return sha256(rows.astype("<u8").tobytes()).hexdigest()[:_DIGEST_DIGITS]
