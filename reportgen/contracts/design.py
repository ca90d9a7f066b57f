"""The results about the design: how the arms were assigned, what is missing, and how much either could matter."""

from typing import Literal

from reportgen.contracts.base import Contract, Estimate


class BalanceRow(Contract):
    """One term's standardised difference from control. With several arms, the one furthest from zero."""

    label: str
    before: float
    after: float
    fitted: bool
    """Whether the model of assignment was made to include it. Squares and products are a check on that model."""


class Overlap(Contract):
    """How one arm's patients are spread over the chance of receiving `DesignResults.overlap_arm`."""

    arm: str
    shares: list[float]
    """In each tenth, from 0 to 1."""


class Confounding(Contract):
    """VanderWeele and Ding's E-value: the risk ratio by which an unmeasured confounder would have to go with both
    the arm and the outcome, beyond the measured ones, to explain a difference away.
    """

    arm: str
    e_value: float
    e_value_of_limit: float
    """For the 95% limit nearer to no effect. It is 1 if the interval holds no effect."""
    approximate: bool
    """Whether the risk ratio was converted from a standardised difference."""


class TippingPoint(Contract):
    """Missing not at random: if those who lack the outcome in `shifted_arm` really differ from their like by a shift.

    Shifts are in the outcome's units and direction, and the other arms are taken as missing at random.
    """

    arm: str
    """The arm that is compared with control."""
    shifted_arm: str
    missing_share: float
    to_no_difference: float
    """The shift at which the adjusted difference is zero."""
    to_other_conclusion: float
    """The least shift at which its interval comes to hold zero or, if it does, ceases to."""
    possible: bool
    """Whether that shift leaves their mean within the values that the outcome can take."""
    no_difference_possible: bool = True
    """The same for `to_no_difference`."""
    shifts: list[float]
    differences: list[Estimate]


class DesignResults(Contract):
    kind: Literal["trial", "cohort"]
    """A cohort, unless the study says that it was randomised, or nothing suggests otherwise."""
    confounders: list[str]
    """The labels of the columns that model assignment."""
    detected: bool
    """Whether some were added because they predict the arm, without the study naming them."""
    imbalance_p_value: float
    """Of the test that the columns not named under `propensity` do not predict the arm."""
    clusters: list[int] | None
    """How many clusters have patients in each arm."""
    n_clusters: int | None
    balance: list[BalanceRow]
    """Empty in a trial with no model of assignment and no imbalance."""
    overlap_arm: str | None
    overlap: list[Overlap]
    confounding: list[Confounding]
    tipping_points: list[TippingPoint]
    incomplete_confounders: list[str]
    """Patients who lack one of these are stood in for by those who have them all."""
    n_stood_in_for: int
    set_aside: list[str]
    """Covariates whose gaps differ by arm, so that no model or rule uses them."""
