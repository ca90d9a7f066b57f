"""The sections of a study file that say where the data are, and what their columns mean."""

import codecs
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    Field,
)

from reportgen.contracts.forms import (
    Conflict,
    Labels,
    Name,
    Names,
    Range,
    Section,
    Text,
    Transform,
    repeated,
)
from reportgen.contracts.limits import MAX_ARMS

Dataset = Literal["gbsg2", "actg320", "veteran", "whas500", "flchain"]
Share = Annotated[float, Field(ge=0, le=1)]


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError(f"`{name}` is not an encoding. Try utf-8, cp1252 or shift_jis") from None
    return name


class Reading(Section):
    """How to read a file, where the file itself leaves doubt."""

    sheet: Name | None = None
    """A workbook's sheet. By default, the one that has the study's columns."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The text's encoding. UTF-8, UTF-16 and Western Windows text need none."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, for a file whose numbers all look like 1,234."""
    percent: Literal["shown", "stored"] | None = None
    """Whether a workbook's cell formatted as 57% is 57, as shown, or 0.57, as stored."""


class Source(Reading):
    """One file, a trial that scikit-survival ships, or a pair of ADaM files."""

    file: Name | None = None
    """A table with one row for each patient, relative to the study file."""
    dataset: Dataset | None = None
    """A data set that scikit-survival ships."""
    subjects: Name | None = None
    """The subject-level file, such as ADSL."""
    outcomes: Name | None = None
    """The outcome file, such as ADTTE, joined to `subjects` on `id`."""

    def conflicts(self) -> Iterator[Conflict]:
        if sum(map(bool, (self.file, self.dataset, self.subjects or self.outcomes))) > 1:
            yield (), "give one of `file`, `dataset`, or `subjects` with `outcomes`"
        elif bool(self.subjects) != bool(self.outcomes):
            yield (), "`subjects` and `outcomes` go together. For a single table, use `file`"


class Treatment(Section):
    """The arms that are compared. Patients in other arms are left out and counted."""

    column: Name
    """The column that holds each patient's arm."""
    control: Labels | None = None
    """The control arm's value, or a list of values to pool."""
    experimental: Labels | None = None
    """The experimental arm's value, or a list of values to pool."""
    arms: Annotated[list[Labels], Field(min_length=2, max_length=MAX_ARMS)] | None = None
    """Several arms, control first, in place of `control` and `experimental`."""
    propensity: Names = Field(default_factory=list)
    """Columns that predict the arm received. Without them, each arm's observed share is used."""
    randomised: bool | None = None
    """Whether the arms were assigned at random. Unless it is true, covariates that predict the arm adjust for it."""

    @property
    def n_arms(self) -> int:
        return len(self.arms) if self.arms else 2

    @property
    def arm_values(self) -> list[list[str]]:
        """Each arm's values, control first."""
        return self.arms or [self.control or [], self.experimental or []]

    def conflicts(self) -> Iterator[Conflict]:
        if self.arms and (self.control or self.experimental):
            yield ("arms",), "`arms` replaces `control` and `experimental`: give one or the other"
        elif not self.arms:
            for role in ("control", "experimental"):
                if getattr(self, role) is None:
                    yield (role,), f"name the value in `{self.column}` that marks the {role} arm"
        for value in repeated(value for arm in self.arm_values for value in arm):
            yield (), f"`{value}` is named twice. Each value belongs to one arm"
        for name in repeated(self.propensity):
            yield ("propensity",), f"`{name}` is named twice"


class Covariate(Section):
    """A baseline variable. Every setting is optional."""

    label: Text | None = None
    """Its name in the report. By default the file's variable label, or the column's name."""
    unit: Text | None = None
    """Its unit, for the report."""
    type: Literal["numeric", "categorical"] | None = None
    """By default numeric if the column holds numbers, and categorical if it holds text or labelled codes."""
    transform: Transform | None = None
    """`log` is the natural logarithm, of values above zero. `log1p` is that of the value plus 1, and allows zero."""
    range: Range | None = None
    """The least and greatest values allowed. Either may be null."""
    levels: Labels | None = None
    """The values allowed, which make it categorical. The first is the reference."""
    max_missing: Share | None = None
    """The greatest share of patients who may lack it, in place of `missing.max_share`."""
    at_baseline: bool | None = None
    """`true` says that it was known before treatment, although its ADaM name says otherwise."""

    @property
    def declared_type(self) -> Literal["numeric", "categorical"] | None:
        if self.levels:
            return "categorical"
        return self.type or ("numeric" if self.transform or self.range else None)

    def conflicts(self) -> Iterator[Conflict]:
        if self.declared_type == "categorical" and (self.transform or self.range or self.type == "numeric"):
            yield (), "`levels` are for a categorical covariate; `range` and `transform` for a numeric one"
        for level in repeated(self.levels or ()):
            yield ("levels",), f"`{level}` is named twice"


class Missing(Section):
    """Missing values. Patients with no arm, group or cluster are always left out and counted."""

    covariates: Literal["impute", "exclude", "stop"] = "impute"
    """For a missing covariate: fill it in from the training patients, leave the patient out, or stop."""
    codes: dict[Text, Labels] = Field(default_factory=dict)
    """Values that mean missing, by column, such as `{OCCODE: [0, 9]}`."""
    max_share: Share | None = None
    """The greatest share of patients who may lack the outcome, or any one covariate."""
