"""The scheduled job: do the work that has changed, build the run aside, and publish it whole."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from reportgen import intake, pipeline, report
from reportgen.aside import aside
from reportgen.contracts.manifest import Manifest, Rendering
from reportgen.contracts.results import Results
from reportgen.contracts.study import Study
from reportgen.estimability import require_estimable
from reportgen.execution import Execution
from reportgen.intake.loaded import Loaded
from reportgen.policies.policy import SavedRule
from reportgen.publish.files import hash_bytes, hash_folder, json_bytes, writing
from reportgen.publish.fingerprints import PRESENTATION, analysis_key, code_key, rendering_of
from reportgen.publish.folder import OutputFolder, now, require_outside_runs
from reportgen.publish.history import Fitted, History
from reportgen.publish.losses import extents_of
from reportgen.publish.paths import custom_templates, portable, relative_to, with_data
from reportgen.publish.stored import MANIFEST, PATIENT_LEVEL, RESULTS, RULES, StoredRun, sealed
from reportgen.report import notebook

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Published:
    """A run. It can stand wherever a path can."""

    directory: Path
    action: Literal["fitted", "rendered", "current"]
    results: notebook.Results
    look: int
    notes: list[str]

    def __fspath__(self) -> str:
        return str(self.directory)

    def _repr_html_(self) -> str:
        return notebook.display("run", run=self, shown=self.results._repr_html_())


def publish(
    study: Study,
    data: DataFrame | Path | None,
    folder: OutputFolder,
    execution: Execution,
    *,
    force: bool,
    may_shrink: bool,
    study_sha256: str | None,
) -> Published:
    require_outside_runs(folder.path)
    with ExitStack() as stack:
        # A folder is made only for a study that has passed its checks.
        if in_use := folder.is_ours:
            stack.enter_context(folder.attempt())
        execution.progress("Reading the data", 0, 1)
        started = time.perf_counter()
        loaded = intake.load_cohort(study, data)
        timings = {"intake": time.perf_counter() - started}
        require_estimable(loaded.cohort, study)
        labels = [*loaded.cohort.arm_labels, *loaded.cohort.group_labels]
        aside(report.require_formats, study)
        aside(report.require_fonts, study, loaded.checks, labels)
        with writing(folder.path):
            folder.latest.require_ours()
        if not in_use:
            stack.enter_context(folder.attempt())
        history = History(folder, with_data(study, data), loaded.cohort.arm_labels)
        history.require_no_loss(loaded, is_allowed=may_shrink)
        return _publish_locked(history, loaded, execution, timings, force, study_sha256)


def _publish_locked(
    history: History,
    loaded: Loaded,
    execution: Execution,
    timings: dict[str, float],
    force: bool,
    study_sha256: str | None,
) -> Published:
    study, folder = history.study, history.folder
    newest = next(history.runs(), None)
    analysis = analysis_key(study, loaded.checks.inputs, pipeline.versions())
    fitted = None if force else history.reusable(analysis)
    patient_level = None
    if fitted is None:
        fresh = pipeline.analyse(loaded, study, execution)
        rules = {f"{RULES}/{name}.json": json_bytes(rule) for name, rule in fresh.rules.items()}
        fitted, patient_level = Fitted(fresh.results, rules), fresh.patient_level
        timings |= fresh.timings

    placed, looks = history.place(_presented(fitted, study, loaded))
    content = json_bytes(placed)
    results = notebook.Results.model_validate_json(content)  # The documents come from the file alone.
    templates = custom_templates(study)
    rendering = rendering_of(study.report.formats, templates, folder.path)

    with writing(folder.path):
        if newest and fitted.source == newest and _is_current(newest, content, rendering):
            folder.point_latest(newest.folder)
            return Published(newest.folder, "current", results, len(looks), folder.notes)

        execution.progress("Writing the report", 0, 1)
        site, destination = folder.building_site(), folder.next_run()
        (site / RULES).mkdir()
        for name, file in {RESULTS: content, **_retitled(fitted, study)}.items():
            (site / name).write_bytes(file)
        if patient_level:
            from reportgen.report.spreadsheet import write_csv

            write_csv(site / PATIENT_LEVEL, patient_level)
        timings |= aside(report.render, results, site, templates=templates)
        manifest = Manifest(
            created=now(),
            action="rendered" if fitted.source else "fitted",
            fitted_in=fitted.source and (fitted.source.manifest.fitted_in or fitted.source.folder.name),
            inputs=loaded.checks.inputs,
            outputs=hash_folder(site),
            study_sha256=study_sha256,
            study=relative_to(study, destination).model_dump(mode="json", exclude_unset=True),
            settings=results.study.model_dump(mode="json"),
            seed=study.validation.seed,
            versions=results.versions,
            code=code_key(),
            analysis=analysis,
            rendering=rendering,
            arms=list(history.arms),
            looks=looks,
            extents=extents_of(loaded.cohort, study),
            timings={stage: round(seconds, 3) for stage, seconds in timings.items()},
        )
        (site / MANIFEST).write_bytes(sealed(manifest))
        folder.publish(destination)
    return Published(destination, manifest.action, results, len(looks), folder.notes)


def _presented(fitted: Fitted, study: Study, loaded: Loaded) -> Results:
    """The results under today's title, report settings and file names."""
    shown = {key: getattr(study, key) for key in (*PRESENTATION, "data", "target")}
    settings = portable(fitted.results.study.model_copy(update=shown))
    checks = loaded.checks if fitted.source else fitted.results.checks
    return fitted.results.model_copy(update={"study": settings, "checks": checks})


def _retitled(fitted: Fitted, study: Study) -> dict[str, bytes]:
    """The rules that this study learned record its title. A frozen rule keeps that of its own study."""
    files = dict(fitted.files)
    if fitted.results.study.title == study.title:
        return files
    for path in (path for path in fitted.files if path.startswith(f"{RULES}/")):
        rule = SavedRule.model_validate_json(files[path])
        if rule.origin and rule.name not in study.rules.stated:
            provenance = rule.origin.provenance.model_copy(update={"title": study.title})
            origin = rule.origin.model_copy(update={"provenance": provenance})
            files[path] = json_bytes(rule.model_copy(update={"origin": origin}))
    return files


def _is_current(run: StoredRun, results: bytes, rendering: Rendering) -> bool:
    manifest = run.manifest
    return (
        manifest.outputs[RESULTS] == hash_bytes(results)
        and manifest.rendering.templates == rendering.templates
        and manifest.rendering.versions == rendering.versions
        and not manifest.pending
        and not run.faults()
    )
