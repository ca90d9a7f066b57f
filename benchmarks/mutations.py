"""Do the tests notice a wrong statistic? Draws mutations at random from mutmut's, and runs the tests on each.

python benchmarks/mutations.py [--count 100] [--seed 1] [--seconds 600]      (needs mutmut, and a system that forks)
"""

import argparse
import difflib
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import libcst as cst
import pytest
from mutmut.mutation.mutators import mutation_operators

ROOT = Path(__file__).parents[1]
STATISTICAL = [
    "analyses",
    "groups",
    "initial",
    "learners",
    "learning",
    "numerics",
    "outcomes",
    "policies",
    "scores",
]
MODULES = ["encoding", "estimability", "evaluation", "inference", "splits", "trial", "validation"]
TESTS = ["reported", "statistics", "groups", "rules"]
LIBRARIES = ["cvxpy", "lifelines", "numba", "pandera.pandas", "scipy.stats", "sksurv.ensemble"]
_TOOL = 4


class Mutations(cst.CSTVisitor):
    """Inside every function, even the decorated ones that mutmut's own run skips. Wording is left out."""

    def __init__(self):
        self.found, self.inside = [], []

    def on_visit(self, node):
        if isinstance(node, cst.FunctionDef):
            self.inside.append(node.name.value)
        if isinstance(node, cst.Annotation | cst.Decorator | cst.Assert | cst.Raise | cst.BaseString):
            return False
        for kind, _, operator in mutation_operators:
            if self.inside and isinstance(node, kind):
                self.found += [(self.inside[-1], node, mutated) for mutated in operator(node)]
        return True

    def on_leave(self, node):
        if isinstance(node, cst.FunctionDef):
            self.inside.pop()


def all_mutations(source):
    paths = [path for folder in STATISTICAL for path in sorted((source / folder).glob("*.py"))]
    for path in [*paths, *(source / f"{name}.py" for name in MODULES)]:
        module, visitor = cst.parse_module(path.read_text(encoding="utf-8")), Mutations()
        module.visit(visitor)
        yield from ((path, module, *change) for change in visitor.found)


class Calls:
    """A pytest plugin that notes which of our functions each test calls, and how long it takes."""

    def __init__(self):
        self.called, self.seconds = {}, {}

    def pytest_runtest_logstart(self, nodeid):
        called = self.called[nodeid] = set()

        def note(code, offset):
            called.add((Path(code.co_filename).name, code.co_name))
            return sys.monitoring.DISABLE

        sys.monitoring.register_callback(_TOOL, sys.monitoring.events.PY_START, note)
        sys.monitoring.restart_events()

    def pytest_runtest_logreport(self, report):
        self.seconds[report.nodeid] = self.seconds.get(report.nodeid, 0) + report.duration
        if report.failed:  # it would seem to catch every mutation
            print("left out, since it fails unmutated:", self.called.pop(report.nodeid) and report.nodeid)

    def likeliest_first(self, path, function):
        def rank(test):
            calls, named = (path.name, function) in self.called[test], path.stem[:5] in test
            quick = self.seconds[test] < 1
            return (
                not (named and (calls or "reported" in test)),
                not (calls and quick),
                "reported" not in test,
                not calls,
            )

        return sorted(self.called, key=rank)


class Order:
    def __init__(self, tests):
        self.places = {test: place for place, test in enumerate(tests)}

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = sorted(
            (item for item in items if item.nodeid in self.places), key=lambda item: self.places[item.nodeid]
        )


def run_tests(plugin, *options):
    folders = [f"tests/{name}" for name in TESTS]
    ignored = "ignore::pytest.PytestAssertRewriteWarning"
    return int(pytest.main([*options, "-p", "no:terminal", "-W", ignored, *folders], [plugin]))


def survey():
    sys.monitoring.use_tool_id(_TOOL, "calls")
    sys.monitoring.set_events(_TOOL, sys.monitoring.events.PY_START)
    run_tests(calls := Calls())
    return calls


def is_noticed(tests, seconds):
    """A mutation that outlasts the time allowed has survived."""
    if not (child := os.fork()):
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        os._exit(run_tests(Order(tests), "-x"))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) not in (0, -signal.SIGKILL, -signal.SIGXCPU)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=600, help="of processor time, for each mutation")
    given = parser.parse_args()
    sys.dont_write_bytecode = False
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(
            shutil.copytree(ROOT, Path(folder, "copy"), ignore=shutil.ignore_patterns(".*", "reports"))
        )
        Path(folder, "shared").symlink_to(ROOT.parent / "shared")
        os.chdir(copy)
        sys.path.insert(0, str(copy))
        for library in LIBRARIES:
            import_module(library)
        drawn = random.Random(given.seed).sample(list(all_mutations(copy / "reportgen")), given.count)
        with multiprocessing.get_context("fork").Pool(1) as apart:
            calls = apart.apply(survey)
        killed = []
        for path, module, function, node, mutated in drawn:
            changed = module.deep_replace(node, mutated).code
            path.write_text(changed, encoding="utf-8")
            killed.append(is_noticed(calls.likeliest_first(path, function), given.seconds))
            path.write_text(module.code, encoding="utf-8")
            lines = list(
                difflib.unified_diff(module.code.splitlines(), changed.splitlines(), n=0, lineterm="")
            )
            print(
                "killed" if killed[-1] else "SURVIVED",
                path.relative_to(copy),
                *lines[2:],
                sep="\n  ",
                flush=True,
            )
        print(f"{sum(killed)} of {len(killed)} were killed")


if __name__ == "__main__":
    main()
