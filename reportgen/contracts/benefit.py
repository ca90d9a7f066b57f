"""The results about who benefits, and about benefit against harm. Benefits are signed so that positive is better."""

from pydantic import Field

from reportgen.contracts.base import Contract, Estimate
from reportgen.contracts.descriptives import Overall, Sample
from reportgen.contracts.findings import Advice


class Band(Contract):
    """A level of a factor, or a range of a number."""

    label: str
    n: int
    benefits: list[Estimate]
    """Of each arm but control."""


class Modifier(Contract):
    """The evidence that the benefit varies with one covariate, taken by itself."""

    covariate: str
    label: str
    p_value: float
    adjusted_p_value: float
    """Allowing for the number of covariates."""
    bands: list[Band] = Field(default_factory=list)
    """For the strongest few. Their intervals do not allow for that choice."""


class ArmInPart(Contract):
    n: int
    """With a known outcome."""
    events: int | None
    """Null for a continuous outcome, or for too few patients."""
    value: float | None
    """The doubly robust mean outcome of the part's patients under this arm."""


class Effect(Contract):
    """An arm against control, within a part."""

    arm: str
    benefit: Estimate
    """Doubly robust."""
    shrunken_benefit: float | None = None
    """Prespecified subgroups: drawn towards the common benefit, as far as all their interactions suggest."""
    ratio: Estimate | None = None
    """The crude hazard ratio or risk ratio."""
    adjusted_ratio: Estimate | None = None
    """Where the design or a gap needs weights."""


class Part(Contract):
    label: str
    n: int
    arms: list[ArmInPart]
    effects: list[Effect]


class Interaction(Contract):
    """Wald's tests of a difference between two parts, or of a trend across more."""

    arm: str
    difference: Estimate
    """The change in the benefit from one part to the next."""
    p_value: float | None
    ratio_p_value: float | None = None
    adjusted_ratio_p_value: float | None = None
    """Both are null with clusters."""


class Partition(Contract):
    """The patients divided into parts."""

    label: str
    parts: list[Part]
    interactions: list[Interaction]
    unplaced: Part | None = None
    """Patients whom a gap keeps out of every part, if they can be compared among themselves."""
    n_stood_in_for: int = 0
    """If they cannot, their number. The others are then weighted to stand in for them."""


class AtWeight(Contract):
    """The findings if one endpoint had another weight."""

    weight: float
    advice: Advice
    leading_arm: str
    gain: Estimate
    """Of the primary rule as it was learned, at the study's own weight."""
    shares: list[float]
    """Sent to each arm by the primary rule, once it is fitted again at this weight."""


class SecondaryResults(Contract):
    label: str
    weight: float
    arms: list[Sample]
    overall: Overall | None = None
    reason: str | None = None
    """Why the arms cannot be compared."""
    rules: dict[str, Estimate] = Field(default_factory=dict)
    """The endpoint's held-out value under each rule."""
    single_arms: list[Estimate] = Field(default_factory=list)
    """And under each arm for everyone."""
    break_even_weight: float | None = None
    """With two arms, the weight at which their estimated utilities are equal, if there is one."""
    by_weight: list[AtWeight] = Field(default_factory=list)
    """Empty unless the endpoint has a weight."""


class Utility(Contract):
    """The outcome plus the weighted endpoints, in the outcome's units."""

    differences: list[Estimate]
    """Each arm less control, before any `min_benefit`."""
    leading_arm: str
    """Net of any `min_benefit`."""
