"""The study file: the settings of the analysis, and how its sections must agree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationInfo,
    field_validator,
)

from reportgen.contracts.filters import Filter, columns_of
from reportgen.contracts.forms import (
    Conflict,
    Labels,
    Location,
    Name,
    SafeName,
    Scalar,
    Section,
    Text,
    as_list,
    as_text,
    in_unit,
    repeated,
)
from reportgen.contracts.limits import MAX_ENCODED_COVARIATES, MAX_SECONDARY, MAX_SUBGROUPS
from reportgen.contracts.study_data import (
    Covariate,
    Missing,
    Reading,
    Share,
    Source,
    Treatment,
)
from reportgen.contracts.study_methods import (
    RuleName,
    Rules,
    Sensitivity,
    Validation,
    method_conflicts,
    rule_names,
)
from reportgen.contracts.study_outcomes import Outcome as Outcome
from reportgen.contracts.study_outcomes import Secondary
from reportgen.contracts.study_outcomes import SurvivalOutcome as SurvivalOutcome
from reportgen.contracts.study_report import Report

OutcomeType = Literal["survival", "continuous", "binary"]


class Target(Reading):
    """The population that the rule is for: its rows, or the figures of a baseline table."""

    file: Name | None = None
    """A table of the target's patients, with a column for each covariate."""
    means: dict[Text, float | dict[Text, Share]] = Field(default_factory=dict)
    """A numeric covariate's mean in its original units, or a map from a factor's levels to their shares."""
    sds: dict[Text, PositiveFloat] = Field(default_factory=dict)
    """Standard deviations, for numeric covariates that have a mean."""

    def conflicts(self) -> Iterator[Conflict]:
        if self.file and (self.means or self.sds):
            yield (), "give the target's rows in `file`, or its table in `means` and `sds`, but not both"
        elif not self.file and not self.means:
            yield (), "give the target's rows in `file`, or its table in `means`"
        for name in self.sds:
            if self.means and not isinstance(self.means.get(name), float):
                yield ("sds", name), f"a standard deviation needs the mean of `{name}` in `means`"
        for name, shares in self.means.items():
            # A published table's rounded shares can add up to a little more than 1.
            if isinstance(shares, dict) and not 0 < sum(shares.values()) <= 1.02:
                yield ("means", name), "the shares must add up to more than 0 and at most 1"


def _as_file(source: Any) -> Any:
    return {"file": source} if isinstance(source, str | PathLike) else source


def _as_covariates(covariates: Any) -> Any:
    """A name, a list of names and one-entry maps, or a map, as a map."""
    entries: list[tuple[Any, Any]] = []
    for item in as_list(covariates):
        entries += item.items() if isinstance(item, Mapping) else [(item, None)]
    names = [as_text(name) for name, _ in entries]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("each covariate is a column's name")
    if twice := repeated(names):
        raise ValueError(f"`{twice[0]}` is named twice")
    return {name: {} if keys is None else keys for name, (_, keys) in zip(names, entries, strict=True)}


_CovariateMap = dict[str, Covariate | None]


@dataclass(frozen=True)
class _Home:
    """Where a study was read from. It is no part of the study, so it is neither stored nor compared."""

    folder: Path = field(default_factory=Path.cwd, compare=False)


class Study(Section):
    """An analysis of one trial by reportgen."""

    title: Text = "Treatment rule analysis"
    """The report's title."""
    data: Annotated[Source, BeforeValidator(_as_file, json_schema_input_type=str | Source)] | None = None
    """The trial's data: a path, `{file, sheet, encoding}`, `{dataset}`, or `{subjects, outcomes}`."""
    id: Name | None = None
    """The column that identifies a patient. No patient may appear twice."""
    where: Filter = Field(default_factory=dict)
    """Keep only the rows that match, such as `{PARAMCD: OS, age: {at_least: 50}}`."""
    baseline_row: Filter | None = None
    """In a file with a row for each visit, the row that holds the arm and the covariates. It needs `id`."""
    treatment: Treatment
    """The arms that are compared."""
    outcome: Outcome
    """The outcome: survival, continuous or binary."""
    secondary: Annotated[dict[SafeName, Secondary], Field(max_length=MAX_SECONDARY)] = Field(
        default_factory=dict
    )
    """Other endpoints by name, each with the keys of `outcome`, and its own `weight`, `where` and `file`."""
    covariates: Annotated[
        dict[Name, Covariate],
        Field(min_length=1, max_length=MAX_ENCODED_COVARIATES),
        BeforeValidator(
            _as_covariates, json_schema_input_type=Scalar | list[Scalar | _CovariateMap] | _CovariateMap
        ),
    ]
    """The baseline columns that a rule may use: a list of names, or a map from each name to its settings."""
    value_labels: dict[Text, dict[Text, Name]] = Field(default_factory=dict)
    """Names for a column's codes, such as `{sex: {1: Male, 2: Female}}`."""
    distinct: dict[Text, Labels] = Field(default_factory=dict)
    """Labels that look like another of their column mistyped, but are not, such as `{country: Iceland}`."""
    missing: Missing = Field(default_factory=Missing)
    """What counts as missing, and what is done about it."""
    min_patients: PositiveInt | None = None
    """Stop if fewer patients than this can be analysed with a known outcome."""
    groups: Name | None = None
    """The column that names the centre, region or period."""
    clusters: Name | None = None
    """The column that ties patients who were randomised together, or are otherwise not independent."""
    subgroups: Annotated[dict[Name, Filter], Field(max_length=MAX_SUBGROUPS)] = Field(default_factory=dict)
    """Prespecified subgroups by name, such as `{Age 75 or more: {age: {at_least: 75}}}`."""
    target: Annotated[Target, BeforeValidator(_as_file, json_schema_input_type=str | Target)] | None = None
    """The population that the rule is for: `{file}` or `{means, sds}`."""
    rules: Rules = Field(default_factory=Rules)
    """The methods that learn a rule, and their settings."""
    validation: Validation = Field(default_factory=Validation)
    """How the rules are tested on held-out patients."""
    worthwhile_gain: PositiveFloat | None = None
    """The least gain from tailoring that would matter, in the outcome's units."""
    sensitivity: Sensitivity = Field(default_factory=Sensitivity)
    """The settings that are varied, to see whether the finding holds."""
    report: Report = Field(default_factory=Report)
    """The documents that a run writes."""
    output: Name = "reports"
    """The folder that runs are published in, relative to the study file."""

    _home: _Home = PrivateAttr(default_factory=_Home)

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        if isinstance(context, Mapping) and "folder" in context:
            self._home = _Home(context["folder"])

    @field_validator("sensitivity", mode="before")
    @classmethod
    def _horizons_in_unit(cls, keys: Any, info: ValidationInfo) -> Any:
        if not isinstance(keys, Mapping) or keys.get("horizon") is None:
            return keys
        outcome = info.data.get("outcome")
        unit = outcome.unit if isinstance(outcome, SurvivalOutcome) else "days"
        return {**keys, "horizon": [in_unit(horizon, unit) for horizon in as_list(keys["horizon"])]}

    def locate(self, path: str) -> Path:
        """A path of the study file, which is relative to that file."""
        return self._home.folder / path

    @property
    def rule_names(self) -> list[RuleName]:
        """The primary rule, then the others that are fitted."""
        return rule_names(self)

    @property
    def learns(self) -> bool:
        """Whether any rule is learned from these patients."""
        return not set(self.rule_names) <= set(self.rules.stated)

    @property
    def baseline(self) -> dict[str, Covariate]:
        """The covariates, then the other columns that model assignment or that a stated rule names."""
        named = [*self.treatment.propensity, *self.rules.condition_columns]
        others = [name for name in named if name not in self.covariates]
        return self.covariates | {name: Covariate() for name in others}

    @property
    def columns(self) -> list[str]:
        """Every column that the trial's data must have."""
        optional = [name for name in (self.id, self.groups, self.clusters) if name]
        names = [self.treatment.column, *self.outcome.columns, *self.baseline, *optional]
        for filter in (self.where, self.baseline_row, *self.subgroups.values()):
            names += columns_of(filter)
        elsewhere: list[str] = []
        for endpoint in self.secondary.values():
            (elsewhere if endpoint.file else names).extend([*endpoint.columns, *columns_of(endpoint.where)])
        described = [*self.missing.codes, *self.value_labels, *self.distinct]
        return list(dict.fromkeys([*names, *(name for name in described if name not in elsewhere)]))

    @property
    def files(self) -> dict[str, str]:
        """The path of each file that the study names, by its role among the inputs."""
        source = self.data or Source()
        paths = {"data": source.file, "subjects": source.subjects, "outcomes": source.outcomes}
        paths |= {f"secondary.{name}": endpoint.file for name, endpoint in self.secondary.items()}
        paths |= {f"rule.{name}": stated.file for name, stated in self.rules.stated.items()}
        paths["target"] = self.target.file if self.target else None
        return {role: path for role, path in paths.items() if path}

    def conflicts(self) -> Iterator[Conflict]:
        if self.data and self.data.subjects and not self.id:
            yield ("data",), "name the column that joins `subjects` to `outcomes`, such as `id: USUBJID`"
        if self.baseline_row and not self.id:
            yield ("baseline_row",), "name the column that ties a patient's rows, such as `id: record_id`"
        if self.baseline_row and self.data and self.data.subjects:
            yield (
                ("baseline_row",),
                "this is for a single file. `subjects` already has one row for each patient",
            )
        yield from self._role_conflicts()
        yield from self._secondary_conflicts()
        yield from method_conflicts(self)
        yield from self._covariate_conflicts()
        yield from self._scale_conflicts()

    def _secondary_conflicts(self) -> Iterator[Conflict]:
        for name in repeated(name.casefold() for name in self.secondary):
            yield ("secondary",), f"two endpoints are named `{name}`, but for their case. Rename one"
        for name, endpoint in self.secondary.items():
            if endpoint.file and not self.id:
                why = "name the column that joins this file to the patients, such as `id: USUBJID`"
                yield ("secondary", name, "file"), why

    def _scale_conflicts(self) -> Iterator[Conflict]:
        differences: dict[Location, float] = {
            ("worthwhile_gain",): self.worthwhile_gain or 0.0,
            ("rules", "min_benefit"): self.rules.min_benefit,
        }
        outcome = self.outcome
        for at, value in differences.items():
            if outcome.type == "binary" and value >= 1:
                yield (
                    at,
                    f"this is a difference in probability: for {value:g} percentage points, write {value / 100:g}",
                )
            elif outcome.type == "survival" and value >= outcome.horizon:
                yield (
                    at,
                    f"no difference can reach the horizon of {outcome.horizon:g}. Give it in {outcome.unit}",
                )

    def _role_conflicts(self) -> Iterator[Conflict]:
        roles = dict.fromkeys(self.outcome.columns, "the outcome")
        for name, endpoint in self.secondary.items():
            if not endpoint.file:
                roles = dict.fromkeys(endpoint.columns, f"the endpoint `{name}`") | roles
        if (arm := self.treatment.column) in roles:
            yield ("treatment", "column"), f"`{arm}` cannot be both the arm and {roles[arm]}"
        roles[arm] = "the arm"
        for name, members in self.subgroups.items():
            if not members:
                yield ("subgroups", name), "give a filter, such as `{age: {at_least: 75}}`"
            for column in set(columns_of(members)) & set(roles):
                why = f"`{column}` is {roles[column]}. A subgroup must be known before treatment is assigned"
                yield ("subgroups", name, column), why
        if self.clusters in roles:
            yield ("clusters",), f"`{self.clusters}` is {roles[self.clusters]}. Name the practice or school"
        if self.id:
            roles.setdefault(self.id, "the patients' identifier")
        uses: list[tuple[Location, str]] = [(("covariates", name), name) for name in self.covariates]
        uses += [(("treatment", "propensity", name), name) for name in self.treatment.propensity]
        uses += [(("groups",), self.groups)] if self.groups else []
        for rule, treat_if in self.rules.conditions.items():
            uses += [(("rules", "stated", rule, "treat_if", name), name) for name in columns_of(treat_if)]
        for at, name in uses:
            if name in roles:
                yield at, f"`{name}` is {roles[name]}, and would leak into the rule. Remove it here"

    def _covariate_conflicts(self) -> Iterator[Conflict]:
        rules, target = self.rules, self.target
        uses: list[tuple[Location, str]] = [(("rules", "signs", name), name) for name in rules.signs]
        uses += [(("rules", "adjust_only", name), name) for name in rules.adjust_only]
        uses += [(("target", "means", name), name) for name in (target.means if target else ())]
        if self.validation.shift:
            uses.append((("validation", "shift", "covariate"), self.validation.shift.covariate))
        for at, name in uses:
            if name not in self.covariates:
                yield at, f"`{name}` is not one of the covariates: {', '.join(list(self.covariates)[:20])}"
        for name in rules.signs:
            if name in rules.adjust_only:
                yield ("rules", "signs", name), f"`{name}` is in `adjust_only`, so it has no coefficient"
        if set(self.covariates) <= set(rules.adjust_only):
            yield ("rules", "adjust_only"), "at least one covariate must stay in the rule"
        for name, covariate in self.covariates.items():
            if covariate.levels:
                yield from self.type_conflicts(name, covariate.levels)

    def type_conflicts(self, name: str, levels: list[str] | None) -> Iterator[Conflict]:
        """The settings that a covariate cannot meet, given its levels (null if it is numeric)."""
        mean = self.target.means.get(name) if self.target else None
        if levels is None:
            if isinstance(mean, dict):
                yield ("target", "means", name), f"`{name}` is numeric: give its mean, not shares"
            return
        if name in self.rules.signs and len(levels) > 2:
            why = f"a sign needs a numeric or two-level covariate, and `{name}` has {len(levels)} levels"
            yield ("rules", "signs", name), why
        if self.validation.shift and self.validation.shift.covariate == name:
            why = f"`{name}` is categorical, and the split at the median needs a numeric covariate"
            yield ("validation", "shift", "covariate"), why
        if isinstance(mean, float):
            why = f"`{name}` is categorical: give its levels' shares, such as `{{{levels[-1]}: 0.4}}`"
            yield ("target", "means", name), why
