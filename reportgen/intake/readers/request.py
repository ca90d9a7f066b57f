"""What each reader is given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath

from reportgen.contracts.study_data import Reading
from reportgen.errors import DataError, ReportgenError
from reportgen.intake.files import decode


@dataclass(frozen=True)
class Request:
    name: str
    content: bytes
    wanted: Sequence[str]
    reading: Reading

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def text(self) -> tuple[str, list[str]]:
        """The file's text, and a note if its encoding had to be inferred."""
        encoding = self.reading.encoding
        decoded = decode(self.content, encoding)
        if decoded is None or decoded[0][:1000].count("\0") > 20:
            raise DataError(
                f"{self.name} is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Give it the "
                "extension of its real format, save it as UTF-8, or name its `encoding` beside `file`."
            )
        is_inferred = decoded[1] == "windows-1252" and not encoding
        return decoded[0], [f"{self.name} was read as Windows-1252 text."] * is_inferred

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Around a library's parser, any of which raises many kinds of error on a damaged file."""
        try:
            yield
        except ReportgenError, KeyboardInterrupt, SystemExit:
            raise
        except UnicodeDecodeError:
            raise DataError(
                f"{self.name} holds text that is not {self.reading.encoding or 'UTF-8'}. Name its encoding, "
                f"such as `{{file: {self.name}, encoding: cp1252}}`."
            ) from None
        except BaseException as fault:  # a panic in a Rust library is no Exception
            reason = " ".join(str(fault).split())[:200] or type(fault).__name__
            raise DataError(
                f"{self.name} cannot be read as {kind} ({reason}). It may be damaged, cut short, protected "
                "by a password, or of another format. Copy or export it again."
            ) from None
