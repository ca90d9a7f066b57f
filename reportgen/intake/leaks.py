"""Covariates that are copies of the arm or the outcome.

A match counts only if chance would give it less than about once in a million, so that a small trial, a rare
event or a covariate with many values raises no false alarm.
"""

import math
from collections.abc import Callable

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import Cohort, Endpoint
from reportgen.contracts.study import Study

_LOG_ODDS = math.log(1e6)
_SCREEN = 4_000
_ARM_SLACK = 0.05  # the arm received differs from the arm assigned in a few patients


def leak_in(values: Floats, is_factor: bool, cohort: Cohort, study: Study) -> str | None:
    """What the covariate gives away, if anything."""

    def copies_classes(classes: Floats | Ints | Bools, slack: float = 0) -> Callable[[Ints], bool]:
        return lambda rows: _copies_classes(values[rows], is_factor, classes[rows].astype(np.intp), slack)

    def copies_measure(measure: Floats) -> Callable[[Ints], bool]:
        return lambda rows: _copies_measure(values[rows], is_factor, measure[rows])

    tests = [("the arm", _independent_rows(values, cohort), copies_classes(cohort.arm, _ARM_SLACK))]
    endpoints = [
        ("the outcome", study.outcome.type, Endpoint(cohort.response, cohort.event, cohort.competing))
    ]
    endpoints += [
        (f"the endpoint `{name}`", study.secondary[name].type, own) for name, own in cohort.secondary.items()
    ]
    for name, kind, endpoint in endpoints:
        known = np.flatnonzero(~np.isnan(endpoint.response))
        events = [endpoint.response] if kind == "binary" else [endpoint.event, endpoint.competing]
        tests += [(f"{name}'s event", known, copies_classes(event)) for event in events if event is not None]
        if kind != "binary":
            tests.append((name, known, copies_measure(endpoint.response)))
    for name, rows, test in tests:
        if len(rows) and test(rows[:: max(1, len(rows) // _SCREEN)]) and test(rows):
            return name
    return None


def _independent_rows(values: Floats, cohort: Cohort) -> Ints:
    """A trait of the cluster, such as its size, tells an arm that whole clusters got. It counts once for each."""
    if cohort.cluster is None or len(np.unique(values)) <= cohort.n_arms:
        return np.arange(len(values))
    rows = np.column_stack([cohort.cluster, cohort.arm, np.nan_to_num(values)])
    return np.asarray(np.unique(rows, axis=0, return_index=True)[1])


def _log_arrangements(counts: Ints) -> float:
    """The log of the number of ways to deal patients into classes of these sizes."""
    return math.lgamma(counts.sum() + 1) - sum(math.lgamma(n + 1) for n in counts[counts > 1].tolist())


def _copies_classes(values: Floats, is_factor: bool, classes: Ints, slack: float) -> bool:
    known = ~np.isnan(values)
    if not known.all() and _determines(known.astype(np.intp), classes, 0):
        return True  # it is recorded for one class alone
    values, classes = values[known], classes[known]
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return False
    if len(distinct) * 5 <= len(values) and (
        _determines(codes, classes, slack) or _determines(classes, codes, 0)
    ):
        return True
    return not is_factor and _is_monotone(values, classes.astype(float))


def _determines(source: Ints, target: Ints, slack: float) -> bool:
    """Whether `source` tells `target`, leaving at most `slack` of the errors made by a blind guess."""
    n_sources, n_targets = int(source.max()) + 1, int(target.max()) + 1
    table = np.bincount(source * n_targets + target, minlength=n_sources * n_targets).reshape(-1, n_targets)
    sizes = table.sum(axis=0)
    errors = len(source) - table.max(axis=1).sum()
    if errors > slack * (len(source) - sizes.max()):
        return False
    log_near_misses = n_sources * math.log(n_targets) + errors * math.log(len(source) * n_targets)
    return bool(_log_arrangements(sizes) - log_near_misses > _LOG_ODDS)


def _copies_measure(values: Floats, is_factor: bool, response: Floats) -> bool:
    known = ~np.isnan(values)
    values, response = values[known], response[known]
    if len(values) == 0:
        return False
    n_ways = 0.0
    if is_factor:  # bands of the outcome, in any order
        codes = values.astype(np.intp)
        sizes = np.bincount(codes)
        values = (np.bincount(codes, response) / np.maximum(sizes, 1))[codes]
        n_ways = math.lgamma(np.count_nonzero(sizes) + 1)
    elif _is_nearly_proportional(values, response):
        return True
    return _is_monotone(values, response, n_ways)


def _is_nearly_proportional(x: Floats, y: Floats) -> bool:
    """A copy, perhaps in other units and rounded, of which a few cells were edited."""
    ratios = x[y != 0] / y[y != 0]
    ratio = np.median(ratios) if len(ratios) else 0.0
    close = np.abs(x - ratio * y) <= 0.01 * abs(ratio) * np.subtract(*np.quantile(y, [0.75, 0.25]))
    return bool(ratio and close.mean() > 0.95 and len(np.unique(y[close])) > 20)


def _is_monotone(x: Floats, y: Floats, log_orders_tried: float = 0.0) -> bool:
    """No two patients are ordered one way by x and the other by y, as after rescaling or rounding."""
    for signed in (x, -x):
        # The first few patients nearly always settle it.
        if all((np.diff(signed[np.lexsort((signed[:n], y[:n]))]) >= 0).all() for n in (200, len(x))):
            # Under shuffling, the chance of this very table of counts is a ratio of arrangements.
            _, x_counts = np.unique(x, return_counts=True)
            _, y_counts = np.unique(y, return_counts=True)
            _, joint = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
            evidence = _log_arrangements(x_counts) + _log_arrangements(y_counts) - _log_arrangements(joint)
            # A rare trait whose bearers all share the commonest outcome is ordered too, but is no copy.
            explained = evidence / max(min(_log_arrangements(x_counts), _log_arrangements(y_counts)), 1e-9)
            return evidence - log_orders_tried > _LOG_ODDS and explained > 0.8
    return False
