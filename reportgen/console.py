"""What the commands print: answers on standard output, progress and messages on standard error."""

import errno
import json
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from reportgen.errors import OutputError

REDRAW_SECONDS = 0.1
LOG_SECONDS = 30.0
BAR_WIDTH = 24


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
        self._drawn = 0
        self._stage = ""
        self._stage_started = self._last_told = 0.0

    def progress(self, stage: str, done: int, total: int) -> None:
        """One live line on a terminal. Elsewhere a line for each stage, and one every half minute."""
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._stage_started = stage, now
        elif now - self._last_told < (REDRAW_SECONDS if self._live else LOG_SECONDS):
            return
        self._last_told = now
        line = stage[:1].upper() + stage[1:]
        if total > 1:
            filled = BAR_WIDTH * done // total
            line += f" [{'#' * filled:-<{BAR_WIDTH}}]" if self._live else ":"
            line += f" {done:,} of {total:,}"
            if (elapsed := now - self._stage_started) > 2 and 0 < done < total:
                line += f", about {elapsed * (total - done) / done:,.0f} s left"
        if not self._live:
            self.say(line)
        elif not self._quiet:
            line = line[: shutil.get_terminal_size().columns - 1]
            self._write(line)
            self._drawn = len(line)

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
        erase = f"\r{' ' * self._drawn}\r" if self._drawn else ""
        self._drawn = 0
        # A log that cannot be written must not cost the report.
        if sys.stderr is not None:
            with suppress(OSError):
                sys.stderr.write(erase + text)
                sys.stderr.flush()
