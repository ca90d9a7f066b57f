"""From the standardised columns that learners work on to the original units that policies read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Covariates
from reportgen.encoding import Encoder
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.linear import LinearForm, LinearScore


@dataclass(frozen=True)
class OriginalUnits:
    encoder: Encoder
    patients: Covariates
    left_out: frozenset[str]

    @cached_property
    def _usable(self) -> list[int]:
        return [index for index, spec in enumerate(self.encoder.specs) if spec.name not in self.left_out]

    @cached_property
    def covariates(self) -> list[RuleCovariate]:
        """Those that a rule may use."""
        values, encoder = self.patients.values, self.encoder
        return [RuleCovariate.of(encoder.specs[i], encoder.fill[i], values[:, i]) for i in self._usable]

    def features(self, values: Floats) -> Features:
        """From values laid out as the study's covariates are."""
        return Features(self.covariates, values[:, self._usable] if self.left_out else values)

    def form(self, intercept: float, slopes: Floats) -> LinearForm:
        original = slopes / self.encoder.scale
        coefficients: dict[str, float | dict[str, float]] = {
            covariate.name: dict.fromkeys(covariate.levels, 0.0) if covariate.levels else 0.0
            for covariate in self.covariates
        }
        for column, slope in zip(self.encoder.columns, original.tolist(), strict=True):
            spec = self.encoder.specs[column.covariate]
            entry = coefficients[spec.name]
            if spec.levels and isinstance(entry, dict):
                entry |= {spec.levels[level]: slope for level in column.levels}
            else:
                coefficients[spec.name] = slope
        return LinearForm(
            intercept=float(intercept - original @ self.encoder.centre), coefficients=coefficients
        )

    def score(self, arm: str, intercept: float, slopes: Floats) -> LinearScore:
        """An infinite intercept, from a threshold beyond every patient, gives everyone one arm."""
        if np.isinf(intercept):
            intercept, slopes = float(np.sign(intercept)), np.zeros_like(slopes)
        form = self.form(intercept, slopes)
        return LinearScore(arm=arm, intercept=form.intercept, coefficients=form.coefficients)

    def standardised_slopes(self, form: LinearForm) -> Floats:
        """(p,) on the encoder's columns. The form may come from other patients of the same study."""
        slopes = np.zeros(len(self.encoder.columns))
        for position, column in enumerate(self.encoder.columns):
            spec = self.encoder.specs[column.covariate]
            entry = form.coefficients.get(spec.name, 0.0)
            if not isinstance(entry, dict):
                slopes[position] = entry
            elif spec.levels:
                reference = spec.levels[self.encoder.references[column.covariate]]
                slopes[position] = entry[spec.levels[column.levels[0]]] - entry[reference]
        return slopes * self.encoder.scale
