"""What the words and codes of an outcome's column usually mean."""

import re

from reportgen.intake.labels import as_number, fold, fold_name, says_no_value
from reportgen.intake.near_misses import is_near_miss, is_slip

_SYNONYMS = {"y": "yes", "n": "no", "died": "dead", "death": "dead", "deceased": "dead"}
_NEGATES_NEXT = {"no", "not", "never", "without"}
_NEGATIONS = _NEGATES_NEXT | {"non", "none", "free", "absent", "negative"}
_LEFT_FOLLOW_UP = re.compile(r"\b(lost|ltfu|withdr\w*|drop(ped)? ?out|censor\w*|emigrat\w*|moved)\b")
_STILL_FOLLOWED = re.compile(
    r"\b(alive|living|surviv(ed|or|ing)|ongoing|completed?r?|administrative\w*|cut ?off|ned|at risk"
    r"|(end of|on|in) (study|trial|follow ?up)|(study|trial) (end\w*|closed))\b"
)
_BAD_EVENT = re.compile(
    r"\b(dead|fatal|mortality|killed|relaps\w*|recur\w*|progress\w*|metasta\w*|transplant\w*)\b"
)
_RESPONSE = re.compile(
    r"(i|ir|s|u|n|vg)?(cr|pr|sd|pd)[ihu]?|i[uc]pd|mr|ne|ned|nd|non cr non pd|not (evaluable|evaluated|assessed)"
    r"|(\w+ )*(complete|partial|minimal|minor) (response|remission)|(stable|progressive) disease"
    r"|non complete response non progressive disease|no evidence of disease"
)
_FLAG = r"( ?(flag|fl|ind|indicator|yn|status))?"
_NAMED_FOR = {
    "censored": re.compile(
        rf"((is|was|right) ?)?censor(ed|ing){_FLAG}|.* censored"
        rf"|((is|was|still|patient) ?)?(alive|living|surviv(ed|or|ing)|no event|\w+ free){_FLAG}( ?(at|\d).*)?"
    ),
    "event": re.compile(rf"((is|had) ?)?(event|died|dead|death|deceased|relapsed?){_FLAG}"),
}
"""Plain `censor` and `cens` are left out: trials code them both ways."""


def sense(text: str) -> float | str:
    """Equal for codes that say the same, such as 1 and 01, or Y and yes."""
    number = as_number(text)
    return _SYNONYMS.get(fold(text), fold(text)) if number is None else number


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+|[<>≤≥+]|(?<=\w)-(?!\w)", fold(text[:200]))


def senses(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in _words(text)]


def has_left(text: str) -> bool:
    return bool(_LEFT_FOLLOW_UP.search(" ".join(_words(text))))


def is_bad_event(text: str) -> bool:
    """Such as "Death" or "Alive, relapsed", but not "No relapse". "Non-cancer death" is still a death."""
    words = senses(text)
    if (
        {*_NEGATES_NEXT, "censored"} & set(words[:1])
        or {"free", "negative"} & set(words)
        or words == ["non", "dead"]
    ):
        return False
    return "dead" in words or (bool(_BAD_EVENT.search(" ".join(words))) and not _NEGATIONS & set(words))


def is_censoring(text: str) -> bool:
    """Whether it says that follow-up ended with nothing having happened."""
    words = senses(text)
    is_plain = (
        has_left(text) or _STILL_FOLLOWED.search(" ".join(words)) or (_NEGATIONS - {"non"}) & set(words)
    )
    return bool(is_plain) and not is_bad_event(text)


def is_tumour_response(text: str) -> bool:
    """A category of RECIST or its kin, among which "not evaluable" counts as no response."""
    return bool(_RESPONSE.fullmatch(" ".join(_words(text))))


def is_no_outcome(text: str, *, would_censor: bool) -> bool:
    """A death of unknown cause is still a death, and a patient who is lost is rightly censored."""
    if senses(text)[:1] == ["dead"] and "or" not in _words(text):
        return False
    return says_no_value(text) or (not would_censor and has_left(text))


def is_near(text: str, label: str) -> bool:
    """Whether `text` is `label` respelt, mistyped or qualified, as "Dead (cancer)" is "Dead"."""
    if sense(text) == sense(label):
        return True
    if as_number(text) is not None and as_number(label) is not None:
        return False
    short, long = sorted((senses(text), senses(label)), key=len)
    if short and set(short) < set(long):
        before = set(long[: long.index(short[0])])
        return not (set(long) - set(short) <= _NEGATIONS or {*_NEGATES_NEXT, "censored"} & before)
    shared = set(_words(text)) & set(_words(label))
    one, other = (" ".join(w for w in _words(spelling) if w not in shared) for spelling in (text, label))
    is_opposite = f"a{one}" == other or f"a{other}" == one  # as in asymptomatic
    return is_near_miss(text, label) or (is_slip(one, other) and not is_opposite)


def says_the_opposite(key: str, column: str, values: list[str]) -> bool:
    """Whether these values, listed under `event` or `censored`, read as the other: `event: {alive: 1}`."""
    chosen = set(map(sense, values))
    for named, pattern in _NAMED_FOR.items():
        if pattern.fullmatch(fold_name(column)) and chosen & ({0, "no"} if named == key else {1, "yes"}):
            return True
    opposites = {"alive", "living", "survived", "censored"} if key == "event" else {"dead", "event"}
    # A code may stand before its word, as in "0:LIVING".
    return bool(values) and {sense(re.sub(r"^\d+\W+(?=[^\W\d])", "", value)) for value in values} <= opposites


def counts_deaths_as_good(column: str, values: list[str], better: str) -> bool:
    """Whether a binary outcome's `better` favours death: `event: {died: 1}` with `higher`, or its mirror."""
    unwanted = "dead" if better == "higher" else "alive"
    chosen = set(map(sense, values))
    return chosen == {unwanted} or (senses(column) == [unwanted] and bool(chosen) and chosen <= {1, "yes"})
