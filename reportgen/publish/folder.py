"""The folder that runs are published in: its lock, its building site, and its failures."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from reportgen.contracts.manifest import Failure
from reportgen.errors import (
    DataError,
    LockedError,
    NotEstimableError,
    OutputError,
    ReportgenError,
    StudyError,
)
from reportgen.publish.files import move, replace_file, sync, sync_tree, writing
from reportgen.publish.latest import LATEST, RUN_NAME, Latest
from reportgen.publish.stored import MANIFEST, RESULTS, RULES

FAILURES = "failures.jsonl"
_MAIN_FILES = (MANIFEST, RESULTS, "report.html", "report.pdf")


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def find_run(path: Path) -> Path:
    """The run that a user means by a run's folder, one of its main files, or an output folder."""
    with suppress(OSError):
        folder = (path.parent if path.is_file() and path.name in _MAIN_FILES else path).resolve()
        if path.is_dir() and (folder / LATEST).is_dir():
            return (folder / LATEST).resolve()
        if path.is_dir() and (runs := OutputFolder(folder).runs()):
            return runs[0]
        if any((folder / name).exists() for name in (MANIFEST, RESULTS)):
            return folder
    raise StudyError(f"There is no published run at {path}. A run is a folder that holds {MANIFEST}.")


def require_outside_runs(path: Path) -> None:
    """A published run is sealed: nothing else is written in it."""
    path = Path(os.path.realpath(path))
    for folder in (path, *path.parents):
        is_numbered = RUN_NAME.fullmatch(folder.name) and OutputFolder(folder.parent).is_ours
        if is_numbered or all(os.access(folder / name, os.F_OK) for name in (MANIFEST, RESULTS, RULES)):
            raise OutputError(
                f"{folder} is a published run, and nothing is written inside one. "
                f"Choose another output folder, such as {folder.parent}."
            )


class OutputFolder:
    """Nothing is ever deleted outside `.reportgen`, the one subfolder that holds unfinished work."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        self.notes: list[str] = []
        self._private = self.path / ".reportgen"
        self._site = self._private / "building"
        self._draft = self._private / "draft"
        self._unfinished = self._private / "unfinished.json"
        self._lock = self._private / "lock"
        self.latest = Latest(self.path / LATEST, self._private)

    @property
    def is_ours(self) -> bool:
        return os.access(self._private, os.F_OK)

    def runs(self) -> list[Path]:
        """Newest first."""
        return [self.path / name for _, name in sorted(self._numbered(), reverse=True)]

    def next_run(self) -> Path:
        number = max((number for number, _ in self._numbered()), default=0) + 1
        return self.path / f"run-{number:04d}"

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Hold the lock. A failure is recorded, but bad input to a first run leaves nothing behind."""
        started = now()
        made = [path for path in (self._private, *self._private.parents) if not os.access(path, os.F_OK)]
        with self._locked() as lock:
            try:
                with writing(self.path):
                    self._begin(started)
                yield
            except BaseException as error:
                self._clear_site()
                with suppress(OSError):
                    self.latest.clear_up(self.runs())
                if made and isinstance(error, StudyError | DataError | NotEstimableError):
                    self._unmake(made, lock)
                else:
                    self._record(_failure(started, error))
                raise
            self._clear_site()
            with suppress(OSError):
                self._unfinished.unlink()

    def record_refusal(self, error: ReportgenError) -> None:
        """Record a fault that was met before the lock was taken."""
        if self.is_ours:
            with suppress(ReportgenError), self.attempt():
                raise error

    def building_site(self) -> Path:
        """An empty folder on the same disk, which no reader looks in."""
        self._site.mkdir()
        return self._site

    def publish(self, destination: Path) -> None:
        """Move the finished site into place. It is on the disk before any name leads to it."""
        sync_tree(self._site)
        move(self._site, destination)
        sync(self.path)
        self.point_latest(destination)

    def point_latest(self, run: Path) -> None:
        self.notes += self.latest.point_at(run, self.runs())

    def replace(self, path: Path, content: bytes) -> None:
        replace_file(path, content, self._draft)

    def _numbered(self) -> list[tuple[int, str]]:
        return [
            (int(found[1]), found[0])
            for path in self.path.iterdir()
            if (found := RUN_NAME.fullmatch(path.name))
        ]

    @contextmanager
    def _locked(self) -> Iterator[BaseFileLock]:
        lock = FileLock(self._lock, blocking=False)
        with writing(self.path):
            self._private.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise LockedError(f"Another run holds {self.path}. Try again when it has finished.") from None
        try:
            yield lock
        finally:
            lock.release()

    def _begin(self, started: datetime) -> None:
        self._clear_site()
        self.notes += self.latest.clear_up(self.runs())
        if self._unfinished.exists():
            self.notes.append(f"The run before this one did not finish. See {self.path / FAILURES}.")
            self._append_failure(self._unfinished.read_bytes())
        # Written ahead, because a run that is killed can write nothing.
        message = "The run did not finish: it was killed, the machine stopped, or the disk was full."
        self.replace(self._unfinished, _line(Failure(started=started, status=None, message=message)))

    def _clear_site(self) -> None:
        shutil.rmtree(self._site, ignore_errors=True)
        with suppress(OSError):
            self._draft.unlink()

    def _record(self, failure: Failure) -> None:
        with suppress(OSError):  # Then the note written ahead stays, and the next run records it.
            self._append_failure(_line(failure))
            self._unfinished.unlink()

    def _append_failure(self, line: bytes) -> None:
        log = self.path / FAILURES
        self.replace(log, (log.read_bytes() if log.exists() else b"") + line)

    def _unmake(self, made: list[Path], lock: BaseFileLock) -> None:
        with suppress(OSError):
            self._unfinished.unlink(missing_ok=True)
            if os.name == "nt":  # It deletes no open file, and so none that another run has since locked.
                lock.release()
            self._lock.unlink(missing_ok=True)
            for folder in made:
                folder.rmdir()


def _line(failure: Failure) -> bytes:
    return failure.model_dump_json().encode() + b"\n"


def _failure(started: datetime, error: BaseException) -> Failure:
    # The words of a data fault or a crash may quote a patient's values, and this folder is passed around.
    if isinstance(error, DataError):
        return Failure(started=started, status=error.status, message="The data were refused; see the log.")
    if isinstance(error, ReportgenError):
        return Failure(started=started, status=error.status, message=str(error))
    if isinstance(error, Exception):
        return Failure(started=started, status=1, message=f"An internal fault ({type(error).__name__}).")
    return Failure(started=started, status=None, message="The run was interrupted.")
