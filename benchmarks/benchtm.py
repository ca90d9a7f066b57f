"""The scenarios of benchtm (Sun and others, 2024), a benchmark of effect modification, as `Scenario`s.

A scenario's `draw` gives a `Cohort`, `study` its `Study`, `population` the true means, and `modifiers` the true
modifiers' names. The patients are benchtm's 15,000 synthetic ones, read from `shared/data/benchtm` beside the clone.
"""

import re
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from reportgen.arrays import Floats
from reportgen.simulation.scenarios.laws import Additive, Logistic, Surface, by_arm
from reportgen.simulation.scenarios.patients import Patients, spec
from reportgen.simulation.scenarios.scenario import Scenario, Setting

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "benchtm"


@cache
def patients() -> Patients:
    table = pd.read_csv(FOLDER / "covariates.csv")
    specs = []
    for name in table.columns:
        if pd.api.types.is_numeric_dtype(table[name]):
            specs.append(spec(name))
        else:
            table[name], levels = pd.factorize(table[name], sort=True)
            specs.append(spec(name, list(levels)))
    values = table.to_numpy(float)
    return Patients(tuple(specs), lambda n, rng: values[rng.choice(len(values), n, replace=n > len(values))])


def _names_in(formula: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"X\d+", formula)))


def _surface(formula: str) -> Surface:
    """benchtm's formulas are in R's syntax, which Python shares as far as they go."""

    def surface(x: Floats) -> Floats:
        columns = {
            each.name: np.array(each.levels)[column.astype(int)] if each.levels else column
            for each, column in zip(patients().specs, x.T, strict=True)
            if each.name in _names_in(formula)
        }
        return np.asarray(eval(formula, {"__builtins__": {}, "pnorm": ndtr}, columns), float)

    return surface


def scenarios(outcome: Literal["continuous", "binary"] = "continuous", b1_rel: float = 2) -> list[Scenario]:
    """The four of that outcome and strength of modification: 0, 0.5, 1, 1.5 or 2. A higher outcome is better."""
    table = pd.read_csv(FOLDER / "scenarios.csv")
    rows = table[(table["type"] == outcome) & (table["b1_rel"] == b1_rel)].to_dict("records")
    found = []
    for number, row in enumerate(rows, 1):
        benefit = f"{row['b0']} + {row['b1']} * ({row['pred']})"
        link = by_arm(_surface(row["prog"]), _surface(benefit))
        law = Additive(link) if outcome == "continuous" else Logistic(link)
        found.append(
            Scenario(
                f"benchtm-{outcome}-{number}-{b1_rel:g}",
                f"The benefit is {benefit}, on the link's scale.",
                outcome,
                Setting(patients(), law),
                modifiers=_names_in(row["pred"]) if b1_rel else (),
            )
        )
    return found
