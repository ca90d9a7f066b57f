"""The report, drawn from `Results` alone. Its words are in `templates/`, and nothing here computes a statistic."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reportgen.contracts.checks import DataChecks
    from reportgen.contracts.results import Results
    from reportgen.contracts.study import Study


def require_formats(study: Study) -> None:
    """Raises StudyError now, rather than after the fitting, if the documents could not be made."""
    if "pdf" in study.report.formats:
        from reportgen.report.pdf import require_pango

        require_pango()
    if study.report.templates:
        from reportgen.report.templating import Templates

        Templates(study.locate(study.report.templates)).check()


def require_fonts(study: Study, checks: DataChecks, labels: Iterable[str]) -> None:
    """Raises StudyError if the PDF would show boxes for the study's words, or for labels from its data."""
    if "pdf" in study.report.formats:
        from reportgen.report.pdf import require_glyphs
        from reportgen.report.selection import resolved
        from reportgen.report.templating import STYLESHEET, Templates

        report = study.report.model_dump_json(exclude={"templates"})
        text = "".join([study.title, report, str(resolved(study)), checks.model_dump_json(), *labels])
        overrides = study.locate(study.report.templates) if study.report.templates else None
        require_glyphs(text, Templates(overrides).stylesheet(STYLESHEET))


def warm_up(study: Study) -> None:
    """Does what of `render` needs no results, so that it can run beside the fitting: imports, templates and fonts."""
    from reportgen.report import statistics, writing  # noqa: F401

    writing.rehearse(study.report.formats)
    study.model_dump()  # pydantic builds its serialisers on first use


def render(results: Results, folder: Path, *, templates: Path | None = None) -> dict[str, float]:
    """Writes the documents, `figures/` and `statistics.csv` into `folder`. Returns seconds by stage.

    `templates` is the sponsor's folder or stylesheet. The results' own path to it may no longer hold.
    """
    from reportgen.report.statistics import write_statistics
    from reportgen.report.text import isolated
    from reportgen.report.writing import Source, timed, write_document

    source = Source("report.html.j2", {"results": isolated(results)}, templates)
    seconds = write_document(source, folder, results.study.report.formats)
    with timed(seconds, "statistics"):
        write_statistics(results, folder / "statistics.csv")
    return seconds
