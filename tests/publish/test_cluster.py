"""A real `dask scheduler` and two workers, all on loopback."""

import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import reportgen
from reportgen import cluster

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


def documented_flags(command):
    """The manual's flags on where to listen."""
    manual = (Path(__file__).parents[2] / "docs" / "scheduling.md").read_text(encoding="utf-8")
    flags = re.search(rf"^dask {command} .*(--host .*) &$", manual, re.MULTILINE)[1].split()
    assert flags[1] == "127.0.0.1" and flags[-2:] == ["--dashboard-address", "127.0.0.1:0"]
    return flags


@pytest.fixture
def dask_cluster(tmp_path):
    """The scheduler's address, and the workers' processes."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *map(str, arguments), *documented_flags(arguments[0])]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", file)
        worker = [
            "worker",
            "--scheduler-file",
            file,
            "--nthreads",
            1,
            "--no-nanny",
            "--local-directory",
            tmp_path,
        ]
        workers = [start(*worker) for _ in range(2)]
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, scheduler, workers


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(
    real_project, dask_cluster, monkeypatch
):
    address, scheduler, workers = dask_cluster
    for process in (scheduler, *workers):
        sockets = psutil.Process(process.pid).net_connections()
        assert {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    real_project.edit(validation={"folds": 3, "repeats": 12})
    local = reportgen.analyze(real_project.study)
    assert reportgen.analyze(real_project.study, scheduler=address) == local

    plan = real_project.folder / "plan.yaml"
    plan.write_text("{scenarios: [continuous-clinical], sizes: [100], replicates: 4, rules: [q-learning]}")
    simulated = []
    for name, flags in {"here": ["--jobs", 1], "there": ["--scheduler", address]}.items():
        folder = real_project.folder / name
        assert real_project.cli("simulate", plan, "--format", "html", "-o", folder, *flags).status == 0
        simulated.append((folder / "results.json").read_bytes())
    assert simulated[0] == simulated[1]

    def killing(process):
        def progress(stage, done, total):
            if total == 36 and done == 3:
                process.kill()

        return progress

    assert reportgen.analyze(real_project.study, scheduler=address, progress=killing(workers[0])) == local
    assert workers[0].wait(timeout=60) < 0

    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with pytest.raises(reportgen.StudyError, match="was lost"):
        reportgen.analyze(real_project.study, scheduler=address, progress=killing(scheduler))
    outcome = real_project.cli("run", real_project.study, "--scheduler", address)
    assert outcome.status == 2 and "No Dask scheduler answers" in outcome.err
