"""What a folder's earlier runs of the same trial mean for a new one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from reportgen.contracts.cautions import Caution
from reportgen.contracts.manifest import DATA_SHRANK
from reportgen.contracts.results import Results
from reportgen.contracts.study import Study
from reportgen.errors import DataError
from reportgen.intake.loaded import Loaded
from reportgen.publish.changes import compare, same_findings
from reportgen.publish.files import hash_json
from reportgen.publish.fingerprints import findings_key
from reportgen.publish.folder import OutputFolder
from reportgen.publish.losses import losses
from reportgen.publish.stored import (
    PATIENT_LEVEL,
    RESULTS,
    DamagedRunError,
    StoredRun,
    is_analysis,
    read_results,
)


@dataclass(frozen=True)
class Fitted:
    """An analysis, fresh or from an earlier run."""

    results: Results
    files: dict[str, bytes]  # the rules, and any patient-level table of an earlier run
    source: StoredRun | None = None


@dataclass(frozen=True)
class History:
    folder: OutputFolder
    study: Study
    arms: Sequence[str]

    def runs(self) -> Iterator[StoredRun]:
        """Newest first. A run with another treatment column and other arms is of another trial."""
        for path in self.folder.runs():
            try:
                run = StoredRun.open(path)
            except DamagedRunError:
                continue
            treatment = run.manifest.study["treatment"]
            column = treatment["column"] if isinstance(treatment, dict) else None
            if self._is_this_trial(column, run.manifest.arms):
                yield run

    def _is_this_trial(self, column: object, arms: Sequence[str]) -> bool:
        return column == self.study.treatment.column or set(arms) == set(self.arms)

    def reusable(self, analysis: str) -> Fitted | None:
        """The newest intact analysis with this key."""
        wants_patients = self.study.report.patient_level
        for run in self.runs():
            if run.manifest.analysis != analysis:
                continue
            names = {name for name in run.manifest.outputs if is_analysis(name)} - {RESULTS, PATIENT_LEVEL}
            if wants_patients and PATIENT_LEVEL not in run.manifest.outputs:
                continue
            try:
                files = {name: run.read(name) for name in [*names, *[PATIENT_LEVEL] * wants_patients]}
                return Fitted(run.results(), files, run)
            except DamagedRunError as error:
                self.folder.notes.append(f"{error} That run was not reused.")
        return None

    def place(self, results: Results) -> tuple[Results, list[str]]:
        """The results with their changes and the count of looks, and the ledger of looks."""
        looks = self._earlier_looks(results)
        previous = self._newest[1] if self._newest else None
        if previous and same_findings(previous, results):
            changes = previous.changes  # No news: the comparison stays with the look before.
            if changes and (since := compare(previous, results, changes.look)).inputs:
                changes = since
        else:
            looks = list(dict.fromkeys([*looks, findings_key(results)]))
            changes = compare(previous, results, len(looks)) if previous else None
        cautions = [caution for caution in results.cautions if caution.code != "repeated-looks"]
        if len(looks) > 1:
            message = (
                f"This study has been analysed in {len(looks)} different ways or data cuts in this output "
                "folder. Intervals and p-values are not adjusted for repeated looks, so a chance finding is "
                "likelier than they suggest."
            )
            cautions.append(Caution(code="repeated-looks", message=message))
            changes = changes and changes.model_copy(update={"look": len(looks)})
        return results.model_copy(update={"changes": changes, "cautions": cautions}), looks

    def _earlier_looks(self, results: Results) -> list[str]:
        """The newest intact manifest's ledger, and the looks of any later run whose manifest is damaged."""
        newest = next(self.runs(), None)
        looks = list(newest.manifest.looks) if newest else []
        later = takewhile(lambda path: not newest or path != newest.folder, self.folder.runs())
        for path in reversed(list(later)):
            with suppress(DamagedRunError):
                StoredRun.open(path)
                continue  # It is intact, and so of another trial.
            try:
                found = read_results(path / RESULTS)
            except DamagedRunError:
                self.folder.notes.append(
                    f"{path.name} has lost both its manifest and its results. It is counted as one look, "
                    "and the count of looks may be wrong."
                )
                looks.append(hash_json([path.name, len(looks)]))
                continue
            if self._is_this_trial(found.study.treatment.column, [arm.label for arm in found.arms]):
                self.folder.notes.append(
                    f"The manifest of {path.name} is damaged. Its looks were counted from its {RESULTS}."
                )
                key = findings_key(results if same_findings(found, results) else found)
                n_looks = found.changes.look if found.changes else len({*looks, key})
                if len(looks) < n_looks and key not in looks:
                    looks.append(key)
                # The looks of runs that were pruned are known only by their number.
                looks += [hash_json([path.name, n]) for n in range(len(looks), n_looks)]
        return looks

    def require_no_loss(self, loaded: Loaded, *, is_allowed: bool) -> None:
        lost = losses(*self._newest, self.study, loaded) if self._newest else []
        if not self._newest or not lost:
            return
        fact = f"The data have shrunk since {self._newest[0].folder.name}: {'; '.join(lost)}."
        if not is_allowed:
            raise DataError(
                f"{fact} The latest run stays as it is. Check that the export is whole, and is the newest. "
                f'If the loss is right, add `--allow {DATA_SHRANK}`, or in Python `allow=["{DATA_SHRANK}"]`.'
            )
        self.folder.notes.append(fact)

    @cached_property
    def _newest(self) -> tuple[StoredRun, Results] | None:
        for run in self.runs():
            with suppress(DamagedRunError):
                return run, run.results()
        return None
