"""The files that a simulation leaves."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from reportgen.contracts.base import Estimate
from reportgen.contracts.simulation import SimulationResults
from reportgen.contracts.study_report import Format
from reportgen.errors import OutputError
from reportgen.publish.files import json_bytes, sync_tree, writing
from reportgen.report.spreadsheet import write_csv
from reportgen.simulation import journal

_FILES = ("report.html", "report.pdf", "report.docx", "tables.docx", "results.csv", "results.json")
_FIGURES, _DRAFT = "figures", ".draft"
_COLUMNS = ("scenario", "n", "rule", "trials", "measure", "value", "monte_carlo_se", "lower", "upper")


def require_own_folder(folder: Path) -> None:
    """A simulation replaces its own earlier files, and nobody else's."""
    taken = [name for name in (*_FILES, _FIGURES, _DRAFT) if os.access(folder / name, os.F_OK)]
    if taken and not os.access(folder / journal.NAME, os.F_OK):
        raise OutputError(
            f"{folder} holds {taken[0]} but no {journal.NAME}, so a simulation would overwrite files that "
            "may not be its own. Choose another folder with --output."
        )


def write_outputs(results: SimulationResults, folder: Path, formats: Collection[Format]) -> None:
    """Every file is complete before any is moved into place, and none of an earlier plan is left."""
    from reportgen.report.writing import Source, write_document

    draft = folder / _DRAFT
    with writing(folder):
        shutil.rmtree(draft, ignore_errors=True)
        write_document(Source("simulation/report.html.j2", {"results": results}), draft, formats)
        (draft / "results.json").write_bytes(json_bytes(results))
        write_csv(draft / "results.csv", dict(zip(_COLUMNS, zip(*_rows(results), strict=True), strict=True)))
        sync_tree(draft)
        figures = {
            path.relative_to(top)
            for top in (folder, draft)
            for path in top.glob(f"{_FIGURES}/simulated-*.svg")
        }
        (folder / _FIGURES).mkdir(exist_ok=True)
        for name in (*figures, *map(Path, _FILES)):
            if (draft / name).exists():
                (draft / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
        shutil.rmtree(draft)


def _rows(results: SimulationResults) -> Iterator[tuple[object, ...]]:
    for cell in (*results.rules, *results.verdicts):
        measures = dict(cell)
        measures |= {f"verdict_{code}": share for code, share in measures.pop("codes", {}).items()}
        place = [measures.pop(key) for key in _COLUMNS[:4]]
        for name, figure in measures.items():
            if isinstance(figure, Estimate):
                yield *place, name, figure.value, figure.se, figure.lower, figure.upper
            elif figure is not None:
                yield *place, name, figure, None, None, None
