"""`manifest.json`: what a run was made from, and what it holds. Also the record of a run that failed."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, JsonValue

from reportgen.contracts.base import FORMAT, Contract, FormatVersion
from reportgen.contracts.checks import Input
from reportgen.contracts.study_report import Format

DATA_SHRANK = "data-shrank"
"""The one refusal that `--allow` lifts."""

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
# No part is empty or starts with a dot, so the path cannot leave the run's folder.
InnerPath = Annotated[str, Field(pattern=r"^[^./\\:][^/\\:]*(/[^./\\:][^/\\:]*)*$")]


class Rendering(Contract):
    """What turned the results into documents."""

    formats: list[Format]
    templates: dict[str, Sha256]
    """The built-in files, and under `custom/` the sponsor's."""
    versions: dict[str, str]


class Extent(Contract):
    """How much the data held, by which a later cut is judged."""

    endpoint: str | None = None
    """A secondary endpoint's name. Null for the outcome."""
    arm: str | None = None
    """Null for all arms together."""
    patients: int
    """Those whose outcome is known."""
    events: int | None = None
    follow_up: float | None = None
    """The sum of their times."""


class Manifest(Contract):
    format: FormatVersion = FORMAT
    created: AwareDatetime
    action: Literal["fitted", "rendered"]
    """`rendered` where the numbers come from the earlier run `fitted_in`."""
    fitted_in: str | None = None
    inputs: list[Input]
    outputs: dict[InnerPath, Sha256]
    pending: dict[InnerPath, Sha256] = Field(default_factory=dict)
    """Documents that `render` is putting in place. Until it finishes, a file may have either hash."""
    study_sha256: Sha256 | None = None
    """Of the study file, where the run was given one."""
    study: dict[str, JsonValue]
    """As it was given, with paths relative to the run's folder."""
    settings: dict[str, JsonValue]
    """With every default filled in as it was used."""
    seed: int
    versions: dict[str, str]
    code: Sha256
    """Of reportgen's source files."""
    analysis: Sha256
    """Of all that can move a number: the inputs, the analysis settings, the versions and the code."""
    rendering: Rendering
    arms: list[str]
    looks: list[Sha256]
    """A hash of the findings of each different analysis of this trial in the folder, oldest first."""
    extents: list[Extent] = Field(default_factory=list)
    timings: dict[str, float]
    """Seconds, by stage."""
    checksum: str = ""
    """The SHA-256 of the other fields, as compact JSON with sorted keys. It shows damage, not forgery."""


class Failure(Contract):
    """One line of `failures.jsonl`."""

    format: FormatVersion = FORMAT
    started: AwareDatetime
    status: int | None
    """The exit status. Null where the run was stopped from outside."""
    message: str
