"""A simulation plan, and its results."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, ValidationInfo, field_validator

from reportgen.contracts.base import FORMAT, Contract, Estimate, FormatVersion
from reportgen.contracts.findings import VerdictCode
from reportgen.contracts.forms import (
    Conflict,
    Duration,
    Location,
    Name,
    Section,
    Text,
    TimeUnit,
    as_list,
    as_time_unit,
    in_unit,
    one_or_more,
)
from reportgen.contracts.study import OutcomeType
from reportgen.contracts.study_methods import RuleName, Rules, StatedRule, Validation, unknown_rule
from reportgen.contracts.study_report import Format

Share = Annotated[float, Field(gt=0, lt=1)]
Size = Annotated[int, Field(ge=30, le=1_000_000)]
Effect = float | dict[Text, float]


class SurvivalDesign(Section):
    type: Literal["survival"]
    unit: Annotated[TimeUnit, BeforeValidator(as_time_unit)]
    horizon: PositiveFloat
    """In `unit`, or with a unit of its own such as `3 years`."""
    event_rate: Share
    """The share of control patients who have the event by the horizon, if none were censored."""
    follow_up: tuple[PositiveFloat, PositiveFloat] | None = None
    """The shortest and longest planned follow-up, with even recruitment. By default, the horizon for all."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The chance of dropping out before the horizon."""
    shape: Annotated[float, Field(ge=0.2, le=5)] = 1.0
    """Of the Weibull hazard, which rises with time above 1 and falls below."""
    better: Literal["longer", "shorter"] = "longer"

    @field_validator("horizon", mode="before", json_schema_input_type=Duration)
    @classmethod
    def _horizon_in_unit(cls, horizon: Any, info: ValidationInfo) -> Any:
        return in_unit(horizon, info.data.get("unit", "days"))

    def conflicts(self) -> Iterator[Conflict]:
        shortest, longest = self.follow_up or (self.horizon, self.horizon)
        if shortest > longest:
            yield ("follow_up",), "give the shortest first"
        elif longest < self.horizon or shortest < longest == self.horizon:
            yield (
                ("follow_up",),
                "nobody would be followed to the horizon. Lengthen it, or shorten the horizon",
            )


class ContinuousDesign(Section):
    type: Literal["continuous"]
    better: Literal["higher", "lower"]
    sd: PositiveFloat
    """Among patients with the same covariates and arm."""
    mean: float = 0.0
    """In the control arm."""
    unit: str | None = None


class BinaryDesign(Section):
    type: Literal["binary"]
    better: Literal["higher", "lower"]
    event_rate: Share
    """In the control arm."""


class DesignCovariate(Section):
    """Normal (`mean`, `sd`), log-normal (`median`, `log_sd`), yes or no (`share`), or a factor (`levels`).

    Effects are per standard deviation (of the log, if log-normal), for yes against no, or a map by level.
    """

    mean: float | None = None
    sd: PositiveFloat | None = None
    median: PositiveFloat | None = None
    log_sd: Annotated[float, Field(gt=0, le=5)] | None = None
    share: Share | None = None
    levels: dict[Text, Share] | None = None
    """Each level's share, the reference first."""
    prognostic: Effect | None = None
    """Its effect on the outcome under control."""
    modifier: Effect | None = None
    """What it multiplies the treatment's ratio by, or adds to the treatment's difference."""

    def conflicts(self) -> Iterator[Conflict]:
        keys = ("mean", "sd", "median", "log_sd", "share", "levels")
        given = tuple(key for key in keys if getattr(self, key) is not None)
        if given not in [(), ("mean", "sd"), ("median", "log_sd"), ("share",), ("levels",)]:
            yield (), "give `mean` and `sd`, or `median` and `log_sd`, or `share`, or `levels`"
        if self.levels is not None and (len(self.levels) < 2 or abs(sum(self.levels.values()) - 1) > 0.0101):
            yield ("levels",), "give two or more levels, with shares that add up to 1"
        others = list(self.levels or {})[1:]
        for key, effect in (("prognostic", self.prognostic), ("modifier", self.modifier)):
            if (
                others
                and effect is not None
                and not (isinstance(effect, dict) and set(effect) <= set(others))
            ):
                yield (key,), f"give a map from the levels after the first ({', '.join(others)}) to numbers"
            elif not others and isinstance(effect, dict):
                yield (key,), "give one number. A map is for a covariate with `levels`"


class Design(Section):
    """A two-arm trial. Effects are hazard ratios, odds ratios or differences, by the outcome's type."""

    name: Annotated[str, Field(min_length=1, max_length=80)] = "design"
    outcome: Annotated[SurvivalDesign | ContinuousDesign | BinaryDesign, Field(discriminator="type")]
    effect: float
    """Of treatment against control, at each number's centre and each factor's first level."""
    covariates: Annotated[dict[Name, DesignCovariate], Field(min_length=1, max_length=100)]
    correlation: Annotated[float, Field(ge=0, le=0.95)] = 0.0
    """Between every two covariates, on the normal scale beneath them."""
    allocation: tuple[PositiveFloat, PositiveFloat] = (1, 1)
    """Control, then experimental."""

    @field_validator("covariates", mode="before")
    @classmethod
    def _bare_names(cls, value: Any) -> Any:
        return {name: keys or {} for name, keys in value.items()} if isinstance(value, dict) else value

    def conflicts(self) -> Iterator[Conflict]:
        if self.outcome.type == "continuous":
            return
        effects: dict[Location, Effect | None] = {("effect",): self.effect}
        for name, covariate in self.covariates.items():
            effects["covariates", name, "prognostic"] = covariate.prognostic
            effects["covariates", name, "modifier"] = covariate.modifier
        for at, effect in effects.items():
            for ratio in effect.values() if isinstance(effect, dict) else [effect]:
                if ratio is not None and not 0.01 <= ratio <= 100:
                    yield at, f"found {ratio:g}, but expected a ratio from 0.01 to 100, where 1 is no effect"


class Variant(Section):
    """A rule with its own settings."""

    rule: RuleName
    settings: Rules = Field(default_factory=Rules)
    """Keys of a study's `rules`, such as `robustness`."""
    target: Literal["none", "rows", "table"] = "none"
    """What the analysis is told of the target population."""

    def conflicts(self) -> Iterator[Conflict]:
        yield from unknown_rule(("rule",), self.rule, self.settings.stated)
        if set(self.settings.stated) - {self.rule}:
            yield ("settings", "stated"), "a variant is one rule. State only the one that `rule` names"
        if self.settings.compare is not None or self.settings.primary != Rules().primary:
            yield ("settings",), "`primary` and `compare` have no place here. Name the rule with `rule`"


class StatedVariant(StatedRule):
    """The short way to write a variant whose rule is fixed in advance."""

    settings: Rules = Field(default_factory=Rules)
    target: Literal["none", "rows", "table"] = "none"


def _as_variants(rules: Any) -> Any:
    """A name, a list of names, or a map whose entries are names or variants, as a map of variants."""
    if not isinstance(rules, Mapping):
        if not all(isinstance(name, str) for name in as_list(rules)):
            raise ValueError("a list holds rule names only. For settings, use a map from labels to variants")
        rules = {name: name for name in as_list(rules)}
    return {label: _as_variant(keys) for label, keys in rules.items()}


def _as_variant(keys: Any) -> Any:
    """A rule's name stands for that rule, and `treat_if` or `file` for a stated one."""
    if isinstance(keys, str):
        return {"rule": keys}
    if not isinstance(keys, Mapping) or "rule" in keys or not isinstance(keys.get("settings", {}), Mapping):
        return keys
    if not (stated := {key: keys[key] for key in StatedRule.model_fields if key in keys}):
        return keys
    settings = {**keys.get("settings", {}), "stated": {"stated": stated}}
    return {key: own for key, own in keys.items() if key not in stated} | {
        "rule": "stated",
        "settings": settings,
    }


def _as_labels(verdict: Any) -> Any:
    """One label stands for a list of it."""
    is_label = isinstance(verdict, str) and verdict.lower() not in ("true", "false", "yes", "no", "on", "off")
    return [verdict] if is_label else verdict


def _as_names(names: Any) -> Any:
    """YAML reads the set named `null` as nothing."""
    return ["null" if name is None else name for name in as_list(names)]


class PlanReport(Section):
    formats: Annotated[list[Format], one_or_more(Format)] = Field(default=["html", "pdf"])
    paper: Literal["letter", "a4"] = "letter"


class Plan(Section):
    """A simulation study by reportgen."""

    title: Text = "Simulation study"
    scenarios: Annotated[
        list[str], BeforeValidator(_as_names, json_schema_input_type=str | list[str | None])
    ] = Field(default_factory=list)
    """Names of built-in scenarios, or of sets of them."""
    design: Design | None = None
    sizes: Annotated[list[Size], Field(min_length=1, max_length=50), one_or_more(Size)] | None = None
    """Patients in a trial. By default 250, 500 and 1,000; or, given `power`, they are searched for."""
    replicates: Annotated[int, Field(ge=2, le=100_000)] = 100
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    rules: Annotated[
        dict[Name, Variant],
        Field(min_length=1, max_length=50),
        BeforeValidator(
            _as_variants,
            json_schema_input_type=RuleName | list[RuleName] | dict[str, RuleName | Variant | StatedVariant],
        ),
    ] = Field(default_factory=lambda: {"mild-tuned": Variant(rule="mild-tuned")})
    """A list of rule names, or a map from your own labels to variants."""
    verdict: Annotated[
        bool | list[str], BeforeValidator(_as_labels, json_schema_input_type=bool | str | list[str])
    ] = False
    """Also run the held-out verdict: for the first rule, or for the labels listed."""
    power: Annotated[float, Field(ge=0.1, le=0.99)] | None = None
    """The wanted chance that the verdict is `gain`. It implies `verdict`."""
    max_size: Size = 16_000
    """Where the search for that power gives up."""
    validation: Validation = Field(default_factory=Validation)
    """As in a study, but each trial has a seed of its own."""
    worthwhile_gain: PositiveFloat | None = None
    test_patients: Annotated[int, Field(ge=100, le=1_000_000)] = 10_000
    """Fresh patients on whom each trial's rules are judged."""
    target_rows: Annotated[int, Field(ge=30, le=1_000_000)] = 2_000
    """The size of the sample behind a variant's `target`."""
    report: PlanReport = Field(default_factory=PlanReport)
    output: Name | None = None
    """By default `simulations/NAME`, beside the plan NAME.yaml."""

    def conflicts(self) -> Iterator[Conflict]:
        if not self.scenarios and not self.design:
            yield ("scenarios",), "name some scenarios, or give a `design`. The set `null` goes in brackets"
        for label in self.judged:
            if label not in self.rules:
                yield ("verdict", label), f"`{label}` is not one of the rules: {', '.join(self.rules)}"
        if self.validation.seed != Validation().seed:
            yield ("validation", "seed"), "the plan's own `seed` sets every draw"
        if self.validation.shift:
            yield ("validation", "shift"), "this is not simulated. Use a shifted scenario"

    @property
    def judged(self) -> list[str]:
        """The labels of the rules whose verdict is simulated."""
        if isinstance(self.verdict, list) and self.verdict:
            return list(dict.fromkeys(self.verdict))
        return list(self.rules)[:1] if self.verdict or self.power else []


# Below, regrets, misallocations and rates are percentages, and an Estimate's error is Monte Carlo error.


class ScenarioFacts(Contract):
    name: str
    description: str
    outcome: OutcomeType
    horizon: float | None
    unit: str | None
    events: float | None
    """Patients with an event over all follow-up."""
    censored: float | None
    """Patients censored before the horizon."""
    shifted: bool
    benefit_varies: bool
    """On the scale of the outcome's mean, which is what the heterogeneity test examines."""
    attainable_gain: NonNegativeFloat
    """Of the best rule over the best single arm, in the trial's population and the outcome's units."""
    best_linear_regret: float | None
    best_linear_misallocation: float | None
    """Of the linear rule with the least regret."""
    best_single_arm_regret: float | None


class Cell(Contract):
    scenario: str
    n: int
    rule: str
    """The variant's label."""
    trials: int


class RuleSummary(Cell):
    not_estimable: int
    """Trials that could not be analysed. The means leave them out."""
    regret: Estimate
    misallocation: Estimate
    value: Estimate
    extra_regret: Estimate | None
    """This rule's regret less the first rule's, paired by trial."""
    single_arm: Estimate
    """Trials whose rule gives every test patient the same arm."""
    covariates_used: Estimate
    modifiers_found: Estimate | None
    """Trials whose rule uses every true modifier, where the scenario names them."""


class MeanRegret(Contract):
    """Over the scenarios of a set that have an effect, each counting equally."""

    set: str
    scenarios: int
    n: int
    rule: str
    regret: Estimate
    best_linear_regret: float


class VerdictSummary(Cell):
    codes: dict[VerdictCode, Estimate]
    tailoring_helps: bool
    """Whether any rule can gain, net of the variant's burden."""
    intervals: int
    """Trials that gave an interval. Coverage and the three means are over these."""
    coverage: Estimate
    never_tailored: Estimate
    """Trials whose rule tailored in under half its folds, so that its gain has no interval. Format 1: in none."""
    coverage_if_tailored: Estimate
    """The same as `coverage`, but in format 1, which gave every rule an interval."""
    estimated_gain: Estimate
    true_gain: Estimate
    """What the interval aims at: the true least lead of the folds' rules over the fixed arms."""
    width: Estimate
    heterogeneity_rejected: Estimate
    """At the 5% level, among the trials that gave a p-value."""
    target_intervals: int | None
    target_coverage: Estimate | None
    advice: dict[str, Estimate] = Field(default_factory=dict)
    """The rate of each code of a run's `advice`."""
    difference_coverage: Estimate | None = None
    """Of the adjusted difference between the first two arms, among the trials that gave it an interval."""


class SampleSize(Contract):
    scenario: str
    rule: str
    power: float
    """As wanted, in percent."""
    n: int | None
    lower: int | None = None
    upper: int | None = None
    """`lower` to `upper` allows for Monte Carlo error. A bound outside the sizes simulated is null."""
    reason: str | None = None


class Skipped(Contract):
    scenario: str
    rule: str
    reason: str


class SimulationResults(Contract):
    format: FormatVersion = FORMAT
    simulated: Literal[True] = True
    versions: dict[str, str]
    plan: Plan
    scenarios: list[ScenarioFacts]
    rules: list[RuleSummary]
    mean_regrets: list[MeanRegret]
    verdicts: list[VerdictSummary]
    sample_sizes: list[SampleSize]
    skipped: list[Skipped]
