"""A decision tree: a question or two, and a score at each leaf."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Contract
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.score import Score


class Question(Contract):
    """Is a number at least this, in its original units? Or is a factor at one of these levels?"""

    covariate: str
    at_least: float | None = None
    levels: list[str] | None = None

    def answers(self, features: Features) -> Bools:
        values = features.column(self.covariate)
        if self.at_least is not None:
            return values >= self.at_least
        known = features.covariates[features.positions[self.covariate]].levels or []
        return np.isin(values, [known.index(level) for level in self.levels or []])

    def fits(self, covariate: RuleCovariate) -> bool:
        if covariate.levels is None:
            return self.at_least is not None and self.levels is None
        return self.at_least is None and bool(self.levels) and set(self.levels or []) <= set(covariate.levels)


class Branch(Contract):
    question: Question
    no: Branch | float
    yes: Branch | float
    """`no` and `yes` each lead to another question, or to a leaf's score."""


type Path = tuple[tuple[Question, bool], ...]
"""The questions on the way to a leaf, each with its answer."""


def leaves(node: Branch | float, path: Path = ()) -> Iterator[tuple[Path, float]]:
    if not isinstance(node, Branch):
        yield path, node
        return
    yield from leaves(node.no, (*path, (node.question, False)))
    yield from leaves(node.yes, (*path, (node.question, True)))


def reaching(path: Path, features: Features) -> Bools:
    """(n,) the patients who take this path."""
    reached = np.ones(len(features), bool)
    for question, answer in path:
        reached &= question.answers(features) == answer
    return reached


class TreeScore(Score):
    """A leaf's score is the estimated benefit there, net of any burden. Every arm's tree asks the same questions."""

    kind: Literal["tree"] = "tree"
    root: Branch

    def evaluate(self, features: Features) -> Floats:
        score = np.full(len(features), self.intercept)
        for path, leaf in leaves(self.root):
            score[reaching(path, features)] += leaf
        return score

    def _questions(self) -> list[Question]:
        return [question for path, _ in leaves(self.root) for question, _ in path]

    def uses(self) -> set[str]:
        return {question.covariate for question in self._questions()}

    def faults(self, covariates: Sequence[RuleCovariate]) -> Iterator[str]:
        for question in self._questions():
            if not any(own.name == question.covariate and question.fits(own) for own in covariates):
                yield f"The question about “{question.covariate}” does not fit any of the rule's covariates."
