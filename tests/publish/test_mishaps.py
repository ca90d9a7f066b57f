"""Kills, a full disk and two runs at once. benchmarks/resilience.py has the long forms."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from reportgen import pipeline
from reportgen.errors import NotEstimableError
from reportgen.publish import latest
from tests.publish.folders import copy_folder

STEPS = [(os, "fsync"), *((Path, name) for name in ("rename", "replace", "symlink_to", "write_bytes"))]

STUCK_RUN = """
import signal, sys, time
from reportgen import cli, intake

def wait(*arguments):
    print("holding the lock", flush=True)
    if number := sys.stdin.readline().strip():
        signal.raise_signal(int(number))
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
intake.load_cohort = wait
sys.exit(cli.main())
"""
# On Windows a process can only be killed from outside, so this one raises each other signal in itself.
STOPS = {"SIGKILL": 1 if os.name == "nt" else -9, "SIGTERM": 143, "SIGINT": 130}
STOPS |= {"SIGBREAK": 149} if os.name == "nt" else {}


@contextmanager
def before_each_step(action):
    """Call `action` before each call that changes the disk."""

    def preceded(real):
        def step(*arguments, **options):
            action()
            return real(*arguments, **options)

        return step

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in STEPS:
            patch.setattr(owner, name, preceded(getattr(owner, name)))
        yield


def states_during(project, tmp_path, *command):
    """The project as a kill would leave it, at each step of a command."""
    states = []

    def copy():
        states.append(copy_folder(project.folder, tmp_path / f"state-{len(states)}"))

    with before_each_step(copy):
        assert project.cli(*command).status == 0
    assert len(states) > 15
    return states


def test_a_run_can_stop_at_any_step(project, tmp_path, any_disk):
    project.run()
    project.edit(title="New")
    titles, n_gaps = set(), 0
    for state in states_during(project, tmp_path, "run", project.study):
        project.folder = state
        if (project.output / "latest").exists():
            assert project.verifies()
            titles.add(project.read("results.json")["study"]["title"])
        else:
            n_gaps += 1
            assert project.verifies(project.output)
        project.run()
        assert project.verifies() and project.read("results.json")["study"]["title"] == "New"
        assert project.latest.name == "run-0002"
        assert {path.name for path in (project.output / ".reportgen").iterdir()} <= {"lock"}
        assert not list(project.output.glob("former-*"))
    assert len(titles) == 2
    assert n_gaps == (0 if latest.USES_LINKS else 1)  # between the two renames of a copy


def test_a_render_can_stop_at_any_step(project, tmp_path, any_disk):
    project.run()
    style = tmp_path / "house.css"
    style.write_text("h1 { color: red }")
    flags = ["--templates", style, "--format", "docx"]
    for state in states_during(project, tmp_path, "render", project.latest, *flags):
        project.folder = state
        assert project.verifies(project.output) and project.verifies(project.output / "run-0001")
        assert project.cli("render", project.output, *flags).status == 0
        assert project.verifies() and "red" in (project.output / "latest/report.html").read_text()


def test_the_disk_can_fill_at_any_step(project, any_disk):
    project.run()
    for room in count():
        steps = count()

        def fill(steps=steps, room=room):
            if next(steps) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        project.edit(title=f"Cut {room}")
        with before_each_step(fill):
            outcome = project.cli("run", project.study)
        assert project.verifies(project.output)
        if outcome.status == 0:
            break
        assert outcome.status == 5 and "No space left" in outcome.err
        project.run()
    assert room > 15


@pytest.mark.parametrize("stop", STOPS)
def test_the_lock_keeps_runs_apart_and_dies_with_its_process(project, stop):
    project.run()
    command, pipe = [sys.executable, "-c", STUCK_RUN, "run", project.study], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as holder:
        try:
            assert holder.stdout.readline() == "holding the lock\n"
            assert project.cli("run", project.study).status == 75
            assert project.cli("render", project.latest).status == 75
            assert project.verifies()
            if stop != "SIGKILL":
                assert "Traceback" not in holder.communicate(f"{getattr(signal, stop):d}\n", timeout=60)[1]
        finally:
            holder.kill()
    assert holder.returncode == STOPS[stop]
    assert project.run()["action"] == "current"
    assert [failure["status"] for failure in project.failures()] == [None]


def test_a_crash_is_recorded_without_its_words(project, monkeypatch):
    project.run()
    monkeypatch.setattr(pipeline, "analyse", lambda *_: {}["patient 1017"])
    assert project.cli("run", project.study, "--force").status == 1
    assert project.verifies() and project.latest.name == "run-0001"
    (failure,) = project.failures()
    assert failure["status"] == 1 and "1017" not in failure["message"]


def test_bad_data_leave_no_folder_but_are_recorded_in_one_that_exists(project):
    data = project.folder / "trial.csv"
    good = data.read_text()
    header, first, *rows = good.splitlines()
    bad = "\n".join([header, "Mr Smith" + first[first.index(",") :], *rows])
    data.write_text(bad)
    assert project.cli("run", project.study).status == 3
    assert not project.output.exists()
    data.write_text(good)
    project.run()
    data.write_text(bad)
    assert project.cli("run", project.study).status == 3
    assert project.verifies()
    (failure,) = project.failures()
    assert failure["status"] == 3 and "Smith" not in failure["message"]


def test_a_refusal_in_the_middle_of_a_first_run_leaves_nothing(project, monkeypatch):
    def refuse(*_):
        raise NotEstimableError("Too few events.")

    monkeypatch.setattr(pipeline, "analyse", refuse)
    assert project.cli("run", project.study, "--output", project.output / "a" / "b").status == 4
    assert not project.output.exists()


def test_an_output_that_cannot_be_made_is_refused_before_fitting(project):
    outcome = project.cli("run", project.study, "--output", project.folder / "trial.csv" / "reports")
    assert outcome.status == 5 and not project.fits
