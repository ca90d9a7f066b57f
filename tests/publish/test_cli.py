import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pandas as pd
import pytest

from reportgen.console import Console
from reportgen.contracts.cautions import CautionCode
from reportgen.publish.caches import provide_caches

COMMAND = [sys.executable, "-m", "reportgen"]


def test_help_loads_no_library():
    script = "import sys, reportgen.cli as cli; cli.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"numpy", "pandas", "pydantic", "yaml"} & set(loaded.stdout.split())


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["run"],
        ["run", "absent.yaml"],
        ["run", "study.yaml", "--jobs", "0"],
        ["run", "study.yaml", "--format", "rtf"],
        ["run", "study.yaml", "--output", ""],
        ["run", "study.yaml", "--allow", "few-evnts"],
        ["verify", "absent"],
        ["render", "."],
        ["diff", "absent", "absent"],
    ],
    ids=" ".join,
)
def test_misuse_exits_2_and_writes_nothing(project, arguments, monkeypatch):
    monkeypatch.chdir(project.folder)
    outcome = project.cli(*arguments)
    assert (outcome.status, outcome.out) == (2, "") and "error: " in outcome.err
    assert sorted(path.name for path in project.folder.iterdir()) == ["study.yaml", "trial.csv"]


def test_an_error_under_json_is_one_object(project):
    project.edit(covariates=["x1", "absent"])
    outcome = project.cli("run", project.study, "--json")
    assert outcome.status == outcome.json["status"] == 3 and "absent" in outcome.json["error"]


def test_flags_are_relative_to_the_working_directory(project, tmp_path, monkeypatch):
    (project.folder / "trial.csv").rename(tmp_path / "cut.csv")
    monkeypatch.chdir(tmp_path)
    assert project.cli("check", project.study, "--data", "cut.csv", "--json").json["patients"]["read"] == 160
    assert project.run("--data", "cut.csv", "--output", "out")["directory"] == str(tmp_path / "out/run-0001")
    assert project.cli("verify", "out", "--refit").status == 0


def test_init_and_predict_read_the_sheet_that_is_named(project, tmp_path):
    project.run()
    table, book = pd.read_csv(project.folder / "trial.csv"), tmp_path / "book.xlsx"
    with pd.ExcelWriter(book) as writer:
        table[:3].to_excel(writer, sheet_name="few", index=False)
        table.to_excel(writer, sheet_name="all", index=False)
    predict = ["predict", project.latest / "rules/cox.json", book]
    assert len(pd.read_csv(io.StringIO(project.cli(*predict, "--sheet", "few").out)).recommended) == 3
    assert project.cli(*predict, "--encoding", "nonsense").status == 2
    assert project.cli("init", book, "--sheet", "all", "-o", tmp_path / "draft.yaml").status == 0
    assert "sheet: all" in (tmp_path / "draft.yaml").read_text().replace('"', "")


def test_the_manual_lists_every_caution():
    manual = (Path(__file__).parents[2] / "docs" / "scheduling.md").read_text(encoding="utf-8")
    assert [code for code in get_args(CautionCode) if f"`{code}`" not in manual] == []


def test_the_summary_gives_the_verdict_and_the_place(project):
    outcome = project.cli("run", project.study)
    assert outcome.out == "" and "\r" not in outcome.err
    assert f"Verdict [{project.read('results.json')['verdict']['code']}]" in outcome.err
    assert str(project.latest / "report.html") in outcome.err


def test_strict_publishes_and_then_fails_on_a_caution(project):
    project.run()
    project.cut(150)
    outcome = project.cli("run", project.study, "--strict", "--quiet", "--json", "--allow", "data-shrank")
    assert outcome.status == outcome.json["status"] == 3 and project.latest.name == "run-0002"
    assert "caution [repeated-looks]: " in outcome.err
    assert all(line.startswith(("caution [", "error: ", "note: ")) for line in outcome.err.splitlines())
    allowed = [word for caution in outcome.json["cautions"] for word in ("--allow", caution["code"])]
    assert project.run("--strict", *allowed)["action"] == "current"


def test_a_not_estimable_verdict_fails_only_under_strict(project, monkeypatch):
    project.alter_verdict(monkeypatch, code="not-estimable", gain=None, lower=None, upper=None, reason="Few.")
    assert [project.cli("run", project.study, *flags).status for flags in ([], ["--strict"])] == [0, 4]


def test_a_closed_pipe_and_a_full_device(project):
    project.run()
    command = [*COMMAND, "diff", project.latest, project.latest]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        closed = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
        assert (closed.returncode, closed.stderr) == (141, b"")
        assert subprocess.run([*COMMAND, "verify", project.latest], stderr=pipe).returncode == 0
    if sys.platform == "linux":
        with Path("/dev/full").open("wb") as device:
            full = subprocess.run(command, stdout=device, stderr=subprocess.PIPE, text=True)
        assert (full.returncode, full.stderr.count("\n")) == (5, 1)


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_one_line_a_stage_or_one_live_line(terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("time.monotonic", iter(range(1, 100)).__next__)
    monkeypatch.setattr("tqdm.std.time", iter(range(1, 100)).__next__)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    console = Console()
    for done in range(11):
        console.progress("Fitting", done, 10)
    console.say("Done")
    if terminal:
        assert stream.getvalue().count("\n") == 1 and stream.getvalue().endswith(" \rDone\n")
        assert re.search(r"Fitting \|.{24}\| 5 of 10, \d\d:\d\d left", stream.getvalue())
    else:
        assert stream.getvalue() == "Fitting: 0 of 10\nDone\n"


@pytest.mark.skipif(os.name != "posix", reason="every Windows account has its own folders")
def test_caches_move_only_when_there_is_no_home(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    provide_caches()
    assert list(os.environ) == ["HOME"]
    usual = tmp_path / f"reportgen-cache-{os.getuid()}"
    for mode, trusted in ((0o700, True), (0o777, False)):
        usual.mkdir(exist_ok=True)
        usual.chmod(mode)
        os.environ.clear()
        provide_caches()
        assert (os.environ["XDG_CACHE_HOME"] == str(usual)) == trusted
        assert os.environ["MPLCONFIGDIR"].startswith(os.environ["XDG_CACHE_HOME"])


def test_two_processes_write_the_same_bytes_and_a_clean_log(real_project, tmp_path, contents):
    """One has no HOME and one worker; the other is this process, with two workers and another folder."""
    kinds = ["html", "docx"] if os.name == "nt" else ["html", "pdf", "docx"]  # Pango is seldom on Windows.
    formats = [word for kind in kinds for word in ("--format", kind)]
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("HOME", "XDG_"))}
    command = [
        *COMMAND,
        "run",
        real_project.study,
        *formats,
        "--json",
        "--jobs",
        "1",
        "-o",
        tmp_path / "other",
    ]
    done = subprocess.run(command, env=environment | {"TZ": "Asia/Tokyo"}, capture_output=True, text=True)
    assert done.returncode == 0 and json.loads(done.stdout)["action"] == "fitted", done.stderr
    assert "Warning" not in done.stderr and "Fontconfig" not in done.stderr
    real_project.run(*formats, "--jobs", "2")
    ours, theirs = (
        contents(run, but=["manifest.json"]) for run in (real_project.latest, tmp_path / "other/run-0001")
    )
    assert {"report.html", "results.json"} <= set(ours) and ("report.pdf" in ours) == ("pdf" in kinds)
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []
