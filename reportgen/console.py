"""What the commands print: answers on standard output, progress and messages on standard error."""

import errno
import json
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Never

from reportgen.errors import OutputError

if TYPE_CHECKING:
    from tqdm import tqdm

LOG_SECONDS = 30.0
BAR = "{desc} |{bar:24}| {n:,} of {total:,}, {remaining} left"


@contextmanager
def standard_output() -> Iterator[None]:
    """Flush what the block prints, and tell a full disk from a reader who has left."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # its word for a closed pipe
            raise BrokenPipeError from None
        raise OutputError(f"Could not write to standard output: {error.strerror}.") from None


class Console:
    def __init__(self, *, quiet: bool = False, as_json: bool = False) -> None:
        self._quiet = quiet
        self._as_json = as_json
        self._live = sys.stderr is not None and sys.stderr.isatty()
        self._bar: tqdm[Never] | None = None
        self._stage = ""
        self._last_told = 0.0

    def progress(self, stage: str, done: int, total: int) -> None:
        """A bar on a terminal. Elsewhere a line for each stage, and one every half minute."""
        if self._quiet:
            return
        is_new, now = stage != self._stage, time.monotonic()
        self._stage = stage
        title = stage[:1].upper() + stage[1:]
        if self._live:
            self._draw(title, done, total, is_new)
        elif is_new or now - self._last_told >= LOG_SECONDS:
            self._last_told = now
            self.say(f"{title}: {done:,} of {total:,}" if total > 1 else title)

    def _draw(self, title: str, done: int, total: int, is_new: bool) -> None:
        from tqdm import tqdm

        if is_new or self._bar is None:
            self._erase()
            layout = BAR if total > 1 else "{desc}"
            columns, rows = shutil.get_terminal_size()  # tqdm draws nothing on a terminal that gives no size
            self._bar = tqdm(
                desc=title,
                total=total,
                initial=done,
                bar_format=layout,
                leave=False,
                miniters=1,
                ncols=columns - 1,
                nrows=rows,
            )
        self._bar.update(done - self._bar.n)

    def _erase(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None

    def say(self, message: str) -> None:
        if not self._quiet:
            self.warn(message)

    def warn(self, message: str) -> None:
        """A message that `--quiet` keeps."""
        self._write(message + "\n")

    def answer(self, fields: Mapping[str, object], words: str | None = None) -> None:
        """Standard output: `fields` under `--json`, and otherwise any `words`."""
        from reportgen.contracts.base import FORMAT

        self._write("")
        text = json.dumps({"format": FORMAT, **fields}, allow_nan=False) if self._as_json else words
        if text is not None:
            with standard_output():
                print(text)

    def fail(self, status: int, message: str) -> int:
        self.warn(f"error: {message}")
        if self._as_json:
            with suppress(OutputError, BrokenPipeError):
                self.answer({"status": status, "error": message})
        return status

    def _write(self, text: str) -> None:
        self._erase()
        # A log that cannot be written must not cost the report.
        if sys.stderr is not None:
            with suppress(OSError):
                sys.stderr.write(text)
                sys.stderr.flush()
