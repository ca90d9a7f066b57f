"""The record of finished work, from which an interrupted simulation resumes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from reportgen.contracts.base import FORMAT
from reportgen.errors import LockedError
from reportgen.publish.files import writing

NAME, LOCK = "trials.jsonl", ".lock"
Record = dict[str, Any]


class Journal:
    """Append-only JSON lines. A line that a crash tore is passed over, and its work is done again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.records: dict[str, Record] = {}
        file.seek(0)
        line = b"\n"
        for line in file:
            try:
                entry = json.loads(line)
                self.records[entry["key"]] = entry["record"]
            except ValueError, KeyError, TypeError:
                continue
        if not line.endswith(b"\n"):
            file.write(b"\n")

    def add(self, records: Mapping[str, Record]) -> None:
        with writing(Path(self._file.name).parent):
            for key, record in records.items():
                line = json.dumps({"format": FORMAT, "key": key, "record": record}, allow_nan=False)
                self._file.write(f"{line}\n".encode())
            self._file.flush()
        self.records.update(records)


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """Holds the folder's lock, which the operating system frees however the process ends."""
    with ExitStack() as held:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(FileLock(folder / LOCK, blocking=False))
            except Timeout:
                raise LockedError(f"Another run holds {folder}. Try again when it has finished.") from None
            journal = Journal(held.enter_context((folder / NAME).open("a+b")))
        yield journal
