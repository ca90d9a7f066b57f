"""How each patient's follow-up ended. Values that the study does not list share one meaning, if that is plain."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.cautions import Caution
from reportgen.contracts.filters import (
    Bounds,
    Condition,
    alternatives,
    columns_of,
    conditions,
    evaluate,
    labels_of,
)
from reportgen.contracts.study_outcomes import Coding
from reportgen.intake import outcome_words as words
from reportgen.intake.factors import missing_spellings, shareable
from reportgen.intake.faults import Faults
from reportgen.intake.filters import match_column
from reportgen.intake.labels import as_number, fold, fold_name, natural_order, tidy
from reportgen.intake.near_misses import is_rare
from reportgen.intake.table import Column, Table
from reportgen.intake.wording import listed, nearest, shown

MOST_EVENT_CODES = 200
_MEANINGS = {
    "event": "an event",
    "competing": "a competing event",
    "censored": "censored",
    "no_event": "no event",
}
_MISSING_CODE = re.compile(r"-\d+|[789]+")


@dataclass(frozen=True)
class Events:
    event: Bools  # (n,)
    competing: Bools | None  # (n,)
    missing: Bools  # (n,)
    notes: list[str] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)


@dataclass(frozen=True)
class _Sides:
    coding: Coding
    main: str  # the key whose filter sorts every patient, unless a gap leaves it open
    rest: str  # the meaning of those whom no filter matches
    at: str  # where the study defines the outcome

    @classmethod
    def of(cls, coding: Coding, is_survival: bool, at: str) -> _Sides:
        event, censored = (set(columns_of(coding.get(key))) for key in ("event", "censored"))
        # Beside `censored: {died: 0, relapse: 0}`, `event: {died: 1}` only lists that column's other values.
        is_narrower = event < censored and len(alternatives(coding["censored"])) == 1
        if not event or (is_narrower and "competing" not in coding):
            return cls(coding, "censored", "event", at)
        return cls(coding, "event", "censored" if is_survival else "no_event", at)


@dataclass(frozen=True)
class _Codes:
    """One column's spellings, sorted out."""

    name: str
    column: Column
    chosen: Bools  # listed under the main key
    unlisted: Bools  # neither listed under any key, nor missing
    suspect: Bools  # among `unlisted`


def read_events(coding: Coding, table: Table, faults: Faults, *, is_survival: bool, at: str) -> Events:
    sides = _Sides.of(coding, is_survival, at)
    pairs = [pair for filter in coding.values() for pair in conditions(filter)]
    bounded = {name for name, condition in pairs if isinstance(condition, Bounds)}
    coded = [name for name in dict(pairs) if name not in bounded]
    for name in coded:
        if len(table[name].encoded.dictionary) > MOST_EVENT_CODES:
            faults.add(
                f"{table[name].place} has too many different values to be event codes. Name another column."
            )
            nobody = np.zeros(len(table), dtype=bool)
            return Events(nobody, None, nobody)
    codes = {name: _sort_codes(name, table[name], sides, faults) for name in coded}

    def test(name: str, condition: Condition) -> Floats:
        """A suspect value counts as a gap, so it is refused only where it would decide the outcome."""
        column = replace(table[name], na_is_text=False) if name not in codes else codes[name].column
        matches = match_column(column, condition, faults)
        return np.where(codes[name].suspect[column.index], np.nan, matches) if name in codes else matches

    matches = {key: evaluate(filter, test, len(table)) for key, filter in coding.items()}
    kinds = {key: own == 1 for key, own in matches.items()}
    n_kinds = np.sum(list(kinds.values()), axis=0)
    main_columns = set(columns_of(coding[sides.main]))
    # Beside `event: {status: 1, cause: cancer}`, `competing: {cause: cardiac}` needs no cause for the living.
    deciding = [key for key, filter in coding.items() if not set(columns_of(filter)) < main_columns]
    missing = (n_kinds == 0) & np.any([np.isnan(matches[key]) for key in deciding], axis=0)
    left_over = (n_kinds == 0) & ~missing
    kinds[sides.rest] = kinds.get(sides.rest, False) | left_over

    problem = "the outcome's filters give these patients two meanings"
    remedy = f"Narrow the filters under `{at}`, so that each patient matches one of them."
    faults.cells(table[columns_of(coding[sides.main])[0]], n_kinds > 1, problem, remedy)
    for own in codes.values():
        _report_suspects(own, missing, sides, faults)
    if not _report_partial_matches(sides, table, left_over, faults):
        for all_of in alternatives(coding[sides.main]):
            if own_codes := [codes[name] for name in all_of if name in codes]:
                _report_mixed(min(own_codes, key=lambda own: len(own.chosen)), left_over, sides, faults)
    notes = [_read_as(own, kinds, sides) for own in codes.values()]
    cautions = [caution for own in codes.values() if is_survival for caution in _inverted(own, sides, faults)]
    return Events(kinds["event"], kinds.get("competing"), missing, notes, cautions)


def _sort_codes(name: str, column: Column, sides: _Sides, faults: Faults) -> _Codes:
    column = replace(column, na_is_text=False)  # an outcome is never NA
    values = labels_of(sides.coding[sides.main], name)
    competing = labels_of(sides.coding.get("competing"), name)
    every = list(dict.fromkeys([*values, *competing, *labels_of(sides.coding.get(sides.rest), name)]))
    found = column.match(every)
    chosen = (found >= 0) & (found < len(values))
    unlisted = (found < 0) & ~missing_spellings(column, na_is_missing=True)
    for own in (values, competing):
        _require_listed(column, own, unlisted, faults)
    if name in columns_of(sides.coding.get(sides.rest)):
        return _Codes(name, column, chosen, unlisted, unlisted)
    if _is_cnsr(column) and sides.rest == "event":
        censors = unlisted & np.array([bool(as_number(text)) for text in column.spellings], dtype=bool)
        problem = "in ADaM, every CNSR above 0 is censoring"
        faults.cells(column, censors[column.index], problem, "Write `event: {CNSR: 0}`.")
    suspect = _odd_numbers(column, found >= 0, unlisted)
    if not _is_response_scale(column, chosen | unlisted):
        labels = [*every, *(column.meanings[i] for i in np.flatnonzero(found >= 0))][:100]
        for i in np.flatnonzero(unlisted):
            text = column.meanings[i]
            suspect[i] |= words.is_no_outcome(text, would_censor=sides.rest == "censored")
            suspect[i] |= any(words.is_near(text, label) for label in labels)
    return _Codes(name, column, chosen, unlisted, suspect & unlisted)


def _is_cnsr(column: Column) -> bool:
    return fold_name(column.name) == "cnsr"


def _is_response_scale(column: Column, among: Bools) -> bool:
    return all(words.is_tumour_response(column.meanings[i]) for i in np.flatnonzero(among))


def _meanings(column: Column, among: Bools) -> list[str]:
    return sorted({tidy(column.meanings[i]) for i in np.flatnonzero(among)}, key=natural_order)


def _held_by(column: Column, patients: Bools) -> Bools:
    """Which spellings these patients have."""
    return np.bincount(column.index[patients], minlength=len(column.counts)) > 0


def _read_as(codes: _Codes, kinds: dict[str, Bools], sides: _Sides) -> str:
    column = codes.column
    named = [value for filter in sides.coding.values() for value in labels_of(filter, codes.name)]
    may_show = shareable(column, named)
    readings = []
    for key, patients in kinds.items():
        held = _held_by(column, patients)
        values = [
            listed(_meanings(column, held & may_show), 12),
            "rarer values" * bool((held & ~may_show).any()),
        ]
        if held.any():
            readings.append(f"{' and '.join(filter(None, values))} as {_MEANINGS[key]}")
    return f"{codes.name}: read {'; '.join(readings)}."


def _require_listed(column: Column, values: list[str], others: Bools, faults: Faults) -> None:
    """A listed value may be absent from the data, but not because it is misspelt."""
    found = column.match(values).tolist()
    unlisted = [column.meanings[i] for i in np.flatnonzero(others)]
    for index, value in enumerate(values):
        if index in found or not unlisted or not value:
            continue
        is_number = as_number(value) is not None
        near = None if is_number else nearest(value, unlisted, 0.8)
        # Where all patients have one and the same code, all may truly have had the event, or none.
        is_uniform = len(set(map(fold, unlisted))) == 1 and is_number == (as_number(unlisted[0]) is not None)
        if near or (max(found) < 0 and not is_uniform):
            faults.add(
                f"{column.place}: the outcome names {shown(value)}, which no patient has. "
                f"{f'Did you mean {shown(near)}? ' if near else ''}The column holds {column.commonest()}."
            )


def _odd_numbers(column: Column, chosen: Bools, others: Bools) -> Bools:
    """A fraction or a word among whole numbers, a number among words, a negative CNSR, or 9 beside 0 and 1."""
    numbers = np.array([as_number(text) for text in column.spellings], dtype=float)
    is_number = ~np.isnan(numbers)
    odd = np.zeros(len(numbers), dtype=bool)
    if column.counts[is_number].sum() * 2 > column.counts[is_number | others].sum():
        odd |= numbers != np.floor(numbers)
    elif column.counts[is_number].sum() * 10 < len(column):
        odd |= is_number
    if _is_cnsr(column):
        return odd | (numbers < 0)
    spare = others & np.array([bool(_MISSING_CODE.fullmatch(fold(t))) for t in column.meanings], dtype=bool)
    spare &= ~np.isin(numbers - 1, numbers[~spare])  # 7 after 6 is a step of the scale
    usual = {words.sense(column.meanings[i]) for i in np.flatnonzero((chosen | others) & ~spare)}
    return odd | spare if len(usual) >= 2 and (others & ~spare).any() else odd


def _remedy(codes: _Codes, values: Bools, sides: _Sides) -> str:
    """The lines that would say what these values mean."""
    own = f"{{{codes.name}: [{listed([codes.column.spellings[i] for i in np.flatnonzero(values)], 20)}]}}"
    competes = "List under `competing` any that rules the event out, such as a death from another cause. "
    return (
        f"{competes * (sides.rest == 'censored')}List under `missing.codes` any that means missing. If all mean "
        f"{_MEANINGS[sides.rest]}, say so under `{sides.at}` with `{sides.rest}: {own}`."
    )


def _report_suspects(codes: _Codes, undecided: Bools, sides: _Sides, faults: Faults) -> None:
    column = codes.column
    bad = codes.suspect[column.index] & undecided
    if not bad.any():
        return
    if codes.name in columns_of(sides.coding.get(sides.rest)):
        problem = f"this is listed under neither {' nor '.join(f'`{key}`' for key in sides.coding)}"
        remedy = (
            f"Correct the cell, or add the value to one of those under `{sides.at}`, or to `missing.codes`."
        )
    else:
        problem = (
            f"this would be read as {_MEANINGS[sides.rest]}, but does not look like one of the column's codes"
        )
        remedy = f"Correct the cell, or list it under `{sides.main}`. {_remedy(codes, codes.unlisted, sides)}"
    faults.cells(column, bad, problem, remedy)


def _report_partial_matches(sides: _Sides, table: Table, left_over: Bools, faults: Faults) -> bool:
    """Patients who meet only part of `event`, as a cardiac death does `{status: 1, cause: cancer}`."""
    if sides.rest != "censored":
        return False
    for all_of in alternatives(sides.coding["event"]):
        for name, condition in all_of.items():
            partial = left_over & (match_column(table[name], condition, faults) == 1)
            if partial.any() and ("censored" in sides.coding or (left_over & ~partial).any()):
                other = table[next(column for column in all_of if column != name)]
                values = listed([other.spellings[i] for i in np.flatnonzero(_held_by(other, partial))], 20)
                own = listed(condition) if isinstance(condition, list) else "…"
                line = f"{{{name}: [{own}], {other.name.strip()}: [{values}]}}"
                faults.cells(
                    other,
                    partial,
                    f"these patients match `event` in {shown(name)} alone, so they had another kind of event",
                    f"If it rules the event out, add `competing: {line}` under `{sides.at}`. If it only ends "
                    "follow-up, list the same under `censored`, beside the filter for the others.",
                )
                return True
    return False


def _report_mixed(codes: _Codes, left_over: Bools, sides: _Sides, faults: Faults) -> None:
    """Unlisted codes that would share one meaning, though one may be another event, or mean missing."""
    column = codes.column
    others = _held_by(column, left_over) & codes.unlisted & ~codes.suspect
    if others.any() and not _is_cnsr(column) and not _are_alike(codes, others, sides.rest):
        commonest = np.argmax(np.where(others, column.counts, -1))
        odd = others & np.array([_is_odd_one(text, sides.rest) for text in column.meanings], dtype=bool)
        if not odd.any() or (odd == others).all():
            odd = others & ((np.arange(len(others)) != commonest) | (others.sum() == 1))
        problem = f"{listed(_meanings(column, others))} would be read as {_MEANINGS[sides.rest]}"
        faults.cells(column, odd[column.index] & left_over, problem, _remedy(codes, others, sides))


def _is_odd_one(text: str, rest: str) -> bool:
    return not words.is_bad_event(text) if rest == "event" else not words.is_censoring(text)


def _are_alike(codes: _Codes, others: Bools, rest: str) -> bool:
    column = codes.column
    texts = _meanings(column, others)
    if rest == "censored":
        unexplained = [text for text in texts if not words.is_censoring(text)]
        # One unknown code must be censoring, unless another already says that it is.
        is_alone = (
            len({words.sense(text) for text in texts if not words.has_left(text) or "censor" in fold(text)})
            <= 1
        )
        return not unexplained or (is_alone and not any(map(words.is_bad_event, texts)))
    if len(set(map(words.sense, texts))) == 1 or _is_response_scale(column, others):
        return True
    has_rare = bool((others & is_rare(column)).any())
    lists_several = int(codes.chosen.sum()) > 1
    if None not in map(as_number, texts):
        return _is_cut_scale(codes, others) and (lists_several or not has_rare)
    if len({tuple(words.senses(text)[:1]) for text in texts}) == 1:
        return True  # such as several causes, each after "dead"
    if rest == "event":
        return all(map(words.is_bad_event, texts))
    # One end of a scale of words is plain. A third value beside yes and no is not.
    is_scale = (lists_several or len(texts) > 2) and not {"yes", "no", "alive"} & set(map(words.sense, texts))
    return is_scale and not has_rare


def _is_cut_scale(codes: _Codes, others: Bools) -> bool:
    """Consecutive numbers cut in two, as 1, 2 against 3, 4, or 0 against 1, 2."""
    numbers = np.array([as_number(text) for text in codes.column.spellings], dtype=float)
    chosen, rest = np.unique(numbers[codes.chosen]), np.unique(numbers[others])
    if len(chosen) < 2 and chosen.tolist() != [0] and len(rest) < 4:
        return False
    return any((np.diff(np.concatenate(pair)) == 1).all() for pair in ((chosen, rest), (rest, chosen)))


def _inverted(codes: _Codes, sides: _Sides, faults: Faults) -> list[Caution]:
    """A refusal where the column says the opposite of the study; a caution once the study lists both sides."""
    column = codes.column
    values = _meanings(column, codes.chosen)
    if not words.says_the_opposite(sides.main, column.name, values):
        return []
    message = (
        f"{listed(values)} is read as {_MEANINGS[sides.main]}, but seems to say the opposite. "
        "If so, every result is wrong: swap `event` and `censored`."
    )
    if sides.rest in sides.coding:
        return [Caution(code="inverted-outcome", message=f"In {column.name}, {message}")]
    faults.add(f"{column.place}: {message} If it is meant, list both of them under `{sides.at}`.")
    return []
