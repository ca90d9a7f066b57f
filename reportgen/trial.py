"""A study's patients made ready: in one order, with every default settled and the design worked out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import Cohort, Covariates, Endpoint
from reportgen.contracts.study import Study
from reportgen.contracts.study_outcomes import ContinuousOutcome
from reportgen.contracts.study_outcomes import Outcome as OutcomeSettings
from reportgen.estimability import LEAST_FOLLOWED
from reportgen.evaluation import Evaluator
from reportgen.inference import Sampling
from reportgen.learning.first_stage import FirstStage
from reportgen.learning.training import TrainingSet, burden_of
from reportgen.numerics.forest import ForestSettings
from reportgen.outcomes import Outcome, outcome_for
from reportgen.scores.calibration import entropy_balance
from reportgen.scores.censoring import FollowUp
from reportgen.scores.design import Design, design_of
from reportgen.scores.gaps import gaps_differ_by_arm, outcome_chance, recorded_weights
from reportgen.scores.held_out import LEAST_CHANCE, Support, dominant_patient, held_out_scores, support_for
from reportgen.scores.models import OutcomeModels

# (patients up to, repeats, trees): in a large trial the splits and the trees add little noise.
_EFFORT = ((5_000, 20, 500), (10_000, 8, 300), (20_000, 4, 200), (50_000, 2, 150), (np.inf, 2, 100))
_MOST_TARGET_ROWS = 5000
_FREE_OF_WEIGHTS = ("models", "outcome_evaluator", "weighted_endpoints")


@dataclass(frozen=True)
class Trial:
    cohort: Cohort
    study: Study  # with nothing left to a default
    design: Design

    @classmethod
    def of(cls, cohort: Cohort, study: Study) -> Self:
        """The patients stay in their order. The form of the censoring model is chosen here, once."""
        return cls(cohort, study, design_of(cohort, study.treatment.randomised))._with_censoring_chosen()

    def _with_censoring_chosen(self) -> Self:
        if self.study.validation.censoring != "auto" or not (censoring := self.models.censoring):
            return self
        return self.with_section("validation", censoring=censoring.supported_model())

    def with_section(self, section: str, **settings: object) -> Self:
        """The same patients and design, with some settings of one section of the study changed."""
        return replace(self, study=with_section(self.study, section, **settings))

    def with_weight(self, name: str, weight: float) -> Self:
        """With another weight on a weighted endpoint. The endpoints' own models are not fitted again."""
        endpoint = self.study.secondary[name].model_copy(update={"weight": weight})
        study = self.study.model_copy(update={"secondary": self.study.secondary | {name: endpoint}})
        trial = replace(self, study=study)
        vars(trial).update({key: getattr(self, key) for key in _FREE_OF_WEIGHTS})
        return trial

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, cohort=self.cohort.take(rows), design=self.design.take(rows))

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_for(self.study.outcome)

    @cached_property
    def target_rows(self) -> Floats:
        """The target's values, or a seeded sample of a large one. It has no rows unless the study gave some."""
        if self.cohort.target is None:
            return self.cohort.covariates.values[:0]
        values = self.cohort.target.values
        return values[
            np.random.default_rng(self.study.validation.seed).permutation(len(values))[:_MOST_TARGET_ROWS]
        ]

    @cached_property
    def models(self) -> OutcomeModels:
        """Of the outcome alone, in the usable patients."""
        cohort, study, usable, target = self.cohort, self.study, self.design.usable, self.target_rows
        baseline = cohort.all_covariates.values
        unknown = np.full((len(target), baseline.shape[1] - target.shape[1]), np.nan)
        return OutcomeModels(
            cohort=cohort if usable.all() else cohort.take(usable),
            outcome=self.outcome,
            chances=self.design.training_chances,
            others=np.vstack([np.hstack([target, unknown]), baseline[~usable]]),
            set_aside=self.design.set_aside,
            forest=ForestSettings(n_trees=study.rules.trees or _EFFORT[0][2], seed=study.validation.seed),
            censoring_model=study.validation.censoring,
        )

    @cached_property
    def training(self) -> TrainingSet:
        """All of these patients, to learn from. With weighted endpoints, their outcome is the utility."""
        cohort, study, target = self.cohort, self.study, self.target_rows
        models = self._of_utility().models if self.weighted_endpoints else self.models
        table = study.target if study.target and study.target.means else None
        return TrainingSet(
            FirstStage(models, study.rules.initial, len(target)),
            study.rules,
            cohort.covariates,
            target,
            table,
        )

    @cached_property
    def follow_up(self) -> FollowUp | None:
        """Of the usable patients, cross-fitted."""
        return self.models.follow_up(cross_fit=True)

    @cached_property
    def support(self) -> Support:
        return support_for(self.design, self.models, self.follow_up)

    @cached_property
    def evaluator(self) -> Evaluator:
        """Judges policies on these patients, by the utility if any endpoint has a weight."""
        evaluator = self.outcome_evaluator
        for name, endpoint in self.weighted_endpoints.items():
            other = endpoint.outcome_evaluator
            utility = evaluator.judged.plus(
                self.study.secondary[name].weight, other.scores, self.design.propensity
            )
            obstacle = evaluator.obstacle or (
                other.obstacle and f"The endpoint “{name}” cannot be weighed. {other.obstacle}"
            )
            evaluator = replace(evaluator, utility=utility, obstacle=obstacle)
        return evaluator

    @cached_property
    def outcome_evaluator(self) -> Evaluator:
        """Judges by the outcome alone."""
        models, cohort = self.models, self.cohort
        scores = held_out_scores(cohort, self.design, models, self.follow_up)
        observed = np.zeros(len(cohort))
        observed[self.design.usable] = models.response.value
        return Evaluator(
            scores=scores,
            outcome=self.outcome,
            observed=self.outcome.reported(self.outcome.sign * observed),
            burden=burden_of(self.study.rules, cohort.n_arms),
            max_share=self.study.rules.max_share,
            sampling=Sampling(
                self.design.weights,
                cohort.cluster,
                1 / np.maximum(self.design.propensity[scores.received], LEAST_CHANCE),
            ),
            obstacle=self.support.obstacle or dominant_patient(scores, self.design.weights, observed),
        )

    def stand_in_weights(self, gaps: Bools) -> Floats | None:
        """(n,) by which the patients with a value also stand for those with a gap. None if the gaps can stand alone.

        Gaps that differ by arm arose after baseline, and selecting on them would break the comparison.
        """
        if not gaps.any() or gaps.all():
            return None
        if not self.design.weights[gaps].any():
            return 1.0 * ~gaps
        if not gaps_differ_by_arm(self.cohort, gaps, self.design.propensity):
            return None
        weights, evaluator = recorded_weights(self.cohort, ~gaps), self.outcome_evaluator
        base = weights * self.design.weights
        if evaluator.obstacle or not base.any():
            return weights
        # Each arm's value is known from all the patients. Matching it makes up for a wrong model of the gaps.
        scores = evaluator.scores.values
        tilted = entropy_balance(scores, evaluator.sampling.shares @ scores, base=base).weights
        weights = np.divide(tilted, self.design.weights, out=np.zeros(len(base)), where=base > 0)
        return np.asarray(weights / weights.mean())

    def endpoint(self, name: str) -> Self:
        """These patients, assigned as they were, with a secondary endpoint for their outcome."""
        study = with_section(self.study, "validation", censoring="auto")
        study = with_section(study, "rules", min_benefit=0.0)  # which is in the outcome's units
        return self._with_outcome(
            self.cohort.secondary[name], study, study.secondary[name]
        )._with_censoring_chosen()

    @cached_property
    def weighted_endpoints(self) -> dict[str, Self]:
        return {name: self.endpoint(name) for name, own in self.study.secondary.items() if own.weight}

    def _with_outcome(self, endpoint: Endpoint, study: Study, outcome: OutcomeSettings) -> Self:
        cohort, design = replace(self.cohort, **vars(endpoint), secondary={}), self.design
        observed = outcome_chance(cohort, set(cohort.all_covariates.names) - design.set_aside, design.weights)
        return type(self)(
            cohort,
            study.model_copy(update={"outcome": outcome, "secondary": {}}),
            replace(design, observed=observed, usable=cohort.known & (design.weights > 0)),
        )

    def _of_utility(self) -> Self:
        """The outcome and the weighted endpoints as one measurement, in the outcome's units and direction."""
        weighted = self.weighted_endpoints.items()
        utility = self._completed + sum(
            self.study.secondary[name].weight * own._completed for name, own in weighted
        )
        worse, better = self.outcome.reported(np.array([0.0, 1.0]))
        settings = ContinuousOutcome(
            type="continuous", column="utility", better="higher" if better > worse else "lower"
        )
        return self._with_outcome(Endpoint(self.outcome.reported(utility)), self.study, settings)

    @cached_property
    def _completed(self) -> Floats:
        """(n,) with higher better: the outcome, made up for censoring and gaps from these patients alone."""
        models, usable, completed = self.models, self.design.usable, np.zeros(len(self.cohort))
        pseudo, _ = models.uncensored(models.follow_up(cross_fit=False), LEAST_FOLLOWED)
        completed[usable] = self.outcome.sign * pseudo
        if self.cohort.known.all():
            return completed
        scores = self.outcome_evaluator.scores
        expected, observed = scores.means[scores.received], self.design.observed[scores.received]
        return np.asarray(expected + usable * (completed - expected) / np.maximum(observed, LEAST_FOLLOWED))


def prepare(cohort: Cohort, study: Study) -> tuple[Trial, Ints]:
    """The trial, and each of its patients' position in the data."""
    order = _canonical_order(cohort)
    target = cohort.target and without_gaps(cohort.target.take(np.lexsort(_by_name(cohort.target)[::-1])))
    return Trial.of(replace(cohort.take(order), target=target), with_defaults(study, len(order))), order


def with_section(study: Study, section: str, **settings: object) -> Study:
    return study.model_copy(update={section: getattr(study, section).model_copy(update=settings)})


def with_defaults(study: Study, n_patients: int) -> Study:
    repeats, trees = next((repeats, trees) for most, repeats, trees in _EFFORT if n_patients <= most)
    study = with_section(study, "rules", trees=study.rules.trees or trees, compare=study.rule_names[1:])
    return with_section(study, "validation", repeats=study.validation.repeats or repeats)


def _by_name(covariates: Covariates | None) -> list[Floats]:
    return (
        [] if covariates is None else [covariates.values[:, index] for index in np.argsort(covariates.names)]
    )


def _canonical_order(cohort: Cohort) -> Ints:
    """Sorted by content, so that the file's row order changes nothing."""
    keys: list[Floats | Ints] = [*_by_name(cohort.covariates), *_by_name(cohort.propensity_covariates)]
    # Oriented by its skew, so that coding the outcome the other way round keeps the order.
    known = np.sort(cohort.response[cohort.known])
    skew = np.sum((known - known.mean()) ** 3) if cohort.event is None else 1.0
    response = cohort.response if skew >= 0 else -cohort.response
    others = (cohort.group, cohort.cluster, response, cohort.event, cohort.competing)
    keys += [key.astype(float) for key in others if key is not None]
    keys.append(np.argsort(np.argsort(cohort.arm_labels))[cohort.arm])
    keys += [*(endpoint.response for endpoint in cohort.secondary.values()), *cohort.subgroups.values()]
    keys += [key for name in sorted(cohort.stated) for key in _by_name(cohort.stated[name].patients)]
    return np.lexsort(keys[::-1])


def without_gaps(covariates: Covariates) -> Covariates:
    """Fill each column from its own quantiles, which keeps its moments. The trial's median would drag them."""
    values = covariates.values.copy()
    for name, column in zip(covariates.names, values.T, strict=True):
        gaps = np.flatnonzero(np.isnan(column))
        known = np.sort(np.delete(column, gaps))
        if len(gaps) and len(known):
            # A shuffle for each covariate, or those missing together would come out correlated.
            positions = (np.random.default_rng(crc32(name.encode())).permutation(len(gaps)) + 0.5) / len(gaps)
            column[gaps] = known[(positions * len(known)).astype(int)]
    return replace(covariates, values=values)
