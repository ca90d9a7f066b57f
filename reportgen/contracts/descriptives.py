"""The results that describe the trial before any rule."""

from typing import Literal

from pydantic import Field

from reportgen.contracts.base import Contract, Estimate


class Curve(Contract):
    """A step curve from time zero, thinned to a bounded number of points, with its risk table.

    `survival` is Kaplan-Meier's estimate. With competing events it is one less Aalen-Johansen's cumulative incidence.
    """

    label: str
    n: int
    time: list[float]
    survival: list[float]
    lower: list[float]
    upper: list[float]
    """`lower` to `upper` is the pointwise 95% band, on the log-log scale."""
    ticks: list[float]
    at_risk: list[int]
    """At each tick, patients whose time is at or after it."""
    censored: list[int]
    events: list[int]
    """`censored` and `events` count times before each tick, so the three rows add up to n. A competing event
    counts as censored here.
    """


class Distribution(Contract):
    """A continuous outcome's histogram and quartiles."""

    edges: list[float]
    counts: list[int]
    quartiles: tuple[float, float, float]
    sd: float | None


class Landmark(Contract):
    time: float
    estimate: Estimate
    """The curve's `survival` at that time, or the difference in it between two arms."""
    number_needed: Estimate | None = None
    """For a difference: see `Contrast.number_needed`."""


class Sample(Contract):
    """The outcome of a set of patients, among those for whom it is known. Errors allow for any clusters."""

    label: str
    n: int
    events: int | None
    """Over all follow-up. Null for a continuous outcome."""
    mean: float | None
    """The Kaplan-Meier restricted mean, the mean, or the proportion. Null with competing events."""
    se: float | None
    lower: float | None
    upper: float | None
    reason: str | None = None
    median: Estimate | None = None
    at_risk_at_horizon: int | None = None
    curve: Curve | None = None
    distribution: Distribution | None = None
    missing: int = 0
    """Further patients, whose outcome is not known."""
    landmarks: list[Landmark] = Field(default_factory=list)
    time_lost: Estimate | None = None
    """With competing events: the restricted mean time lost to the event."""

    @property
    def estimate(self) -> Estimate:
        """The mean or, with competing events, the time lost."""
        return self.time_lost or Estimate(
            value=self.mean, se=self.se, lower=self.lower, upper=self.upper, reason=self.reason
        )


class Contrast(Contract):
    """An arm against control. Differences are arm minus control, whichever direction is better."""

    arm: str
    difference: Estimate
    p_value: float | None
    """For the unadjusted difference: Wald's test, or the pooled score test for proportions."""
    adjusted_difference: Estimate
    """Doubly robust: adjusted for the covariates, assignment and censoring."""
    hazard_ratio: Estimate | None = None
    hazard_ratio_p_value: float | None = None
    """Wald. The ratio is crude, over all follow-up, and with competing events cause-specific."""
    adjusted_hazard_ratio: Estimate | None = None
    """Allowing for `Overall.adjusted_for`; null if that is empty. With censoring weights, up to the horizon."""
    adjusted_hazard_ratio_p_value: float | None = None
    proportional_hazards_p_value: float | None = None
    """Grambsch and Therneau's test, against Kaplan-Meier time. Null where the design needs weights or clusters."""
    landmarks: list[Landmark] = Field(default_factory=list)
    """Differences between the curves of `Overall.adjusted_arms` if there are any, else of the crude ones."""
    risk_ratio: Estimate | None = None
    odds_ratio: Estimate | None = None
    """Binary outcomes. Both are crude."""
    adjusted_risk_ratio: Estimate | None = None
    adjusted_odds_ratio: Estimate | None = None
    """Both are marginal, from the same scores as `adjusted_difference`."""
    number_needed: Estimate | None = None
    """One over the adjusted difference in risk: positive for one more to benefit, negative for one more harmed.

    It has limits only where that difference's interval excludes zero.
    """


Adjustment = Literal["strata", "assignment", "missing", "censoring"]


class Overall(Contract):
    hazard_ratio: float | None = None
    """Survival with two arms: unadjusted, Efron ties."""
    contrasts: list[Contrast]
    leading_arm: str
    """The arm with the best doubly robust value, net of any `min_benefit`."""
    supported_arm: str | None
    """The leading arm, if its 95% interval against every other arm excludes zero, and no competing event
    may cancel its benefit.
    """
    median_follow_up: Estimate | None = None
    """Reverse Kaplan-Meier."""
    log_rank_p: float | None = None
    """All arms, crude. Null with clusters, which the test cannot allow for."""
    gray_p: float | None = None
    """Gray's test of the arms' cumulative incidence, with competing events. Crude, and null with clusters."""
    adjusted_for: list[Adjustment] = Field(default_factory=list)
    """Why crude comparisons may mislead. If it is not empty, show the adjusted ratios and curves first."""
    adjusted_arms: list[Sample] = Field(default_factory=list)
    """The arms, weighted for `adjusted_for`. Counts are never weighted. Empty if no weights are needed, or valid."""


class CompetingEvent(Contract):
    """The same comparisons for the competing event, in time lost to it."""

    arms: list[Sample]
    overall: Overall
    net_differences: list[Estimate]
    """Each arm against control: the time lost to the competing event taken from the benefit. Positive is better."""
    rule_net_gain: Estimate
    """The primary rule's least lead over the fixed arms on that scale."""


class NumericSummary(Contract):
    mean: float | None
    sd: float | None
    quartiles: tuple[float, float, float] | None
    """As SAS defines them by default, which is R's type 2."""


class BaselineRow(Contract):
    """One covariate. Each list has an entry for each arm, then one for all patients."""

    name: str
    label: str
    unit: str | None
    missing: list[int]
    numeric: list[NumericSummary] | None = None
    levels: dict[str, list[int]] | None = None
