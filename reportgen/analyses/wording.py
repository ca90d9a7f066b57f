"""Trees, conditions, Boolean rules and points cards in a clinician's terms."""

import math
from itertools import groupby

import numpy as np

from reportgen.contracts.filters import Bounds, Condition, alternatives
from reportgen.contracts.wording import Card, CardBand, CardItem, Criteria, Leaf, Wording
from reportgen.policies.boolean import BooleanScore
from reportgen.policies.card import Bands, CardScore
from reportgen.policies.conditions import ConditionScore
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.linear import LinearForm
from reportgen.policies.policy import Policy
from reportgen.policies.tree import Path, TreeScore, leaves, reaching

_MOST_EXPONENT = 700  # that a float can hold
_SIGNS = {"above": ">", "at_least": "≥", "below": "<", "at_most": "≤"}


def wording(policy: Policy, features: Features) -> Wording | None:
    """None for a rule that is an equation. `features` are the trial's patients."""
    by_name, score = {own.name: own for own in policy.covariates}, policy.scores[0]
    fills = {own.label: own.fill for own in policy.covariates if own.name in policy.uses()}
    arms = {"arm": score.arm, "otherwise": policy.arms[0]}
    match score:
        case TreeScore():
            return Wording(leaves=_leaves(policy, features), fills=fills)
        case CardScore():
            return Wording(card=card_of(policy, score), fills=fills)
        case BooleanScore():
            shift = score.intercept + (policy.lottery.within if policy.lottery else 0.0)  # so that ties hold
            items = [_part(part, shift, policy.covariates) for part in score.parts]
            needs = "all" if score.operator == "and" else "any"
            return Wording(criteria=Criteria(**arms, needs=needs, items=items), fills=fills)
        case ConditionScore():
            lines = [
                [_condition(by_name[name], condition) for name, condition in all_of.items()]
                for all_of in alternatives(score.treat_if)
            ]
            if len(lines) == 1:
                return Wording(criteria=Criteria(**arms, needs="all", items=lines[0]))
            return Wording(criteria=Criteria(**arms, needs="any", items=list(map(", and ".join, lines))))
    return None


def _number(value: float, digits: int = 12) -> str:
    text = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return text.replace("-", "−")


def _compared(covariate: RuleCovariate, sign: str, value: float, digits: int = 12) -> str:
    if named := _codes(covariate):
        is_upper = sign in ">≥"
        if 0 < value < 1 or (value == 1 and sign in "≥<") or (value == 0 and sign in ">≤"):
            return f"{covariate.label} is {named[is_upper]}"
    return f"{covariate.label} {sign} {_number(value, digits)} {covariate.unit or ''}".rstrip()


def _codes(covariate: RuleCovariate) -> tuple[str, str] | None:
    """The names of 0 and 1, for a number that takes no other value."""
    if not covariate.zero_or_one:
        return None
    return covariate.value_labels.get("0", "0 (no)"), covariate.value_labels.get("1", "1 (yes)")


def _among(covariate: RuleCovariate, levels: list[str]) -> str:
    return f"{covariate.label} is {' or '.join(level or 'blank' for level in levels)}"


def _condition(covariate: RuleCovariate, condition: Condition) -> str:
    if isinstance(condition, Bounds):
        return ", and ".join(_compared(covariate, _SIGNS[key], end) for key, end in condition.given.items())
    return _among(covariate, condition)


def _last_answer(path: Path, by_name: dict[str, RuleCovariate]) -> str:
    """It lists no level that an earlier answer has ruled out."""
    question, answer = path[-1]
    covariate = by_name[question.covariate]
    if question.at_least is not None:
        return _compared(covariate, "≥" if answer else "<", question.at_least)
    asked = [(own.levels or [], said) for own, said in path if own.covariate == covariate.name]
    levels = [level for level in covariate.levels or [] if all((level in own) == said for own, said in asked)]
    return _among(covariate, levels)


def _leaves(policy: Policy, features: Features) -> list[Leaf]:
    trees = [score for score in policy.scores if isinstance(score, TreeScore)]
    by_name, found = {own.name: own for own in policy.covariates}, []
    for of_arms in zip(*(leaves(tree.root) for tree in trees), strict=False):
        path = of_arms[0][0]
        scores = np.array(
            [0.0, *(tree.intercept + leaf for tree, (_, leaf) in zip(trees, of_arms, strict=True))]
        )
        by_lot = policy.lottery is not None and bool(policy.lottery.entrants(scores[1:])[0])
        found.append(
            Leaf(
                path=[_last_answer(path[: depth + 1], by_name) for depth in range(len(path))],
                arm=policy.arms[1 if by_lot else int(np.argmax(scores))],
                by_lot=by_lot,
                share=float(reaching(path, features).mean()),
            )
        )
    return found


def _part(part: LinearForm, shift: float, covariates: list[RuleCovariate]) -> str:
    """Where the part is above zero. A sum is scaled so that its first weight is 1."""
    intercept, used = part.intercept + shift, [own for own in covariates if own.name in part.uses()]
    if not used:
        return "Always" if intercept > 0 else "Never"
    first = part.coefficients[used[0].name]
    if len(used) == 1 and isinstance(first, dict):
        return _among(used[0], [level for level, weight in first.items() if intercept + weight > 0])
    if len(used) == 1 and not isinstance(first, dict):
        cut = -intercept / first
        if used[0].transform:
            cut = math.exp(min(cut, _MOST_EXPONENT)) - (used[0].transform == "log1p")
        return _compared(used[0], "≥" if first > 0 else "<", round(float(f"{cut:.7g}"), 30), 5)
    terms: list[tuple[str, float]] = []
    for covariate in used:
        entry = part.coefficients[covariate.name]
        if isinstance(entry, dict):
            terms += [
                (f"[{_among(covariate, [level])}]", weight) for level, weight in entry.items() if weight
            ]
        else:
            terms.append(
                (f"{covariate.term} ({covariate.unit})" if covariate.unit else covariate.term, entry)
            )
    (total, scale), *others = terms
    for label, weight in others:
        total += f" {'+' if weight / scale > 0 else '−'} {_number(abs(weight / scale), 4)} × {label}"
    return f"{total} {'>' if scale > 0 else '<'} {_number(-intercept / scale, 4)}"


def card_of(policy: Policy, score: CardScore) -> Card:
    by_name = {own.name: own for own in policy.covariates}
    lots_at = round(-score.intercept) if policy.lottery else None
    return Card(
        items=[_card_item(item, by_name[item.covariate]) for item in score.items],
        threshold=math.floor(-score.intercept) + 1 if lots_at is None else lots_at + 1,
        arm=score.arm,
        otherwise=policy.arms[0],
        lots_at=lots_at,
    )


def _card_item(item: Bands, covariate: RuleCovariate) -> CardItem:
    """Neighbouring ranges with the same points make one line."""
    names, bands = covariate.levels or _codes(covariate), []
    if names and len(names) == len(item.points):
        bands = [CardBand(label=name, points=points) for name, points in zip(names, item.points, strict=True)]
    else:
        for points, run in groupby(range(len(item.points)), item.points.__getitem__):
            own = list(run)
            ends = [None, *item.cuts, None]
            bands.append(CardBand(label=_range(ends[own[0]], ends[own[-1] + 1]), points=points))
    return CardItem(
        label=f"{covariate.label} ({covariate.unit})" if covariate.unit else covariate.label, bands=bands
    )


def _range(start: float | None, end: float | None) -> str:
    if start is None:
        return "Any" if end is None else f"<{_number(end)}"
    return f"≥{_number(start)}" if end is None else f"{_number(start)} to <{_number(end)}"
