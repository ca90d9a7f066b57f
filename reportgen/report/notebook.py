"""Results for a notebook: a short repr, an HTML display, and the report's tables and figures by name."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from reportgen.contracts import results
from reportgen.errors import StudyError

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from reportgen.report.document import Document, Exhibit, Table

_SPREAD = re.compile(r"\s*\((95% CI|split SD)\)")


class Results(results.Results):
    """Every number of the report, as `results.json` holds them."""

    def to_frame(self, name: str) -> DataFrame:
        """The report's table of this name. Its numbers are unrounded, in the table's units, one to a column."""
        return _frame(_named(self._document().tables, name, "table"))

    def plot(self, name: str) -> Figure:
        """The report's figure of this name, whole."""
        from reportgen.report.style import with_fallback_fonts

        return with_fallback_fonts(_named(self._document().figures, name, "figure").draw(math.inf)[0])

    def _document(self) -> Document:
        from reportgen.report.writing import Source

        report = self.study.report.model_copy(update={"edition": "full"})
        whole = self.model_copy(update={"study": self.study.model_copy(update={"report": report})})
        return Source("report.html.j2", {"results": whole}).compose("none")[0]

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        yield None, self.study.title
        yield "verdict", self.verdict.code
        yield "patients", self.patients.analysed
        yield "arms", [arm.label for arm in self.arms]
        yield "rules", list(self.rules)

    def _repr_html_(self) -> str:
        return display("results", document=self._document())


def display(kind: str, **variables: object) -> str:
    """A fragment of HTML, from templates/notebook/."""
    from reportgen.report.templating import Templates

    return Templates().render(f"notebook/{kind}.html.j2", {"medium": "screen", **variables})


def _named[Found: Exhibit](exhibits: Sequence[Found], name: str, kind: str) -> Found:
    for exhibit in exhibits:
        if exhibit.key == name:
            return exhibit
    names = ", ".join(exhibit.key for exhibit in exhibits)
    raise StudyError(f"This report has no {kind} named {name!r}. Its {kind}s are: {names}.")


def _frame(table: Table) -> DataFrame:
    import pandas as pd

    from reportgen.report.numbers import NE, NOT_APPLICABLE, Shown

    names = [" ".join(_SPREAD.sub("", column.split("\nN = ")[0]).split()) for column in table.columns]
    records, group = [], None
    columns: list[dict[str, None]] = [{} for _ in names]
    for row in table.rows:
        if row.style == "group":
            group = row.cells[0]
            continue
        record: dict[str, object] = {"Under": group} if row.style == "indent" else {}
        group = group if row.style == "indent" else row.cells[0]
        for index, (name, cell) in enumerate(zip(names, row.cells, strict=True)):
            own: dict[str, Any] = {name: str(cell)}
            if isinstance(cell, Shown):
                own = {name if part == "value" else f"{name} {part}": n for part, n in cell.numbers.items()}
            elif index >= table.text_columns and cell in (NE, NOT_APPLICABLE, ""):
                own = {}
            record |= own
            columns[index] |= dict.fromkeys(own)
        records.append(record)
    order = ["Under"] * any("Under" in record for record in records)
    order += [part for name, parts in zip(names, columns, strict=True) for part in parts or [name]]
    return pd.DataFrame(records, columns=order)
