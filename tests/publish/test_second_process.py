"""The command makes its documents in a second process. Nothing may show it, but the time taken."""

import operator
import os
import subprocess
import sys
import time

import pytest

from reportgen import aside
from reportgen.errors import StudyError
from reportgen.intake import load_study

ORPHANING = """
import os
from reportgen import aside

with aside.second_process(dict):
    assert aside.aside(os.getpid) != os.getpid()
    os._exit(7)
"""


def test_calls_run_in_the_second_process_only_while_it_is_open():
    with aside.second_process(dict):
        aside.ahead(aside.load, "a module that does not exist")
        assert aside.aside(os.getpid) != os.getpid()
        with pytest.raises(StudyError, match=r"absent\.yaml"):
            aside.aside(load_study, "absent.yaml")
    assert aside.aside(os.getpid) == os.getpid()


def test_shared_work_goes_to_whichever_process_is_free():
    with aside.second_process(dict):
        aside.aside(os.getpid)
        calls = aside.shared(operator.call, [os.getpid] * 3)
        theirs = aside.aside(os.getpid)  # It queues behind the offers.
        assert [call() for call in calls] == [theirs] * 3
        aside.ahead(time.sleep, 60)
        calls = aside.shared(abs, range(-20, 0))
        assert [call() for call in calls[:15]] == list(range(20, 5, -1))


def test_a_system_without_semaphores_does_the_work_in_one_process(monkeypatch):
    def refuse(*arguments):
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr(aside, "ProcessPoolExecutor", refuse)
    with aside.second_process(dict):
        assert aside.aside(os.getpid) == os.getpid()


def test_it_does_not_outlive_a_command_that_is_killed():
    # Both processes hold the pipes, which reach their end only when both have gone.
    assert subprocess.run([sys.executable, "-c", ORPHANING], capture_output=True, timeout=120).returncode == 7


def test_the_command_writes_the_same_files_with_it_as_without(real_project, contents, tmp_path):
    real_project.edit(validation={"folds": 2, "repeats": 20})  # enough for it to take a share
    command = [sys.executable, "-m", "reportgen", "run", real_project.study, "--output", tmp_path / "two"]
    done = subprocess.run([*command, "--jobs", "2"], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    real_project.run()
    alone = contents(real_project.latest, but=["manifest.json"])
    assert "report.html" in alone and contents(tmp_path / "two" / "run-0001", but=["manifest.json"]) == alone
