"""The sections of a study file that choose the methods."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from reportgen.contracts.catalogue import Learner, catalogue
from reportgen.contracts.filters import Filter, columns_of
from reportgen.contracts.forms import (
    Conflict,
    Duration,
    Location,
    Name,
    Names,
    SafeName,
    Section,
    Text,
    one_or_more,
    repeated,
)
from reportgen.contracts.limits import MAX_SENSITIVITY_VALUES, MAX_STATED

if TYPE_CHECKING:
    from reportgen.contracts.study import Study

RuleName = str
InitialName = Literal["forest", "exact-forest", "boosting", "svm"]
CensoringModel = Literal["km", "cox", "kernel", "forest"]


class StatedRule(Section):
    """A rule that was fixed before these data were seen."""

    treat_if: Filter | None = None
    """Those who match get the experimental arm, and the rest control."""
    file: Name | None = None
    """A rule that an earlier run saved, relative to the study file."""

    def conflicts(self) -> Iterator[Conflict]:
        if bool(self.treat_if) == bool(self.file):
            yield (
                (),
                "give either conditions, such as `treat_if: {age: {at_least: 65}}`, or a saved rule's `file`",
            )


class Rules(Section):
    """Which rules are tested, and how they are learned."""

    primary: Name = "mild-tuned"
    """The rule that the verdict is about."""
    compare: Annotated[list[Name], one_or_more(Name)] | None = None
    """By default MiLD-V, MiLD-P, the regression that suits the outcome, OWL, and any group rules.
    A stated primary rule is compared only with the other stated rules."""
    stated: Annotated[dict[SafeName, StatedRule], Field(max_length=MAX_STATED)] = Field(default_factory=dict)
    """Rules fixed in advance, by name. Each is tested, whether or not `compare` names it."""
    initial: InitialName = "forest"
    """The first-stage estimate of each patient's benefit."""
    trees: Annotated[int, Field(ge=20, le=10_000)] | None = None
    """By default 500, and fewer above 5,000 patients."""
    robustness: NonNegativeFloat = 0.1
    """The paper's b: how far the target population may lie from the trial's."""
    rho: NonNegativeFloat | None = None
    """ρ for both classes, in place of the one that b or the target implies."""
    nu: NonNegativeFloat | None = None
    """ν, in place of the one that b or the target implies."""
    max_covariates: PositiveInt | None = None
    """The most covariates in `mild-sparse`. By default the number is tuned."""
    signs: dict[Text, Literal["positive", "negative"]] = Field(default_factory=dict)
    """The sign that a covariate's coefficient may take in the linear MiLD rules."""
    adjust_only: Names = Field(default_factory=list)
    """Covariates that adjust the analysis but stay out of every rule."""
    min_benefit: NonNegativeFloat = 0.0
    """The least benefit over control that is worth treating for, in the outcome's units."""
    max_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The greatest share of patients that a rule may take off control."""
    maximin: Literal["slides", "journal"] = "slides"
    """`journal` fits one intercept for all groups and keeps the slopes at their raw length."""

    @property
    def conditions(self) -> dict[str, Filter]:
        return {name: own.treat_if for name, own in self.stated.items() if own.treat_if}

    @property
    def condition_columns(self) -> list[str]:
        return [column for treat_if in self.conditions.values() for column in columns_of(treat_if)]

    def label(self, name: RuleName) -> str:
        return name if name in self.stated else catalogue()[name].label

    def conflicts(self) -> Iterator[Conflict]:
        yield from unknown_rule(("primary",), self.primary, self.stated)
        for name in self.compare or ():
            yield from unknown_rule(("compare", name), name, self.stated)
        taken = {text.casefold() for name, learner in catalogue().items() for text in (name, learner.label)}
        for name in self.stated:
            if name.casefold() in taken:
                yield ("stated", name), f"`{name}` is a built-in rule. Choose another name, such as `frozen`"
        for name in repeated(name.casefold() for name in self.stated):
            yield ("stated",), f"two rules are named `{name}`, but for their case. Rename one"


def unknown_rule(at: Location, name: str, stated: Collection[str] = ()) -> Iterator[Conflict]:
    if name not in (known := [*stated, *catalogue()]):
        near = "".join(f' Did you mean "{match}"?' for match in get_close_matches(name, known, 1))
        yield at, f'found "{name}".{near} The rules are {", ".join(known)}'


class Shift(Section):
    """Train on mostly healthier patients and validate on mostly sicker ones."""

    covariate: Name
    """The numeric covariate whose median splits the patients."""
    healthier: Literal["below", "above"]
    """The side of the covariate's median on which the healthier patients lie."""
    repeats: Annotated[int, Field(ge=2, le=10_000)] = 200
    """How many times the split is drawn."""


class Validation(Section):
    """Cross-validation, and the model of censoring."""

    folds: Annotated[int, Field(ge=2, le=100)] = 5
    """The number of cross-validation folds."""
    repeats: Annotated[int, Field(ge=1, le=1_000)] | None = None
    """How many times the folds are drawn. By default 20, and fewer above 5,000 patients."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    """The seed of every random draw."""
    censoring: Literal["auto", CensoringModel] = "auto"
    """The model of censoring. `auto` takes whichever the data support."""
    shift: Shift | None = None
    """Also validate on sicker patients than the rule was trained on."""


_FEW = Field(max_length=MAX_SENSITIVITY_VALUES)
_Grid = Annotated[list[NonNegativeFloat], _FEW, one_or_more(NonNegativeFloat)]


class Sensitivity(Section):
    """Each list has a default; an empty list leaves that analysis out."""

    robustness: _Grid | None = None
    """Other values of b."""
    nu: _Grid | None = None
    """The values of ν in the (ν, ρ) grid."""
    rho: _Grid | None = None
    """The values of ρ in the (ν, ρ) grid."""
    horizon: Annotated[list[PositiveFloat], _FEW, one_or_more(Duration)] | None = None
    """Other horizons, each a number in the outcome's unit or such as `3 years`."""
    censoring: Annotated[list[CensoringModel], _FEW, one_or_more(CensoringModel)] | None = None
    """Other models of censoring."""


def rule_names(study: Study) -> list[RuleName]:
    compare = study.rules.compare
    if compare is None and study.rules.primary not in study.rules.stated:
        ranks = {
            name: learner.compared for name, learner in catalogue().items() if not _unsuited(learner, study)
        }
        compare = sorted(filter(ranks.get, ranks), key=lambda name: ranks[name] or 0)
    return list(dict.fromkeys([study.rules.primary, *(compare or ()), *study.rules.stated]))


def _unsuited(learner: Learner, study: Study) -> str | None:
    if study.outcome.type not in learner.outcomes:
        instead = [
            name
            for name, other in catalogue().items()
            if other.compared and other.compared == learner.compared
        ]
        others = "".join(f". Use `{name}`" for name in instead if catalogue()[name] is not learner)
        return f"needs a {' or '.join(learner.outcomes)} outcome{others}"
    if study.treatment.n_arms > 2 and not learner.several_arms:
        return f"is defined for two arms, and this study has {study.treatment.n_arms}"
    if learner.needs_groups and not study.groups:
        return "needs `groups`, the column that names the centre, region or period"
    return None


def method_conflicts(study: Study) -> Iterator[Conflict]:
    rules, survival, n_arms = study.rules, study.outcome.type == "survival", study.treatment.n_arms
    two_arms = f"is defined for two arms, and this study has {n_arms}"
    for name in study.rule_names:
        at: Location = ("rules", "primary") if name == rules.primary else ("rules", "compare", name)
        if name in rules.conditions and n_arms > 2:
            yield ("rules", "stated", name), f"`treat_if` {two_arms}"
        elif name not in rules.stated and (why := _unsuited(catalogue()[name], study)):
            yield at, f"`{name}` {why}"
    for key, is_set in (("signs", bool(rules.signs)), ("max_share", rules.max_share < 1)):
        if is_set and n_arms > 2:
            yield ("rules", key), f"`{key}` {two_arms}"
    if rules.initial == "svm" and survival:
        yield ("rules", "initial"), "`svm` needs a continuous or binary outcome. Use `forest`"
    survival_settings: dict[Location, object] = {
        ("validation", "censoring"): study.validation.censoring != "auto",
        ("sensitivity", "censoring"): study.sensitivity.censoring,
        ("sensitivity", "horizon"): study.sensitivity.horizon,
    }
    for at, setting in survival_settings.items():
        if setting and not survival:
            yield at, f"this is for a survival outcome, and the study's is {study.outcome.type}"
