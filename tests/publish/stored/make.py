"""Stores small runs on simulated trials, which every later release must open.

    python tests/publish/stored/make.py format-2

Once a release is out, its folder is never made again. The documents are left out, and the tests render them.
"""

import argparse
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

COVARIATES = {"age": None, "marker": {"transform": "log"}, "stage": None}
TWO_ARMS = {"column": "arm", "control": "A", "experimental": "B"}
STUDIES = {
    "groups": {
        "treatment": TWO_ARMS,
        "outcome": {"type": "survival", "time": "time", "unit": "months", "event": {"died": 1}, "horizon": 18},
        "groups": "centre",
        "rules": {
            "compare": ["mild-v", "mild-p", "mild-sparse", "mild-kernel", "cox", "owl", "maximin", "pooled", "average"]
        },
    },
    "three-arms": {
        "treatment": {"column": "arm", "arms": ["A", "B", "C"]},
        "outcome": {"type": "continuous", "column": "score", "better": "higher"},
        "target": {"file": "registry.csv"},
        "rules": {"primary": "mild-v", "compare": ["q-learning"]},
    },
    "cap": {
        "treatment": TWO_ARMS,
        "outcome": {"type": "binary", "event": {"responded": 1}, "better": "higher"},
        "target": {"means": {"age": 63}},
        "rules": {"primary": "mild-v", "compare": ["owl"], "max_share": 0.4},
    },
    "stated": {
        "treatment": TWO_ARMS,
        "outcome": {"type": "continuous", "column": "score", "better": "higher"},
        "secondary": {"response": {"type": "binary", "event": {"responded": 1}, "better": "higher", "weight": 1}},
        "subgroups": {"Stage III": {"stage": "III"}},
        "rules": {
            "primary": "protocol",
            "compare": ["tree", "mild-boolean", "points-card"],
            "stated": {"protocol": {"treat_if": [{"age": {"at_least": 60}}, {"stage": "III"}]}},
        },
    },
}  # fmt: skip


def simulated(n, arms, seed):
    """Older patients do better on B, and younger ones on A."""
    rng = np.random.default_rng(seed)
    age, arm = rng.normal(60, 10, n).round(), rng.permutation(np.resize(arms, n))
    effect = (arm == "B") * (age - 60) / 10
    life, follow_up = rng.exponential(14 * np.exp(effect)), rng.uniform(10, 40, n)
    return pd.DataFrame(
        {
            "id": [f"S{index:03}" for index in range(n)],
            "arm": arm,
            "centre": np.resize(["North", "South", "West"], n),
            "age": age,
            "marker": np.where(np.arange(n) % 23 == 2, np.nan, rng.lognormal(1, 0.4, n).round(2)),
            "stage": rng.choice(["I", "II", "III"], n),
            "time": np.minimum(life, follow_up).round(1),
            "died": (life <= follow_up).astype(int),
            "score": rng.normal(20 + 3 * effect, 3).round(1),
            "responded": (rng.logistic(2 * effect) > 0).astype(int),
        }
    )


def store(folder, keys, command):
    def reportgen(*arguments):
        return subprocess.run([*command, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    study = {"title": "A simulated trial", "data": "trial.csv", "id": "id", "covariates": COVARIATES} | keys
    study |= {"validation": {"folds": 2, "repeats": 2}, "report": {"formats": ["html"]}}
    study["rules"] = study["rules"] | {"trees": 20}
    arms = keys["treatment"].get("arms", ["A", "B"])
    trial = simulated(180, arms, seed=1)
    tables = {"trial.csv": trial, "patients.csv": simulated(8, arms, seed=2)[list(COVARIATES)]}
    if "file" in keys.get("target", {}):
        tables["registry.csv"] = simulated(100, arms, seed=3).query("age > 48")[list(COVARIATES)]
    folder.mkdir(parents=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False), newline="\n")
    for name, table in tables.items():
        table.to_csv(folder / name, index=False, lineterminator="\n")

    # An earlier data cut, so that the stored run is a second look, with its changes.
    trial[:150].to_csv(folder / "earlier.csv", index=False)
    reportgen("run", "study.yaml", "--data", "earlier.csv", "--quiet")
    reportgen("run", "study.yaml", "--quiet")
    (folder / "earlier.csv").unlink()
    whole = (folder / "reports").rename(folder / "whole") / "run-0002"
    run = folder / "reports" / whole.name
    shutil.copytree(whole / "rules", run / "rules")
    for name in ("manifest.json", "results.json"):
        shutil.copyfile(whole / name, run / name)
    shutil.rmtree(whole.parent)

    predictions = {}
    for rule in sorted(run.glob("rules/*.json")):
        scored = pd.read_csv(io.BytesIO(reportgen("predict", rule, "patients.csv", "--quiet")))
        predictions[rule.stem] = scored.filter(regex="^(score|recommended)").to_dict("list")
    (folder / "predictions.json").write_text(json.dumps(predictions) + "\n", newline="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the folder to make beside this file, in place of any that is there")
    parser.add_argument("--python", default=sys.executable, help="that of another release's environment")
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=STUDIES)
    options = parser.parse_args()
    top = Path(__file__).absolute().parent / Path(options.name).name
    shutil.rmtree(top, ignore_errors=True)
    for name in options.only:
        store(top / name, STUDIES[name], [options.python, "-m", "reportgen"])
