"""Hashing files, and writing them so that they survive a crash."""

import errno
import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from reportgen.errors import OutputError

_PAUSES = (0.05, 0.2, 0.5, 1.0) if os.name == "nt" else ()  # seconds


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_json(value: object) -> str:
    return hash_bytes(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def hash_file(path: Path) -> str | None:
    """None if the file cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def files_in(folder: Path, skip: Path | None = None) -> Iterator[str]:
    """The relative path of each file below `folder`, but for hidden ones and those below `skip`."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name) != skip)
        yield from (
            Path(parent, name).relative_to(folder).as_posix() for name in sorted(names) if name[0] != "."
        )


def hash_folder(folder: Path, skip: Path | None = None) -> dict[str, str]:
    return {name: digest for name in files_in(folder, skip) if (digest := hash_file(folder / name))}


def json_bytes(model: BaseModel) -> bytes:
    return (model.model_dump_json(indent=2) + "\n").encode()


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn the operating system's refusal into a message."""
    try:
        yield
    except OSError as error:
        may_be_open = os.name == "nt" and isinstance(error, PermissionError)
        hint = " If a program has one of its files open, close it." * may_be_open
        raise OutputError(f"Could not write in {place}: {error.strerror or error}.{hint}") from None


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Network shares cannot sync a folder.
            raise
    finally:
        os.close(descriptor)


def sync_tree(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        sync(path)


def move(source: Path, destination: Path) -> None:
    """Windows refuses while a file is open, and its virus scanner and indexer open each new one briefly."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(pause)
    source.replace(destination)


def replace_file(path: Path, content: bytes, draft: Path) -> None:
    """Readers see the old content or the new, never a part. `draft` is a spare path on the same disk."""
    draft.write_bytes(content)
    sync(draft)
    move(draft, path)
    sync(path.parent)
