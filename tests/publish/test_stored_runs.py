"""verify, render and diff."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from reportgen.publish.tolerance import differences
from tests.publish.folders import copy_folder


def change_json(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))


def test_verify_names_each_file_that_is_changed_or_missing(project):
    project.run()
    run = project.latest
    for path in run.rglob("*.*"):
        good = path.read_bytes()
        path.write_bytes(good.replace(b"0", b"1", 1) if b"0" in good else good + b"!")
        changed = project.cli("verify", run, "--json")
        path.unlink()
        for outcome in (changed, project.cli("verify", run, "--json")):
            assert outcome.status == 3 and not outcome.json["verified"]
            assert path.name in outcome.json["faults"][0]
        path.write_bytes(good)
    assert project.verifies()


def test_verify_notes_a_later_cut_and_a_stray_file_but_passes(project):
    project.run()
    project.cut(150)
    (project.output / "latest" / "comments.txt").write_text("mine")
    outcome = project.cli("verify", project.output)
    assert outcome.status == 0
    assert "trial.csv has changed" in outcome.err and "comments.txt" in outcome.err


def test_a_refit_needs_only_the_run_and_its_data(project, tmp_path):
    project.run()
    project.study.unlink()
    kept = shutil.copy(project.folder / "trial.csv", tmp_path / "kept.csv")
    project.cut(150)
    refused = project.cli("verify", project.latest, "--refit")
    assert refused.status == 3 and "--data" in refused.err
    confirmed = project.cli("verify", project.latest, "--refit", "--data", kept, "--json")
    assert confirmed.status == 0 and confirmed.json["refitted"]
    other = project.cli("verify", project.latest, "--refit", "--data", project.folder / "trial.csv")
    assert other.status == 3 and "patients.read is 160, but the refit gives 150" in other.err


def test_a_refit_finds_a_wrong_number_that_the_hashes_vouch_for(project, monkeypatch):
    with monkeypatch.context() as patch:
        project.alter_verdict(patch, gain=9.0)
        project.run()
    assert project.verifies()
    outcome = project.cli("verify", project.latest, "--refit")
    assert outcome.status == 3 and "verdict.gain is 9.0" in outcome.err


def test_a_refit_may_differ_by_rounding_and_by_new_fields_only():
    assert not list(differences({"a": [1.0, None]}, {"a": [1.0 + 1e-9, None], "new": 1}))
    for again in ({"a": [1.001, None]}, {"a": [1.0, 0.0]}, {"a": [1.0]}, {}):
        assert list(differences({"a": [1.0, None]}, again))


def test_render_restores_documents_without_the_study_the_data_or_a_fit(project, contents, tmp_path):
    project.run()
    good = contents(project.latest)
    copy = copy_folder(project.latest, tmp_path / "sent")
    shutil.rmtree(project.folder)
    (copy / "report.html").unlink()
    shutil.rmtree(copy / "figures")
    assert project.cli("render", copy).status == 0
    assert contents(copy) == good and len(project.fits) == 1


def test_render_keeps_what_it_replaces(project, any_disk):
    project.run()
    sent = (project.latest / "report.html").read_text()
    style = project.folder / "house.css"
    style.write_text("h1 { color: red }")
    assert project.cli("render", project.output, "--templates", style, "--format", "docx").status == 0
    assert (project.latest / "superseded/1/report.html").read_text() == sent
    assert all("red" in (project.latest / name).read_text() for name in ("report.html", "report.docx"))
    assert project.verifies() and "red" in (project.output / "latest/report.html").read_text()
    assert project.run()["action"] == "rendered"  # The study itself asks for no stylesheet.


def test_render_will_not_vouch_for_altered_results(project, tmp_path):
    project.run()
    results = project.latest / "results.json"
    change_json(results, verdict=project.read("results.json")["verdict"] | {"gain": 9.0})
    assert project.cli("render", project.latest).status == 3
    assert not project.verifies(project.latest)
    assert project.cli("render", results, "--output", tmp_path / "copy").status == 0
    assert "9.0" in (tmp_path / "copy" / "report.html").read_text()
    assert project.cli("render", results, "--output", tmp_path / "copy").status == 5


def test_render_says_when_the_templates_are_gone(project):
    (project.folder / "house.css").write_text("")
    project.edit(report={"formats": ["html"], "templates": "house.css"})
    project.run()
    (project.folder / "house.css").unlink()
    outcome = project.cli("render", project.latest)
    assert outcome.status == 2 and "--templates" in outcome.err
    assert project.verifies()


def test_diff_says_what_changed(project):
    first = project.run()
    old, table = project.read("results.json"), pd.read_csv(project.folder / "trial.csv")
    project.cut(150)
    project.edit(covariates=["x1", "x2", "x3", "x4"])
    second, new = project.run(), project.read("results.json")
    diff = project.cli("diff", first["directory"], second["directory"], "--json").json
    changes = diff["changes"]
    assert changes == new["changes"] and not diff["same_findings"]
    assert changes["events"] == {"before": table.event.sum(), "after": table.event[:150].sum()}
    assert {"name": "covariates.x5", "before": "included", "after": None} in changes["settings"]
    assert (changes["verdict_before"], changes["verdict_after"]) == (old["verdict"], new["verdict"])
    assert changes["values"][0]["before"] == old["rules"]["mild-v"]["value"]
    dropped = next(row for row in changes["coefficients"] if (row["rule"], row["label"]) == ("cox", "x5"))
    assert dropped["before"] == old["rules"]["cox"]["equations"][0]["terms"][-1]["original"]
    assert dropped["after"] is None
    assert "160 -> 150" in project.cli("diff", first["directory"], project.output).out
    assert project.cli("diff", project.latest, project.latest).out == "The findings are the same.\n"


@pytest.mark.parametrize("command", ["verify", "render", "diff", "run"])
def test_a_later_format_is_refused(project, command):
    project.run()
    run = project.latest
    change_json(run / "manifest.json", format=99, novelty=True)
    arguments = {"diff": [run] * 2, "run": [project.study]}.get(command, [run])
    outcome = project.cli(command, *arguments)
    assert outcome.status == 2 and "format 99" in outcome.err and "upgrade" in outcome.err


@pytest.mark.parametrize("name", ["../outside", "/outside", "rules/../../outside"])
def test_a_manifest_cannot_name_files_outside_its_run(project, name):
    project.run()
    run = project.latest
    change_json(run / "manifest.json", outputs={name: "0" * 64})
    outcome = project.cli("render", run)
    assert outcome.status == 3 and "is damaged: outputs" in outcome.err


def test_a_run_of_the_first_release_still_opens(cli, tmp_path):
    """The stored files are never regenerated after a release. Their documents are left out, to be rebuilt."""
    run = copy_folder(Path(__file__).parent / "stored" / "format-1", tmp_path / "run")
    assert [cli(*command).status for command in (["render", run], ["verify", run], ["diff", run, run])] == [
        0
    ] * 3
    assert "stored by release 1.0" in (run / "report.html").read_text(encoding="utf-8")
    (score,) = json.loads((run / "rules/cox.json").read_bytes())["scores"]
    patient = pd.DataFrame([dict.fromkeys(score["coefficients"], 1.0)])
    expected = score["intercept"] + sum(score["coefficients"].values())
    assert reportgen.Rule.load(run / "rules/cox.json").score(patient).to_numpy() == pytest.approx(expected)
