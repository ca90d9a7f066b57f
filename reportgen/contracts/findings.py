"""The results about the rules: what they say, and whether they help.

Values are in the outcome's own units and direction. Gains and benefits are signed so that positive is better.
"""

from typing import Literal

from pydantic import Field

from reportgen.contracts.base import Contract, Estimate
from reportgen.contracts.confirmation import PlannedSize, StatedResult
from reportgen.contracts.descriptives import Sample
from reportgen.contracts.study_methods import CensoringModel, RuleName
from reportgen.contracts.wording import Wording

AdviceCode = Literal["rule", "arm", "any-share", "none"]
VerdictCode = Literal["gain", "inconclusive", "no-worthwhile-gain", "not-estimable"]


class Performance(Contract):
    """The held-out performance of a rule, or of giving everyone one arm."""

    label: str
    value: float | None
    """Doubly robust, averaged over the repeats."""
    lower: float | None
    upper: float | None
    reason: str | None = None
    ipcw_value: float | None
    ipcw_split_sd: float | None
    """The spread over repeats. It is split noise, not a standard error."""
    gain: Estimate
    """Its least lead over the policies that do not tailor, net of any `min_benefit`. See `Verdict.measure`."""
    primary_lead: Estimate | None = None
    """The primary rule's gain over this policy, paired by patient."""


class Term(Contract):
    """One row of a coefficient table."""

    covariate: str
    label: str
    """Such as `Age`, `log(PSA)` or `Grade: III`."""
    unit: str | None
    reference: str | None
    """The level that a factor's level is compared with."""
    original: float
    standardised: float
    """Per standard deviation."""
    resampled: tuple[float, float, float] | None = None
    """The 10th, 50th and 90th percentiles over the folds whose rule tailored, with slopes at unit length."""
    same_sign: float | None = None
    """The share of those folds with this sign."""


class Equation(Contract):
    """An arm's score against control. Positive favours the arm."""

    arm: str
    intercept: float
    standardised_intercept: float
    terms: list[Term]


class Guarantee(Contract):
    """MiLD's worst-case agreement with the initial estimate (not with the truth), within each class."""

    kappa: float | None
    """Null where the classes are perfectly separated."""
    nu: float
    rho: tuple[float, float]
    """For the class that favours the experimental arm, then the other."""
    alpha: float | None
    """Null when ν ≥ κ."""


class RuleResult(Performance):
    description: str
    """Of the method, in a few sentences."""
    kind: str
    """Of the policy: `linear`, `kernel`, and so on."""
    equations: list[Equation]
    """Of the rule fitted to all patients. Empty unless it is linear."""
    shares: list[float]
    """The share of the trial's patients whom that rule sends to each arm."""
    changed_share: float
    """The share whom it sends to another arm than `overall.leading_arm`."""
    single_arm: str | None
    """The arm, if that rule gives it to every patient of the trial."""
    single_arm_folds: int
    lottery_share: float | None = None
    """Under a cap, the share of the trial's patients who are tied at the threshold, and draw lots."""
    guarantee: Guarantee | None = None
    wording: Wording | None = None
    """Of a tree, conditions, a Boolean rule or a points card."""
    stated: StatedResult | None = None
    """Null for a rule that was learned from these patients."""
    confirmation: list[PlannedSize] = Field(default_factory=list)
    agreement: dict[RuleName, float]
    notes: list[str] = Field(default_factory=list)


class Verdict(Contract):
    code: VerdictCode
    rule: RuleName
    gain: float | None
    lower: float | None
    upper: float | None
    reason: str | None = None
    """Why a number is null, or why the code is not the one that the interval alone suggests."""
    comparator: str
    """What the gain is measured against, as a phrase."""
    supported_horizon: float | None = None
    """When the verdict is `not-estimable`, a horizon that would do."""
    measure: Literal["least-lead", "fold-favoured"] = "fold-favoured"
    """The gain is the least lead over the fixed arms. Format 1 took the arm that each training fold favoured."""
    ceiling: float | None = None
    """A one-sided 95% upper bound on what the best linear rule in the covariates could gain. Format 1 has none."""
    ceiling_reason: str | None = None
    """Why it is null."""


class Advice(Contract):
    """What the evidence supports, and so what page one says."""

    code: AdviceCode
    """The primary rule; `arm` for everyone; under a cap, `arm` for any share that fits; or nothing."""
    arm: str | None = None
    withheld: Literal["competing-event", "target"] | None = None
    """Why a benefit on the outcome supports less: the competing event may cancel it, or the target lacks it."""


class WorkedLine(Contract):
    label: str
    value: float | str
    points: list[float]
    """What it adds to each arm's score."""


class WorkedPatient(Contract):
    """The primary rule applied to an invented patient, who has each median and each commonest level."""

    lines: list[WorkedLine]
    intercepts: list[float]
    scores: list[float]
    recommended: str


class RecommendedGroup(Contract):
    """The patients whom the rule, out of fold, most often sends to one arm."""

    recommended: str
    n: int
    by_arm: list[Sample]


class OutOfFold(Contract):
    """Outcomes by out-of-fold recommendation, weighted for assignment. They describe; the verdict decides."""

    rule: RuleName
    """The primary rule or, if that sends everyone to one arm, the first rule that does not."""
    accordance: list[Sample]
    """Those who received the arm recommended, then those who did not."""
    groups: list[RecommendedGroup]


class BandPoint(Contract):
    share: float
    estimate: Estimate


class Subgroup(Contract):
    covariate: str
    """The covariate's label."""
    level: str
    n: int
    benefit: Estimate


class Heterogeneity(Contract):
    """Does the benefit of `arm` over control vary? All from doubly robust scores."""

    arm: str
    average_benefit: Estimate
    toc: list[BandPoint]
    """The benefit in the top `share` of patients by out-of-fold priority, less the average benefit."""
    autoc: Estimate
    by_quantile: list[BandPoint]
    """The benefit in each band of priority, lowest first; `share` is the band's upper quantile."""
    gain_by_share: list[BandPoint]
    """The gain per patient over control for all, from treating the top `share`, net of any `min_benefit`."""
    subgroups: list[Subgroup]


class HeterogeneityTest(Contract):
    p_value: float | None
    reason: str | None = None
    method: str


class ShiftedRow(Contract):
    label: str
    value: float | None
    """The mean IPCW value on the validation patients."""
    split_sd: float | None


class Shifted(Contract):
    """The MiLD paper's section 5."""

    covariate: str
    median: float
    repeats: int
    n_training: int
    n_validation: int
    healthier_in_training: float
    healthier_in_validation: float
    rows: list[ShiftedRow]


class GridCell(Contract):
    robustness: float | None
    """b, where ρ and ν come from it."""
    guarantee: Guarantee
    changed_share: float
    """Against the rule as reported."""


class Alternative(Contract):
    """The primary rule's held-out recommendations, valued under another assumption."""

    kind: Literal["horizon", "censoring", "missing"]
    label: str
    n: int
    gain: Estimate
    changed_share: float | None
    """The share of recommendations that change when the rule is refitted under it."""


class SensitivityResults(Contract):
    grid_rule: RuleName | None
    """Null where no published MiLD rule splits the patients between two arms."""
    by_robustness: list[GridCell]
    grid: list[GridCell]
    """Every pair of ν and ρ."""
    alternatives: list[Alternative]


class Diagnostics(Contract):
    censoring_model: CensoringModel | None
    censoring_reason: str | None
    propensity_model: str
    """As a phrase."""
    largest_weight: float
    effective_n: list[float]
    """By arm, from the weights for assignment and censoring together."""
    propensity_range: list[tuple[float, float]]
    unsupported_share: float | None
    """The share of patients whose chance of being followed to the horizon is under 0.05."""
    folds: int
    failed_folds: dict[RuleName, int]
    """Folds in which a method could not be fitted, and gave everyone the training data's better arm."""
