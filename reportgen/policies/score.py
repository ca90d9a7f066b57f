"""What every kind of score has in common."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Contract
from reportgen.policies.features import Features, RuleCovariate


class Score(Contract):
    """An arm's score against control, whose own score is zero."""

    arm: str
    intercept: float
    """It is added to every patient's score, so a cap or a burden can move any kind of score."""

    @abstractmethod
    def evaluate(self, features: Features) -> Floats:
        """(n,) with the intercept."""

    def undecided(self, features: Features) -> Bools:
        """(n,) the patients for whom a gap leaves the score open. Most kinds fill their gaps in."""
        return np.zeros(len(features), bool)

    @abstractmethod
    def uses(self) -> set[str]:
        """The covariates that can move the score."""

    def only(self, names: set[str]) -> Self:
        """With no mention of any other covariate. `names` holds all that it uses."""
        return self

    @abstractmethod
    def faults(self, covariates: Sequence[RuleCovariate]) -> Iterator[str]:
        """What a file that was edited has got wrong, in sentences."""
