"""What each reader is given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath

from reportgen.contracts.limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO
from reportgen.contracts.study_data import Reading
from reportgen.errors import DataError, ReportgenError
from reportgen.intake.files import decode
from reportgen.intake.readers.meaning import name_the_encoding


@dataclass(frozen=True)
class Request:
    name: str
    content: bytes
    wanted: Sequence[str]
    reading: Reading

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def text(self) -> tuple[str, bool]:
        """The file's text, and whether it was taken for Windows text."""
        decoded = self.decoded(self.content)
        if decoded is None or decoded[0][:1000].count("\0") > 20:
            raise DataError(
                f"{self.name} is not {self.encodings} text. Give it the extension of its real format, or "
                f"save it as UTF-8. {name_the_encoding(self.name)}."
            )
        return decoded

    def decoded(self, content: bytes) -> tuple[str, bool] | None:
        decoded = decode(content, self.reading.encoding)
        return decoded and (decoded[0], decoded[1] == "windows-1252" and not self.reading.encoding)

    @property
    def encodings(self) -> str:
        return self.reading.encoding or "UTF-8, UTF-16 or Windows-1252"

    @property
    def unpacked_limit(self) -> int:
        return min(MAX_FILE_BYTES, max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * len(self.content)))

    def require_unpacked_size(self, n_bytes: int) -> None:
        if n_bytes > self.unpacked_limit:
            raise DataError(
                f"{self.name} unpacks to {n_bytes / 1e6:,.0f} MB or more, past the limit of "
                f"{MAX_UNPACKED_RATIO} times its size or {MAX_FILE_BYTES / 1e9:g} GB. Save the patients as CSV."
            )

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Around a library's parser, any of which raises many kinds of error on a damaged file."""
        try:
            yield
        except ReportgenError, KeyboardInterrupt, SystemExit:
            raise
        except BaseException as fault:  # a panic in a Rust library is no Exception
            reason = " ".join(str(fault).split())[:200] or type(fault).__name__
            if (
                isinstance(fault, UnicodeDecodeError) or "encoding" in reason
            ):  # ReadStat has one class of error
                raise DataError(
                    f"{self.name} holds text that is not in the encoding that it declares. "
                    f"{name_the_encoding(self.name)}."
                ) from None
            raise DataError(
                f"{self.name} cannot be read as {kind} ({reason}). It may be damaged, cut short, protected "
                "by a password, or of another format. Copy or export it again."
            ) from None
