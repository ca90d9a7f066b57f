"""Patients as a policy reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.privacy import coarse_range


class RuleCovariate(CovariateSpec):
    fill: float | str
    """What stands in for a missing value: the training median in original units, or the commonest level."""
    low: float | None = None
    high: float | None = None
    """`low` to `high` encloses a numeric covariate's values in the trial. Since format 2 they are round numbers."""
    zero_or_one: bool = False
    """Whether a numeric covariate took no other value, and so reads as no or yes."""

    @classmethod
    def of(cls, spec: CovariateSpec, fill: float, values: Floats) -> Self:
        """`fill` and `values` are as in `Covariates`."""
        if spec.levels is not None:
            return cls(**dict(spec), fill=spec.levels[int(fill)])
        low, high = coarse_range(values) or (None, None)
        is_flag = bool(((values == 0) | (values == 1) | np.isnan(values)).all())
        return cls(**dict(spec), fill=float(fill), low=low, high=high, zero_or_one=is_flag)


@dataclass(frozen=True)
class Features:
    """Policies with the same covariates can share these."""

    covariates: Sequence[RuleCovariate]
    values: Floats  # (n, covariates) as in `Covariates`

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def imputed(self) -> Floats:
        fills = [c.fill if c.levels is None else c.levels.index(str(c.fill)) for c in self.covariates]
        return np.where(np.isnan(self.values), np.array(fills, float), self.values)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {covariate.name: index for index, covariate in enumerate(self.covariates)}

    def column(self, name: str) -> Floats:
        """(n,) imputed: a number in its original units, or a level's index."""
        return self.imputed[:, self.positions[name]]

    @cached_property
    def plain(self) -> Floats:
        """(n, terms): each number after its transform, and an indicator for every level of each factor."""
        widths = [len(covariate.levels) if covariate.levels else 1 for covariate in self.covariates]
        plain = np.repeat(self.imputed, widths, axis=1)
        for covariate, end, width in zip(self.covariates, np.cumsum(widths), widths, strict=True):
            if covariate.levels:
                plain[:, end - width : end] = plain[:, end - width : end] == np.arange(width)
            elif covariate.transform:
                plain[:, end - 1] = covariate.transformed(plain[:, end - 1])
        return plain
