"""The data's faults, gathered so that the user sees them all at once."""

import numpy as np

from reportgen.arrays import Bools
from reportgen.errors import DataError
from reportgen.intake.table import Column
from reportgen.intake.wording import all_together, counted, shown

EXAMPLES = 5


def cite(column: Column, bad: Bools) -> str:
    """The first rows at fault, each with its value."""
    where = np.flatnonzero(bad)
    first = column.take(where[np.argsort(column.rows[where], kind="stable")[:EXAMPLES]])
    cells = [
        f"row {row} {f'has {shown(text)}' if text else 'is blank'}"
        for row, text in zip(first.rows, first.text.to_pylist(), strict=True)
    ]
    more = f", and {counted(len(where) - EXAMPLES, 'more row')}" if len(where) > EXAMPLES else ""
    return ", ".join(cells) + more


class Faults:
    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.problems: list[str] = []
        self._cited: set[tuple[str, bytes]] = set()

    def add(self, problem: str) -> None:
        self.problems.append(problem)

    def cells(self, column: Column, bad: Bools, problem: str, remedy: str) -> None:
        """A second fault in the very same cells only follows from the first, and is left out."""
        if bad.any() and (cells := (column.place, column.rows[bad].tobytes())) not in self._cited:
            self._cited.add(cells)
            self.add(f"{column.place}: {problem}: {cite(column, bad)}. {remedy}")

    def raise_any(self) -> None:
        if self.problems:
            raise DataError(all_together(self.subject, list(dict.fromkeys(self.problems))))
