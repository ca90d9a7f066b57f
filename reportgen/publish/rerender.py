"""Rebuilding a run's documents from its `results.json`."""

import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from reportgen import report
from reportgen.contracts.results import Results
from reportgen.contracts.study_report import Format
from reportgen.errors import OutputError, StudyError
from reportgen.publish.files import hash_file, hash_folder, move, sync, sync_tree, writing
from reportgen.publish.fingerprints import rendering_of
from reportgen.publish.folder import OutputFolder, find_run, require_outside_runs
from reportgen.publish.paths import custom_templates, relative_to
from reportgen.publish.stored import (
    MANIFEST,
    SUPERSEDED,
    DamagedRunError,
    StoredRun,
    is_analysis,
    read_results,
    sealed,
)


def render_copy(source: Path, output: Path, formats: Sequence[Format] | None, templates: Path | None) -> Path:
    """Write documents in a new folder, from a run or from a results file by itself."""
    if source.is_file() and source.suffix == ".json" and source.name != MANIFEST:
        results = read_results(source)
    else:
        run = StoredRun.open(find_run(source))
        results, templates = run.results(), templates or custom_templates(run.study())
    results = _checked(results, formats or results.study.report.formats, templates)
    require_outside_runs(output)
    with writing(output):
        if output.exists() and any(output.iterdir()):
            raise OutputError(f"{output} is not empty. Name a new folder for the documents.")
        output.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".reportgen-", dir=output) as site:
            report.render(results, Path(site), templates=templates)
            for path in list(Path(site).iterdir()):
                move(path, output / path.name)
    return output.absolute()


def render_in_place(
    path: Path, formats: Sequence[Format] | None, templates: Path | None
) -> tuple[Path, Path | None, list[str]]:
    """Rebuild the documents, with any further `formats`. Returns the run, where old ones went, and notes."""
    place = find_run(path)
    parent = OutputFolder(place.parent)
    if place == parent.latest.path:  # a copy
        place = parent.latest.source(parent.runs()) or place
    _open_intact(place)  # before anything is written
    folder = parent if parent.is_ours else OutputFolder(place)
    with folder.attempt(), writing(place):
        run = _open_intact(place)
        study = run.study()
        if templates:
            section = study.report.model_copy(update={"templates": str(templates.absolute())})
            study = study.model_copy(update={"report": section})
        templates = custom_templates(study)
        results = _checked(run.results(), [*run.manifest.rendering.formats, *(formats or [])], templates)
        site = folder.building_site()
        report.render(results, site, templates=templates)
        sync_tree(site)
        documents = hash_folder(site)
        found = {name: hash_file(place / name) for name in [*run.manifest.outputs, *documents]}
        fresh = {name: digest for name, digest in documents.items() if found[name] != digest}
        obsolete = [name for name in run.manifest.outputs if not is_analysis(name) and name not in documents]
        kept = _keep(place, [name for name in [*fresh, *obsolete] if found[name]])

        # Whenever this stops, each file has a hash that the manifest then in place accepts.
        settled = {name: digest for name, digest in run.manifest.pending.items() if found.get(name) == digest}
        between = {"outputs": run.manifest.outputs | settled, "pending": fresh}
        folder.replace(place / MANIFEST, sealed(run.manifest.model_copy(update=between)))
        for name in fresh:
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            move(site / name, place / name)
            sync((place / name).parent)
        analysis = {name: digest for name, digest in run.manifest.outputs.items() if is_analysis(name)}
        finished = {
            "outputs": analysis | documents,
            "pending": {},
            "study": relative_to(study, place).model_dump(mode="json", exclude_unset=True),
            "rendering": rendering_of(results.study.report.formats, templates, folder.path),
        }
        folder.replace(place / MANIFEST, sealed(run.manifest.model_copy(update=finished)))
        for name in obsolete:
            (place / name).unlink(missing_ok=True)
        if folder is parent and parent.latest.is_copy and parent.latest.source(parent.runs()) == place:
            parent.point_latest(place)
    return place, kept, folder.notes


def _open_intact(place: Path) -> StoredRun:
    """New hashes must never vouch for numbers that were altered."""
    try:
        run = StoredRun.open(place)
        for name in filter(is_analysis, run.manifest.outputs):
            run.read(name)
    except DamagedRunError as error:
        raise DamagedRunError(
            f"{error} Run the study again. To see documents from a results file as it stands, "
            "use `reportgen render results.json --output DIR`."
        ) from None
    return run


def _checked(results: Results, formats: Sequence[Format], templates: Path | None) -> Results:
    """The results, asking for `formats`, once it is known that they can be written."""
    section = results.study.report
    if section.templates and not (templates and templates.exists()):
        raise StudyError(
            f"This run uses the templates {templates or section.templates}, which are not there. "
            "Say where they are with --templates."
        )
    if set(formats) != set(section.formats):
        section = section.model_copy(
            update={"formats": [name for name in get_args(Format) if name in formats]}
        )
    located = section.model_copy(update={"templates": templates and str(templates.absolute())})
    report.require_formats(results.study.model_copy(update={"report": located}))
    return results.model_copy(update={"study": results.study.model_copy(update={"report": section})})


def _keep(place: Path, names: list[str]) -> Path | None:
    """Copy what is about to be replaced: it may be what somebody was sent."""
    if not names:
        return None
    kept = next(path for number in count(1) if not (path := place / SUPERSEDED / str(number)).exists())
    for name in [*names, MANIFEST]:
        (kept / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(place / name, kept / name)
    sync_tree(kept.parent)
    return kept
