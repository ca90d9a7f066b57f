"""Checking a run against its manifest, and against a refit."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import DataError, StudyError
from reportgen.execution import Execution
from reportgen.publish.files import files_in, hash_file
from reportgen.publish.fingerprints import code_key
from reportgen.publish.folder import find_run
from reportgen.publish.stored import MANIFEST, RESULTS, RULES, SUPERSEDED, DamagedRunError, StoredRun
from reportgen.publish.tolerance import differences

NOT_COMPUTED = {"versions", "study", "checks", "cautions", "changes"}
MOST_SHOWN = 10


@dataclass(frozen=True)
class Verification:
    directory: Path
    files: int
    refitted: bool
    faults: list[str]
    notes: list[str]

    def in_words(self) -> str:
        if self.faults:
            return f"{self.directory} does not verify."
        refit = ", and a refit gives the same numbers" if self.refitted else ""
        return f"{self.directory} verifies: its {self.files} files match the manifest{refit}."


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
    return Verification(folder, len(run.manifest.outputs), refitted, faults, notes)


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
    loaded = intake.load_cohort(study, data)
    if [table.sha256 for table in loaded.checks.inputs] != [table.sha256 for table in run.manifest.inputs]:
        if data is None:
            raise DataError("The data have changed since this run. Name the file that it read with --data.")
        notes.append(f"{data} does not have the bytes that this run read.")
    if pipeline.versions() != run.manifest.versions or code_key() != run.manifest.code:
        notes.append("The refit used other versions of reportgen or its libraries than the run did.")
    analysis = pipeline.analyse(loaded, study, execution)
    fresh = {RESULTS: analysis.results.model_dump(mode="json")}
    fresh |= {f"{RULES}/{name}.json": rule.model_dump(mode="json") for name, rule in analysis.rules.items()}
    faults, exact = [], True
    for name, again in fresh.items():
        stored = {key: value for key, value in json.loads(run.read(name)).items() if key not in NOT_COMPUTED}
        faults += [f"{name}: {difference}" for difference in differences(stored, again)]
        exact &= stored == {key: again.get(key) for key in stored}
    if not faults and not exact:
        notes.append("The refit agrees to within rounding, but not to the last digit.")
    if len(faults) > MOST_SHOWN:
        faults[MOST_SHOWN:] = [f"{len(faults) - MOST_SHOWN:,} more values differ."]
    return faults
