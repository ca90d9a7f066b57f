"""Runs that were stored by `stored/make.py` open whole, and their rules advise as they did."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

from tests.publish.folders import copy_folder

STORED = Path(__file__).parent / "stored"
TRIALS = [path.parent.relative_to(STORED).as_posix() for path in sorted(STORED.glob("*/*/study.yaml"))]


def copied(name, tmp_path):
    folder = copy_folder(STORED / name, tmp_path / "trial")
    return folder, folder / "reports" / "run-0002"


@pytest.mark.parametrize("name", TRIALS)
def test_a_stored_run_verifies_and_renders(name, cli, tmp_path):
    _, run = copied(name, tmp_path)
    stored = {path: path.read_bytes() for path in [run / "results.json", *run.glob("rules/*")]}
    documents = [
        name for name in json.loads((run / "manifest.json").read_bytes())["outputs"] if ".json" not in name
    ]
    assert cli("verify", run, "--json").json["faults"] == [
        f"{one} is missing or unreadable." for one in documents
    ]
    assert [cli(command, run).status for command in ("render", "verify")] == [0, 0]
    assert "A simulated trial" in (run / "report.html").read_text(encoding="utf-8")
    assert {path: path.read_bytes() for path in stored} == stored
    assert cli("diff", run, run, "--json").json["same_findings"]


@pytest.mark.parametrize("name", TRIALS)
def test_every_stored_rule_predicts_what_its_own_release_did(name, cli):
    folder = STORED / name
    expected = json.loads((folder / "predictions.json").read_bytes())
    assert set(expected) == {path.stem for path in folder.glob("reports/*/rules/*.json")}
    for rule, columns in expected.items():
        outcome = cli("predict", folder / f"reports/run-0002/rules/{rule}.json", folder / "patients.csv")
        found = pd.read_csv(io.StringIO(outcome.out))[list(columns)]
        pd.testing.assert_frame_equal(found, pd.DataFrame(columns), rtol=1e-9, obj=rule)
