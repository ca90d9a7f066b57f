"""Hashes that decide how much of an earlier run still holds."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from reportgen.contracts.checks import Input
from reportgen.contracts.manifest import Rendering
from reportgen.contracts.results import Results
from reportgen.contracts.study import Study
from reportgen.contracts.study_report import Format
from reportgen.publish.files import hash_file, hash_folder, hash_json
from reportgen.resources import shipped_folder
from reportgen.version import __version__

DOCUMENT_LIBRARIES = ("fonttools", "jinja2", "markdown-it-py", "matplotlib", "python-docx", "weasyprint")
PRESENTATION = frozenset({"title", "report"})


def analysis_settings(study: Study) -> dict[str, JsonValue]:
    """The settings that can move a number. Files count by their bytes, so their names are left out."""
    exclude: dict[str, Any] = {
        "data": {"file", "subjects", "outcomes"},
        "target": {"file"},
        "rules": {"stated": {"__all__": {"file"}}},
        "outcome": {"horizon_as_typed"},
        "secondary": {"__all__": {"file", "horizon_as_typed"}},
    }
    return study.model_dump(mode="json", exclude=exclude | dict.fromkeys([*PRESENTATION, "output"], True))


@cache
def code_key(without: frozenset[str] = frozenset()) -> str:
    """Two installs from git can differ and still share a version number. `without` names files and folders."""
    package = Path(__file__).parents[1]
    names = (path.relative_to(package) for path in package.rglob("*.py"))
    return hash_json(
        {name.as_posix(): hash_file(package / name) for name in names if without.isdisjoint(name.parts)}
    )


def analysis_key(study: Study, inputs: Sequence[Input], versions: dict[str, str]) -> str:
    tables = [(table.role, table.sha256) for table in inputs]
    # The covariates' order is the tables' order, and sorted keys would hide it.
    return hash_json([analysis_settings(study), list(study.covariates), tables, versions, code_key()])


def rendering_of(formats: Sequence[Format], custom: Path | None, output: Path) -> Rendering:
    templates = hash_folder(shipped_folder("templates"))
    if custom and custom.is_dir():
        found = hash_folder(custom.resolve(), skip=output)
        templates |= {f"custom/{name}": digest for name, digest in found.items()}
    elif custom and (digest := hash_file(custom)):
        templates[f"custom/{custom.name}"] = digest
    versions = {"reportgen": __version__} | {name: version(name) for name in DOCUMENT_LIBRARIES}
    return Rendering(formats=list(formats), templates=templates, versions=versions)


def findings_key(results: Results) -> str:
    """Equal for two runs that show the same findings, whatever their labels, row order or last digits."""

    def rounded(*numbers: float | None) -> list[str]:
        return ["" if number is None else f"{round(number, 12) + 0.0:.6g}" for number in numbers]

    verdict = results.verdict
    rules = {
        name: [
            rounded(rule.value),
            sorted(rounded(*(term.standardised for equation in rule.equations for term in equation.terms))),
        ]
        for name, rule in results.rules.items()
    }
    arms = [[arm.n, arm.events, rounded(arm.mean)] for arm in results.arms]
    # Hazard ratios use all follow-up, so a new cut can move them and nothing else.
    ratios = rounded(*(one.hazard_ratio.value for one in results.overall.contrasts if one.hazard_ratio))
    return hash_json(
        [arms, ratios, verdict.code, verdict.rule, rounded(verdict.gain, verdict.lower, verdict.upper), rules]
    )
