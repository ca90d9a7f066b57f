"""From patients in groups to the three combined rules."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.groups.alearning import Benefit, Sample
from reportgen.groups.data import GroupData
from reportgen.groups.fits import GroupFits
from reportgen.groups.pooling import Pooling
from reportgen.groups.samples import clusters_among, joined, sample_of
from reportgen.groups.whitening import whitening


@dataclass(frozen=True)
class Learned:
    samples: list[Sample]  # one for each unit, not yet whitened
    fits: GroupFits
    everyone: Sample  # whitened: the units, and any pool that was too small to be one
    pooled: Benefit

    @classmethod
    def of(cls, data: GroupData, pooling: Pooling) -> Self | None:
        """None if no group can be analysed, or no term varies within them."""
        samples = [sample_of(data, unit) for unit in pooling.units]
        if not samples or not whitening([sample.w for sample in samples]).size:
            return None
        fits = GroupFits.of(samples).with_errors()
        leftover = [sample_of(data, pooling.leftover)] if pooling.leftover else []
        rows = np.concatenate([unit.rows for unit in (*pooling.units, pooling.leftover) if unit])
        return cls(
            samples, fits, *fits.pooled(joined(samples + leftover, clusters_among(data.cluster, rows)))
        )

    @property
    def average(self) -> Floats:
        """(1 + k,): the plain mean of the groups' intercepts and slopes."""
        return np.asarray(self.fits.coefficients.mean(axis=0))
