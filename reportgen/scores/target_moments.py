"""The moments in which the trial is made to match its target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.study import Target
from reportgen.encoding import Encoder
from reportgen.numerics.regression import least_squares


@dataclass(frozen=True)
class Moment:
    covariate: int
    label: str
    statistic: Literal["mean", "sd", "share"]
    figure: float  # the target's
    level: int | None = None
    transform: Callable[[Floats], Floats] = np.asarray
    centre: float = 0.0  # the target's mean, about which a standard deviation is taken

    def variable(self, rows: Floats) -> Floats:
        """NaN where the covariate is missing."""
        values = rows[:, self.covariate]
        if self.level is not None:
            return np.where(np.isnan(values), np.nan, values == self.level)
        return self.transform(values)

    def feature(self, rows: Floats) -> Floats:
        """What is averaged."""
        return (self.variable(rows) - self.centre) ** 2 if self.statistic == "sd" else self.variable(rows)

    @property
    def wanted(self) -> float:
        return self.figure**2 if self.statistic == "sd" else self.figure


def features_of(moments: list[Moment], rows: Floats) -> tuple[Floats, Floats]:
    """The rows' features, and the means that they should have.

    A gap gets its expectation given the other covariates. The median or commonest level would invent a shift.
    """
    features, wanted = (
        np.column_stack([m.feature(rows) for m in moments]),
        np.array([m.wanted for m in moments]),
    )
    gaps, owner = np.isnan(features), np.array([m.covariate for m in moments])
    if not gaps.any():
        return features, wanted
    counts = (~gaps).sum(axis=0)
    means = np.where(counts > 0, np.nansum(features, axis=0) / np.maximum(counts, 1), wanted)
    centred = np.where(gaps, 0.0, features - means)
    scaled = centred / np.where(centred.any(axis=0), centred.std(axis=0), 1)
    for covariate in np.unique(owner[gaps.any(axis=0)]):
        own, lacking = owner == covariate, np.isnan(rows[:, covariate])
        others = scaled[:, ~own]
        slopes = least_squares(others[~lacking], centred[:, own][~lacking], penalty=len(moments))
        features[np.ix_(lacking, own)] = means[own] + others[lacking] @ slopes
    return features, wanted


def figures_of(moments: list[Moment], features: Floats, weights: Floats | None = None) -> list[float]:
    """The rows' own figure for each moment. A standard deviation follows its mean in the list."""
    averages = np.average(features, axis=0, weights=weights).tolist()
    return [
        max(average - (averages[index - 1] - moment.centre) ** 2, 0.0) ** 0.5
        if moment.statistic == "sd"
        else average
        for index, (moment, average) in enumerate(zip(moments, averages, strict=True))
    ]


def moments_of_rows(encoder: Encoder, rows: Floats) -> list[Moment]:
    """Each level's share, and each number's mean and standard deviation on the scale that the rules use."""
    imputed, moments = encoder.impute(rows), []
    for index, spec in enumerate(encoder.specs):
        values = imputed[:, index]
        if spec.levels is not None:
            moments += [
                Moment(index, f"{spec.label}: {name}", "share", float(np.mean(values == level)), level)
                for level, name in enumerate(spec.levels)
            ]
            continue
        values, label = spec.transformed(values), spec.term
        mean = float(values.mean())
        moments.append(Moment(index, label, "mean", mean, transform=spec.transformed))
        if len(np.unique(values)) > 2:
            moments.append(
                Moment(index, label, "sd", float(values.std()), transform=spec.transformed, centre=mean)
            )
    return moments


def moments_of_table(encoder: Encoder, target: Target) -> list[Moment]:
    """The figures given, in original units."""
    moments = []
    for index, spec in enumerate(encoder.specs):
        mean = target.means.get(spec.name)
        if isinstance(mean, dict) and spec.levels:
            # Shares rounded for print rarely add up to exactly 1.
            total = sum(mean.values()) if len(mean) == len(spec.levels) else 1.0
            moments += [
                Moment(index, f"{spec.label}: {name}", "share", share / total, spec.levels.index(name))
                for name, share in mean.items()
            ]
        elif isinstance(mean, float):
            moments.append(Moment(index, spec.label, "mean", mean))
            if spec.name in target.sds:
                moments.append(Moment(index, spec.label, "sd", target.sds[spec.name], centre=mean))
    return moments
