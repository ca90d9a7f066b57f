"""Scoring new patients by a saved rule, through the same readers and checks as the trial's data."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Bools
from reportgen.contracts.study_data import Reading
from reportgen.errors import DataError, OutputError, StudyError
from reportgen.intake.echo import write_rows
from reportgen.intake.labels import fold_name
from reportgen.intake.other_patients import Conformed, patients_to_score
from reportgen.intake.readers import read_table
from reportgen.intake.stated import read_rule
from reportgen.intake.table import Table
from reportgen.intake.wording import all_together, counted, listed
from reportgen.policies.features import Features
from reportgen.policies.policy import SavedRule

type Patients = pd.DataFrame | pd.Series | Mapping[str, Any] | Sequence[Mapping[str, Any]]
"""A frame, one patient as a dict or Series, a dict of columns, or a list of patients."""


class Rule(SavedRule):
    """A fitted rule. It recommends the arm with the highest score, and the earlier arm in a tie."""

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return read_rule(Path(path), cls)[0]

    def save(self, path: str | PathLike[str]) -> None:
        try:
            Path(path).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
        except OSError as fault:
            raise OutputError(f"{path} cannot be written: {fault.strerror}.") from None

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        yield None, self.name
        yield "kind", self.kind
        yield "arms", self.arms
        yield "n_covariates", len(self.uses())

    def _repr_html_(self) -> str:
        from reportgen.analyses.wording import wording
        from reportgen.report.notebook import display

        used = [one for one in self.covariates if one.name in self.uses()]
        # A saved rule has no patients, so the leaves' shares mean nothing, and are not shown.
        anyone = Features(self.covariates, np.full((1, len(self.covariates)), np.nan))
        return display("rule", rule=self, used=used, wording=wording(self, anyone))

    def predict(self, patients: Patients) -> pd.DataFrame:
        """The columns that `reportgen predict` adds: the scores, the recommended arm, and the flags."""
        frame = _as_frame(patients)
        names = [covariate.name for covariate in self.covariates]
        wanted = set(map(fold_name, names))
        own = frame.loc[:, [fold_name(str(name)) in wanted for name in frame.columns]]
        if len(frame) == 0 or not names:
            values = np.empty((len(frame), len(names)))
            conformed = Conformed(values, np.isnan(values), [], [])
        else:
            # With a column lacking, the whole frame is read, so that the error can offer the nearest name.
            conformed = patients_to_score(
                self.covariates, read_table(own if own.shape[1] >= len(names) else frame)
            )
        return pa.table(_predictions(self, conformed)).to_pandas().set_axis(frame.index)

    def score(self, patients: Patients) -> pd.Series:
        """The score against control, whose own is zero. With several arms, the best arm's score."""
        return self.predict(patients)["score"]

    def recommend(self, patients: Patients) -> pd.Series:
        """Each patient's arm, by its label; or null, and then `predict` gives the reason."""
        return self.predict(patients)["recommended"]


def _as_frame(patients: Patients) -> pd.DataFrame:
    if isinstance(patients, pd.DataFrame):
        return patients
    if isinstance(patients, pd.Series):
        return pd.DataFrame([patients.to_dict()], index=[0 if patients.name is None else patients.name])
    try:
        is_one = isinstance(patients, Mapping) and all(np.ndim(value) == 0 for value in patients.values())
        return pd.DataFrame([patients] if is_one else patients)
    except (ValueError, TypeError) as fault:
        raise DataError(f"The patients must be a data frame, a dict or a Series ({fault}).") from None


def _reasons(rule: SavedRule, patients: Conformed) -> list[tuple[str, Bools]]:
    """Why patients have no recommendation, and who they are."""
    undecided = rule.undecided(Features(rule.covariates, patients.values))
    for _, rows in patients.faults:
        undecided &= ~rows
    return [*patients.faults, ("a value that the conditions need is missing", undecided)]


def _predictions(rule: SavedRule, patients: Conformed) -> dict[str, pa.Array]:
    values = patients.values
    features = Features(rule.covariates, values)
    reasons = _reasons(rule, patients)
    faults = np.column_stack([rows for _, rows in reasons])
    is_refused = faults.any(axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        scores = rule.score_matrix(features)
    if not np.isfinite(scores).all():
        raise StudyError(
            "The rule's coefficients are too large to give a score. Use the file as it was saved."
        )
    several = len(rule.arms) > 2
    columns = {
        "score": pa.array(scores.max(axis=1) if several else scores[:, 1], mask=is_refused),
        "recommended": pa.array(rule.arms).take(pa.array(rule.choose(features, scores), mask=is_refused)),
    }
    if several:
        for arm, own in zip(rule.arms, scores.T, strict=True):
            columns[f"score_{arm}"] = pa.array(own, mask=is_refused)
    if rule.lottery:
        columns["by_lot"] = pa.array(rule.lottery.entrants(scores[:, 1]), mask=is_refused)
    low = [-np.inf if covariate.low is None else covariate.low for covariate in rule.covariates]
    high = [np.inf if covariate.high is None else covariate.high for covariate in rule.covariates]
    names = [covariate.name for covariate in rule.covariates]
    columns["outside_range"] = _flagged(names, (values < low) | (values > high))
    columns["imputed"] = _flagged(names, patients.gaps & ~is_refused[:, None] & (rule.kind != "conditions"))
    columns["reason"] = _flagged([reason for reason, _ in reasons], faults)
    return columns


def _flagged(names: list[str], flags: Bools) -> pa.Array:
    """For each patient, the names that are flagged."""
    offsets = np.concatenate([[0], np.cumsum(flags.sum(axis=1))])
    flagged = pa.array(names, pa.string()).take(np.nonzero(flags)[1])
    return pc.binary_join(pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), flagged), "; ")


def predict(
    rule_path: str | PathLike[str],
    patients_path: str | PathLike[str],
    out: BinaryIO,
    reading: Reading | None = None,
) -> list[str]:
    """Writes the patients' rows as CSV with the rule's columns added, and returns messages for the user."""
    rule = Rule.load(rule_path)
    table = read_table(Path(patients_path), [covariate.name for covariate in rule.covariates], reading)
    patients = patients_to_score(rule.covariates, table)
    added = _predictions(rule, patients)
    headings, messages = _headings(table, list(added))
    write_rows(out, [*headings, *added], [*(column.cells for column in table.columns), *added.values()])
    if added["recommended"].null_count == len(table):
        numbers = table.columns[0].rows
        problems = [
            f"{reason}, first in row {numbers[own.argmax()]}."
            for reason, own in _reasons(rule, patients)
            if own.any()
        ]
        raise DataError(f"No patient can be scored. {all_together(table.name, problems)}")
    for name, meaning in (
        ("reason", "no recommendation"),
        ("outside_range", "a value outside the trial's range, where the rule is untested"),
        ("imputed", "a missing value, filled with the trial's median or commonest level"),
    ):
        if n := pc.sum(pc.not_equal(added[name], "")).as_py():
            messages.append(f"{counted(n, 'patient')} {'has' if n == 1 else 'have'} {meaning}: see `{name}`.")
    if empty := table.empty_rows:
        rows = ", ".join(map(str, empty[:5])) + ", …" * (len(empty) > 5)
        messages.append(
            f"{table.name}: the output leaves out {counted(len(empty), 'empty row')} ({rows}), so its rows do "
            "not line up with the file's. Do not paste its columns beside them."
        )
    return table.notes + patients.notes + messages


def _headings(table: Table, added: list[str]) -> tuple[list[str], list[str]]:
    """The file's own headings, renamed where they would clash with an added column, and a message if so."""
    headings = [column.name for column in table.columns]
    clashes = [name for name in headings if name.strip() in added]
    for index, name in enumerate(headings):
        if name in clashes:
            renamed = f"input_{name.strip()}"
            while renamed in headings:
                renamed = f"input_{renamed}"
            headings[index] = renamed
    return headings, [f"The file's own {listed(clashes)} now has the prefix input_."] * bool(clashes)
