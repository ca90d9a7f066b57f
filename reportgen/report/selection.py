"""Picking and lining up parts of the results, where a template's own filters would be obscure."""

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import PureWindowsPath
from typing import Any

from pydantic import BaseModel

from reportgen.contracts.base import Estimate
from reportgen.contracts.descriptives import Sample
from reportgen.contracts.findings import Alternative, Equation, Term, Verdict
from reportgen.contracts.groups import GroupModel
from reportgen.contracts.study import Study

_NEGLIGIBLE = 0.25  # of the heaviest term
_PATH_KEYS = ("file", "subjects", "outcomes")
_SHOWN_ELSEWHERE: dict[str, Any] = {
    "title": True,
    "output": True,
    "outcome": {"horizon_as_typed"},
    "secondary": {"__all__": {"horizon_as_typed"}},
    "report": {"templates", "estimand", "interpretation"},
    "covariates": {"__all__": {"label", "unit"}},
}


def gain_of(verdict: Verdict) -> Estimate:
    return Estimate(value=verdict.gain, lower=verdict.lower, upper=verdict.upper)


def negated(found: Estimate, origin: float = 0.0) -> Estimate:
    """`origin` less the estimate: the same contrast the other way round or, from 1, the other share."""
    value, lower, upper = (
        None if end is None else origin - end for end in (found.value, found.upper, found.lower)
    )
    return found.model_copy(update={"value": value, "lower": lower, "upper": upper})


def agrees_with(ratio: Estimate, difference: Estimate) -> bool:
    """Whether both intervals lie on one side of no effect, or both hold it."""
    if ratio.lower is None or ratio.upper is None or difference.lower is None or difference.upper is None:
        return False
    return (ratio.lower > 1, ratio.upper < 1) == (difference.lower > 0, difference.upper < 0)


def size(arm: Sample) -> int:
    """With those whose outcome is not known."""
    return arm.n + arm.missing


def nearest_zero[Item](items: Iterable[Item], name: str) -> Item:
    return min(items, key=lambda item: abs(getattr(item, name)))


def at(values: Any, places: Iterable[Any]) -> list[Any]:
    return [values[place] for place in places]


def indexed(items: Iterable[Any], *fields: str) -> dict[Any, Any]:
    """By one field, or by a tuple of several."""
    return {attrgetter(*fields)(item): item for item in items}


def lookup(items: Iterable[Any], key: str, field: str) -> dict[Any, Any]:
    return dict(map(attrgetter(key, field), items))


def given(section: BaseModel, *but: str) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    return section.model_dump(mode="json", exclude_defaults=True, exclude=set(but))


def largest(sizes: Iterable[float | None], most: int) -> list[int]:
    """The positions of the `most` that are furthest from zero, in their own order."""
    ranked = sorted(enumerate(sizes), key=lambda pair: -abs(pair[1] or 0))
    return sorted(index for index, _ in ranked[:most])


def weightiest(terms: Iterable[Term], most: int) -> list[Term]:
    """Heaviest first, without those that are negligible beside it."""
    ranked = sorted(terms, key=lambda term: -abs(term.standardised))[:most]
    return [term for term in ranked if abs(term.standardised) > _NEGLIGIBLE * abs(ranked[0].standardised)]


def aligned_terms(equations: Sequence[Equation]) -> list[list[Term | None]]:
    """A row for each term of any equation, with None where an equation lacks it."""
    by_label = [{(term.covariate, term.label): term for term in equation.terms} for equation in equations]
    labels = dict.fromkeys(label for terms in sorted(by_label, key=len, reverse=True) for label in terms)
    return [[terms.get(label) for terms in by_label] for label in labels]


def commonly_known(sizes: Iterable[Estimate], models: Sequence[GroupModel]) -> list[float | None]:
    """Each term's size, or None if most groups cannot estimate it."""
    return [
        size.value
        if 2 * sum(model.slopes[term].value is not None for model in models) >= len(models)
        else None
        for term, size in enumerate(sizes)
    ]


def differing_from(alternatives: Sequence[Alternative], gain: float) -> list[Alternative]:
    """Those whose gain is neither `gain` nor an earlier one's."""
    kept, seen = [], [gain]
    for one in alternatives:
        value = one.gain.value
        if value is None or not any(math.isclose(value, other, rel_tol=1e-9) for other in seen):
            kept.append(one)
            seen.append(math.nan if value is None else value)
    return kept


def resolved(study: Study) -> dict[str, Any]:
    """The settings that no other section shows, with files by their names alone."""
    settings = study.model_dump(mode="json", exclude_none=True, exclude=_SHOWN_ELSEWHERE)
    settings["covariates"] = [{name: keys} if keys else name for name, keys in settings["covariates"].items()]
    settings["rules"]["compare"] = study.rule_names[1:]
    return dict(_without_folders(settings))


def _without_folders(node: Any, key: str = "") -> Any:
    if isinstance(node, dict):
        return {name: _without_folders(child, name) for name, child in node.items()}
    return PureWindowsPath(node).name if key in _PATH_KEYS and isinstance(node, str) else node
