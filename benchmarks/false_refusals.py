"""How often intake refuses clean data, and how often it finds the faults that it looks for.

    python benchmarks/false_refusals.py [TRIALS [SEED]]

The trials are simulated, in shapes that merely look odd: skewed costs, counts, coarse scales, real 99s, ceilings,
few distinct rows, sorted files. The public trials of ../shared/data follow, with every baseline column.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen import DataError
from reportgen.intake import load_cohort, load_study

DATA = Path(__file__).parents[2] / "shared" / "data"
type Draw = Callable[[np.random.Generator, int], np.ndarray]

MEASURES: dict[str, Draw] = {
    "age": lambda r, n: r.normal(r.uniform(45, 75), 11, n).round().clip(18),
    "old_age": lambda r, n: r.integers(65, 100, n),
    "top_coded_age": lambda r, n: r.normal(82, 9, n).round().clip(50, 99),
    "cost": lambda r, n: r.lognormal(r.uniform(4, 10), r.uniform(0.5, 2), n).round(r.choice([0, 2])),
    "cost_or_zero": lambda r, n: (r.lognormal(7, 1.2, n) * (r.random(n) < 0.7)).round(),
    "heavy_tail": lambda r, n: (r.standard_t(2, n) * 4).round(r.choice([0, 1])),
    "count": lambda r, n: r.poisson(r.uniform(0.5, 6), n),
    "spread_count": lambda r, n: r.negative_binomial(r.uniform(0.3, 2), r.uniform(0.05, 0.5), n),
    "likert": lambda r, n: r.integers(1, r.choice([6, 8, 10]), n),
    "pain": lambda r, n: r.binomial(10, r.uniform(0.2, 0.8), n),
    "karnofsky": lambda r, n: 100 - 10 * r.binomial(6, 0.25, n),
    "saturation": lambda r, n: (100 - r.gamma(2, 1.5, n)).round(),
    "percentile": lambda r, n: r.integers(1, 100, n),
    "change": lambda r, n: r.normal(r.uniform(-2, 3), r.uniform(1, 4), n).round(),
    "weight": lambda r, n: r.lognormal(4.35, 0.2, n).round(r.choice([0, 1])),
    "platelets": lambda r, n: r.normal(250_000, 60_000, n).round(),
    "dose": lambda r, n: r.choice([0, 33, 66, 99], n),
    "marker": lambda r, n: r.normal(0, 1, n),
}
COARSE: dict[str, Draw] = {
    "sex": lambda r, n: r.choice(["F", "M"], n),
    "smoker": lambda r, n: r.binomial(1, r.uniform(0.05, 0.5), n),
    "stage": lambda r, n: r.choice(["I", "II", "IIa", "IIb", "III", "IV"], n),
    "subtype": lambda r, n: r.choice(["PACS", "TACS", "LACS", "POCS"], n),
    "pressure": lambda r, n: r.choice(["Hypertension", "Hypotension", "Normal"], n),
    "ecog": lambda r, n: r.binomial(3, 0.25, n),
}
ARMS = [("Placebo", "Drug"), ("Arm A", "Arm B"), ("0", "1"), ("10 mg", "100 mg"), ("CHOP", "R-CHOP")]


def clean_trial(rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
    n = int(rng.choice([40, 80, 150, 300, 600, 2_000]))
    shapes = COARSE if rng.random() < 0.2 else MEASURES | COARSE
    names = rng.choice(list(shapes), rng.integers(1, 7), replace=False).tolist()
    frame = pd.DataFrame({name: shapes[name](rng, n) for name in names})
    if rng.random() < 0.3:
        frame = frame.mask(rng.random(frame.shape) < rng.uniform(0, 0.3))
    arms = ARMS[rng.integers(len(ARMS))]
    share = rng.choice([0.5, 0.67, 0.8])
    frame["arm"] = np.take(arms, rng.permutation(n) < share * n)
    kind = rng.choice(["continuous", "binary", "survival"])
    outcome: dict[str, Any] = {"type": kind, "better": "higher"}
    if kind == "continuous":
        frame["y"] = MEASURES[rng.choice(list(MEASURES))](rng, n)
        outcome["column"] = "y"
    elif kind == "binary":
        frame["y"] = rng.binomial(1, rng.uniform(0.1, 0.6), n)
        outcome["event"] = {"y": 1}
    else:
        scale = rng.choice([6, 30, 400])
        time, end = (
            rng.exponential(scale, n),
            np.minimum(rng.exponential(4 * scale, n), rng.uniform(1, 4) * scale),
        )
        frame["y"], frame["died"] = np.minimum(time, end).round(rng.choice([0, 1])), (time < end).astype(int)
        outcome = {"type": kind, "time": "y", "unit": "days", "event": {"died": 1}, "horizon": scale}
    if rng.random() < 0.2:
        frame.loc[rng.random(n) < rng.uniform(0, 0.3), "y"] = np.nan
    study = {"treatment": {"column": "arm", "arms": arms}, "outcome": outcome, "covariates": names}
    if rng.random() < 0.3:
        frame["centre"] = [f"Site {i}" for i in rng.integers(rng.integers(2, n // 8), size=n)]
        study["groups"] = "centre"
    if rng.random() < 0.3:
        frame = frame.sort_values(["arm", *names])
    if rng.random() < 0.5:
        frame["patient_id"] = np.arange(n)
    return frame, study


def refusal(study: dict[str, Any], data: pd.DataFrame | Path) -> str | None:
    try:
        load_cohort(load_study(study), data)
    except DataError as error:
        return str(error).split("\n", 1)[-1]
    return None


def spoilt(
    frame: pd.DataFrame, study: dict[str, Any], rng: np.random.Generator
) -> Iterator[tuple[str, pd.DataFrame]]:
    anonymous = frame.drop(columns="patient_id", errors="ignore")
    yield "stacked twice", pd.concat([anonymous, anonymous])
    if study["outcome"]["type"] == "continuous":
        visits = pd.concat([anonymous] * 3)
        yield "three visits", visits.assign(y=rng.permutation(visits["y"].to_numpy()))
    if measured := [name for name in study["covariates"] if name in MEASURES]:
        for code in (999, -99):
            cells = (
                frame[measured[0]].astype(float).mask(rng.permutation(len(frame)) < 0.03 * len(frame), code)
            )
            yield f"{code} in 3% of a covariate", frame.assign(**{measured[0]: cells})


def public_trials() -> Iterator[tuple[str, dict[str, Any]]]:
    def study(
        arm: str, values: list[Any], outcome: dict[str, Any], covariates: str, **more: Any
    ) -> dict[str, Any]:
        return {
            "treatment": {"column": arm, "arms": values},
            "outcome": outcome,
            "covariates": covariates,
        } | more

    def measure(column: str) -> dict[str, Any]:
        return {"type": "continuous", "column": column, "better": "higher"}

    def event(column: str, value: object) -> dict[str, Any]:
        return {"type": "binary", "event": {column: value}, "better": "lower"}

    def time(column: str, unit: str, **coding: Any) -> dict[str, Any]:
        return {"type": "survival", "time": column, "unit": unit, "horizon": 12} | coding

    yield (
        "actg175.csv",
        study("arms", [0, 1, 2, 3], time("days", "days", event={"cens": 1}), "age:symptom cd40 cd80"),
    )
    dating = study("treatment_republican_profile", [0, 1], measure("attractiveness_score"), "age:republican")
    yield "dating_party.csv", dating
    recurrence = time("surtime", "days", event={"status": [1, 2]})
    yield "eortc_bladder.csv", study("CHEMO", [0, 1], recurrence, "AGE:GLOCAL", groups="center")
    yield "gbsg.csv", study("hormon", [0, 1], time("rfstime", "days", event={"status": 1}), "age:er")
    yield "gusto.csv", study("tx", ["SK", "tPA", "SK+tPA"], event("day30", 1), "sho:prevcabg", groups="regl")
    arms = ["0_placebo", "1_indomethacin"]
    yield "indo_rct.csv", study("rx", arms, event("outcome", "1_yes"), "age:gender sod:type", groups="site")
    death = time("TD", "days", event={"DIED": 1})
    yield "ist.csv", study("RXASP", ["N", "Y"], death, "RDELAY:STYPE", groups="COUNTRY")
    yield (
        "nhefs.csv",
        study("qsmk", [0, 1], measure("wt82_71"), "sex:wt71 smokeintensity smokeyrs:cholesterol"),
    )
    spans = "Age:Diabetes BMI Use.Tob Use.Alc Drug.Add:N.living.kids N.qualifying.teeth:BL.Pl.I"
    yield "opt.csv", study("Group", ["C", "T"], measure("Birthweight"), spans, groups="Clinic")
    yield (
        "ppact.csv",
        study("INTERVENTION", [0, 1], measure("PEGS"), "AGE:satisfied_primary", clusters="CLUST"),
    )
    death = time("dtime", "months", censored={"status": "alive"})
    yield "prostate_byar.csv", study("rx", ["placebo", "5.0 mg estrogen"], death, "stage age:bm")
    yield "psoriasis_4trials.csv", study("trtc", ["PBO", "IXE_Q2W"], event("pasi75", 1), "age:psa")
    yield "rhc.csv", study("RHC", [0, 1], event("survival", 0), "age:wt0")
    yield "rotterdam.csv", study("hormon", [0, 1], time("dtime", "days", event={"death": 1}), "year:er chemo")
    spans = "is.female:financial.autonomy.index"
    yield "schoolrct.csv", study("treatment", [0, 1], measure("outcome.test.score"), spans, clusters="school")
    arms, where = ["A: Drug X", "B: Placebo"], {"PARAMCD": "OS"}
    spans = "AGE SEX:COUNTRY REGION1:BMRKR2 BMEASIFL"
    yield (
        "adam_onco/rcd_adtte.csv",
        study("ARM", arms, time("AVAL", "days", event={"CNSR": 0}), spans, where=where),
    )
    arms = ["Placebo", "Xanomeline High Dose"]
    progression = time("AVAL", "days", event={"CNSR": 0})
    yield (
        "adam_onco/pharmaverse_adtte_onco.csv",
        study("ARM", arms, progression, "AGE SEX", where={"PARAMCD": "PFS"}),
    )
    where = {"PARAMCD": "ACTOT", "AVISITN": 24, "ANL01FL": "Y", "DTYPE": ""}
    yield (
        "cdisc_pilot/adqsadas.csv",
        study("TRTP", arms, measure("CHG"), "AGE AGEGR1 RACE SEX BASE", where=where),
    )


def baseline_columns(path: Path, spans: str) -> list[str]:
    """`spans` is such as "age:bm stage"."""
    columns = pd.read_csv(path, nrows=0).columns
    ends = [span.partition(":") for span in spans.split()]
    return [name for first, _, last in ends for name in columns[columns.slice_indexer(first, last or first)]]


def main(n_trials: int = 1_000, seed: int = 1) -> None:
    rng = np.random.default_rng(seed)
    n_refused, tried, found = 0, Counter[str](), Counter[str]()
    for number in range(n_trials):
        frame, study = clean_trial(rng)
        if message := refusal(study, frame):
            n_refused += 1
            print(f"Trial {number}, of {len(frame)} patients: {message[:230]}")
        elif number % 5 == 0:
            for fault, dirty in spoilt(frame, study, rng):
                tried[fault] += 1
                found[fault] += refusal(study, dirty) is not None
    print(f"Clean simulated trials refused: {n_refused} of {n_trials:,}")
    for fault, n in tried.items():
        print(f"Found, {fault}: {found[fault]} of {n}")
    for name, study in public_trials() if DATA.exists() else ():
        study["covariates"] = baseline_columns(DATA / name, study["covariates"])
        print(f"{name}, {len(study['covariates'])} covariates: {refusal(study, DATA / name) or 'read'}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
