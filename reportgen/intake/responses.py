"""Each patient's outcome."""

import re
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.cautions import Caution
from reportgen.contracts.study import Study
from reportgen.contracts.study_data import SurvivalOutcome
from reportgen.intake.events import Coding, read_events
from reportgen.intake.faults import Faults
from reportgen.intake.labels import fold_name
from reportgen.intake.numbers import read_numbers
from reportgen.intake.readers.meaning import in_unit
from reportgen.intake.table import Table

_UNITS = {
    "hours": "hours?|hrs?|h",
    "days": "days?|d",
    "weeks": "weeks?|wks?|w",
    "months": "months?|mos?|mths?|mons?",
    "years": "years?|yrs?|y",
}


@dataclass
class Responses:
    label: str
    missing: Bools  # (n,)
    numbers: Floats | None = None  # (n,) the time or the measurement
    event: Bools | None = None  # (n,)
    notes: list[str] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)


def read_responses(study: Study, table: Table, faults: Faults) -> Responses:
    outcome = study.outcome
    first = table[outcome.columns[0]]
    parameter = table.find("PARAM") if fold_name(first.name) in ("aval", "avalc", "chg", "pchg") else None
    from_file = parameter.spellings[0] if parameter and len(parameter.spellings) == 1 else first.label
    responses = Responses(outcome.label or from_file or outcome.columns[0], np.zeros(len(first), dtype=bool))
    if outcome.type != "binary":
        numbers = read_numbers(in_unit(first, outcome.unit, faults), faults)
        responses.numbers, responses.missing = numbers.values, numbers.missing
        responses.notes += numbers.notes
    if outcome.type == "continuous":
        return responses
    if outcome.type == "binary":
        coding = Coding("event", outcome.event, "no_event", outcome.no_event or {})
    else:
        _require_unit(outcome, table, faults)
        event, censored = outcome.event or {}, outcome.censored or {}
        coding = Coding("event", event, "censored", censored)
        if len(censored) > len(event):
            coding = Coding("censored", censored, "event", event)
    events = read_events(coding, table, faults)
    responses.event, responses.missing = events.event, responses.missing | events.missing
    responses.notes += events.notes
    responses.cautions += events.cautions
    return responses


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
