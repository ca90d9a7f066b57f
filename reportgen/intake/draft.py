"""`reportgen init`: a commented study file, with what must not be guessed left blank."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np

from reportgen.contracts.forms import DAYS_IN, as_time_unit
from reportgen.contracts.study_data import Reading
from reportgen.errors import DataError, OutputError, StudyError
from reportgen.intake import adam, redcap
from reportgen.intake.codes import with_na_as_shown
from reportgen.intake.identifiers import is_named_as_id
from reportgen.intake.patients import telling_columns
from reportgen.intake.profiles import Profile, as_yaml, profile_of
from reportgen.intake.readers import read_table
from reportgen.intake.table import Column, Table
from reportgen.intake.wording import printable
from reportgen.resources import shipped_folder

_BEST_FORMAT_FIRST = (
    ".xpt", ".sas7bdat", ".json", ".ndjson", ".dsjc", ".parquet", ".csv", ".xlsx", ".dta", ".sav",
)  # fmt: skip
_ARM_NAME = re.compile(r"arm|treat|trt|^rx|^tx|group|alloc|therap|drug|interven", re.IGNORECASE)
_TIME_NAME = re.compile(r"time|day|week|month|year|surv|dur|^fu|fol|^t.?$|^p?[fo]s", re.IGNORECASE)
_EVENT_NAME = re.compile(r"event|stat|cens|cnsr|dea[dt]|died|dth|outcome|relap|recur", re.IGNORECASE)


def draft_study(data: Path, destination: Path | None = None, reading: Reading | None = None) -> Path:
    """Writes the draft, by default to study.yaml in the working folder, and never over a file."""
    destination = destination or Path("study.yaml")
    if destination.is_dir():
        destination /= "study.yaml"
    paths = _data_files(data)
    reading = reading or Reading()
    tables = [with_na_as_shown(read_table(path, reading=reading)) for path in paths]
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


def _candidates(profiles: Iterable[Profile], likely: re.Pattern[str]) -> Iterator[str]:
    ranked = sorted(profiles, key=lambda profile: not likely.search(profile.name))
    n_likely = sum(bool(likely.search(profile.name)) for profile in ranked)
    for profile in ranked[: min(8, max(3, n_likely))]:
        yield f"  #   {as_yaml(profile.name)}: {profile.summary}"


def _lines(paths: list[Path], tables: list[Table], reading: Reading, folder: Path) -> Iterator[str]:
    profiles: dict[str, Profile] = {}
    for table in tables:
        for column in table.columns:
            if column.name.strip() and column.name.strip().upper() not in profiles:
                profiles[column.name.strip().upper()] = profile_of(column)
    files = [as_yaml(_relative(path, folder)) for path in paths]
    schema = shipped_folder("schemas").absolute() / "study.schema.json"
    yield f"# yaml-language-server: $schema={schema.as_uri()}"
    yield "# Fill in each line marked CHOOSE: these are never guessed. Then run `reportgen check` on it."
    yield from (f"# {note}" for table in tables for note in table.notes)
    yield ""
    trial = profiles["STUDYID"].levels if "STUDYID" in profiles else []
    title = f"Who benefits from treatment in {trial[0] if len(trial) == 1 else paths[0].stem}?"
    yield f"title: {as_yaml(title)}"
    yield _data(files, tables[0], reading)
    is_adam = "USUBJID" in profiles
    yield from _rows(tables, profiles)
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
    yield "# clusters: practice   # patients who were randomised together"
    yield from _doubts(profiles.values())
    yield "# target: {file: registry.csv}   # the patients that the rule is for"
    yield "# report: {formats: [html, pdf], paper: letter}"


def _data(files: list[str], table: Table, reading: Reading) -> str:
    keys = dict(zip(["subjects", "outcomes"] if len(files) == 2 else ["file"], files, strict=True))
    keys |= {key: as_yaml(value) for key, value in reading.model_dump(exclude_none=True).items()}
    others = ""
    if table.sheets and len(files) == 1:
        keys["sheet"] = as_yaml(table.sheets[0])
        others = f"   # or {', '.join(table.sheets[1:20])}"
    if len(keys) == 1:
        return f"data: {files[0]}"
    return f"data: {{{', '.join(f'{key}: {value}' for key, value in keys.items())}}}{others}"


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def _rows(tables: list[Table], profiles: dict[str, Profile]) -> Iterator[str]:
    """The lines that give each patient one row."""
    table = tables[-1]
    named = [column for column in table.columns if is_named_as_id(column.name) and len(column.counts) > 1]
    ids = table.find("USUBJID") or max(named, key=lambda column: len(column.counts), default=None)
    events = table.find(redcap.EVENT_COLUMN)
    if events:
        ids = table.columns[0]  # REDCap's first field
    yield f"id: {as_yaml(ids.name.strip())}" if ids else "# id:   # the column that identifies a patient"
    choices = {"PARAMCD": "the endpoint"} if "PARAMCD" in profiles else {}
    if ids and events and len(ids.counts) < len(ids):
        yield from _baseline_row(events, ids)
    elif ids and "AVISIT" in profiles and "CNSR" not in profiles:
        choices["AVISIT"] = "the outcome's visit"
    elif ids and not choices and len(ids.counts) < len(ids):
        telling = telling_columns(table, ids, (ids.counts > 1)[ids.index])
        choices = {column.name.strip().upper(): "one row for each patient" for column in telling[:1]}
    flags = [profiles[name] for name in (*adam.POPULATION_FLAGS, "ANL01FL") if name in profiles]
    if choices or flags:
        yield "where:"
    for key, what in choices.items():
        profile = profiles[key]
        if len(profile.levels) == 1:
            yield f"  {as_yaml(profile.name)}: {as_yaml(profile.levels[0])}"
        else:
            yield f"  {as_yaml(profile.name)}:   # CHOOSE {what}. {profile.summary}"
    yield from (f"  # {flag.name}: Y   # {flag.summary}" for flag in flags)


def _baseline_row(events: Column, ids: Column) -> Iterator[str]:
    """Patients' first rows are their baseline, which each of a REDCap project's arms names apart."""
    first = events.index[np.unique(ids.index, return_index=True)[1]]
    stems = [re.sub(r"_arm_\d+$", "", event) for event in events.spellings]
    baseline = stems[np.bincount(first).argmax()]
    early = [as_yaml(event) for event, stem in zip(events.spellings, stems, strict=True) if stem == baseline]
    later = [as_yaml(event) for event, stem in zip(events.spellings, stems, strict=True) if stem != baseline]
    yield f"baseline_row: {{{events.name}: [{', '.join(early)}]}}   # it holds the arm and the covariates"
    yield f"# where: {{{events.name}: [{', '.join(later[:20])}]}}   # if several events have the outcome, keep one"


def _doubts(profiles: Collection[Profile]) -> Iterator[str]:
    """The lines that would settle what `check` is likely to refuse."""
    coded = [profile for profile in profiles if profile.codes]
    if coded:
        yield "# These look like codes for missing. If they are, remove each #. If not, list them under `distinct`."
        yield "# missing:"
        yield "#   codes:"
        yield from (f"#     {as_yaml(profile.name)}: [{', '.join(profile.codes)}]" for profile in coded)
    else:
        yield "# missing: {covariates: impute, codes: {COLUMN: [99]}}"
    if mistyped := [profile for profile in profiles if profile.slips]:
        yield "# These look like one label spelt two ways. If they are, remove each #. If not, use `distinct`."
        yield "# value_labels:"
    for profile in mistyped:
        pairs = ", ".join(f"{as_yaml(slip)}: {as_yaml(label)}" for slip, label in profile.slips.items())
        yield f"#   {as_yaml(profile.name)}: {{{pairs}}}"


def _treatment(profiles: dict[str, Profile], is_adam: bool) -> Iterator[str]:
    arm = next((profiles[name] for name in adam.ARM_COLUMNS if is_adam and name in profiles), None)
    yield "treatment:"
    if arm:
        yield f"  column: {arm.name}   # {arm.summary}"
    else:
        yield "  column:   # CHOOSE the column of arms, such as:"
        yield from _candidates((p for p in profiles.values() if 2 <= len(p.levels) <= 10), _ARM_NAME)
    yield "  control:   # CHOOSE a value, or a list of values to pool"
    yield "  experimental:   # CHOOSE likewise. Patients in other arms are left out and counted"


def _outcome(profiles: dict[str, Profile]) -> Iterator[str]:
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
        yield "  # competing:   # {COLUMN: VALUES} of any event that rules this one out, such as another death"
    if len(units) == 1 and units[0] in DAYS_IN:
        yield f"  unit: {units[0]}   # from AVALU"
    else:
        yield f"  unit:   # CHOOSE the unit of the times: {', '.join(DAYS_IN)}"
    yield "  horizon:   # CHOOSE the end of the restricted mean: a number in that unit, or such as `2 years`"


def _covariates(profiles: dict[str, Profile], is_adam: bool) -> Iterator[str]:
    yield "covariates:   # CHOOSE by removing the # before a name. Use only what was known before treatment."
    later, unusable = [], []
    for profile in profiles.values():
        if is_adam and (adam.is_post_baseline(profile.name) or adam.is_arm(profile.name)):
            later.append(profile.name)
        elif not profile.is_usable or (is_adam and adam.is_bookkeeping(profile.name)):
            unusable.append(profile.name)
        else:
            yield f"  # {as_yaml(profile.name)}:   # {profile.summary}"
    for heading, names in (
        ("WARNING: these are the arm, or are recorded after baseline. They would leak into the rule:", later),
        ("Not offered, as they are constant, identifiers, dates or free text:", unusable),
    ):
        if names:
            yield f"  # {heading}"
            yield from (f"  #   {', '.join(names[start : start + 8])}" for start in range(0, len(names), 8))
