"""What the author states: the estimand, and the interpretation."""

from collections.abc import Iterator

from reportgen.contracts.filters import in_words
from reportgen.contracts.results import Results
from reportgen.report.blocks import Block, Markdown, Paragraph, Row, Table
from reportgen.report.numbers import (
    counted,
)
from reportgen.report.wording import Wording, joined, quoted


def blocks(results: Results, words: Wording) -> Iterator[Block]:
    study, stated = results.study, results.study.report.estimand
    filters = in_words(study.where)
    attributes = [
        (
            "Population",
            stated.population,
            joined(counted(results.patients.analysed, "patient"), filters and f"for whom {filters}"),
        ),
        (
            "Treatment",
            stated.treatment,
            f"{study.treatment.column}: {words.control} (control), {', '.join(map(quoted, words.arms[1:]))}",
        ),
        ("Variable", stated.variable, results.checks.outcome_label),
        ("Intercurrent events", stated.intercurrent_events, "Arm and outcome as the data record them"),
        (
            "Population-level summary",
            stated.summary,
            f"The rule's gain over {words.comparator}, in {words.measure}",
        ),
    ]
    yield Table(
        "estimand",
        "The estimand's attributes",
        "As ICH E9(R1) lays them out.",
        ["Attribute", "As stated by the author", "As analysed"],
        [Row([name, text or "not stated", analysed]) for name, text, analysed in attributes],
        text_columns=3,
    )


def interpretation(results: Results, _words: Wording) -> Iterator[Block]:
    if text := results.study.report.interpretation:
        yield Paragraph("This section is the author's own text. It is not generated from the results.")
        yield Markdown(text)
