"""The results about groups: centres, regions or periods.

Values are in the outcome's own units and direction. Benefits and gains are signed so that positive is better,
so a positive coefficient favours the experimental arm. A list "by term" follows `GroupResults.terms`.
"""

from typing import Literal

from reportgen.contracts.base import Contract, Estimate
from reportgen.contracts.study_methods import RuleName

Handling = Literal["own", "pooled", "set-aside"]


class GroupRow(Contract):
    """One level of the `groups` column, and what was done with it."""

    label: str
    n: int
    by_arm: list[int]
    """Patients in each arm, control first."""
    handling: Handling
    """Analysed on its `own`, `pooled` with other such groups into one, or `set-aside`."""
    reason: str | None
    """Why it was pooled or set aside, as a phrase such as `only one arm`."""


class GroupTerm(Contract):
    covariate: str
    label: str
    """Such as `Age`, `log(PSA)` or `Grade: III`."""
    unit: str | None


class GroupModel(Contract):
    """A-learning's linear model of the benefit, with sandwich standard errors."""

    label: str
    n: int
    intercept: Estimate
    """The benefit for a patient at the whole trial's mean of every term."""
    slopes: list[Estimate]
    """By term, per standard deviation in the whole trial. Null where the group cannot tell."""
    original_slopes: list[Estimate]
    """The same per original unit, or for a factor's level against the reference."""
    p_value: float | None
    """Of the score test that every slope is zero. Where it is large, the direction is mostly noise."""


class Arrow(Contract):
    """A direction of unit length, projected on the plane of the picture, so it lies in the unit disc."""

    label: str
    x: float
    y: float
    binding: bool = False
    """Whether the group is among the worst served, which fix the maximin direction or cause the conflict."""
    angle: float | None = None
    """Degrees from the maximin direction, in the full space. Null in a conflict."""


class Picture(Contract):
    """The groups' whitened directions, seen in one plane."""

    groups: list[Arrow]
    """In the order of `GroupResults.models`."""
    maximin: Arrow | None
    """At (1, 0). Null in a conflict."""
    others: list[Arrow]
    """The directions of the `pooled` and `average` rules."""
    x_label: str
    y_label: str
    share_shown: float
    """The share of the groups' squared lengths that lies in the plane. It is 1 with two terms."""


class DirectionTerm(Contract):
    """One component of the maximin direction, with its two 95% intervals."""

    asymptotic: Estimate
    bootstrap: Estimate
    """The same `value`, with the percentile interval of resamples within groups."""


class Maximin(Contract):
    """The maximin rule fitted to all patients."""

    variant: Literal["slides", "journal"]
    conflict: bool
    """No direction suits every group, so the rule gives everyone `single_arm`. This is a normal result."""
    summary: str
    """The finding in full sentences, for the head of the section."""
    single_arm: str | None
    """The arm, if the rule gives it to every patient."""
    direction: list[DirectionTerm]
    """By term: the rule's slopes per standard deviation, scaled to unit length. Empty in a conflict."""
    threshold: float | None
    """The experimental arm goes where Σ direction × standardised term exceeds it. Null with `single_arm`."""
    worst_angle: float | None
    """Degrees between the direction and the group furthest from it. Null in a conflict."""
    within_noise: bool
    """Whether sampling error alone could explain the finding: the common direction, or else the conflict."""
    binding: list[str]
    """The labels of the groups that fix the direction, or that cause the conflict."""
    value: Estimate
    """The doubly robust value, each group counting equally, on the patients that the rule was fitted to.

    It is not held out, so it flatters the rule by about `optimism`.
    """
    optimism: float | None
    """The bootstrap's estimate of how much better `value` looks than it is. Null without a bootstrap."""
    resamples: int
    """The number of bootstrap resamples: 0 in a conflict, or where the trial is too large for them."""
    conflict_share: float | None
    """The share of resamples in which the groups conflicted. Their direction counts as zero."""


class HeldOutCell(Contract):
    """One policy in one group, learned without that group."""

    value: Estimate
    gain: Estimate
    """Over the single arm that the other groups favour, net of any `min_benefit`."""
    agreement: float | None
    """The share of patients who get what the group's own model recommends. Null with several arms."""


class HeldOutPolicy(Contract):
    """A rule, or giving everyone one arm, across the groups."""

    label: str
    """The rule's name, or the arm's label."""
    rule: RuleName | None
    """Null for a single arm."""
    cells: list[HeldOutCell]
    """In the order of `LeaveOneOut.groups`."""
    mean_value: float
    mean_gain: float
    mean_agreement: float | None
    """In the three means, each group counts equally."""
    worst_group: str
    """The group with the least gain. Values would only point to the group with the sickest patients."""
    worst_value: float
    """The value in `worst_group`."""
    worst_gain: float
    """The gain in `worst_group`."""
    worst_agreement: float | None
    """The least agreement in any group."""


class LeaveOneOut(Contract):
    groups: list[str]
    """The analysed groups' labels, the pool last."""
    sizes: list[int]
    policies: list[HeldOutPolicy]
    """Every rule, the primary first, then the single arms, control first."""
    refits: int
    """How often the rules were refitted. With fewer refits than groups, several were left out together."""
    notes: list[str]
    """Full sentences, for the table's footnotes."""


class GroupResults(Contract):
    column: str
    pooling_rule: str
    """The rule for pooling and setting aside as it was applied, in full sentences."""
    groups: list[GroupRow]
    """Every level of the column. There may be 1,000."""
    propensity_model: str
    """As a phrase."""
    terms: list[GroupTerm]
    models: list[GroupModel]
    """One for each group analysed on its own, then one for the pool. Empty with several arms."""
    pooled_model: GroupModel | None
    """One model for all groups together, as a reference line for the forest plot."""
    maximin: Maximin | None
    picture: Picture | None
    maximin_reason: str | None
    """Why `maximin` and `picture` are null, as a sentence."""
    leave_one_out: LeaveOneOut | None
    leave_one_out_reason: str | None
    """Why `leave_one_out` is null, as a sentence."""
