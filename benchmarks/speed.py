"""Time and peak memory on every path, and the whole GBSG2 report beside grf.

    python benchmarks/speed.py                          every part but `simulate` and the million
    python benchmarks/speed.py --parts headline         or any of the parts that --help lists
    python benchmarks/speed.py --parts rules --sizes 500 --covariates 10
    python benchmarks/speed.py --parts ist simulate million --against OTHER/bin/reportgen

Each measurement is a new process, imports included. `outcomes` covers every size and width; the other parts
vary one factor of a survival trial, at each size with the fewest covariates and at the smallest size with
the most. Peak memory is that of the largest process. The data are simulated, but for `headline`, `ist` and `real`.
With `--against`, the last four parts are also run by that other installation's command.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, get_args

import yaml

from reportgen.contracts.catalogue import OutcomeType, catalogue
from reportgen.contracts.study_methods import CensoringModel

HERE = Path(__file__).parent
GBSG2 = HERE.parent / "examples" / "gbsg2" / "study.yaml"
PARTS = (
    "headline",
    "outcomes",
    "rules",
    "censoring",
    "formats",
    "commands",
    "api",
    "real",
    "ist",
    "simulate",
    "million",
)
FORMATS = ("csv", "parquet", "xlsx", "xpt", "dta", "sav")
RULE = "latest/rules/mild-v.json"
REPORTGEN = (sys.executable, "-m", "reportgen")
# As for a user: each command finds its own code, and keeps its bytecode.
ENVIRONMENT = {
    key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
}

API_CALL = """
import sys, time, json
started = time.perf_counter()
import pandas, reportgen
study = reportgen.load_study(sys.argv[2])
frame = pandas.read_csv(study.locate(study.data.file))
if sys.argv[1] == "recommend":
    rule = reportgen.Rule.load(sys.argv[3])
ready = time.perf_counter()
if sys.argv[1] == "recommend":
    rule.recommend(frame)
elif sys.argv[1] == "run":
    reportgen.run(study, data=frame, force=True)
else:
    getattr(reportgen, sys.argv[1])(study, data=frame)
print(json.dumps({"stages": {"preparation": ready - started, "call": time.perf_counter() - ready}}))
"""

REAL_STUDIES = {
    "IST, survival, by country": "ist-survival.yaml",
    "GUSTO, two arms, by region": "gusto.yaml",
    "GUSTO, three arms, by region": "gusto-three-arms.yaml",
}


@dataclass
class Measurement:
    part: str
    case: str
    size: str
    seconds: float
    cpu_seconds: float
    megabytes: float
    stages: dict[str, float] = field(default_factory=dict)
    failure: str | None = None

    def __str__(self) -> str:
        stages = ", ".join(f"{name} {seconds:.2f}" for name, seconds in self.stages.items())
        figures = f"{self.seconds:8.2f} s {self.cpu_seconds:8.2f} CPU-s {self.megabytes:7.0f} MB"
        return f"{self.part:<10}{self.case:<34}{self.size:>16} {figures}  {self.failure or stages}"


def aside(function: Any, *arguments: Any) -> Any:
    """Call in another process. A child starts with its parent's peak memory, so this one must stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def make_trial(path: Path, outcome: OutcomeType, n: int, covariates: int) -> dict[str, Any]:
    from simulated import simulated_trial, write_table

    table, keys = simulated_trial(outcome, n, covariates)
    write_table(table, path)
    return keys | {"data": str(path)}


def write_gbsg2_folds(folder: Path, repeats: int | None) -> tuple[float, int]:
    """The patients and folds of the default run, for R. Returns the horizon and the number of folds."""
    import numpy as np

    from reportgen.intake import load_cohort, load_study
    from reportgen.splits import fold_numbers

    study = load_study(GBSG2)
    cohort = load_cohort(study).cohort
    validation = study.validation.model_copy(update={"repeats": repeats or study.validation.repeats or 20})
    folds = fold_numbers(cohort, study.model_copy(update={"validation": validation}))
    table = np.column_stack([cohort.response, cohort.event, cohort.arm, cohort.covariates.values])
    np.savetxt(folder / "patients.csv", table, delimiter=",")
    np.savetxt(folder / "folds.csv", folds, fmt="%d", delimiter=",")
    return study.outcome.horizon, len(folds) * validation.folds


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.measurements: list[Measurement] = []
        self._trials: dict[Path, dict[str, Any]] = {}
        self._studies = 0
        self.part = ""

    def study(
        self, n: int, width: int, outcome: OutcomeType = "survival", suffix: str = "csv", **overrides: Any
    ) -> Path:
        path = self.folder / f"{outcome}-{n}-{width}.{suffix}"
        if path not in self._trials:
            self._trials[path] = aside(make_trial, path, outcome, n, width)
        return self.save(self._trials[path] | overrides)

    def save(self, keys: dict[str, Any]) -> Path:
        self._studies += 1
        if self.options.repeats:
            keys = keys | {"validation": keys.get("validation", {}) | {"repeats": self.options.repeats}}
        path = self.folder / f"study-{self._studies}.yaml"
        path.write_text(json.dumps(keys | {"output": path.stem}))  # JSON is YAML too.
        return path

    def measure(self, case: str, size: str, command: Sequence[object], **environment: str) -> Measurement:
        out, err = self.folder / "stdout", self.folder / "stderr"
        with out.open("wb") as stdout, err.open("wb") as stderr:
            started = time.perf_counter()
            words = [str(word) for word in command]
            process = subprocess.Popen(words, stdout=stdout, stderr=stderr, env=ENVIRONMENT | environment)
            timer = threading.Timer(self.options.timeout, process.kill)
            timer.start()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            timer.cancel()
            process.returncode = os.waitstatus_to_exitcode(status)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        found = Measurement(self.part, case, size, seconds, usage.ru_utime + usage.ru_stime, megabytes)
        if process.returncode:
            last_line = "".join(err.read_text().splitlines()[-1:])
            found.failure = f"FAILED with status {process.returncode}: {last_line}"
        elif "--json" in words or words[1] == "-c" or words[0] == self.options.rscript:
            found.stages = _stages(json.loads(out.read_text() or "{}"), seconds)
        print(found, flush=True)
        self.measurements.append(found)
        return found

    def run(self, case: str, size: str, study: Path, *flags: object, **environment: str) -> Measurement:
        return self.measure(case, size, [*REPORTGEN, "run", study, "--json", *flags], **environment)

    def compare(self, case: str, size: str, arguments: Callable[[str], Sequence[object]]) -> None:
        """`arguments` is given "ours" or "other", so that each command can have its own output folder."""
        ours = self.measure(case, size, [*REPORTGEN, *arguments("ours")])
        if not self.options.against:
            return
        other = self.measure("  by the other command", size, [self.options.against, *arguments("other")])
        if not (ours.failure or other.failure):
            print(
                f"  This one is {other.seconds / ours.seconds:.2f} times as fast, "
                f"with {ours.megabytes / other.megabytes:.2f} times the memory."
            )

    def compare_runs(self, case: str, size: str, study: Path) -> None:
        self.compare(case, size, lambda whose: ["run", study, "--json", "-o", study.with_suffix("") / whose])

    def shapes(self) -> Iterator[tuple[int, int, str]]:
        sizes, widths = sorted(self.options.sizes), sorted(self.options.covariates)
        every = self.part == "outcomes" or self.options.cross
        for width in widths:
            for n in sizes if every or width == widths[0] else sizes[:1]:
                yield n, width, f"{n:,} x {width}"

    def warm_up(self) -> None:
        """Compile, so that only the first-run measurement pays for it."""
        commands = [REPORTGEN, *([[self.options.against]] if self.options.against else [])]
        for command, outcome in product(commands, get_args(OutcomeType)):
            study = self.study(300, 5, outcome, validation={"repeats": 1}, report={"formats": ["html"]})
            subprocess.run([*command, "run", "-q", study], check=True, capture_output=True, env=ENVIRONMENT)

    def headline(self) -> None:
        study, size = GBSG2, "GBSG2"
        if self.options.repeats:
            study = self.save(_read_study(GBSG2))
        outputs = (self.folder / f"gbsg2-{number}" for number in range(self.options.rounds + 1))
        empty = str(self.folder / "empty-cache")
        first = self.run(
            "first run, nothing compiled", size, study, "-o", next(outputs), NUMBA_CACHE_DIR=empty
        )
        runs = [self.run("default run", size, study, "-o", path, NUMBA_CACHE_DIR=empty) for path in outputs]
        if any(run.failure for run in (first, *runs)):
            return
        ours = statistics.median(run.seconds for run in runs)
        print(f"  The first run costs {first.seconds - ours:.1f} s more than the median, {ours:.2f} s.")
        if self.options.rscript is None:
            print("  grf was not timed: put Rscript on PATH, or name it with --rscript.")
            return
        horizon, n_folds = aside(write_gbsg2_folds, self.folder, self.options.repeats)
        command = [self.options.rscript, HERE / "grf_folds.R", self.folder, horizon, _cores()]
        grf = self.measure(f"grf, fitting {n_folds} folds", size, command)
        if not grf.failure:
            print(
                f"  The whole run is {grf.stages['fitting'] / ours:.1f} times as fast as grf's fitting alone."
            )

    def outcomes(self) -> None:
        for outcome in get_args(OutcomeType):
            for n, width, size in self.shapes():
                self.run(outcome, size, self.study(n, width, outcome))

    def rules(self) -> None:
        for name in catalogue():
            keys: dict[str, Any] = {"rules": {"primary": name, "compare": []}}
            keys |= {"groups": "centre"} if catalogue()[name].needs_groups else {}
            outcome: OutcomeType = "continuous" if name == "q-learning" else "survival"
            for n, width, size in self.shapes():
                self.run(name, size, self.study(n, width, outcome, **keys), "--format", "html")

    def censoring(self) -> None:
        for model in get_args(CensoringModel):
            for n, width, size in self.shapes():
                self.run(
                    model, size, self.study(n, width, validation={"censoring": model}), "--format", "html"
                )

    def formats(self) -> None:
        for suffix in FORMATS:
            for n, width, size in self.shapes():
                self.measure(
                    f"check, {suffix}", size, [*REPORTGEN, "check", self.study(n, width, suffix=suffix)]
                )

    def commands(self) -> None:
        self.measure("--help", "", [*REPORTGEN, "--help"])
        for n, width, size in self.shapes():
            study = self.study(n, width)
            keys, output = json.loads(study.read_text()), study.with_suffix("")
            self.run("run", size, study)
            self.run("run, unchanged", size, study)
            study.write_text(json.dumps(keys | {"title": "Another title"}))
            self.run("run, new title", size, study)
            commands = {
                "init": [keys["data"], "--output", study.with_suffix(".draft.yaml")],
                "check": [study],
                "predict": [output / RULE, keys["data"]],
                "render": [output],
                "verify": [output],
                "verify --refit": [output],
                "diff": [output / "run-0001", output],
            }
            for name, arguments in commands.items():
                self.measure(name, size, [*REPORTGEN, *name.split(), *arguments])
        plan = self.folder / "plan.yaml"
        plan.write_text(json.dumps({"scenarios": ["survival-clinical"], "sizes": [500], "replicates": 10}))
        self.measure("simulate, 10 trials", "500 x 7", [*REPORTGEN, "simulate", plan])

    def api(self) -> None:
        for n, width, size in self.shapes():
            study = self.study(n, width)
            rule = study.with_suffix("") / RULE
            for call in ("fit", "analyze", "run", "recommend"):
                self.measure(call, size, [sys.executable, "-c", API_CALL, call, study, rule])

    def public_trial(self, case: str, name: str) -> None:
        keys = _read_study(HERE / "trials" / name)
        self.compare_runs(
            case, "", self.save(keys | {"data": str((HERE / "trials" / keys["data"]).resolve())})
        )

    def real(self) -> None:
        for case, name in REAL_STUDIES.items():
            self.public_trial(case, name)

    def ist(self) -> None:
        self.public_trial("IST by country", "ist.yaml")

    def simulate(self) -> None:
        keys = yaml.safe_load((HERE / "plans" / "regret.yaml").read_text(encoding="utf-8"))
        keys["replicates"] = self.options.replicates or keys["replicates"]

        def arguments(whose: str) -> list[object]:
            plan = self.folder / f"regret-{whose}.yaml"
            plan.write_text(json.dumps(keys | {"output": plan.stem}))
            return ["simulate", plan]

        self.compare("the regret plan", f"{keys['replicates']} replicates", arguments)

    def million(self) -> None:
        n = self.options.million_size
        for patients in (n // 10, n):
            study, size = self.study(patients, 20), f"{patients:,} x 20"
            self.compare_runs("run", size, study)
        output, table = study.with_suffix(""), json.loads(study.read_text())["data"]
        self.compare("predict", size, lambda whose: ["predict", output / whose / RULE, table])


def _read_study(path: Path) -> dict[str, Any]:
    return dict(yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader))  # Labels stay text.


def _cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def _stages(answer: dict[str, Any], seconds: float) -> dict[str, float]:
    stages: dict[str, float] = answer.get("stages", {})
    if answer.get("action") in ("fitted", "rendered"):
        stages = json.loads(Path(answer["directory"], "manifest.json").read_text(encoding="utf-8"))["timings"]
        stages["imports and the rest"] = seconds - sum(stages.values())
    return stages


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=[])
    parser.add_argument("--against", type=Path, metavar="COMMAND", help="another installed reportgen")
    parser.add_argument("--replicates", type=int, help="fewer trials a scenario, for `simulate`")
    parser.add_argument("--million-size", type=int, default=1_000_000, metavar="N")
    parser.add_argument("--sizes", nargs="+", type=int, default=[500, 5_000, 50_000], metavar="N")
    parser.add_argument("--covariates", nargs="+", type=int, default=[10, 100], metavar="P")
    parser.add_argument("--cross", action="store_true", help="every size with every width, in every part")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has grf")
    parser.add_argument("--rounds", type=int, default=3, help="headline runs, of which the median counts")
    parser.add_argument("--repeats", type=int, help="fewer cross-validation repeats, to try the script out")
    parser.add_argument("--timeout", type=float, default=1800, help="seconds allowed for one measurement")
    parser.add_argument("--save", type=Path, metavar="FILE", help="also write the measurements as JSON")
    options = parser.parse_args()
    parts = options.parts or PARTS[:-2]

    print(f"{_cores()} cores; {options.repeats or 'default'} repeats; stages in seconds", flush=True)
    with tempfile.TemporaryDirectory(prefix="reportgen-speed-") as folder:
        bench = Bench(options, Path(folder))
        if parts != ["headline"]:
            bench.warm_up()
        for bench.part in parts:
            getattr(bench, bench.part)()
            if options.save:
                rows = [asdict(row) for row in bench.measurements]
                options.save.write_text(json.dumps({"format": 1, "measurements": rows}, indent=2))
    return int(any(row.failure for row in bench.measurements))


if __name__ == "__main__":
    raise SystemExit(main())
