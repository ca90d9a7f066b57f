"""The section of a study file that shapes the documents."""

from typing import Annotated, Literal

from pydantic import Field

from reportgen.contracts.forms import Name, Section, Text, one_or_more

Format = Literal["html", "pdf", "docx"]


class Estimand(Section):
    """What the trial sets out to estimate."""

    population: Text | None = None
    """The patients that the question is about."""
    treatment: Text | None = None
    """The treatments that are compared."""
    variable: Text | None = None
    """The endpoint."""
    intercurrent_events: Text | None = None
    """How events after randomisation, such as a change of treatment, are handled."""
    summary: Text | None = None
    """The population-level summary."""


class Report(Section):
    """The formats, the page, and the author's own text."""

    formats: Annotated[list[Format], one_or_more(Format)] = Field(default=["html", "pdf"])
    """The formats to write."""
    edition: Literal["brief", "full"] = "full"
    """The brief is at most four pages. The full edition is the brief, and then an annex."""
    paper: Literal["letter", "a4"] = "letter"
    """The page size."""
    templates: Name | None = None
    """A folder of templates, or a stylesheet, that override the built-in ones."""
    estimand: Estimand = Field(default_factory=Estimand)
    """The attributes of ICH E9(R1), in the author's words."""
    data_cut: Text | None = None
    """The date or name of the data cut."""
    status: Text | None = None
    """A banner on every page, such as DRAFT."""
    numbering: Text = ""
    """A prefix for the numbers of tables and figures, such as `14.2.`."""
    interpretation: Text | None = None
    """The author's own Markdown."""
    patient_level: bool = False
    """Also write each patient's folds, weights and scores."""
