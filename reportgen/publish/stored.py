"""A published run, read back."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from reportgen.contracts.base import FORMAT, Contract
from reportgen.contracts.manifest import Manifest
from reportgen.contracts.results import Results
from reportgen.contracts.study import Study
from reportgen.errors import DataError, StudyError
from reportgen.publish.files import hash_bytes, hash_file, hash_json, json_bytes
from reportgen.publish.paths import anchored_at
from reportgen.version import __version__

MANIFEST = "manifest.json"
RESULTS = "results.json"
RULES = "rules"
PATIENT_LEVEL = "patient_level.csv"
SUPERSEDED = "superseded"


class DamagedRunError(DataError):
    """A stored file is missing, unreadable, or not the one that was published."""


def is_analysis(name: str) -> bool:
    """Whether only a refit can make this file of a run. The others are documents."""
    return name in (RESULTS, PATIENT_LEVEL) or name.startswith(f"{RULES}/")


def sealed(manifest: Manifest) -> bytes:
    checksum = _checksum(json.loads(manifest.model_dump_json()))
    outputs = dict(sorted(manifest.outputs.items()))
    return json_bytes(manifest.model_copy(update={"checksum": checksum, "outputs": outputs}))


def read_results(path: Path) -> Results:
    """A results file by itself, with no manifest to vouch for it."""
    return _validated(Results, _read(path), path)


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        content = _read(path)
        manifest = _validated(Manifest, content, path)
        # From the file, not the model, to which a later release may add defaults.
        if manifest.checksum != _checksum(json.loads(content)):
            raise DamagedRunError(f"{path} has changed since it was published.")
        return cls(folder, manifest)

    def read(self, name: str) -> bytes:
        content = _read(self.folder / name)
        if hash_bytes(content) != self.manifest.outputs.get(name):
            raise DamagedRunError(f"{self.folder / name} has changed since it was published.")
        return content

    def results(self) -> Results:
        return _validated(Results, self.read(RESULTS), self.folder / RESULTS)

    def study(self) -> Study:
        """As it was given, with paths that lead to where its files then were."""
        return anchored_at(Study.model_validate(self.manifest.study), self.folder)

    def faults(self) -> list[str]:
        """One sentence for each file that is not as the manifest has it."""
        faults = []
        for name, expected in self.manifest.outputs.items():
            if (found := hash_file(self.folder / name)) is None:
                faults.append(f"{name} is missing or unreadable.")
            elif found not in (expected, self.manifest.pending.get(name)):
                faults.append(f"{name} has changed since it was published.")
        return faults


def _checksum(fields: dict[str, Any]) -> str:
    return hash_json({key: value for key, value in fields.items() if key != "checksum"})


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise DamagedRunError(f"Could not read {path}: {error.strerror}.") from None


def _validated[Stored: Contract](model: type[Stored], content: bytes, path: Path) -> Stored:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        faults = error.errors()
    for fault in faults:
        if fault["loc"] == ("format",) and isinstance(fault["input"], int) and fault["input"] > FORMAT:
            raise StudyError(
                f"{path} has format {fault['input']}, so a later reportgen wrote it. "
                f"This one ({__version__}) reads up to format {FORMAT}: upgrade it."
            )
    place = ".".join(map(str, faults[0]["loc"]))
    raise DamagedRunError(f"{path} is damaged: {place and place + ': '}{faults[0]['msg']}.")
