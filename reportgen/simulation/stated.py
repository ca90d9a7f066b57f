"""Rules that are fixed in advance, applied to simulated patients."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Covariates, Stated
from reportgen.contracts.simulation import Plan
from reportgen.contracts.study import Study
from reportgen.errors import StudyError
from reportgen.intake.other_patients import patients_to_score
from reportgen.intake.readers import read_table
from reportgen.intake.stated import read_rule, stated_conditions
from reportgen.intake.wording import listed
from reportgen.policies.features import Features
from reportgen.policies.policy import SavedRule
from reportgen.stated import applied, rationed

type SavedRules = Mapping[str, SavedRule]
"""By their files, as the plan names them."""


def saved_rules(plan: Plan, folder: Path) -> SavedRules:
    files = {
        own.file for variant in plan.rules.values() for own in variant.settings.stated.values() if own.file
    }
    return {file: read_rule(folder / file, SavedRule)[0] for file in files}


def stated_among(
    patients: Covariates, study: Study, arms: tuple[str, ...], saved: SavedRules
) -> dict[str, Stated]:
    """A simulated arm has no name of its own, so a saved rule's arms are matched by their order."""
    found = stated_conditions(study, patients, arms)
    for name in study.rules.conditions:
        for spec, own in zip(found[name].patients.specs, found[name].rule.covariates, strict=True):
            if spec.levels and (unknown := (own.levels or [])[len(spec.levels) :]):
                raise StudyError(f"`{spec.name}` has no level {listed(unknown)}, only {listed(spec.levels)}.")
    for name, stated in study.rules.stated.items():
        if stated.file:
            found[name] = _saved_among(patients, saved[stated.file], len(arms))
    return found


def _saved_among(patients: Covariates, rule: SavedRule, n_arms: int) -> Stated:
    if len(rule.arms) != n_arms:
        raise StudyError(f"The rule chooses among {len(rule.arms)} arms, and the scenario has {n_arms}.")
    columns = {
        spec.name: np.take([*spec.levels, ""], np.nan_to_num(values, nan=-1).astype(int))
        if spec.levels
        else values
        for spec, values in zip(patients.specs, patients.values.T, strict=True)
    }
    values: Floats = np.empty((len(patients.values), 0))
    if rule.covariates:
        read = patients_to_score(rule.covariates, read_table(pd.DataFrame(columns)))
        values = read.values
        if faults := [reason for reason, rows in read.faults if rows.any()]:
            raise StudyError(f"The rule cannot score the scenario's patients: {listed(faults)}.")
    own = Covariates(tuple(rule.covariates), values)
    return Stated(rule, tuple(range(n_arms)), own, rule.undecided(Features(rule.covariates, values)), own)


def stated_arms(stated: Stated, study: Study) -> Ints:
    """(repeats, n) within any cap among these patients."""
    scores, wanted = applied(stated)
    return rationed(study, wanted, scores[:, 1], np.full(len(wanted), 1 / len(wanted)))
