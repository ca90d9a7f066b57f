"""Punctuation for the templates, and users' labels kept as they were typed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from markupsafe import Markup
from pydantic import BaseModel

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_ISOLATED = "\u2068{}\u2069"  # takes its direction from its first letter, and leaves its neighbours alone
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def quoted(label: str) -> str:
    """Labels such as no and 1 would otherwise be lost in a sentence."""
    return "“" + label + "”"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = map(as_text, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else str(last)


def after(text: str, opening: str) -> str:
    """For `map`, to make a heading of each label."""
    return opening + text


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str | None) -> str:
    """With a full stop. Its case is left alone, because it may open with a column's name."""
    return "" if not text else text + ("" if text.rstrip("”)").endswith((".", "?")) else ".")


def without_settings(message: str) -> str:
    """Less its later sentences that name a `setting`: they tell the author what to type, and a reader nothing."""
    first, *later = re.split(r"(?<=\.) (?=[A-Z])", message)
    return " ".join([first, *(one for one in later if "`" not in one)])


def with_unit(label: str, unit: str | None) -> str:
    return label + " (" + unit + ")" if unit else label


def printable(text: str) -> str:
    """Control characters, which XML forbids, become the replacement character."""
    return _UNPRINTABLE.sub("\ufffd", text)


def as_text(value: Any) -> Any:
    """What a macro printed is HTML. Cells and figures hold plain text, which each format escapes for itself."""
    if isinstance(value, Markup):
        return value.striptags()
    if isinstance(value, dict):
        return {key: as_text(child) for key, child in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [as_text(child) for child in value]
    return value


def isolated[Value](value: Value) -> Value:
    """A copy in which each right-to-left label is fenced off, so that it cannot reorder the words around it."""
    if isinstance(value, BaseModel):
        if not _RIGHT_TO_LEFT.search(value.model_dump_json()):
            return value
        return value.model_copy(update={name: isolated(child) for name, child in value})
    if isinstance(value, dict):
        return {isolated(key): isolated(child) for key, child in value.items()}  # type: ignore[return-value]
    if isinstance(value, list):
        return [isolated(child) for child in value]  # type: ignore[return-value]
    if isinstance(value, str) and "\n" not in value and _RIGHT_TO_LEFT.search(value):
        letters = [kind for kind in map(unicodedata.bidirectional, value) if kind in ("L", "R", "AL")]
        if 2 * letters.count("L") <= len(letters):
            return _ISOLATED.format(value)  # type: ignore[return-value]
    return value
