"""Covariates as standardised numbers. All that is learned here comes from the training rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Covariates, CovariateSpec

RARE_LEVEL = 5  # a level with fewer patients is pooled with the commonest one


@dataclass(frozen=True)
class Column:
    covariate: int  # index into the specs
    levels: tuple[int, ...] = ()  # a factor's column is 1 for these levels; the first names it


@dataclass(frozen=True)
class Encoder:
    specs: tuple[CovariateSpec, ...]
    fill: Floats  # (covariates,) the median, or the commonest level
    columns: tuple[Column, ...]  # in the order of the covariates' names, so that column order changes nothing
    references: dict[int, int]  # each factor's reference level
    centre: Floats  # (p,)
    scale: Floats  # (p,)

    @classmethod
    def learn(cls, covariates: Covariates, leave_out: frozenset[str] = frozenset()) -> Self:
        specs = covariates.specs
        fill, references = np.zeros(len(specs)), {}
        columns: list[Column] = []
        for index in sorted(range(len(specs)), key=lambda index: specs[index].name):
            spec, values = specs[index], covariates.values[:, index]
            known = np.sort(values[~np.isnan(values)])
            if spec.levels is not None:
                fill[index], references[index], own = _factor_columns(index, known, spec.levels)
            elif len(known):
                fill[index] = (known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2
                own = [Column(index)] if known[-1] > known[0] else []
            else:
                fill[index], own = 1.0, []
            columns += [] if spec.name in leave_out else own
        plain = cls(specs, fill, tuple(columns), references, np.zeros(len(columns)), np.ones(len(columns)))
        x = plain.transform(covariates.values)
        return cls(specs, fill, tuple(columns), references, x.mean(axis=0), x.std(axis=0))

    def impute(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.fill, values)

    def transform(self, values: Floats) -> Floats:
        """(n, p) from values laid out as in `Covariates`."""
        z = self.impute(values)[:, [column.covariate for column in self.columns]]
        for position, column in enumerate(self.columns):
            if column.levels:
                z[:, position] = (z[:, position, None] == column.levels).any(axis=1)
            elif (spec := self.specs[column.covariate]).transform:
                z[:, position] = spec.transformed(z[:, position])
        z -= self.centre
        z /= self.scale
        return np.ascontiguousarray(z)

    @property
    def labels(self) -> list[str]:
        return [self._label(column) for column in self.columns]

    def _label(self, column: Column) -> str:
        spec = self.specs[column.covariate]
        if spec.levels is not None:
            return f"{spec.label}: {spec.levels[column.levels[0]]}"
        return spec.term

    @property
    def display_order(self) -> list[int]:
        """The columns' positions, in the order of the study's covariates."""
        return sorted(range(len(self.columns)), key=lambda position: self.columns[position].covariate)


def _factor_columns(index: int, known: Floats, levels: list[str]) -> tuple[int, int, list[Column]]:
    """The commonest level, the reference level, and a column for each other level that is not rare."""
    counts = np.bincount(known.astype(int), minlength=len(levels))
    commonest = int(np.argmax(counts))
    rare = [level for level, count in enumerate(counts) if count < RARE_LEVEL and level != commonest]
    reference, *others = sorted(set(range(len(levels))) - set(rare))
    columns = [Column(index, (level, *rare) if level == commonest else (level,)) for level in others]
    return commonest, reference, columns
