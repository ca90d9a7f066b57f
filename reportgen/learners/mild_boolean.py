"""This program's extension: the AND or the OR of two MiLD rules. It starts from the best pair of round thresholds.
Each part in turn is then refitted by MiLD among the patients for whom it decides, if that adds enough to the estimated
value. Where MiLD-tuned's single boundary does better than the pair, that boundary is the rule.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.learners import uncapped
from reportgen.learning.benefit_sample import benefit_sample
from reportgen.learning.classes import class_moments
from reportgen.learning.questions import best_questions, likeliest_covariates, stakes
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.minimax import minimax_boundary
from reportgen.numerics.newton import UnsolvedError
from reportgen.numerics.threshold import best_threshold
from reportgen.policies.boolean import BooleanScore
from reportgen.policies.linear import LinearForm
from reportgen.policies.tree import Question, reaching

ABOUT = {
    "label": "MiLD-Boolean",
    "several_arms": False,
    "weighs_burden": True,
    "asks_only_for_used": True,
    "rounds": True,
    "linear": False,
}

_MOST_REFITS = 4
_MOST_IN_PART = 4  # covariates, so that a part can be worked by hand
_RIDGE = 0.1
_NEAR_TIE = 0.2  # of a part's charge: within it, the pair is preferred, as easier to read than one long sum
_JUST_BELOW = 1e-9  # of a threshold, so that a patient who is at it is on its upper side


@dataclass(frozen=True)
class Pair:
    """Rows are those of the benefit sample."""

    training: TrainingSet
    needs_both: bool
    parts: tuple[LinearForm, ...]

    def scores(self, part: LinearForm) -> Floats:
        return part.weighted_sum(benefit_sample(self.training).features)

    def deciding(self, index: int) -> Bools:
        """The patients whose arm the other part leaves to this one."""
        return np.asarray((self.scores(self.parts[1 - index]) > 0) == self.needs_both)

    @property
    def value(self) -> float:
        first, second = (self.scores(part) > 0 for part in self.parts)
        return float(
            stakes(self.training).values[:, 1] @ (first & second if self.needs_both else first | second)
        )

    def with_part(self, index: int, part: LinearForm) -> Self:
        return replace(self, parts=(part, self.parts[1]) if index == 0 else (self.parts[0], part))


def fit(training: TrainingSet) -> Fitted:
    single, at_stake = uncapped("mild-tuned")(training), stakes(training)
    if (pair := _of_thresholds(training)) is None:
        return single
    for turn in range(_MOST_REFITS):
        refitted = _refitted(pair, turn % 2)
        if refitted and refitted.value > pair.value + at_stake.charge:
            pair = refitted
        elif turn:
            break
    features = benefit_sample(training).features
    alone, stake = single.policy.score_matrix(features)[:, 1], at_stake.values[:, 1]
    to_beat = stake @ (alone > (best_threshold(alone, stake) if at_stake.price else 0))
    if pair.value + _NEAR_TIE * at_stake.charge <= to_beat or not all(
        _keeps_signs(part, training) for part in pair.parts
    ):
        return single
    score = BooleanScore(
        arm=training.cohort.arm_labels[1],
        intercept=at_stake.price,  # a cap takes back as much of it as it must
        operator="and" if pair.needs_both else "or",
        parts=[_in_units_of_benefit(pair, index) for index in (0, 1)],
    )
    return Fitted(training.policy([score]))


def _of_thresholds(training: TrainingSet) -> Pair | None:
    """A tree with two questions is their AND if its first answer can settle on control, and else their OR."""
    root, *followers = best_questions(training, most=2)
    goes_on = followers[1] is not None
    if root is None or (second := followers[goes_on]) is None:
        return None
    features, stake = benefit_sample(training).features, stakes(training).values[:, 1]
    needs_both = bool(stake @ reaching(((root, not goes_on),), features) <= 0)
    treats_yes = bool(stake @ reaching(((root, goes_on), (second, True)), features) > 0)
    parts = _as_form(root, goes_on == needs_both, training), _as_form(second, treats_yes, training)
    return Pair(training, needs_both, parts)


def _as_form(question: Question, answer: bool, training: TrainingSet) -> LinearForm:
    """Above zero for those who give this answer."""
    coefficients = training.units.form(0.0, np.zeros(training.z.shape[1])).coefficients
    covariate = next(own for own in training.units.covariates if own.name == question.covariate)
    if question.at_least is None:
        levels = {level: 1.0 * (level in (question.levels or [])) for level in covariate.levels or []}
        form = LinearForm(intercept=-0.5, coefficients=coefficients | {covariate.name: levels})
    else:
        cut = float(covariate.transformed(np.array([question.at_least]))[0])
        intercept = _JUST_BELOW * (abs(cut) or 1e-100) - cut
        form = LinearForm(intercept=intercept, coefficients=coefficients | {covariate.name: 1.0})
    return form.times(1 if answer else -1)


def _refitted(pair: Pair, index: int) -> Pair | None:
    training, rows = pair.training, pair.deciding(index)
    sample, at_stake = benefit_sample(training), stakes(training)
    owners = [column.covariate for column in training.encoder.columns]
    columns = np.isin(owners, likeliest_covariates(training)[:_MOST_IN_PART])
    own = sample.on_columns(columns)
    z, benefit = own.z[rows], own.benefits[rows, 1] - training.burden[1] - at_stake.price
    if (classes := class_moments(z, benefit, np.abs(benefit) * own.weights[rows])) is None:
        return None
    upper, lower = (side.widened(_RIDGE / own.relevance) for side in classes)
    try:
        direction = minimax_boundary(upper, lower, own.signs).slopes
    except UnsolvedError:
        return None
    if np.isinf(cut := best_threshold(z @ direction, at_stake.values[rows, 1])):
        return None
    slopes = np.zeros(len(columns))
    slopes[columns] = direction / own.spread
    return pair.with_part(index, training.units.form(-cut, slopes))


def _keeps_signs(part: LinearForm, training: TrainingSet) -> bool:
    return bool((training.units.standardised_slopes(part) * benefit_sample(training).signs > -1e-9).all())


def _in_units_of_benefit(pair: Pair, index: int) -> LinearForm:
    """So that the parts can be compared, and a cap moves both alike."""
    rows = pair.deciding(index)
    benefit = benefit_sample(pair.training).benefits[rows, 1]
    return pair.parts[index].times(float(benefit.std() / pair.scores(pair.parts[index])[rows].std()) or 1.0)
