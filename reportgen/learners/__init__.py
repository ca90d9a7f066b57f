"""A file for each learner: a docstring that describes it, `ABOUT`, and `fit`, from a `TrainingSet` to a `Fitted`."""

from dataclasses import replace
from functools import cache, partial
from importlib import import_module

import numpy as np

from reportgen.contracts.catalogue import catalogue
from reportgen.learning.burden import allow_for_burden, within_cap
from reportgen.learning.populations import intended_population, trial_population
from reportgen.learning.training import Fitted, Method, TrainingSet, computed_once
from reportgen.numerics.newton import UnsolvedError


def for_saving(name: str, training: TrainingSet) -> Fitted:
    """Within any cap among the patients whom the rule is for."""
    return within_cap(uncapped(name)(training), training.settings.max_share, intended_population(training))


def for_trial(name: str, training: TrainingSet) -> Fitted:
    """Within any cap among the trial's patients. Otherwise a gain there would only count the patients treated."""
    return within_cap(uncapped(name)(training), training.settings.max_share, trial_population(training))


@cache
def uncapped(name: str) -> Method:
    """Fitted once to each training set, however many methods build on it."""
    return computed_once(partial(_fit, name))


def _fit(name: str, training: TrainingSet) -> Fitted:
    if not training.z.shape[1]:
        return training.one_arm(training.best_arm, "No covariate varies between the patients.")
    try:
        fitted: Fitted = import_module(f"{__name__}.{name.replace('-', '_')}").fit(training)
    except UnsolvedError, np.linalg.LinAlgError:
        note = "The fit did not converge, so everyone gets the better arm."
        return replace(training.one_arm(training.best_arm, note), failed=True)
    if training.settings.min_benefit and not catalogue()[name].weighs_burden:
        return allow_for_burden(fitted, training)
    return fitted
