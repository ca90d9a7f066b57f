"""The unit that a file gives for a column, against the one that the study declares."""

import re

import numpy as np

from reportgen.intake.faults import Faults
from reportgen.intake.labels import fold_name
from reportgen.intake.table import Column, Table

_UNITS = {
    "seconds": "seconds?|secs?",
    "minutes": "minutes?|mins",
    "hours": "hours?|hrs?|h",
    "days": "days?|d",
    "weeks": "weeks?|wks?|w",
    "months": "months?|mos?|mths?|mons?",
    "years": "years?|yrs?|y",
    "kg": "kg|kilograms?",
    "g": "g|grams?",
    "lb": "lbs?|pounds",
    "mm": "mm",
    "cm": "cm",
    "inches": "inch(es)?",
    **{unit: unit.lower().replace("/", "[/ ]?") for unit in ("mg/dL", "mg/L", "mmol/L", "g/dL", "g/L")},
    "µmol/L": "[uµμ]mol[/ ]?l",
}


def units_in(text: str) -> set[str]:
    """The units that a heading gives. "Death within 30 days", "at Week 24" and "visits per year" give none."""
    text = re.sub(
        r"(?<=[A-Za-z])(?=[A-Z][a-z]{2})|(?<=[a-z]{3})(?=[A-Z])|(?<=[a-z])(?=(days|weeks|months|years)$)|"
        r"(?<=[A-Z])(?=(DAYS|WEEKS|MONTHS|YEARS)$)|_|(?<=\w)\.(?=\w)",
        " ",
        text,
    )
    text = re.sub(
        r"\d[\s-]*[a-z]+|\b(per|at|pack|life|person)[ -][a-z]+", "#", text.lower().replace("(s)", "s")
    )
    text = re.sub(r"[a-z]+ *\d", "#", text).strip()
    found = set()
    for unit, spelt in _UNITS.items():
        bracketed = rf"[(\[]\s*({spelt})\.?\s*[)\],;]"
        opening = rf"(^|\bin |[-–,:(\[] *){unit}\b(?!/)" if len(unit) > 2 else bracketed
        closing = rf"(^| )(?=\S\S)({spelt}) *[)\]]?$"
        if re.search(f"{bracketed}|{opening}|{closing}", text):
            found.add(unit)
    return found


def require_unit(column: Column, unit: str | None, whose: str, remedy: str, faults: Faults) -> None:
    """By the column's heading, its label, and its cell in a row of units. Units that are not known pass."""
    declared = units_in(f"({unit})") if unit else set()
    sources = {
        "its heading": column.name,
        "its label": column.label,
        "its row of units": column.unit and f"({column.unit})",
    }
    for source, text in sources.items():
        if declared and text and (named := units_in(text)) and not named & declared:
            faults.add(
                f"{column.place}: {whose} `unit` is {unit}, but {source} says {min(named)}. "
                + remedy.format(unit=min(named))
            )
            return


def require_adam_unit(column: Column, unit: str | None, table: Table, faults: Faults) -> None:
    """ADaM gives AVAL's unit in AVALU, or in the parameter's name."""
    declared = units_in(f"({unit})") if unit else set()
    if fold_name(column.name) != "aval" or not declared:
        return
    for name in ("AVALU", "PARAM"):
        if source := table.find(name):
            units = [units_in(f"({text})" if name == "AVALU" else text) for text in source.spellings]
            differs = np.array([bool(named) and not named & declared for named in units], dtype=bool)
            problem = f"the study's `unit` is {unit}, but the file says otherwise"
            faults.cells(source, differs[source.index], problem, "Set `unit` to the unit of the values.")
