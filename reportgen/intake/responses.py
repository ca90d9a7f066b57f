"""Each patient's outcome."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cautions import Caution
from reportgen.contracts.cohort import Endpoint
from reportgen.contracts.filters import columns_of, labels_of
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.study_outcomes import Outcome, SurvivalOutcome
from reportgen.intake.events import Events, read_events
from reportgen.intake.factors import missing_spellings
from reportgen.intake.faults import Faults
from reportgen.intake.labels import fold_name
from reportgen.intake.numbers import read_numbers
from reportgen.intake.outcome_words import counts_deaths_as_good
from reportgen.intake.readers.meaning import in_unit, report_flaws
from reportgen.intake.schema import measure_demands
from reportgen.intake.table import Table
from reportgen.intake.units import require_adam_unit, require_unit
from reportgen.intake.validate import Variable, validate

_FEW_GAPS = 0.05
_MANY_GAPS = 0.2  # a vaccine's arm may truly have nothing but events, and a few gaps
_UNEVEN_GAPS = 0.15  # a difference in the share of missing times that biases survival by about as much
_CHANGES = {"chg": "Change from baseline in", "pchg": "Percent change from baseline in"}


@dataclass
class Responses:
    label: str
    missing: Bools  # (n,)
    numbers: Floats | None = None  # (n,) the time or the measurement
    event: Bools | None = None  # (n,)
    competing: Bools | None = None  # (n,)
    notes: list[str] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)

    def spread(self, places: Ints, n_patients: int) -> Self:
        """Among more patients, the rest of whom have no outcome."""

        def among(values: Any, gap: float) -> Any:
            if values is None:
                return None
            everyone = np.full(n_patients, gap, dtype=values.dtype)
            everyone[places] = values
            return everyone

        return replace(
            self,
            missing=among(self.missing, True),
            numbers=among(self.numbers, np.nan),
            event=among(self.event, False),
            competing=among(self.competing, False),
        )

    def endpoint(self, keep: Bools) -> Endpoint:
        response = self.event if self.numbers is None else self.numbers
        assert response is not None
        is_known = ~self.missing
        event = None if self.numbers is None or self.event is None else self.event & is_known
        competing = None if self.competing is None else self.competing & is_known
        return Endpoint(np.where(is_known, response, np.nan), event, competing).take(keep)


def read_responses(outcome: Outcome, table: Table, faults: Faults, at: str = "outcome") -> Responses:
    """`at` is where the study defines this outcome."""
    for name in outcome.columns:
        report_flaws(table[name], faults)
    responses = Responses(outcome.label or _label(outcome, table), np.zeros(len(table), dtype=bool))
    if outcome.type != "binary":
        column = in_unit(table[outcome.columns[0]], outcome.unit, faults)
        numbers = read_numbers(column, faults)
        responses.numbers, responses.missing = numbers.values, numbers.missing
        responses.notes += numbers.notes
        validate([Variable(column, numbers.values, numbers.missing, measure_demands(outcome), at)], faults)
        require_unit(column, outcome.unit, "the study's", "Set `unit: {unit}`, or correct the file.", faults)
        require_adam_unit(column, outcome.unit, table, faults)
        if outcome.type == "survival" and np.isfinite(numbers.values[~numbers.missing]).all():
            responses.numbers = _without_rounding_error(numbers.values, outcome)
    if outcome.type != "continuous":
        n_problems = len(faults.problems)
        events = read_events(outcome.coding, table, faults, is_survival=outcome.type == "survival", at=at)
        if len(faults.problems) == n_problems:
            _require_gaps_blind_to_events(outcome, table, events, _lacks_time(responses, events), at, faults)
        responses.event, responses.competing = events.event, events.competing
        responses.missing = responses.missing | events.missing
        responses.notes += events.notes
        responses.cautions += events.cautions
    if outcome.type == "binary":
        event = outcome.coding.get("event")
        for name in columns_of(event):
            if event and counts_deaths_as_good(name, list(labels_of(event, name)), outcome.better):
                message = (
                    f"By its coding of {name}, `better: {outcome.better}` under `{at}` counts a death as the "
                    "better result. If that is not meant, every recommendation is reversed: change `better`."
                )
                responses.cautions.append(Caution(code="inverted-outcome", message=message))
    return responses


def require_gaps_unlike_no_event(
    outcome: Outcome, table: Table, responses: Responses, arm: Ints, faults: Faults
) -> None:
    """In an arm with many gaps and hardly anyone free of the event, the gaps are probably those patients."""
    key = "censored" if outcome.type == "survival" else "no_event"
    if (
        outcome.type == "continuous"
        or key in outcome.coding
        or faults.problems
        or not responses.missing.any()
    ):
        return
    assert responses.event is not None
    is_free = ~responses.missing & ~responses.event
    if responses.competing is not None:
        is_free &= ~responses.competing
    column = table[columns_of(outcome.coding["event"])[0]]
    gaps = responses.missing & missing_spellings(column, na_is_missing=True)[column.index]
    n, n_gaps, n_free = (np.bincount(arm, weights=among) for among in (None, gaps, is_free))
    is_suspect = (n_gaps > np.maximum(_MANY_GAPS * n, LEAST_SHOWN)) & (n_gaps > 10 * n_free)
    faults.cells(
        column,
        gaps & is_suspect[arm],
        "in an arm with many gaps, nearly every patient with a value had the event, so a gap may mean none",
        f'Under `outcome`, list as `{key}` the values that mean no event, with "" among them if a blank does.',
    )


def _label(outcome: Outcome, table: Table) -> str:
    """In ADaM, the name of the parameter says more than that of the column."""
    first, parameter = table[outcome.columns[0]], table.find("PARAM")
    name = fold_name(first.name)
    if name in ("aval", "avalc", *_CHANGES) and parameter and parameter.counts.min() >= LEAST_SHOWN:
        measured, *others = parameter.spellings
        if measured and not others:
            return f"{_CHANGES.get(name, '')} {measured}".strip()
    return first.label or outcome.columns[0]


def _without_rounding_error(times: Floats, outcome: SurvivalOutcome) -> Floats:
    """A difference of dates such as 2.0999999999999 is 2.1: it ties with its like, and reaches a horizon of 2.1."""
    rounded = np.round(times, 6 - math.floor(math.log10(outcome.horizon)))
    times = np.where(np.abs(rounded - times) <= 1e-10 * outcome.horizon, rounded, times)
    for mark in (outcome.horizon, *(outcome.landmarks or ())):
        times[np.abs(times - mark) <= 2e-7 * mark] = mark  # as single precision leaves it
    return times


def _lacks_time(responses: Responses, events: Events) -> Bools:
    """A time of zero for nearly all the censored is a blank that was filled in."""
    if responses.numbers is None:
        return responses.missing
    is_censored = ~events.missing & ~events.event & (True if events.competing is None else ~events.competing)
    is_zero = is_censored & (responses.numbers == 0)
    return np.asarray(responses.missing | (is_zero & (is_zero.sum() > 0.9 * is_censored.sum())))


def _require_gaps_blind_to_events(
    outcome: Outcome, table: Table, events: Events, no_time: Bools, at: str, faults: Faults
) -> None:
    """No weighting can make up for outcomes that are missing because of what they are."""
    is_known = ~events.missing
    had_event = events.event if events.competing is None else events.event | events.competing
    if events.missing.mean() > _FEW_GAPS and is_known.any() and had_event[is_known].all():
        column = table[columns_of(next(iter(outcome.coding.values())))[0]]
        key = "censored" if outcome.type == "survival" else "no_event"
        faults.cells(
            column,
            events.missing,
            "every patient with a value had the event, so a gap may mean that there was none",
            f'If it does, add `{key}: {{{column.name.strip()}: ""}}` under `{at}`.',
        )
    counts = np.bincount(2 * had_event[is_known] + no_time[is_known], minlength=4).reshape(2, 2)
    if outcome.type != "survival" or not counts.sum(axis=1).all():
        return
    shares, pooled = counts[:, 1] / counts.sum(axis=1), counts[:, 1].sum() / counts.sum()
    error = math.sqrt(pooled * (1 - pooled) * np.sum(1 / counts.sum(axis=1)))
    if abs(shares[1] - shares[0]) > max(_UNEVEN_GAPS, 4 * error):
        faults.cells(
            table[outcome.time],
            no_time & is_known & (had_event == (shares[1] > shares[0])),
            f"the time is missing or zero for {shares[0]:.0%} of the censored patients and {shares[1]:.0%} of "
            "those with an event, so the rest would misstate survival",
            f"Fill in the times, or name as `{at}.time` a column of times to the event or the last contact.",
        )
