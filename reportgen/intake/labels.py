"""When two spellings are the same label, and the order of labels."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Ints

MISSING_NUMBERS = frozenset({"", ".", "na", "nan", "n/a", "#n/a", "null", "<na>"})
"""What stands for a missing value in a column of numbers, once folded."""
PLACEHOLDERS = MISSING_NUMBERS | {
    "?", "-", "--", "n.d", "nd", "n.a", "unk", "unknown", "missing", "not known", "not done",
    "not available", "not recorded", "refused", "don't know",
}  # fmt: skip
"""What people write for no value. These are never taken for data unless the study lists them."""

_NO_VALUE = re.compile(
    r"\b(unknown|unk|missing|refused|declined|unanswered|(don'?t|do not) know|no (answer|data|information)"
    r"|not (known|done|available|applicable|answered|asked|stated|recorded|reported|collected|measured"
    r"|assessed|evaluable|evaluated))\b"
)
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—−", "''\"\"---")
_INVISIBLE = str.maketrans("", "", "\u200b\u2060\ufeff\u00ad")  # pasted in with text from a web page
_WHOLE = re.compile(r"([-+]?[0-9]+)(\.0+|,00?)")
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GENOTYPE = re.compile(r"([A-Za-z])/?\1", re.IGNORECASE)
_TRUTH = {"true": "1", "false": "0"}


def tidy(text: str) -> str:
    """As a label is shown: without padding, and 1.0 as 1."""
    text = " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def fold(text: str) -> str:
    """Equal for spellings that differ in case, padding, typography or a final full stop."""
    text = tidy(unicodedata.normalize("NFKC", text)).translate(_PLAIN_PUNCTUATION)
    if _GENOTYPE.fullmatch(text) and text not in ("II", "ii"):
        return text  # AA, Aa and aa are three genotypes
    folded = text.casefold()
    folded = folded.removesuffix(".") or folded
    return _TRUTH.get(folded, folded)


def says_no_value(text: str) -> bool:
    """Whether it is a placeholder, or has words such as "unknown" or "not answered"."""
    folded = fold(text)
    return folded in PLACEHOLDERS or bool(_NO_VALUE.search(folded.replace("_", " ")))


def fold_name(name: str) -> str:
    """Equal for column names that differ in case, padding, or spaces for underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def as_number(text: str) -> float | None:
    folded = fold(text)
    return float(folded.replace(",", ".")) if len(folded) < 40 and _NUMBER.fullmatch(folded) else None


def natural_order(text: str) -> tuple[object, ...]:
    """Sorts numbers by value, then text with "site 2" before "site 10"."""
    number = as_number(text)
    if number is not None:
        return (0, number, text)
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    return (1, [int(part) if index % 2 else part for index, part in enumerate(parts)], text)


def match_texts(texts: Sequence[str], labels: Sequence[str]) -> Ints:
    """For each text, the index of the label that it spells, or -1. The closest spelling wins."""
    exact = {tidy(label): index for index, label in enumerate(labels)}
    folded: dict[str, int] = {}
    for index, label in enumerate(labels):
        folded[fold(label)] = -1 if fold(label) in folded else index
    found = [exact.get(tidy(text), folded.get(fold(text), -1)) for text in texts]
    # 010 is not 10 while the column holds both; a spreadsheet that has dropped the zero leaves only 10.
    spelt = set(found)
    by_value: dict[float | None, int] = {}
    for index, label in enumerate(labels):
        value = as_number(label)
        by_value[value] = -1 if value in by_value or value is None or index in spelt else index
    if any(index >= 0 for index in by_value.values()):
        found = [by_value.get(as_number(t), -1) if i < 0 else i for t, i in zip(texts, found, strict=True)]
    return np.array(found, dtype=np.intp)
