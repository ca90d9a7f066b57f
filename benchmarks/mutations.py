"""Do the tests notice a wrong statistic? Draws mutations at random from mutmut's, and runs the tests on each.

python benchmarks/mutations.py [--count 100] [--seed 1] [--part 1/2]      (needs mutmut, and a system that forks)
"""

import argparse
import contextlib
import difflib
import multiprocessing
import os
import random
import shutil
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
TESTS = ["reported", "statistics", "groups", "rules", "benefit"]
LIBRARIES = ["cvxpy", "lifelines", "numba", "pandera.pandas", "scipy.stats", "sksurv.ensemble"]
MOST_SECONDS = 900


class Mutations(cst.CSTVisitor):
    """Inside every function, even the decorated ones that mutmut's own run skips. Wording is left out."""

    def __init__(self):
        self.found, self.depth = [], 0

    def on_visit(self, node):
        self.depth += isinstance(node, cst.FunctionDef)
        if isinstance(node, cst.Annotation | cst.Decorator | cst.Assert | cst.Raise | cst.BaseString):
            return False
        for kind, _, operator in mutation_operators:
            if self.depth and isinstance(node, kind):
                self.found += [(node, mutated) for mutated in operator(node)]
        return True

    def on_leave(self, node):
        self.depth -= isinstance(node, cst.FunctionDef)


def all_mutations(source):
    paths = [path for folder in STATISTICAL for path in sorted((source / folder).glob("*.py"))]
    for path in [*paths, *(source / f"{name}.py" for name in MODULES)]:
        module, visitor = cst.parse_module(path.read_text(encoding="utf-8")), Mutations()
        module.visit(visitor)
        yield from ((path, module, *change) for change in visitor.found)


def likeliest_first(path):
    tests = [test for folder in TESTS for test in sorted(Path("tests", folder).glob("test_*.py"))]
    names = path.stem[:5], path.parent.name
    return sorted(tests, key=lambda test: (names[0] not in test.stem, names[1] not in str(test)))


def run_tests(tests):
    with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
        arguments = ["-x", "-q", "-W", "ignore::pytest.PytestAssertRewriteWarning", *map(str, tests)]
        sys.exit(int(pytest.main(arguments)))


def tests_pass(tests):
    process = multiprocessing.get_context("fork").Process(target=run_tests, args=[tests])
    process.start()
    process.join(MOST_SECONDS)
    process.kill()
    return process.exitcode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--part", default="1/1", help="to share one draw between processes")
    given = parser.parse_args()
    part, parts = map(int, given.part.split("/"))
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
        assert tests_pass(likeliest_first(copy)), "the tests fail before any mutation"
        killed = []
        for path, module, node, mutated in drawn[part - 1 :: parts]:
            changed = module.deep_replace(node, mutated).code
            path.write_text(changed, encoding="utf-8")
            killed.append(not tests_pass(likeliest_first(path)))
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
