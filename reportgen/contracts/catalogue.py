"""The learners that exist: one for each file in `learners/`.

A file's `ABOUT` and docstring are read without importing it, so that `check` never waits for the solvers.
"""

import ast
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from reportgen.contracts.base import Contract

OutcomeType = Literal["survival", "continuous", "binary"]


class Learner(Contract):
    label: str
    description: str
    """The file's docstring, which the report's methods repeat."""
    outcomes: list[OutcomeType] = Field(default=["survival", "continuous", "binary"])
    several_arms: bool = True
    needs_groups: bool = False
    linear: bool = True
    """Whether it searches only among linear rules, so that the ceiling bounds its gain."""
    weighs_burden: bool = False
    """Whether it allows for `min_benefit` itself. If not, its scores are cut anew."""
    asks_only_for_used: bool = False
    """Whether a new patient need bring only the covariates that the rule uses, and not all that it could."""
    rounds: bool = False
    """Whether its cut points are round numbers, which move a little when a covariate changes its unit."""
    compared: int | None = None
    """Its place among the rules that are compared by default, if it is one."""


@cache
def catalogue() -> dict[str, Learner]:
    """By name, which is the file's with hyphens for underscores."""
    files = sorted((Path(__file__).parents[1] / "learners").glob("[!_]*.py"))
    return {path.stem.replace("_", "-"): _declared_in(path) for path in files}


def _declared_in(path: Path) -> Learner:
    module = ast.parse(path.read_bytes())
    for statement in module.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="ABOUT")], value=about):
                description = " ".join((ast.get_docstring(module) or "").split())
                return Learner(description=description, **ast.literal_eval(about))
    raise TypeError(f"{path.name} is among the learners, but has no ABOUT.")
