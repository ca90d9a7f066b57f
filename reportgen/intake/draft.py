"""`reportgen init`: a commented study file, with what must not be guessed left blank."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reportgen.contracts.forms import DAYS_IN, as_time_unit
from reportgen.contracts.study_data import Reading
from reportgen.errors import DataError, OutputError, StudyError
from reportgen.intake import adam
from reportgen.intake.covariates import is_numeric
from reportgen.intake.factors import read_factor
from reportgen.intake.numbers import parse_numbers
from reportgen.intake.readers import read_table
from reportgen.intake.table import Column, Table
from reportgen.intake.wording import printable
from reportgen.resources import shipped_folder

_BEST_FORMAT_FIRST = (
    ".xpt", ".sas7bdat", ".json", ".ndjson", ".dsjc", ".parquet", ".csv", ".xlsx", ".dta", ".sav",
)  # fmt: skip
_MOST_LEVELS = 12
_ARM_NAME = re.compile(r"arm|treat|trt|^rx|^tx|group|alloc|therap|drug|interven", re.IGNORECASE)
_TIME_NAME = re.compile(r"time|day|week|month|year|surv|dur|^fu|fol|^t.?$|^p?[fo]s", re.IGNORECASE)
_EVENT_NAME = re.compile(r"event|stat|cens|cnsr|dea[dt]|died|dth|outcome|relap|recur", re.IGNORECASE)


@dataclass(frozen=True)
class _Profile:
    name: str
    summary: str
    levels: list[str]
    """Empty unless there are few."""
    is_numeric: bool
    is_usable: bool
    """Neither constant nor a different text for nearly everyone."""


def draft_study(data: Path, destination: Path | None = None, reading: Reading | None = None) -> Path:
    """Writes the draft, by default to study.yaml in the working folder, and never over a file."""
    destination = destination or Path("study.yaml")
    if destination.is_dir():
        destination /= "study.yaml"
    paths = _data_files(data)
    reading = reading or Reading()
    tables = [read_table(path, reading=reading) for path in paths]
    text = "\n".join(map(printable, _lines(paths, tables, reading, destination.parent)))
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with destination.open("x", encoding="utf-8") as file:
            file.write(text + "\n")
    except OSError as fault:
        if os.path.lexists(destination):
            raise OutputError(f"{destination} exists, and is never overwritten. Give another name.") from None
        raise OutputError(f"{destination} cannot be written: {fault.strerror}.") from None
    return destination


def _data_files(data: Path) -> list[Path]:
    """A file alone, or an ADSL with its ADTTE."""
    if not data.is_dir():
        twin = data.with_name(_twin_name(data.name)) if data.name else data
        pair = sorted([data, twin], key=lambda path: "adtte" in path.name.lower())
        return pair if twin != data and twin.is_file() else [data]
    files = sorted(path for path in data.iterdir() if path.suffix.lower() in _BEST_FORMAT_FIRST)
    for suffix in _BEST_FORMAT_FIRST:
        subjects, outcomes = (
            [path for path in files if path.suffix.lower() == suffix and kind in path.stem.lower()]
            for kind in ("adsl", "adtte")
        )
        if len(subjects) == len(outcomes) == 1:
            return subjects + outcomes
    if len(files) == 1:
        return files
    if not files:
        raise DataError(f"{data} holds no data file.")
    names = ", ".join(path.name for path in files[:10])
    raise StudyError(f"{data} holds no single pair of ADSL and ADTTE. Name one of its files: {names}.")


def _twin_name(name: str) -> str:
    twins = {"adsl": "adtte", "adtte": "adsl", "ADSL": "ADTTE", "ADTTE": "ADSL"}
    return re.sub("|".join(twins), lambda found: twins[found[0]], name, count=1)


def _yaml(text: str) -> str:
    """A scalar that reads back as this text, in a block or between brackets."""
    is_plain = re.fullmatch(r"[\w./][\w./-]*( [\w./-]+)*", text) and text != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _profile(column: Column) -> _Profile:
    numbers = parse_numbers(column)
    n_distinct, n_missing = len(column.encoded.dictionary), int(numbers.missing.sum())
    numeric, known = is_numeric(column, numbers), numbers.values[~np.isnan(numbers.values)]
    levels = []
    if n_distinct <= _MOST_LEVELS + 1:
        factor = read_factor(column)
        levels, n_missing = factor.levels, int((factor.index < 0).sum())
        counts = np.bincount(factor.index[factor.index >= 0])
        holds = ", ".join(f"{_yaml(level[:60])} ({n:,})" for level, n in zip(levels, counts, strict=True))
    elif numeric and len(known):
        holds = f"numbers from {known.min():g} to {known.max():g}"
        holds += f", but text in {numbers.unreadable.sum():,} rows" * bool(numbers.unreadable.any())
    else:
        holds = f"{n_distinct:,} different values"
    parts = [column.label, holds, f"{n_missing:,} missing" * bool(n_missing)]
    is_usable = len(levels) > 1 or (
        n_distinct > _MOST_LEVELS + 1 and (numeric or n_distinct < len(column) / 2)
    )
    return _Profile(column.name.strip(), "; ".join(filter(None, parts)), levels, numeric, is_usable)


def _candidates(profiles: Iterable[_Profile], likely: re.Pattern[str]) -> Iterator[str]:
    ranked = sorted(profiles, key=lambda profile: not likely.search(profile.name))
    n_likely = sum(bool(likely.search(profile.name)) for profile in ranked)
    for profile in ranked[: min(8, max(3, n_likely))]:
        yield f"  #   {_yaml(profile.name)}: {profile.summary}"


def _lines(paths: list[Path], tables: list[Table], reading: Reading, folder: Path) -> Iterator[str]:
    profiles: dict[str, _Profile] = {}
    for table in tables:
        for column in table.columns:
            if column.name.strip() and column.name.strip().upper() not in profiles:
                profiles[column.name.strip().upper()] = _profile(column)
    files = [_yaml(_relative(path, folder)) for path in paths]
    schema = shipped_folder("schemas").absolute() / "study.schema.json"
    yield f"# yaml-language-server: $schema={schema.as_uri()}"
    yield "# Fill in each line marked CHOOSE: these are never guessed. Then run `reportgen check` on it."
    yield from (f"# {note}" for table in tables for note in table.notes)
    yield ""
    trial = profiles["STUDYID"].levels if "STUDYID" in profiles else []
    title = f"Who benefits from treatment in {trial[0] if len(trial) == 1 else paths[0].stem}?"
    yield f"title: {_yaml(title)}"
    yield _data(files, tables[0], reading)
    is_adam = "USUBJID" in profiles
    yield f"id: {profiles['USUBJID'].name}" if is_adam else "# id:   # the column that identifies a patient"
    yield from _where(profiles)
    yield ""
    yield from _treatment(profiles, is_adam)
    yield ""
    yield from _outcome(profiles)
    yield ""
    yield from _covariates(profiles, is_adam)
    yield ""
    groups = [profiles[name].name for name in adam.GROUP_COLUMNS if name in profiles]
    yield "# Optional. The report prints every default that is used."
    yield f"# groups: {groups[0] if groups else 'centre'}   # also learn a rule that holds across centres"
    yield "# missing: {covariates: impute, codes: {COLUMN: [99]}}"
    yield "# target: {file: registry.csv}   # the patients that the rule is for"
    yield "# report: {formats: [html, pdf], paper: letter}"


def _data(files: list[str], table: Table, reading: Reading) -> str:
    keys = dict(zip(["subjects", "outcomes"] if len(files) == 2 else ["file"], files, strict=True))
    keys |= {key: _yaml(value) for key, value in reading.model_dump(exclude_none=True).items()}
    others = ""
    if table.sheets and len(files) == 1:
        keys["sheet"] = _yaml(table.sheets[0])
        others = f"   # or {', '.join(table.sheets[1:20])}"
    if len(keys) == 1:
        return f"data: {files[0]}"
    return f"data: {{{', '.join(f'{key}: {value}' for key, value in keys.items())}}}{others}"


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def _where(profiles: dict[str, _Profile]) -> Iterator[str]:
    parameter = profiles.get("PARAMCD")
    flags = [profiles[name] for name in adam.POPULATION_FLAGS if name in profiles]
    if parameter or flags:
        yield "where:"
    if parameter and len(parameter.levels) == 1:
        yield f"  {parameter.name}: {_yaml(parameter.levels[0])}"
    elif parameter:
        yield f"  {parameter.name}:   # CHOOSE the endpoint. {parameter.summary}"
    yield from (f"  # {flag.name}: Y   # {flag.summary}" for flag in flags)


def _treatment(profiles: dict[str, _Profile], is_adam: bool) -> Iterator[str]:
    arm = next((profiles[name] for name in adam.ARM_COLUMNS if is_adam and name in profiles), None)
    yield "treatment:"
    if arm:
        yield f"  column: {arm.name}   # {arm.summary}"
    else:
        yield "  column:   # CHOOSE the column of arms, such as:"
        yield from _candidates((p for p in profiles.values() if 2 <= len(p.levels) <= 10), _ARM_NAME)
    yield "  control:   # CHOOSE a value, or a list of values to pool"
    yield "  experimental:   # CHOOSE likewise. Patients in other arms are left out and counted"


def _outcome(profiles: dict[str, _Profile]) -> Iterator[str]:
    yield "outcome:"
    if "AVAL" in profiles and "CNSR" in profiles:
        units = [as_time_unit(unit) for unit in profiles["AVALU"].levels] if "AVALU" in profiles else []
        yield "  type: survival"
        yield f"  time: {profiles['AVAL'].name}   # {profiles['AVAL'].summary}"
        yield f"  event: {{{profiles['CNSR'].name}: 0}}   # ADaM defines 0 as the event"
    else:
        units = []
        yield "  # For a measurement: {type: continuous, column: NAME, better: higher or lower}"
        yield "  # For a yes or no:   {type: binary, event: {NAME: VALUE}, better: higher or lower}"
        yield "  type: survival"
        yield "  time:   # CHOOSE the column of times, such as:"
        yield from _candidates(
            (p for p in profiles.values() if p.is_numeric and p.is_usable and not p.levels), _TIME_NAME
        )
        yield "  event:   # CHOOSE {COLUMN: VALUES}, or use `censored:` in its place. Candidates:"
        yield from _candidates((p for p in profiles.values() if len(p.levels) >= 2), _EVENT_NAME)
    if len(units) == 1 and units[0] in DAYS_IN:
        yield f"  unit: {units[0]}   # from AVALU"
    else:
        yield f"  unit:   # CHOOSE the unit of the times: {', '.join(DAYS_IN)}"
    yield "  horizon:   # CHOOSE the end of the restricted mean: a number in that unit, or such as `2 years`"


def _covariates(profiles: dict[str, _Profile], is_adam: bool) -> Iterator[str]:
    yield "covariates:   # CHOOSE by removing the # before a name. Use only what was known before treatment."
    later, unusable = [], []
    for profile in profiles.values():
        if is_adam and (adam.is_post_baseline(profile.name) or adam.is_arm(profile.name)):
            later.append(profile.name)
        elif not profile.is_usable or (is_adam and adam.is_bookkeeping(profile.name)):
            unusable.append(profile.name)
        else:
            yield f"  # {_yaml(profile.name)}:   # {profile.summary}"
    for heading, names in (
        ("WARNING: these are the arm, or are recorded after baseline. They would leak into the rule:", later),
        ("Not offered, as they are constant, identifiers, dates or free text:", unusable),
    ):
        if names:
            yield f"  # {heading}"
            yield from (f"  #   {', '.join(names[start : start + 8])}" for start in range(0, len(names), 8))
