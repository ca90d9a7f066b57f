"""What a saved rule remembers of the study that it was fitted to. It holds no patient."""

from collections.abc import Iterator

from reportgen.contracts.base import Contract
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.confirmation import Distribution, Provenance
from reportgen.policies.fingerprint import Fingerprint


class Baseline(Contract):
    covariate: CovariateSpec
    distribution: Distribution


class Forecast(Contract):
    """An arm's estimated benefit over control, in bands of its score, with positive better."""

    cuts: list[float]
    """Each band but the last ends at its cut."""
    benefits: list[float]


class Origin(Contract):
    provenance: Provenance
    baseline: list[Baseline]
    forecasts: list[Forecast]
    """One for each arm but control; or none, if the rule does not tailor or weighs several endpoints."""
    fingerprints: list[Fingerprint]

    def faults(self, n_arms: int) -> Iterator[str]:
        bands_fit = all(
            len(own.benefits) == len(own.cuts) + 1 and own.cuts == sorted(own.cuts) for own in self.forecasts
        )
        if len(self.forecasts) not in (0, n_arms - 1) or not bands_fit:
            yield "`origin.forecasts` needs, for each arm but control, rising cuts and a benefit for each band."
