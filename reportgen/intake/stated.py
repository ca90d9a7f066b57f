"""The study's stated rules, each with the patients as it reads them."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from pydantic_core import from_json

from reportgen.arrays import Floats
from reportgen.contracts.base import FORMAT
from reportgen.contracts.cohort import RARER_VALUES, Cohort, Covariates, CovariateSpec, Stated
from reportgen.contracts.filters import AllOf, Bounds, Condition, Filter, alternatives, columns_of, labels_of
from reportgen.contracts.limits import MAX_RULE_BYTES
from reportgen.contracts.study import Study
from reportgen.encoding import Encoder
from reportgen.errors import DataError, StudyError
from reportgen.intake.faults import Faults
from reportgen.intake.files import decode, read_bytes
from reportgen.intake.filters import match_covariates, require_spelt_alike
from reportgen.intake.labels import as_number, fold, match_texts
from reportgen.intake.leaks import leak_in
from reportgen.intake.other_patients import Conformed, patients_to_score
from reportgen.intake.table import Table
from reportgen.intake.wording import all_together, counted, listed, shown
from reportgen.policies.conditions import ConditionScore
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.policy import SavedRule

_MOST_AT_FAULT = 0.5  # past this, the verdict would be more about control than about the rule


def read_rule[Rule: SavedRule](path: Path, model: type[Rule]) -> tuple[Rule, str]:
    """A saved rule of any format, and the hash of its file."""
    name, data = path.name, read_bytes(path, MAX_RULE_BYTES, StudyError)
    text, _ = decode(data) or ("", "")
    advice = "Give a file from the `rules` folder of a run."
    try:
        content = from_json(text)
    except ValueError as fault:
        raise StudyError(f"{name} is not a rule: it is not valid JSON ({fault}). {advice}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise StudyError(
            f"{name} is in format {version}, from a later reportgen; this one reads up to "
            f"format {FORMAT}. Upgrade reportgen."
        )
    if version is None or "scores" not in content:
        raise StudyError(f"{name} is not a rule: it lacks `format` or `scores`. {advice}")
    try:
        rule = model.model_validate(content)
    except ValidationError as invalid:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in invalid.errors()]
    else:
        problems = list(dict.fromkeys(rule.faults()))
    if problems:
        raise StudyError(all_together(f"the rule {name}", problems))
    return rule, sha256(data).hexdigest()


def require_conditions_spelt(study: Study, table: Table, faults: Faults) -> None:
    for name, treat_if in study.rules.conditions.items():
        require_spelt_alike(treat_if, table, f"rules.stated.{name}.treat_if", faults)


def stated_conditions(study: Study, baseline: Covariates, arms: tuple[str, ...]) -> dict[str, Stated]:
    """`baseline` holds every column that the conditions name."""
    return {name: _conditions(name, own, baseline, arms) for name, own in study.rules.conditions.items()}


def _conditions(name: str, treat_if: Filter, baseline: Covariates, arms: tuple[str, ...]) -> Stated:
    at = f"rules.stated.{name}.treat_if"
    if unknown := [column for column in columns_of(treat_if) if column not in baseline.names]:
        raise StudyError(f"{at}: there is no {listed(unknown)} among {listed(baseline.names, 20)}.")
    patients = baseline.only(columns_of(treat_if))
    covariates = {
        spec.name: _as_stated(RuleCovariate.of(spec, fill, values), labels_of(treat_if, spec.name))
        for spec, fill, values in zip(
            patients.specs, Encoder.learn(patients).fill, patients.values.T, strict=True
        )
    }
    exact: list[AllOf] = [
        {column: _exact(covariates[column], condition, at) for column, condition in all_of.items()}
        for all_of in alternatives(treat_if)
    ]
    score = ConditionScore(arm=arms[1], intercept=0, treat_if=exact)
    rule = SavedRule(name=name, arms=list(arms), covariates=list(covariates.values()), scores=[score])
    return Stated(
        rule, (0, 1), patients, score.undecided(Features(rule.covariates, patients.values)), patients
    )


def _as_stated(covariate: RuleCovariate, named: list[str]) -> RuleCovariate:
    """Nothing was learned, so any value that the conditions name can be scored, however rare it was."""
    levels = covariate.levels
    if levels is not None:
        labels = [covariate.value_labels.get(fold(text), text) for text in named if text]
        levels = levels + [label for label in labels if (match_texts(levels, [label]) < 0).all()]
    return covariate.model_copy(update={"levels": levels, "rare_levels": [], "transform": None})


def _exact(spec: CovariateSpec, condition: Condition, at: str) -> Condition:
    """With each value spelt one way, and a factor's bounds as the levels within them."""
    if spec.levels is None and isinstance(condition, Bounds):
        return condition
    blank = [""] if isinstance(condition, list) and "" in condition else []
    if spec.levels is None:
        assert isinstance(condition, list)
        code_of = {fold(label): code for code, label in spec.value_labels.items()}
        numbers = [as_number(code_of.get(fold(text), text)) for text in condition if text]
        if None in numbers:
            raise StudyError(f"{at}: `{spec.name}` is numeric. Give numbers, or bounds such as `above`.")
        return [repr(number).removesuffix(".0") for number in numbers] + blank
    each_level = Covariates((spec,), np.arange(len(spec.levels), dtype=float)[:, None])
    matches = match_covariates({spec.name: condition}, each_level)
    if RARER_VALUES in spec.levels and isinstance(condition, Bounds):
        raise StudyError(
            f"{at}: some levels of `{spec.name}` are too rare to be shown, so bounds cannot place them. "
            "List the values, or make the covariate numeric."
        )
    if np.isnan(matches).any() or not (matches.any() or blank):
        raise StudyError(
            f"{at}: bounds do not pick out levels of `{spec.name}`. List some of {listed(spec.levels, 12)}."
        )
    return [level for level, match in zip(spec.levels, matches, strict=True) if match] + blank


def saved_columns(rules: Mapping[str, SavedRule]) -> tuple[list[str], list[str]]:
    """Those that the rules need, and those by which they may recognise their own patients."""
    needed = [covariate.name for rule in rules.values() for covariate in rule.covariates]
    origins = [rule.origin for rule in rules.values() if rule.origin]
    return needed, [own.covariate.name for origin in origins for own in origin.baseline]


def stated_saved(name: str, rule: SavedRule, table: Table, cohort: Cohort, study: Study) -> Stated:
    """`table` has a row for each of the cohort's patients. They are read as `predict` would read them."""
    at = f"rules.stated.{name}"
    arms = match_texts(rule.arms, cohort.arm_labels)
    if sorted(arms) != list(range(cohort.n_arms)):
        raise StudyError(
            f"{at}: the rule chooses among {listed(list(map(shown, rule.arms)))}, but the study's arms are "
            f"{listed(list(map(shown, cohort.arm_labels)))}. If they are the same treatments, give them the "
            "rule's labels under `value_labels`."
        )
    read = _read(rule.covariates, table, study)
    patients = Covariates(tuple(rule.covariates), read.values)
    unscorable = rule.undecided(Features(rule.covariates, read.values))
    for _, rows in read.faults:
        unscorable |= rows
    problems = _leaks(rule, patients, table, cohort, study)
    if (unscorable & ~read.gaps.any(axis=1)).mean() > _MOST_AT_FAULT or unscorable.all():
        problems.append(f"It cannot score {unscorable.mean():.0%} of the patients.")
        problems += [f"{reason}, for {counted(int(rows.sum()), 'patient')}." for reason, rows in read.faults]
    if problems:
        raise DataError(all_together(f"{table.name}, as `{at}` reads it", problems))
    baseline = _baseline(rule, table, study) if rule.origin else patients
    return Stated(
        rule.model_copy(update={"name": name}), tuple(arms.tolist()), patients, unscorable, baseline
    )


def _read(covariates: list[RuleCovariate], table: Table, study: Study) -> Conformed:
    """What this study says of a column holds too: its codes for missing, and its unit."""
    if not covariates:
        nothing = np.empty((len(table), 0))
        return Conformed(nothing, np.isnan(nothing), [], [])
    units = {id(table.find(name)): own.unit for name, own in study.covariates.items() if own.unit}
    table = replace(table, columns=[replace(c, unit=units.get(id(c), c.unit)) for c in table.columns])
    with_codes = [
        own.model_copy(update={"missing_codes": [*own.missing_codes, *table[own.name].missing_codes]})
        for own in covariates
    ]
    return patients_to_score(with_codes, table)


def _leaks(rule: SavedRule, patients: Covariates, table: Table, cohort: Cohort, study: Study) -> list[str]:
    roles = [table.find(name) for name in (study.treatment.column, *study.outcome.columns)]
    problems = []
    for spec, values in zip(patients.specs, patients.values.T, strict=True):
        column = table[spec.name]
        is_role = any(column is role for role in roles)
        if spec.name in rule.uses() and (is_role or leak_in(values, spec.levels is not None, cohort, study)):
            problems.append(f"{column.place} gives away this study's arm or outcome, so no rule may use it.")
    return problems


def _baseline(rule: SavedRule, table: Table, study: Study) -> Covariates:
    """The covariates of the rule's own study, as far as these data have them in the same form."""
    assert rule.origin is not None
    specs: list[CovariateSpec] = []
    columns: list[Floats] = [np.empty((len(table), 0))]
    for spec in (own.covariate for own in rule.origin.baseline if table.find(own.covariate.name)):
        try:
            read = _read([RuleCovariate(**dict(spec), fill=0.0)], table, study)
        except DataError:
            continue  # the rule does not need it
        if (np.isnan(read.values) & ~read.gaps).mean() <= _MOST_AT_FAULT:
            specs.append(spec)
            columns.append(read.values)
    return Covariates(tuple(specs), np.hstack(columns))
