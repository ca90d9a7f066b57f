"""Each training patient's estimated benefit, before any rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.contracts.study_methods import InitialName
from reportgen.initial.libraries import library_means
from reportgen.initial.stack import Stack, stacked
from reportgen.scores.models import OutcomeModels

MOST_TRAINING_ROWS = 200_000  # in a fold, and in the stack


@dataclass(frozen=True)
class FirstStage:
    models: OutcomeModels
    name: InitialName
    n_target: int  # the first of the models' other rows are a sample of the target's

    @cached_property
    def means(self) -> Floats:
        """(trial then target rows, arms) by the estimate that the study names, with higher better."""
        models, rows = self.models, len(self.models.cohort) + self.n_target
        if self.name == "forest":
            return models.outcome.sign * models.forests.means[:rows]
        found = library_means(self.name, models.x[:rows], models.working, models.outcome, models.forest)
        return models.outcome.sign * found

    @cached_property
    def stack_rows(self) -> Ints:
        """The patients that the stack is fitted to: all, unless there are very many."""
        return np.sort(np.random.default_rng(0).permutation(len(self.models.cohort))[:MOST_TRAINING_ROWS])

    @cached_property
    def stack(self) -> Stack:
        models, rows = self.models, self.stack_rows
        both = np.append(rows, len(models.cohort) + np.arange(self.n_target))
        scores = models.training_scores.take(rows)
        return stacked(models.x[both], models.working.take(rows), models.outcome, scores, self.means[both])
