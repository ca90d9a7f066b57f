"""The paths in a study, which must not tie its results to one machine."""

import os
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from reportgen.contracts.base import Contract
from reportgen.contracts.study import Study
from reportgen.contracts.study_data import Reading, Source

if TYPE_CHECKING:
    from pandas import DataFrame


def with_data(study: Study, data: DataFrame | Path | None) -> Study:
    """The study as it would be written to name `data`. A frame has no name."""
    if data is None:
        return study
    source = None
    if isinstance(data, Path):
        reading = set(Reading.model_fields)
        options = study.data.model_dump(include=reading, exclude_none=True) if study.data else {}
        source = Source(file=str(data), **options)
    return study.model_copy(update={"data": source})


def portable(study: Study) -> Study:
    """With bare file names, and the default output folder."""
    return _map_paths(study, lambda path: PureWindowsPath(path).name or ".")  # It splits at either slash.


def relative_to(study: Study, folder: Path) -> Study:
    """With paths that lead from `folder`, and so still hold when the whole project is moved."""

    def from_folder(path: str) -> str:
        # Only the folder is resolved: a link's own name says what kind of file it is.
        located = study.locate(path)
        located = located.parent.resolve() / located.name
        if located.drive == folder.drive:  # No relative path leads to another of Windows' drives.
            located = Path(os.path.relpath(located, folder))
        return located.as_posix()

    return _map_paths(study, from_folder)


def anchored_at(study: Study, folder: Path) -> Study:
    """The inverse of `relative_to`."""
    return _map_paths(study, lambda path: os.path.normpath(folder / path))


def custom_templates(study: Study) -> Path | None:
    return study.locate(study.report.templates) if study.report.templates else None


def _map_paths(study: Study, change: Callable[[str], str]) -> Study:
    def mapped[Section: Contract](section: Section, *keys: str) -> Section:
        return section.model_copy(
            update={key: change(path) for key in keys if (path := getattr(section, key))}
        )

    return study.model_copy(
        update={
            "data": study.data and mapped(study.data, "file", "subjects", "outcomes"),
            "target": study.target and mapped(study.target, "file"),
            "secondary": {name: mapped(endpoint, "file") for name, endpoint in study.secondary.items()},
            "rules": study.rules.model_copy(
                update={"stated": {name: mapped(rule, "file") for name, rule in study.rules.stated.items()}}
            ),
            "report": mapped(study.report, "templates"),
            "output": Study.model_fields["output"].default,
        }
    )
