import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
import yaml

from benchmarks.simulated import tiny_study, write_study
from reportgen import pipeline, report
from reportgen.cli import main
from reportgen.publish import latest
from reportgen.publish.folder import OutputFolder

ANALYSES = {}


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        outcome = Outcome(status, *capsys.readouterr())
        assert ("Traceback" in outcome.err) == (status == 1), outcome.err
        return outcome

    return call


@dataclass
class Project:
    """A tiny simulated study, and a count of the fits that it has asked for."""

    folder: Path
    cli: object
    fits: list = field(default_factory=list)

    @property
    def study(self):
        return self.folder / "study.yaml"

    @property
    def output(self):
        return self.folder / "reports"

    @property
    def latest(self):
        """The run that `latest` is a link to, or a copy of."""
        folder = OutputFolder(self.output)
        return folder.latest.source(folder.runs()) if folder.latest.is_copy else folder.latest.path.resolve()

    def edit(self, **keys):
        write_study(self.study, yaml.safe_load(self.study.read_text()) | keys)

    def cut(self, n):
        """A new data cut, of the first `n` patients."""
        data = self.folder / "trial.csv"
        data.write_text("".join(data.read_text().splitlines(keepends=True)[: n + 1]))

    def alter_verdict(self, patch, **fields):
        analyse = pipeline.analyse

        def altered(*arguments):
            analysis = analyse(*arguments)
            verdict = analysis.results.verdict.model_copy(update=fields)
            return replace(analysis, results=analysis.results.model_copy(update={"verdict": verdict}))

        patch.setattr(pipeline, "analyse", altered)

    def run(self, *flags):
        """A run that must succeed, even after `cut`."""
        outcome = self.cli("run", self.study, "--json", "--allow", "data-shrank", *flags)
        assert outcome.status == 0, outcome.err
        return outcome.json

    def read(self, name):
        return json.loads((self.latest / name).read_text(encoding="utf-8"))

    def failures(self):
        return [json.loads(line) for line in (self.output / "failures.jsonl").read_text().splitlines()]

    def verifies(self, run=None):
        return self.cli("verify", run or self.output / "latest").status == 0


@pytest.fixture
def real_project(tmp_path, cli):
    return Project(tiny_study(tmp_path / "project").parent, cli)


@pytest.fixture
def project(real_project, monkeypatch):
    """With real analyses, each made once for all tests, and documents that cost nothing to make."""
    analyse = pipeline.analyse

    def remembered(loaded, study, execution):
        key = (study.model_dump_json(), loaded.checks.model_dump_json(), str(pipeline.versions()))
        real_project.fits.append(key)
        if key not in ANALYSES:
            ANALYSES[key] = analyse(loaded, study, execution)
        return ANALYSES[key]

    def render(results, folder, *, templates=None):
        style = templates.read_text() if templates else ""
        (folder / "figures").mkdir()
        (folder / "figures" / "gain.svg").write_text(f"{results.verdict.gain} {style}")
        for name in results.study.report.formats:
            (folder / f"report.{name}").write_text(f"{results.study.title} {results.verdict.gain} {style}")
        return {"html": 0.0}

    monkeypatch.setattr(pipeline, "analyse", remembered)
    monkeypatch.setattr(report, "render", render)
    return real_project


@pytest.fixture(params=["link", "copy"] if latest.USES_LINKS else ["copy"])
def any_disk(request, monkeypatch):
    monkeypatch.setattr(latest, "USES_LINKS", request.param == "link")


@pytest.fixture
def contents():
    """Every visible file below a folder."""

    def read(folder, *, but=()):
        files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name not in but)
        return {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in files
            if "/." not in path.as_posix()
        }

    return read
