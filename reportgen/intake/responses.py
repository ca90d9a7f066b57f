"""Each patient's outcome."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cautions import Caution
from reportgen.contracts.cohort import Endpoint
from reportgen.contracts.data_schema import Measure, Variable
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.study_outcomes import Outcome, SurvivalOutcome
from reportgen.intake.events import read_events
from reportgen.intake.faults import Faults
from reportgen.intake.labels import fold_name
from reportgen.intake.numbers import read_numbers
from reportgen.intake.readers.meaning import in_unit, report_flaws
from reportgen.intake.table import Table
from reportgen.intake.validate import validate

_UNITS = {
    "hours": "hours?|hrs?|h",
    "days": "days?|d",
    "weeks": "weeks?|wks?|w",
    "months": "months?|mos?|mths?|mons?",
    "years": "years?|yrs?|y",
}


_CHANGES = {"chg": "Change from baseline in", "pchg": "Percent change from baseline in"}


@dataclass
class Responses:
    label: str
    missing: Bools  # (n,)
    numbers: Floats | None = None  # (n,) the time or the measurement
    event: Bools | None = None  # (n,)
    competing: Bools | None = None  # (n,)
    notes: list[str] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)

    def spread(self, places: Ints, n_patients: int) -> Self:
        """Among more patients, the rest of whom have no outcome."""

        def among(values: Any, gap: float) -> Any:
            if values is None:
                return None
            everyone = np.full(n_patients, gap, dtype=values.dtype)
            everyone[places] = values
            return everyone

        return replace(
            self,
            missing=among(self.missing, True),
            numbers=among(self.numbers, np.nan),
            event=among(self.event, False),
            competing=among(self.competing, False),
        )

    def endpoint(self, keep: Bools) -> Endpoint:
        response = self.event if self.numbers is None else self.numbers
        assert response is not None
        is_known = ~self.missing
        event = None if self.numbers is None or self.event is None else self.event & is_known
        competing = None if self.competing is None else self.competing & is_known
        return Endpoint(np.where(is_known, response, np.nan), event, competing).take(keep)


def read_responses(outcome: Outcome, table: Table, faults: Faults, at: str = "outcome") -> Responses:
    """`at` is where the study defines this outcome."""
    for name in outcome.columns:
        report_flaws(table[name], faults)
    responses = Responses(outcome.label or _label(outcome, table), np.zeros(len(table), dtype=bool))
    if outcome.type != "binary":
        column = in_unit(table[outcome.columns[0]], outcome.unit, faults)
        numbers = read_numbers(column, faults)
        responses.numbers, responses.missing = numbers.values, numbers.missing
        responses.notes += numbers.notes
        low, high = outcome.range or (None, None)
        measure = Measure(max(low or 0, 0) if outcome.type == "survival" else low, high)
        validate({column.name: (column, Variable(measure, numbers.values, numbers.missing))}, faults)
    if outcome.type == "survival":
        _require_unit(outcome, table, faults)
    if outcome.type != "continuous":
        events = read_events(outcome.coding, table, faults, is_survival=outcome.type == "survival", at=at)
        responses.event, responses.competing = events.event, events.competing
        responses.missing = responses.missing | events.missing
        responses.notes += events.notes
        responses.cautions += events.cautions
    return responses


def _label(outcome: Outcome, table: Table) -> str:
    """In ADaM, the name of the parameter says more than that of the column."""
    first, parameter = table[outcome.columns[0]], table.find("PARAM")
    name = fold_name(first.name)
    if name in ("aval", "avalc", *_CHANGES) and parameter and parameter.counts.min() >= LEAST_SHOWN:
        measured, *others = parameter.spellings
        if measured and not others:
            return f"{_CHANGES.get(name, '')} {measured}".strip()
    return first.label or outcome.columns[0]


def _require_unit(outcome: SurvivalOutcome, table: Table, faults: Faults) -> None:
    """ADaM gives AVAL's unit in AVALU, or in the parameter's name."""
    if fold_name(outcome.time) != "aval":
        return
    for name in ("AVALU", "PARAM"):
        if column := table.find(name):
            units = [_units_in(f"({text})" if name == "AVALU" else text) for text in column.spellings]
            differs = np.array([bool(named) and outcome.unit not in named for named in units], dtype=bool)
            problem = f"the study's `unit` is {outcome.unit}, but the file says otherwise"
            faults.cells(column, differs[column.index], problem, "Set `unit` to the unit of the times.")


def _units_in(text: str) -> set[str]:
    """The units that it gives for a time. "Death within 30 days" and "at Week 24" give none."""
    text = re.sub(r"\d[\s-]*[a-z]+", "#", text.lower().replace("(s)", "s"))
    text = re.sub(r"[a-z]+ *\d", "#", text)
    return {
        unit
        for unit, spelt in _UNITS.items()
        if re.search(rf"[(\[]\s*({spelt})\.?\s*[)\],;]|(^|\bin |[-–,:(\[] *){unit}\b|\b{unit} *[)\]]?$", text)
    }
