"""The results about confirming a rule: one that was stated in advance, or the trial that another would need."""

from typing import Literal

from pydantic import Field

from reportgen.contracts.base import Contract, Estimate
from reportgen.contracts.catalogue import OutcomeType

Overlap = Literal["found", "none-found", "unconfirmed"]


class Provenance(Contract):
    """The study that a rule was fitted to."""

    title: str
    method: str
    version: str
    """Of reportgen."""
    n: int
    outcome: OutcomeType
    outcome_label: str
    better: str
    unit: str | None
    horizon: float | None
    competing: bool = False
    """Whether benefits were in time lost to the event, with other events competing."""


class Distribution(Contract):
    """Of one covariate in one population. Whatever is not known, or rests on too few patients, is null."""

    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    range: tuple[float, float] | None = None
    shares: dict[str, float] | None = None
    """Of a factor's levels."""
    commonest: str | None = None


class PopulationRow(Contract):
    label: str
    unit: str | None
    there: Distribution
    """Where the rule was fitted."""
    here: Distribution
    difference: float | None
    """Standardised, here less there. For a factor, that of the level which differs most."""
    outside_range: float | None
    """The share of these patients who lie outside the range there."""


class CalibrationBand(Contract):
    """The benefit of `arm` over the study's control, among the patients in one band of the rule's score."""

    arm: str
    above: float | None
    at_most: float | None
    n: int
    predicted: float | None
    """As estimated where the rule was fitted. Null if the rule stores none, or for another outcome."""
    observed: Estimate


class StatedResult(Contract):
    """What is known of a rule that was fixed before the analysis."""

    fitted: bool
    """Whether it was once fitted to patients, and is not a set of conditions."""
    unscored: int
    """The patients whom it cannot score. They are given control, unless `stood_in_for`."""
    imputed: int
    """The others for whom it filled in a gap."""
    stood_in_for: bool
    """Whether the gaps differ by arm, so that the patients without one were weighted to stand for all."""
    wanted_share: float | None = None
    """The share that it would treat, where a cap has room for fewer."""
    provenance: Provenance | None = None
    overlap: Overlap | None = None
    """Whether these patients include those that it was fitted to. Null for conditions."""
    populations: list[PopulationRow] = Field(default_factory=list)
    calibration: list[CalibrationBand] = Field(default_factory=list)


class PlannedSize(Contract):
    """The patients in all arms that a trial like this one needs, for the verdict on the frozen rule to be `gain`."""

    basis: Literal["estimated", "worthwhile"]
    gain: float | None
    n_80: int | None = None
    n_90: int | None = None
    """`n_80` and `n_90` give 80% and 90% power."""
    reason: str | None = None
