"""Checking a run against its manifest, and against a refit."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reportgen.contracts.base import FORMAT
from reportgen.errors import DataError, NotEstimableError, StudyError
from reportgen.execution import Execution
from reportgen.publish.files import files_in, hash_file
from reportgen.publish.fingerprints import code_key
from reportgen.publish.folder import find_run
from reportgen.publish.former_methods import across_formats
from reportgen.publish.stored import MANIFEST, RESULTS, RULES, SUPERSEDED, DamagedRunError, StoredRun
from reportgen.publish.tolerance import Difference, differences

NOT_COMPUTED = {"versions", "study", "checks", "cautions", "changes"}
MOST_SHOWN = 10


@dataclass(frozen=True)
class Verification:
    directory: Path
    files: int
    refitted: bool
    faults: list[str]
    notes: list[str]
    is_earlier_format: bool = False

    def in_words(self) -> str:
        intact = f"its {self.files} files match the manifest"
        if self.faults and self.refitted:
            return f"{self.directory} does not verify: {intact}, but a refit gives other numbers."
        if self.faults:
            return f"{self.directory} does not verify."
        refit = ", and a refit gives the same numbers" if self.refitted else ""
        if self.refitted and self.is_earlier_format:
            refit += " wherever the method is unchanged"
        return f"{self.directory} verifies: {intact}{refit}."


def verify_run(path: Path, *, refit: bool, data: Path | None, execution: Execution) -> Verification:
    folder = find_run(path)
    try:
        run = StoredRun.open(folder)
    except DamagedRunError as error:
        return Verification(folder, 0, False, [str(error)], [])
    faults = run.faults()
    known = {MANIFEST, *run.manifest.outputs, *run.manifest.pending}
    strays = [name for name in files_in(folder, skip=folder / SUPERSEDED) if name not in known]
    notes = [f"{name} is not part of the run, and was not checked." for name in strays]
    if run.manifest.pending:
        notes.append(
            "A `reportgen render` of this run did not finish. Repeat it, so that all documents match."
        )
    if data is None:
        notes += _input_notes(run)
    if refitted := refit and not faults:
        faults = _refit(run, data, execution, notes)
    return Verification(
        folder, len(run.manifest.outputs), refitted, faults, notes, run.manifest.format < FORMAT
    )


def _input_notes(run: StoredRun) -> Iterator[str]:
    """A later data cut does not make an earlier run wrong, so these are not faults."""
    paths = run.study().files
    for table in run.manifest.inputs:
        if (path := paths.get(table.role)) and (found := hash_file(Path(path))) != table.sha256:
            state = "has changed since this run" if found else "is no longer there, so it was not checked"
            yield f"The input {path} {state}."


def _refit(run: StoredRun, data: Path | None, execution: Execution, notes: list[str]) -> list[str]:
    from reportgen import intake, pipeline

    study = run.study()
    if study.data is None and data is None:
        raise StudyError("This run was made from a data frame. Save it, and name the file with --data.")
    with _blaming_the_release(run, data):
        loaded = intake.load_cohort(study, data)
    if [table.sha256 for table in loaded.checks.inputs] != [table.sha256 for table in run.manifest.inputs]:
        if data is None:
            raise DataError("The data have changed since this run. Name the file that it read with --data.")
        notes.append(f"{data} does not have the bytes that this run read.")
    if pipeline.versions() != run.manifest.versions or code_key() != run.manifest.code:
        notes.append("The refit used other versions of reportgen or its libraries than the run did.")
    with _blaming_the_release(run, data):
        analysis = pipeline.analyse(loaded, study, execution)
    fresh = {RESULTS: analysis.results.model_dump(mode="json")}
    fresh |= {f"{RULES}/{name}.json": rule.model_dump(mode="json") for name, rule in analysis.rules.items()}
    found: dict[str, Sequence[Difference]] = {}
    exact = True
    for name in filter(run.manifest.outputs.__contains__, fresh):
        stored = {key: value for key, value in json.loads(run.read(name)).items() if key not in NOT_COMPUTED}
        found[name] = list(differences(stored, fresh[name]))
        exact &= stored == {key: fresh[name].get(key) for key in stored}
    if run.manifest.format < FORMAT:
        found, methods = across_formats(found, run.results(), analysis.results)
        notes += methods
    elif not exact and not any(found.values()):
        notes.append("The refit agrees to within rounding, but not to the last digit.")
    faults = [f"{name}: {difference}" for name, own in found.items() for difference in own]
    if len(faults) > MOST_SHOWN:
        faults[MOST_SHOWN:] = [f"{len(faults) - MOST_SHOWN:,} more values differ."]
    return faults


@contextmanager
def _blaming_the_release(run: StoredRun, data: Path | None) -> Iterator[None]:
    """Today's checks may refuse the very data that an earlier release accepted, which is no damage to its run."""
    try:
        yield
    except (DataError, NotEstimableError) as error:
        paths = run.study().files | ({"data": str(data)} if data else {})
        read = [(paths[table.role], table.sha256) for table in run.manifest.inputs if table.role in paths]
        if run.manifest.format == FORMAT or any(hash_file(Path(path)) != digest for path, digest in read):
            raise
        release = run.manifest.versions["reportgen"]
        raise StudyError(
            f"{run.folder} is intact, but only release {release} can refit it. The checks of the data have "
            f"changed, and this release refuses what that one accepted, so its results deserve a second look:\n{error}"
        ) from None
