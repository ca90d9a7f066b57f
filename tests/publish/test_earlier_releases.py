"""Runs that were stored by `stored/make.py` open whole, and their rules advise as they did."""

import io
import json
import os
from pathlib import Path

import pandas as pd
import pytest

from reportgen import intake
from reportgen.errors import DataError
from reportgen.publish.fingerprints import findings_key
from reportgen.publish.stored import StoredRun, is_analysis, sealed
from tests.publish.folders import copy_folder

STORED = Path(__file__).parent / "stored"
TRIALS = [path.parent.relative_to(STORED).as_posix() for path in sorted(STORED.glob("*/*/study.yaml"))]

WITH_KERNEL_RULE = pytest.param(
    "groups",
    marks=pytest.mark.skipif(
        os.name == "nt" and os.environ.get("OPENBLAS_CORETYPE") == "Haswell",
        reason="forced on a Zen 4 or 5, that kernel of OpenBLAS 0.3.34 crashes on mild-kernel's large matrices",
    ),
)


def copied(name, tmp_path):
    folder = copy_folder(STORED / name, tmp_path / "trial")
    return folder, folder / "reports" / "run-0002"


def without_documents(run):
    """Strikes them from the manifest, which is quicker than rendering them."""
    manifest = StoredRun.open(run).manifest
    outputs = {name: digest for name, digest in manifest.outputs.items() if is_analysis(name)}
    (run / "manifest.json").write_bytes(sealed(manifest.model_copy(update={"outputs": outputs})))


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


@pytest.mark.parametrize("name", [WITH_KERNEL_RULE, "three-arms", "cap"])
def test_a_refit_of_format_1_names_the_methods_that_changed(name, cli, tmp_path):
    _, run = copied(f"release-1.0.0/{name}", tmp_path)
    without_documents(run)
    outcome = cli("verify", run, "--refit", "--jobs", 1, "--json")
    assert (outcome.status, outcome.json["refitted"], outcome.json["faults"]) == (0, True, [])
    assert "A method changed. The gain is now" in outcome.err and "damaged" not in outcome.err
    assert ("target population" in outcome.err) == (name != "groups")


@pytest.mark.parametrize(
    ("column", "fault"), [("responded", "arms[0].mean is"), ("age", "baseline[0].numeric")]
)
def test_such_a_refit_still_compares_the_numbers_whose_method_is_unchanged(column, fault, cli, tmp_path):
    folder, run = copied("release-1.0.0/cap", tmp_path)
    without_documents(run)
    table = pd.read_csv(folder / "trial.csv")
    table.loc[:20, column] = table[column].max()
    table.to_csv(folder / "other.csv", index=False)
    outcome = cli("verify", run, "--refit", "--jobs", 1, "--data", folder / "other.csv")
    assert outcome.status == 3 and fault in outcome.err


def test_data_that_are_now_refused_do_not_make_an_earlier_run_damaged(cli, tmp_path, monkeypatch):
    def refuse(*_):
        raise DataError("A new check fails.")

    folder, run = copied("release-1.0.0/cap", tmp_path)
    without_documents(run)
    monkeypatch.setattr(intake, "load_cohort", refuse)
    outcome = cli("verify", run, "--refit")
    assert outcome.status == 2 and "is intact" in outcome.err and "A new check fails" in outcome.err
    (folder / "trial.csv").write_text("other data")
    assert cli("verify", run, "--refit").status == 3


@pytest.mark.parametrize("name", [WITH_KERNEL_RULE, "cap"])
def test_a_new_run_joins_a_folder_of_format_1_and_does_not_compare_gains(name, cli, tmp_path):
    folder, run = copied(f"release-1.0.0/{name}", tmp_path)
    answers = [cli("run", folder / "study.yaml", "--jobs", 1, "--json").json for _ in range(2)]
    assert [(answer["action"], answer["look"]) for answer in answers] == [("fitted", 3), ("current", 3)]
    changes = json.loads((folder / "reports/latest/results.json").read_bytes())["changes"]
    assert (changes["inputs"], changes["same_scale"]) == ([], True)
    assert [changes[key]["measure"] for key in ("verdict_before", "verdict_after")] == [
        "fold-favoured",
        "least-lead",
    ]
    assert "gains are not alike" in (folder / "reports/latest/report.html").read_text(encoding="utf-8")
    words = cli("diff", run, folder / "reports").out
    assert "gains are not compared" in words and "\n  gain " not in words


@pytest.mark.parametrize("name", TRIALS)
def test_a_stored_runs_findings_are_the_look_that_its_manifest_recorded(name):
    run = StoredRun.open(STORED / name / "reports/run-0002")
    assert findings_key(run.results()) == run.manifest.looks[-1]
