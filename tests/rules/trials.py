"""Simulated trials in which a marker decides who benefits."""

import numpy as np
import pandas as pd

QUICK = {"validation": {"repeats": 2, "folds": 2}}


def marker_trial(n=600, seed=0, effect=1.0):
    """The new arm gains `effect` where the marker is above 20, and loses as much elsewhere."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 9, n).round(),
            "weight": rng.normal(75, 12, n).round(1),
            "marker": (20 * rng.lognormal(0, 0.6, n)).round(2),
            "stage": rng.choice(["I", "II", "III"], n),
            "site": rng.choice(["north", "south", "west"], n),
            "arm": rng.choice(["usual", "new"], n),
        }
    )
    benefit = effect * np.where(table.marker > 20, 1, -1)
    return table.assign(y=0.03 * table.age + (table.arm == "new") * benefit + rng.normal(size=n))


def study(rules, **keys):
    return {
        "treatment": {"column": "arm", "control": "usual", "experimental": "new"},
        "outcome": {"type": "continuous", "column": "y", "better": "higher"},
        "covariates": ["age", "weight", "marker", "stage"],
        "rules": {"trees": 30} | rules,
        **QUICK,
        **keys,
    }


def stated(rule, **settings):
    return {"primary": "protocol", "stated": {"protocol": rule}} | settings


ABOVE_20 = {"treat_if": {"marker": {"above": 20}}}
