"""A policy: everything needed to choose a patient's arm, and no patient's row."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.base import FORMAT, Contract, FormatVersion
from reportgen.contracts.cohort import Covariates
from reportgen.contracts.forms import repeated
from reportgen.policies.boolean import BooleanScore
from reportgen.policies.card import CardScore
from reportgen.policies.conditions import ConditionScore
from reportgen.policies.features import Features, RuleCovariate
from reportgen.policies.linear import LinearScore
from reportgen.policies.lottery import Lottery, tickets
from reportgen.policies.origin import Origin
from reportgen.policies.tree import TreeScore


def _linear_unless_stated(score: Any) -> Any:
    """Format 1 had no other kind."""
    return {"kind": "linear"} | score if isinstance(score, dict) else score


AnyScore = Annotated[
    LinearScore | CardScore | TreeScore | BooleanScore | ConditionScore,
    Field(discriminator="kind"),
    BeforeValidator(_linear_unless_stated),
]


class Policy(Contract):
    """Recommends the arm with the highest score. A tie goes to the earlier arm, unless there is a lottery."""

    arms: list[str]
    """Control first."""
    covariates: list[RuleCovariate]
    scores: list[AnyScore]
    """One for each arm but control."""
    lottery: Lottery | None = None

    def features(self, patients: Covariates) -> Features:
        """`patients` must number each factor's levels as the policy does."""
        columns = [patients.names.index(covariate.name) for covariate in self.covariates]
        return Features(self.covariates, patients.values[:, columns])

    def score_matrix(self, features: Features) -> Floats:
        """(n, arms)."""
        scores = np.zeros((len(features), len(self.arms)))
        for arm, score in enumerate(self.scores, 1):
            scores[:, arm] = score.evaluate(features)
        return scores

    def choose(self, features: Features, scores: Floats | None = None) -> Ints:
        """(n,) each patient's arm. `scores` saves working out the score matrix again."""
        scores = self.score_matrix(features) if scores is None else scores
        arms = np.asarray(np.argmax(scores, axis=1), np.int8)
        if self.lottery:
            return np.where(
                self.lottery.entrants(scores[:, 1]), tickets(features) < self.lottery.chance, arms
            )
        return arms

    def undecided(self, features: Features) -> Bools:
        return np.asarray(np.any([score.undecided(features) for score in self.scores], axis=0))

    def tailors(self, features: Features) -> bool:
        """Whether these patients' covariates, and not only lots, send them to different arms."""
        scores = self.score_matrix(features)
        by_lot_alone = self.lottery is not None and self.lottery.entrants(scores[:, 1]).all()
        return bool(np.ptp(self.choose(features, scores))) and not by_lot_alone

    def uses(self) -> set[str]:
        return set().union(*(score.uses() for score in self.scores))

    @property
    def kind(self) -> str:
        first = self.scores[0]
        return "kernel" if isinstance(first, LinearScore) and first.waves else first.kind

    def raised(self, thresholds: Floats | list[float]) -> Self:
        """With each arm's score lowered by its threshold."""
        scores = [
            score.model_copy(update={"intercept": float(score.intercept - threshold)})
            for score, threshold in zip(self.scores, thresholds, strict=True)
        ]
        return self.model_copy(update={"scores": scores})

    def asking_only_for_used(self) -> Self:
        """Without the covariates that play no part. A lottery's tickets use them all."""
        used = self.uses()
        if self.lottery:
            return self
        covariates = [covariate for covariate in self.covariates if covariate.name in used]
        return self.model_copy(
            update={"covariates": covariates, "scores": [s.only(used) for s in self.scores]}
        )

    def faults(self) -> Iterator[str]:
        """What a valid file can still get wrong, if it was edited."""
        yield from (f"“{name}” is named twice." for name in repeated(c.name for c in self.covariates))
        if len(self.arms) < 2 or [score.arm for score in self.scores] != self.arms[1:] or repeated(self.arms):
            yield "`scores` needs one entry for each arm but control, in the order of `arms`."
        for covariate in self.covariates:
            if not _fill_fits(covariate):
                yield f"The levels or the fill of “{covariate.name}” do not fit its type."
        for score in self.scores:
            yield from score.faults(self.covariates)


def _fill_fits(covariate: RuleCovariate) -> bool:
    if covariate.levels is not None:
        return covariate.fill in covariate.levels and not repeated(covariate.levels)
    with np.errstate(all="ignore"):
        return isinstance(covariate.fill, float) and np.isfinite(
            covariate.transformed(np.array([covariate.fill]))[0]
        )


class SavedRule(Policy):
    """A policy as a run stores it."""

    format: FormatVersion = FORMAT
    name: str
    origin: Origin | None = None
    """Null for conditions, which were fitted to nothing, and for a rule of format 1."""

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        if self.origin:
            yield from self.origin.faults(len(self.arms))
