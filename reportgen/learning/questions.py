"""The questions about a patient that are most worth asking, for the rules that a clinician can read."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.encoding import RARE_LEVEL
from reportgen.learning.benefit_sample import BenefitSample, benefit_sample
from reportgen.learning.classes import cap_price
from reportgen.learning.cuts import round_cuts
from reportgen.learning.training import TrainingSet, computed_once
from reportgen.numerics.policy_tree import best_tree
from reportgen.policies.features import RuleCovariate
from reportgen.policies.tree import Question

# The stack is smooth, so it blurs a step. This much of each patient's own residual sharpens it again, in proportion to
# the chance that anything modifies the effect.
_OWN_EVIDENCE = 0.5
# A question must add this many standard errors of the average benefit to the value, and this share of what is at stake.
_NOISE_CHARGE = 0.12
_STAKE_CHARGE = 0.01
# When cuts are rounded, these shares of that charge favour coarse cuts over fine ones, and those over common values.
_ROUNDING_CHARGES = (0.3, 0.5, 0.9)
_ROUNDING_REACH = 0.05  # of the patients, that rounding a cut may move
_COARSE_BANDS, _FINE_BANDS = 7, 28
_PRICE_SHARES = (1.0, 0.7, 0.35, 0.0)
_MOST_COVARIATES = 8
_LEAST_IN_LEAF = 10
_LEAST_LEAF_SHARE = 0.02


@dataclass(frozen=True)
class Stakes:
    """For the rows of the benefit sample."""

    net: Floats  # (rows, arms) the estimated benefit over control, less the burden
    price: float  # what treating must gain, under a cap that has no room for all who benefit
    values: Floats  # (rows, arms) the net benefit less that price, times the row's weight
    charge: float  # what each part of a rule must add to the sum of those values


@dataclass(frozen=True)
class Ladder:
    """One covariate's questions, in an order such that a yes to one is a yes to all before it."""

    covariate: RuleCovariate
    questions: list[Question]
    charges: Floats  # (questions,) as shares of the usual one
    rungs: Ints  # (rows,) how many of them each patient says yes to

    @property
    def shares(self) -> Floats:
        """(questions,) of the patients, who say no."""
        return np.cumsum(np.bincount(self.rungs, minlength=len(self.questions))[: len(self.questions)]) / len(
            self.rungs
        )


@computed_once
def stakes(training: TrainingSet) -> Stakes:
    sample = benefit_sample(training)
    stacked, own = sample.benefits - training.burden, _OWN_EVIDENCE * sample.varies * sample.residuals
    cap, is_treated = training.settings.max_share, np.arange(training.cohort.n_arms) > 0

    def at(price: float) -> Stakes:
        net = stacked - price * is_treated
        at_stake = np.ptp(net, axis=1) @ sample.weights
        charge = _NOISE_CHARGE * sample.uncertainty * len(net) + _STAKE_CHARGE * at_stake
        return Stakes(stacked + own, price, (net + own) * sample.weights[:, None], float(charge))

    if not (price := cap_price(stacked[:, 1], cap)):
        return at(0.0)
    # Where more patients than the cap benefit alike, none clears its price, and only a lower one finds them.
    return max((at(share * price) for share in _PRICE_SHARES), key=partial(_value_within_cap, training))


def _value_within_cap(training: TrainingSet, at_stake: Stakes) -> float:
    """Of the best tree at that price, when its leaves fill the cap in the order of their benefit."""
    ladders, weights = _ladders(training), benefit_sample(training).weights
    chosen = _search(ladders, at_stake, most=3)
    root, *second = (
        ladders[column].rungs > cut if column >= 0 else np.zeros(len(weights), bool) for column, cut in chosen
    )
    leaf = np.unique(2 * root + np.where(root, second[1], second[0]), return_inverse=True)[1]
    sizes = np.bincount(leaf, weights)
    benefits = np.bincount(leaf, weights * at_stake.net[:, 1]) / np.maximum(sizes, np.finfo(float).tiny)
    order = np.argsort(-benefits)
    treated = np.diff(
        np.minimum(np.cumsum(sizes[order]), training.settings.max_share * len(weights)), prepend=0
    )
    return float(treated @ np.maximum(benefits[order], 0) - at_stake.charge * np.sum(chosen[:, 0] >= 0))


def best_questions(training: TrainingSet, most: int) -> list[Question | None]:
    """The root's, then those that follow a no and a yes. There are `most` at most, and each earns its charge.

    They are chosen among quantiles and only then rounded, so a covariate's unit can do no more than nudge its cut.
    """
    exact, at_stake, rounded = _ladders(training), stakes(training), []
    chosen = _search(exact, at_stake, most)
    for index, ladder in enumerate(exact):
        if cuts := [cut for column, cut in chosen if column == index]:
            own = _rounded(ladder, benefit_sample(training))
            is_near = (np.abs(own.shares[:, None] - ladder.shares[cuts]) <= _ROUNDING_REACH).any(axis=1)
            rounded.append(replace(own, charges=np.where(is_near, own.charges, np.inf)))
    chosen = _search(rounded, at_stake, most)
    return [rounded[column].questions[cut] if column >= 0 else None for column, cut in chosen]


def _search(ladders: list[Ladder], at_stake: Stakes, most: int) -> Ints:
    if not any(ladder.questions for ladder in ladders) or not at_stake.charge:
        return np.full((3, 2), -1)
    costs = np.full((len(ladders), max(len(ladder.questions) for ladder in ladders)), np.inf)
    for row, ladder in zip(costs, ladders, strict=True):
        row[: len(ladder.charges)] = at_stake.charge * ladder.charges
    least = max(_LEAST_IN_LEAF, int(_LEAST_LEAF_SHARE * len(at_stake.values)))
    return best_tree(np.array([ladder.rungs for ladder in ladders]), at_stake.values, costs, least, most)


@computed_once
def likeliest_covariates(training: TrainingSet) -> list[int]:
    """By the chance that each modifies the effect, times how much of the benefit its slope and its bend explain."""
    sample = benefit_sample(training)
    benefits = sample.benefits[:, 1:] - sample.benefits[:, 1:].mean(axis=0)
    centred = sample.z - sample.z.mean(axis=0)
    explained = ((centred.T @ benefits) ** 2 + ((centred**2).T @ benefits) ** 2 / 2).sum(axis=1)
    # The floor keeps a covariate that matters only together with another.
    strength = sample.relevance * (explained + explained.max() / 100)
    owners = [training.encoder.columns[column].covariate for column in np.argsort(-strength, kind="stable")]
    return list(dict.fromkeys(owners))[:_MOST_COVARIATES]


@computed_once
def _ladders(training: TrainingSet) -> list[Ladder]:
    sample, found = benefit_sample(training), []
    for index in likeliest_covariates(training):
        covariate = sample.features.covariates[sample.features.positions[training.encoder.specs[index].name]]
        found.append((_of_factor if covariate.levels else _of_number)(covariate, sample))
    return found


def _of_number(covariate: RuleCovariate, sample: BenefitSample) -> Ladder:
    values = sample.features.column(covariate.name)
    ordered = np.sort(values)
    # Each quantile and the next value up, so that a long run of ties can be cut at either end.
    quantiles = ordered[np.arange(1, _FINE_BANDS) * len(values) // _FINE_BANDS]
    distinct, runs = np.unique(quantiles, return_counts=True)
    following = np.searchsorted(ordered, distinct[runs > 1], side="right")
    cuts = np.union1d(distinct, ordered[following[following < len(values)]])
    return _at_cuts(covariate, values, cuts[cuts > ordered[0]], 1.0)


def _rounded(ladder: Ladder, sample: BenefitSample) -> Ladder:
    if ladder.covariate.levels:
        return replace(ladder, charges=ladder.charges * _ROUNDING_CHARGES[0])
    values = sample.features.column(ladder.covariate.name)
    exact = np.array([question.at_least for question in ladder.questions])
    common = exact[(values == exact[:, None]).sum(axis=1) >= LEAST_SHOWN]
    kinds = round_cuts(values, _COARSE_BANDS), round_cuts(values, _FINE_BANDS), common
    cuts = np.unique(np.concatenate(kinds))
    charges = np.select([np.isin(cuts, own) for own in kinds], _ROUNDING_CHARGES)
    return _at_cuts(ladder.covariate, values, cuts, charges)


def _at_cuts(covariate: RuleCovariate, values: Floats, cuts: Floats, charges: Floats | float) -> Ladder:
    questions = [Question(covariate=covariate.name, at_least=cut) for cut in cuts.tolist()]
    return Ladder(
        covariate, questions, charges * np.ones(len(cuts)), np.searchsorted(cuts, values, side="right")
    )


def _of_factor(covariate: RuleCovariate, sample: BenefitSample) -> Ladder:
    """Levels in the order of their benefit, in the arm where it varies most. A rare one goes with the commonest."""
    levels, codes = covariate.levels or [], sample.features.column(covariate.name).astype(np.intp)
    counts = np.bincount(codes, minlength=len(levels))
    means = np.array([np.bincount(codes, own, len(levels)) for own in sample.benefits.T]) / np.maximum(
        counts, 1
    )
    means = means[:, np.where(counts >= RARE_LEVEL, np.arange(len(levels)), np.argmax(counts))]
    rank = np.unique(means[np.argmax(np.ptp(means, axis=1))], return_inverse=True)[1]
    questions = [
        Question(covariate=covariate.name, levels=[levels[level] for level in np.flatnonzero(rank > cut)])
        for cut in range(rank.max())
    ]
    return Ladder(covariate, questions, np.ones(len(questions)), rank[codes])
