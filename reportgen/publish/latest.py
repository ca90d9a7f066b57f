"""`latest`: a link to the newest run or, where links cannot be made, a copy of it.

Only a link can be switched in one step. A copy is built aside and renamed into place, so it too is always of one
run, but between the two renames there is none.
"""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from reportgen.errors import OutputError
from reportgen.publish.files import hash_file, move, sync, sync_tree
from reportgen.publish.stored import MANIFEST, RESULTS, DamagedRunError, StoredRun

LATEST = "latest"
RUN_NAME = re.compile(r"run-([0-9]{4,})")
# Windows lets few accounts make a link, cannot rename over one, and by default follows none on a share.
USES_LINKS = os.name != "nt"


@dataclass(frozen=True)
class Latest:
    path: Path
    private: Path  # a folder on the same disk, which no reader looks in

    @property
    def is_copy(self) -> bool:
        return self.path.is_dir() and not self.path.is_symlink()

    def require_ours(self) -> None:
        if self.path.is_symlink():
            is_ours = bool(RUN_NAME.fullmatch(self.path.readlink().name))
        else:
            is_ours = not self.path.exists() or any(
                (self.path / name).exists() for name in (MANIFEST, RESULTS)
            )
        if not is_ours:
            raise OutputError(
                f"{self.path} is in the way: reportgen keeps the latest run under that name, and replaces "
                "nothing that it did not make. Move it, or choose another output folder."
            )

    def point_at(self, run: Path, runs: Sequence[Path]) -> list[str]:
        """Returns notes for the user. A copy stays a copy, since Windows may share the folder."""
        if self.path.is_symlink() and self.path.readlink() == Path(run.name):
            return []
        if self.is_copy and self._is_copy_of(run):
            return []
        if USES_LINKS and not self.is_copy and self._link(run):
            return []
        return self._copy(run, runs)

    def source(self, runs: Sequence[Path], copy: Path | None = None) -> Path | None:
        """The run that the copy was made from. `render` may have changed the run's documents since."""
        identity = _identity(copy or self.path)
        return next((run for run in runs if _identity(run) == identity), None) if identity else None

    def clear_up(self, runs: Sequence[Path]) -> list[str]:
        """After a switch, finished or not: there is a `latest` again, and the copy that it replaced is gone."""
        if self._outgoing.is_dir() and not os.path.lexists(self.path):
            move(self._outgoing, self.path)
        _remove(self._incoming)
        if self._outgoing.is_dir() and not self._outgoing.is_symlink() and not self._is_spare(runs):
            names = (self.path.with_name(f"former-{LATEST}-{number}") for number in count(1))
            kept = next(path for path in names if not os.path.lexists(path))
            move(self._outgoing, kept)
            return [f"`{LATEST}` held files that no run has, so it was kept as {kept}."]
        if os.path.lexists(self._outgoing):
            move(self._outgoing, self._incoming)  # so that half a deletion is never put back
            _remove(self._incoming)
        return []

    @property
    def _incoming(self) -> Path:
        return self.private / "incoming"

    @property
    def _outgoing(self) -> Path:
        return self.private / "outgoing"

    def _link(self, run: Path) -> bool:
        # Disks refuse links in many ways, and some only by making none.
        with suppress(OSError):
            self._incoming.symlink_to(run.name, target_is_directory=True)
        if not self._incoming.is_symlink():
            return False
        self._incoming.replace(self.path)
        sync(self.path.parent)
        return True

    def _copy(self, run: Path, runs: Sequence[Path]) -> list[str]:
        self._incoming.mkdir()
        for name in (*StoredRun.open(run).manifest.outputs, MANIFEST):
            (self._incoming / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(run / name, self._incoming / name)
        sync_tree(self._incoming)
        if os.path.lexists(self.path):
            try:
                move(self.path, self._outgoing)
            except PermissionError:
                raise OutputError(
                    f"{run} is published, but {self.path} is in use, and still holds what it did. "
                    "Close any program that has its files open, and repeat the command."
                ) from None
        move(self._incoming, self.path)
        sync(self.path.parent)
        return self.clear_up(runs)

    def _is_copy_of(self, run: Path) -> bool:
        is_alike = hash_file(self.path / MANIFEST) == hash_file(run / MANIFEST)
        return is_alike and not StoredRun.open(self.path).faults()

    def _is_spare(self, runs: Sequence[Path]) -> bool:
        """Whether the outgoing copy is of a run that is still there, and nobody has added to it or edited it."""
        copy = self._outgoing
        if self.source(runs, copy) is None:
            return False
        published = StoredRun.open(copy).manifest.outputs
        files = (path for path in copy.rglob("*") if not path.is_dir() and path != copy / MANIFEST)
        return all(published.get(path.relative_to(copy).as_posix(), "") == hash_file(path) for path in files)


def _identity(run: Path) -> tuple[object, ...] | None:
    try:
        manifest = StoredRun.open(run).manifest
    except DamagedRunError:
        return None
    return manifest.created, manifest.outputs.get(RESULTS)


def _remove(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    else:
        shutil.rmtree(path, ignore_errors=True)
