"""Labels that are probably one label, mistyped or respelt."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.arrays import Bools, Ints
from reportgen.intake.faults import Faults
from reportgen.intake.labels import fold, tidy
from reportgen.intake.table import Column
from reportgen.intake.wording import nearest, shown

MOST_COMPARED = 1_000
_SHORTEST_WORD = 4  # one letter makes a shorter word another word
_LONGEST_ACRONYM = 6
_LONG_WORD = 7  # few of these differ only in their first or last letter
_LONGEST_LABEL = 100
_SAME = {"y": "yes", "t": "yes", "1": "yes", "n": "no", "0": "no", "m": "male", "f": "female", "died": "dead"}
_LOOKALIKES = str.maketrans("01", "ol")
_SPACING = re.compile(r"(?<!\d)[\s_.]+|[\s_.]+(?!\d)|(?<=[^\W\d])-(?=\w)")
_SERIES_MARK = re.compile(r"\d+|[<>=+≤≥]|-(?![^\W\d])|\b[^\W\d]{1,2}\b|\b[ivx]+[abc]?\b|m[ia]cro")


def _marks(text: str) -> list[str]:
    """What tells the members of a series apart, as in Drug A, 10 mg, stage IIb or HER2+."""
    return _SERIES_MARK.findall(fold(re.sub(r"(?<=[a-z])(?=[A-Z]\b)|_", " ", text)))


def _plain(text: str) -> str:
    joined = _SPACING.sub("", fold(text))
    return _SAME.get(joined, joined)


def _n_shared(one: str, other: str) -> int:
    """The length of their common start."""
    return next(
        (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def is_near_miss(text: str, label: str) -> bool:
    """Whether the two differ only in spacing, as Y and Yes do, or by one slip of the hand."""
    one, other = _plain(text), _plain(label)
    if one == other:
        return bool(one)
    if abs(len(one) - len(other)) > 1 or max(len(one), len(other)) < _SHORTEST_WORD:
        return sorted(one) == sorted(other) == sorted("yes")
    start = _n_shared(one, other)
    n_after = _n_shared(one[start:][::-1], other[start:][::-1])
    middles = one[start : len(one) - n_after], other[start : len(other) - n_after]
    is_swap = len(middles[0]) == 2 and middles[0] == middles[1][::-1]
    if not (is_swap or max(map(len, middles)) == 1) or _marks(text) != _marks(label):
        return False
    if is_swap or (len(one) == len(other) and one.isascii() != other.isascii()):
        return True  # the latter has an accent, or a like letter of another alphabet
    is_lettered = n_after == 0 and set("".join(middles)) <= set("abcd")  # as COHORTA is
    if len(one) == len(other) >= _LONG_WORD and one.isalpha() and " " not in text.strip() and not is_lettered:
        return True
    # One letter makes another word at the start (atypical), at the end (Iran, Iraq), or in an acronym (PACS).
    is_acronym = len(one) <= _LONGEST_ACRONYM and not any(s[1:].islower() for s in (tidy(text), tidy(label)))
    return start > 0 and not is_acronym and (n_after > 0 or len(one) != len(other))


def is_slip(text: str, label: str) -> bool:
    """A looser likeness, which counts only for a spelling that is rare or unexpected."""
    one, other = fold(text), fold(label)
    if abs(len(one) - len(other)) > 1 or len(other) < _SHORTEST_WORD or _marks(text) != _marks(label):
        return False
    return sorted(one) == sorted(other) or bool(nearest(one, [other], 0.8))


def is_arm_respelt(text: str, label: str) -> bool:
    """Cut short, as Ctrl is; with 0 for o or 1 for l; or with "arm" or "group" added."""
    one, other = (_plain(re.sub(r"(?i)\b(arm|group)\b", "", spelling)) for spelling in (text, label))
    if (
        one
        and one.translate(_LOOKALIKES) == other.translate(_LOOKALIKES)
        and (one == other or len(one) >= _SHORTEST_WORD)
    ):
        return True
    letters = iter(other)
    is_word = label.strip().isalpha() and label.strip()[1:].islower() and len(one) >= 3
    return is_word and (one[0], one[-1]) == (other[0], other[-1]) and all(letter in letters for letter in one)


def is_rare(column: Column) -> Bools:
    return column.counts <= max(2, 0.02 * len(column))


def require_no_near_misses(
    column: Column, others: Bools, labels: Sequence[str], faults: Faults, *, are_arms: bool = False
) -> None:
    """Refuses those `others` among the column's spellings that look like one of `labels`, however common."""
    distinct = set(map(fold, column.distinct))
    rare = is_rare(column)
    named = list(dict.fromkeys([*column.names(labels), *labels]))[:50]
    for i in np.flatnonzero(others)[:MOST_COMPARED]:
        text = column.meanings[i]
        for label in named:
            if {fold(text), fold(label)} & distinct or fold(text) == fold(label):
                continue
            is_loosely_near = are_arms and (is_arm_respelt(text, label) or (rare[i] and is_slip(text, label)))
            if is_loosely_near or is_near_miss(text, label):
                report_near_miss(column, int(i), label, faults)
                break


def near_pairs(levels: Sequence[str], counts: Ints, distinct: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each level that is a near miss of a commoner one, with that one."""
    meant = set(map(fold, distinct))
    # Two near misses are equal once each has lost at most one letter, which spares comparing every pair.
    seen: dict[str, list[int]] = {}
    for level in np.argsort(-counts, kind="stable")[:MOST_COMPARED].tolist():
        text = _plain(levels[level])
        if fold(levels[level]) in meant or len(text) > _LONGEST_LABEL:
            continue
        keys = {text, *(text[:at] + text[at + 1 :] for at, letter in enumerate(text) if not letter.isdigit())}
        candidates = sorted({other for key in keys for other in seen.get(key, ())})
        near = next((other for other in candidates if is_near_miss(levels[level], levels[other])), None)
        if near is not None:
            yield level, near
        for key in keys:
            seen.setdefault(key, []).append(level)


def report_near_miss(column: Column, spelling: int, label: str, faults: Faults) -> None:
    name, text = column.name.strip(), shown(column.spellings[spelling])
    faults.cells(
        column,
        column.index == spelling,
        f"this looks like {shown(label)}, mistyped or respelt",
        f"Correct the cells, or add `value_labels: {{{name}: {{{text}: {shown(label)}}}}}`. "
        f"If the two differ, add `distinct: {{{name}: [{text}]}}`.",
    )
