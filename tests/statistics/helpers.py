import numpy as np
from lifelines import KaplanMeierFitter
from lifelines.utils import restricted_mean_survival_time

from reportgen.learners import for_saving
from reportgen.simulation.scenarios import SCENARIOS
from reportgen.trial import prepare


def trial(scenario, n=300, seed=1, **settings):
    """A simulated cohort and its study, with few trees and repeats unless the test says otherwise."""
    settings["rules"] = {"trees": 60} | settings.get("rules", {})
    settings["validation"] = {"repeats": 2} | settings.get("validation", {})
    return SCENARIOS[scenario].draw(n, np.random.default_rng(seed)), SCENARIOS[scenario].study(**settings)


def prepared(cohort, study):
    return prepare(cohort, study)[0]


def fitted(name, cohort, study):
    return for_saving(name, prepared(cohort, study).training)


def advice(name, cohort, study, patients=None):
    policy = fitted(name, cohort, study).policy
    return policy.choose(policy.features(patients or cohort.covariates))


def population(scenario, n=4000):
    return SCENARIOS[scenario].population(n, np.random.default_rng(99))


def restricted_mean(time, event, horizon):
    return restricted_mean_survival_time(KaplanMeierFitter().fit(time, event), horizon)
