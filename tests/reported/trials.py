"""Simulated trials with strong, known effects. A column `truth: ARM` holds each patient's mean under that arm.

`RandomState` draws the same numbers in every release of numpy, so R's figures for these data stay valid.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

TWO_ARMS = {"column": "arm", "control": "old", "experimental": "new"}
HIGHER = {"type": "continuous", "column": "y", "better": "higher"}
LOWER = {"type": "continuous", "column": "y", "better": "lower"}
HORIZON = 24


def study_of(outcome, covariates, primary="q-learning", compare=(), rules=None, validation=None, **keys):
    """Two arms, few trees, one repeat and no sensitivity analyses, unless the keys say otherwise."""
    return {
        "treatment": TWO_ARMS,
        "outcome": outcome,
        "covariates": covariates,
        "rules": {"primary": primary, "compare": list(compare), "trees": 30} | (rules or {}),
        "validation": {"repeats": 1} | (validation or {}),
        "sensitivity": {"robustness": [], "nu": [], "rho": []},
        "report": {"patient_level": True, "formats": ["html"]},
    } | keys


def changed(study, section, **keys):
    return study | {section: study[section] | keys}


def allocate(rng, **sizes):
    return rng.permutation(np.repeat(list(sizes), list(sizes.values())))


def with_truth(data, **means):
    """Also `expected`: the mean under the arm received."""
    data = data.assign(**{f"truth: {arm}": mean for arm, mean in means.items()})
    return data.assign(
        expected=np.select([data.arm == arm for arm in means], [data[f"truth: {a}"] for a in means])
    )


def measured(data, rng, noise):
    return data.assign(y=data.expected + rng.normal(0, noise, len(data)))


def pressure():
    """Lower is better, and allocation is 2:1. The new arm suits the old and those in stage III."""
    rng, n = np.random.RandomState(1), 900
    data = pd.DataFrame(
        {
            "arm": allocate(rng, old=300, new=600),
            "weight": rng.normal(80, 12, n).round(1),
            "age": rng.normal(60, 10, n).round(2),
            "stage": rng.choice(["I", "II", "III"], n, p=[0.3, 0.45, 0.25]),
            "marker": rng.lognormal(1, 0.5, n).round(3),
            "smoker": rng.binomial(1, 0.3, n),
        }
    )
    old = 140 + 0.5 * (data.age - 60) + 4 * data.smoker
    benefit = 6 + 0.8 * (data.age - 60) + 6 * (data.stage == "III") - 5 * (np.log(data.marker) - 1)
    data = measured(with_truth(data, old=old, new=old - benefit), rng, noise=3)
    data.loc[rng.rand(n) < 0.15, "weight"] = np.nan
    covariates = {
        "weight": {},
        "age": {"unit": "years"},
        "stage": {"levels": ["I", "II", "III"]},
        "marker": {"transform": "log"},
        "smoker": {},
    }
    return data, study_of(LOWER, covariates, compare=["mild-tuned", "owl"], validation={"repeats": 3})


def doses():
    """Three arms, each best for some. `high` has the best mean, but control leads once it is charged for."""
    rng, n = np.random.RandomState(2), 900
    data = pd.DataFrame(
        {"arm": allocate(rng, none=360, low=240, high=300), "x": rng.normal(size=n), "z": rng.normal(size=n)}
    )
    none = 20 + 2 * data.z
    data = with_truth(data, none=none, low=none - 1 - 4 * data.x, high=none + 1 + 4 * data.x + data.z)
    study = study_of(
        HIGHER,
        ["x", "z"],
        "mild-tuned",
        ["q-learning"],
        rules={"min_benefit": 2.5},
        validation={"repeats": 2, "folds": 3},
        treatment={"column": "arm", "arms": ["none", "low", "high"]},
    )
    return measured(data, rng, noise=1), study


def relapse():
    """A bad event. The new arm lowers its risk where x is above about −0.6."""
    rng, n = np.random.RandomState(3), 1200
    data = pd.DataFrame(
        {"arm": allocate(rng, old=700, new=500), "x": rng.normal(size=n), "z": rng.normal(size=n)}
    )
    old = 0.5 * data.z + data.x
    data = with_truth(data, old=expit(old), new=expit(old - 1.5 - 2.5 * data.x))
    outcome = {"type": "binary", "event": {"y": 1}, "better": "lower"}
    study = study_of(outcome, ["x", "z"], rules={"min_benefit": 0.05}, validation={"repeats": 2})
    return data.assign(y=(rng.rand(n) < data.expected).astype(int)), study


def survival():
    """Exponential times in half months, so with ties. The new arm is censored faster."""
    rng, n = np.random.RandomState(4), 1000
    data = pd.DataFrame(
        {"arm": allocate(rng, old=450, new=550), "x": rng.normal(size=n), "z": rng.normal(size=n)}
    )
    old = np.exp(0.3 * data.z) / 14
    rates = {"old": old, "new": old * np.exp(-0.7 - 1.2 * data.x)}
    months = np.arange(0, HORIZON, 0.5)
    data = with_truth(
        data, **{arm: np.exp(-np.outer(rate, months)).sum(axis=1) / 2 for arm, rate in rates.items()}
    )
    new = data.arm == "new"
    death = np.ceil(2 * rng.exponential(1 / np.where(new, rates["new"], old))) / 2
    leaving = np.ceil(2 * np.minimum(rng.exponential(np.where(new, 40, 70)), 60)) / 2
    data = data.assign(time=np.minimum(death, leaving), died=(death <= leaving).astype(int))
    outcome = {"type": "survival", "time": "time", "unit": "months", "event": {"died": 1}, "horizon": HORIZON}
    study = study_of(outcome, ["x", "z"], "cox", validation={"repeats": 2, "censoring": "km"})
    return data, changed(study, "sensitivity", horizon=[12], censoring=["km", "cox"])


def linear(benefit, n=600, seed=5, noise=1.0):
    """Higher is better. x and z are standard normal, and `benefit` is a function of x."""
    rng = np.random.RandomState(seed)
    data = pd.DataFrame(
        {"arm": allocate(rng, old=n // 2, new=n // 2), "x": rng.normal(size=n), "z": rng.normal(size=n)}
    )
    old = 10 + 2 * data.z
    return measured(with_truth(data, old=old, new=old + benefit(data.x)), rng, noise)
