"""The report, drawn from `Results` alone. Nothing here computes a statistic."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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


def render(results: Results, folder: Path, *, templates: Path | None = None) -> dict[str, float]:
    """Writes the documents, `figures/` and `statistics.csv` into `folder`. Returns seconds by stage.

    `templates` is the sponsor's folder or stylesheet. The results' own path to it may no longer hold.
    """
    from reportgen.report.outline import compose
    from reportgen.report.statistics import write_statistics
    from reportgen.report.writing import timed, write_document

    seconds: dict[str, float] = {}
    with timed(seconds, "figures"):
        document = compose(results)
    seconds |= write_document(
        document,
        folder,
        results.study.report.formats,
        template="report.html.j2",
        context={"results": results},
        overrides=templates,
    )
    with timed(seconds, "statistics"):
        write_statistics(results, folder / "statistics.csv")
    return seconds
