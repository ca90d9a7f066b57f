"""What a run decides to do, and what it leaves in the output folder."""

import hashlib
import json
import shutil

import pandas as pd
import pytest

from reportgen import pipeline


def test_a_run_holds_the_documented_files_and_their_hashes(project):
    answer = project.run()
    assert (answer["format"], answer["action"], answer["directory"]) == (2, "fitted", str(project.latest))
    manifest = project.read("manifest.json")
    assert {"report.html", "results.json", "rules/mild-v.json", "rules/cox.json"} <= set(manifest["outputs"])
    for name, digest in manifest["outputs"].items():
        assert hashlib.sha256((project.latest / name).read_bytes()).hexdigest() == digest
    data = (project.folder / "trial.csv").read_bytes()
    assert manifest["inputs"][0]["sha256"] == hashlib.sha256(data).hexdigest()
    assert manifest["study_sha256"] == hashlib.sha256(project.study.read_bytes()).hexdigest()
    assert manifest["seed"] == manifest["settings"]["validation"]["seed"] == 1
    assert "numpy" in manifest["versions"] and "intake" in manifest["timings"]
    assert {json.loads(path.read_bytes())["format"] for path in project.latest.rglob("*.json")} == {2}
    assert str(project.folder) not in json.dumps([manifest, project.read("results.json")])


def test_an_unchanged_study_is_current_and_nothing_is_written(project, contents):
    first = project.run()
    before = contents(project.output)
    project.study.write_text("# a comment\n" + project.study.read_text())
    (project.folder / "trial.csv").touch()
    again = project.run("--jobs", "1")
    assert (again["action"], again["directory"], len(project.fits)) == ("current", first["directory"], 1)
    assert contents(project.output) == before


@pytest.mark.parametrize(
    "keys",
    [{"title": "New"}, {"report": {"formats": ["html"], "status": "DRAFT"}}, {"data": "renamed.csv"}],
    ids=["title", "status", "file name"],
)
def test_presentation_only_renders_and_gives_what_a_fresh_run_gives(project, keys, contents, tmp_path):
    project.run()
    shutil.copy(project.folder / "trial.csv", project.folder / "renamed.csv")
    project.edit(**keys)
    assert (project.run()["action"], len(project.fits)) == ("rendered", 1)
    assert project.read("manifest.json")["fitted_in"] == "run-0001"
    project.run("--output", tmp_path / "fresh")
    fresh = contents(tmp_path / "fresh" / "run-0001", but=["manifest.json"])
    assert contents(project.latest, but=["manifest.json"]) == fresh


def test_an_edited_stylesheet_only_renders(project):
    style = project.folder / "house.css"
    style.write_text("h1 { color: red }")
    project.edit(report={"formats": ["html"], "templates": "house.css"})
    project.run()
    style.write_text("h1 { color: blue }")
    assert [project.run()["action"] for _ in range(2)] == ["rendered", "current"]
    assert "blue" in (project.latest / "report.html").read_text()
    assert len(project.fits) == 1


@pytest.mark.parametrize("change", ["data", "seed", "versions"])
def test_data_settings_and_versions_refit(project, change, monkeypatch):
    project.run()
    if change == "data":
        project.cut(150)
    elif change == "seed":
        project.edit(validation={"folds": 2, "repeats": 2, "seed": 2})
    else:
        later = pipeline.versions() | {"numpy": "99"}
        monkeypatch.setattr(pipeline, "versions", lambda: later)
    answer = project.run()
    assert (answer["action"], answer["look"]) == ("fitted", 1 if change == "versions" else 2)
    assert project.verifies(project.output / "run-0001")


@pytest.mark.parametrize(
    ("name", "action"),
    [
        ("results.json", "fitted"),
        ("rules/cox.json", "fitted"),
        ("manifest.json", "fitted"),
        ("report.html", "rendered"),
    ],
)
@pytest.mark.parametrize("damage", ["cut short", "deleted"])
def test_a_damaged_run_is_made_again(project, name, action, damage, contents):
    project.run()
    run = project.latest
    good, path = contents(run, but=["manifest.json"]), run / name
    path.unlink() if damage == "deleted" else path.write_bytes(path.read_bytes()[:10])
    assert not project.verifies(run)
    assert project.run()["action"] == action
    assert contents(project.latest, but=["manifest.json"]) == good
    assert project.verifies()


def test_looks_count_different_findings_only(project, contents):
    assert project.run()["look"] == 1
    assert project.read("results.json")["changes"] is None
    whole = (project.folder / "trial.csv").read_text()
    project.cut(150)
    second = project.run()
    assert second["look"] == 2 and "repeated-looks" in [caution["code"] for caution in second["cautions"]]
    changes = project.read("results.json")["changes"]
    assert (changes["look"], changes["patients"]) == (2, {"before": 160, "after": 150})

    before = contents(project.latest, but=["manifest.json"])
    assert project.run("--force")["action"] == "fitted"
    assert contents(project.latest, but=["manifest.json"]) == before
    project.edit(title="New")
    assert project.run()["look"] == 2
    assert project.read("results.json")["changes"] == changes

    (project.folder / "trial.csv").write_text(whole)
    back = project.run()
    assert (back["action"], back["look"]) == ("rendered", 2)
    assert project.read("results.json")["changes"]["patients"] == {"before": 150, "after": 160}


@pytest.mark.parametrize(("drift", "look"), [(2e-5, 1), (0.01, 2)])
def test_a_refit_is_a_new_look_only_beyond_rounding(project, monkeypatch, drift, look):
    gain = project.run()["verdict"]["gain"]
    project.alter_verdict(monkeypatch, gain=gain * (1 + drift))
    assert project.run("--force")["look"] == look


def test_the_count_of_looks_survives_the_pruning_of_old_runs(project):
    for n in (160, 150):
        project.cut(n)
        project.run()
    shutil.rmtree(project.output / "run-0001")
    project.cut(140)
    assert project.run()["look"] == 3


def test_another_trial_in_the_same_folder_is_not_compared(project):
    project.run()
    data = project.folder / "trial.csv"
    data.write_text(data.read_text().replace("arm", "drug").replace("experimental", "aspirin"))
    project.edit(treatment={"column": "drug", "control": "control", "experimental": "aspirin"})
    assert project.run()["look"] == 1
    assert project.read("results.json")["changes"] is None


def test_patients_are_written_only_on_request(project, contents):
    data = project.folder / "trial.csv"
    header, *rows = data.read_text().splitlines()
    data.write_text("\n".join([f"subject,{header}", *(f"=SUBJ{n},{row}" for n, row in enumerate(rows))]))
    project.edit(id="subject")
    project.run()
    assert not any(b"SUBJ" in content for content in contents(project.latest).values())

    project.edit(report={"formats": ["html"], "patient_level": True})
    project.run()
    table = (project.latest / "patient_level.csv").read_bytes()
    assert b"'=SUBJ159" in table and len(table.splitlines()) == 161
    project.edit(title="New")
    assert project.run()["action"] == "rendered"
    assert (project.latest / "patient_level.csv").read_bytes() == table

    project.edit(report={"formats": ["html"]})
    project.run()
    assert not any(b"SUBJ" in content for content in contents(project.latest).values())


def test_users_files_in_the_output_folder_are_left_alone(project):
    theirs = [project.output / "notes.txt", project.output / "run-0007" / "mine.txt"]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert project.run()["directory"].endswith("run-0008")
    project.run("--force")
    assert [path.read_text() for path in theirs] == ["mine", "mine"]


def test_a_users_own_latest_is_not_replaced(project):
    project.output.mkdir()
    (project.output / "latest").write_text("mine")
    outcome = project.cli("run", project.study)
    assert outcome.status == 5 and "in the way" in outcome.err
    assert [path.name for path in project.output.iterdir()] == ["latest"]
    assert not project.fits


def test_a_project_can_be_moved(project, tmp_path):
    project.run()
    project.folder = project.folder.rename(tmp_path / "elsewhere")
    assert project.run()["action"] == "current"
    assert project.cli("verify", project.output, "--refit").status == 0


@pytest.mark.parametrize(
    ("damaged", "pruned", "note"),
    [
        (["manifest.json"], False, "counted from its results.json"),
        (["manifest.json"], True, "counted from its results.json"),
        (["manifest.json", "results.json"], False, "may be wrong"),
    ],
)
def test_the_count_of_looks_survives_a_damaged_manifest(project, damaged, pruned, note):
    for n in (160, 150):
        project.cut(n)
        project.run()
    for name in damaged:
        (project.output / "run-0002" / name).write_text("{")
    if pruned:
        shutil.rmtree(project.output / "run-0001")
    project.cut(140)
    outcome = project.cli("run", project.study, "--json", "--allow", "data-shrank")
    assert (outcome.json["look"], note in outcome.err) == (3, True)
    assert project.run()["look"] == 3


@pytest.mark.parametrize("inside", ["latest", "run-0001/more"])
def test_nothing_is_published_inside_a_run(project, inside):
    project.run()
    before = sorted(project.output.rglob("*"))
    for command in (("run", project.study), ("render", project.output)):
        outcome = project.cli(*command, "-o", project.output / inside)
        assert (outcome.status, "is a published run" in outcome.err) == (5, True)
    assert sorted(project.output.rglob("*")) == before


def test_a_cut_that_moves_only_the_hazard_ratio_is_a_look(project):
    project.run()
    table, horizon = pd.read_csv(project.folder / "trial.csv"), project.read("manifest.json")["settings"]
    late = (table.time > horizon["outcome"]["horizon"]) & (table.arm == "control")
    table.assign(time=table.time + 50 * late).to_csv(project.folder / "trial.csv", index=False)
    assert project.run()["look"] == 2
    ratio = project.read("results.json")["changes"]["hazard_ratio"]
    assert ratio["before"] != ratio["after"]


def test_new_data_with_the_same_findings_are_not_called_the_same_data(project):
    project.run()
    project.edit(validation={"folds": 2, "repeats": 2, "seed": 2})
    project.run()
    table = pd.read_csv(project.folder / "trial.csv")
    table[::-1].to_csv(project.folder / "trial.csv", index=False)
    assert project.run()["look"] == 2
    assert project.read("results.json")["changes"]["inputs"]
    assert project.run()["action"] == "current"


def test_a_relabelled_covariate_keeps_its_coefficients(project):
    first = project.run()["directory"]
    project.edit(covariates={f"x{k}": {"label": f"Marker {k}"} for k in range(1, 6)})
    terms = project.cli("diff", first, project.run()["directory"], "--json").json["changes"]["coefficients"]
    assert terms and all(term["before"] == term["after"] for term in terms)


def test_a_stray_file_does_not_stand_for_the_latest_run(project):
    project.run()
    (project.output / "report.pdf").write_text("another report")
    assert project.cli("verify", project.output / "report.pdf").status == 2
    assert project.cli("verify", project.latest / "results.json").status == 0
