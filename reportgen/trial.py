"""A study's patients made ready: in one order, with every default settled and the design worked out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.contracts.study import Study
from reportgen.evaluation import Evaluator
from reportgen.inference import Sampling
from reportgen.learning.first_stage import FirstStage
from reportgen.learning.training import TrainingSet
from reportgen.numerics.forest import ForestSettings
from reportgen.outcomes import Outcome, outcome_for
from reportgen.scores.censoring import FollowUp
from reportgen.scores.design import Design, design_of
from reportgen.scores.held_out import Support, held_out_scores, support_for
from reportgen.scores.models import OutcomeModels

# (patients up to, repeats, trees): in a large trial the splits and the trees add little noise.
_EFFORT = ((5_000, 20, 500), (10_000, 8, 300), (20_000, 4, 200), (50_000, 2, 150), (np.inf, 2, 100))
_MOST_TARGET_ROWS = 5000


@dataclass(frozen=True)
class Trial:
    cohort: Cohort
    study: Study  # with nothing left to a default
    design: Design

    @classmethod
    def of(cls, cohort: Cohort, study: Study) -> Self:
        """The patients stay in their order. The form of the censoring model is chosen here, once."""
        trial = cls(cohort, study, design_of(cohort, study.treatment.randomised))
        if study.validation.censoring != "auto" or not (censoring := trial.training.models.censoring):
            return trial
        return trial.with_section("validation", censoring=censoring.supported_model())

    def with_section(self, section: str, **settings: object) -> Self:
        """The same patients and design, with some settings of one section of the study changed."""
        return replace(self, study=with_section(self.study, section, **settings))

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
    def training(self) -> TrainingSet:
        """All of these patients, to learn from."""
        cohort, study, usable, target = self.cohort, self.study, self.design.usable, self.target_rows
        baseline = cohort.all_covariates.values
        unknown = np.full((len(target), baseline.shape[1] - target.shape[1]), np.nan)
        models = OutcomeModels(
            cohort=cohort if usable.all() else cohort.take(usable),
            outcome=self.outcome,
            chances=self.design.training_chances,
            others=np.vstack([np.hstack([target, unknown]), baseline[~usable]]),
            set_aside=self.design.set_aside,
            forest=ForestSettings(n_trees=study.rules.trees or _EFFORT[0][2], seed=study.validation.seed),
            censoring_model=study.validation.censoring,
        )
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
        return self.training.models.follow_up(cross_fit=True)

    @cached_property
    def support(self) -> Support:
        return support_for(self.design, self.training.models, self.follow_up)

    @cached_property
    def evaluator(self) -> Evaluator:
        """Judges policies on these patients."""
        models, cohort = self.training.models, self.cohort
        scores = held_out_scores(cohort, self.design, models, self.follow_up)
        observed = np.zeros(len(cohort))
        observed[self.design.usable] = models.response.value
        return Evaluator(
            scores=scores,
            outcome=self.outcome,
            observed=self.outcome.reported(self.outcome.sign * observed),
            burden=self.training.burden,
            max_share=self.study.rules.max_share,
            sampling=Sampling(self.design.weights, cohort.cluster, 1 / self.design.shares[scores.received]),
            obstacle=self.support.obstacle,
        )


def prepare(cohort: Cohort, study: Study) -> tuple[Trial, Ints]:
    """The trial, and each of its patients' position in the data."""
    order = _canonical_order(cohort)
    target = cohort.target and _without_gaps(cohort.target.take(np.lexsort(_by_name(cohort.target)[::-1])))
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
    return np.lexsort(keys[::-1])


def _without_gaps(target: Covariates) -> Covariates:
    """Fill each column from its own quantiles, which keeps its moments. The trial's median would drag them."""
    values = target.values.copy()
    for name, column in zip(target.names, values.T, strict=True):
        gaps = np.flatnonzero(np.isnan(column))
        known = np.sort(np.delete(column, gaps))
        if len(gaps) and len(known):
            # A shuffle for each covariate, or those missing together would come out correlated.
            positions = (np.random.default_rng(crc32(name.encode())).permutation(len(gaps)) + 0.5) / len(gaps)
            column[gaps] = known[(positions * len(known)).astype(int)]
    return replace(target, values=values)
