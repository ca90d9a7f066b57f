from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import lognorm

from reportgen.contracts.cohort import Covariates
from reportgen.simulation.scenarios import SCENARIOS, SETS, Population
from reportgen.simulation.scenarios.laws import LogNormal, TwoPhase, Weibull
from reportgen.simulation.scenarios.patients import numbered


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_truth_is_the_mean_of_the_scenarios_own_data(name):
    scenario = SCENARIOS[name]
    competing = "competing" in name
    whole = replace(scenario, censoring=(lambda x, rng: np.inf) if competing else None)
    cohort = replace(whole, recorded=scenario.recorded if competing else None).draw(60_000, rng())
    means = scenario.trial.law.means(scenario.trial.patients.draw(60_000, rng()).values, scenario.horizon)
    outcome = np.minimum(cohort.response, scenario.horizon)
    outcome = cohort.event * (scenario.horizon - outcome) if competing else outcome
    residual = outcome - means[np.arange(len(cohort)), cohort.arm]
    # Within each arm, and within thirds of the true mean and of the true benefit, so errors cannot cancel.
    for by in (means[:, 0], means[:, 1] - means[:, 0]):
        for third in np.array_split(np.argsort(by, kind="stable"), 3):
            for arm in range(cohort.n_arms):
                cell = residual[third][cohort.arm[third] == arm]
                assert abs(cell.mean()) < 4.2 * cell.std() / np.sqrt(len(cell)) + 1e-6


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_study_describes_the_cohort(name):
    scenario = SCENARIOS[name]
    cohort, study = scenario.draw(50, rng()), scenario.study(validation={"folds": 3})
    assert list(study.covariates) == cohort.covariates.names
    assert study.treatment.n_arms == cohort.n_arms == scenario.population(5, rng()).means.shape[1]
    assert (study.outcome.type == "survival") == (cohort.event is not None)
    assert study.validation.folds == 3


@pytest.mark.parametrize(
    ("law", "survival"),
    [
        (Weibull(lambda x: x, 1.7), lambda t: np.exp(-np.exp(-1) * t**1.7)),
        (LogNormal(lambda x: x, 0.8), lognorm(0.8, scale=np.exp(-1)).sf),
        (
            TwoPhase(lambda x: x, lambda x: x - 1, 1),
            lambda t: np.exp(-np.exp(-1) * min(t, 1) - np.exp(-2) * max(t - 1, 0)),
        ),
    ],
)
def test_restricted_means_are_the_area_under_the_curve(law, survival):
    assert law.means(np.array([[-1.0]]), 3)[0, 0] == pytest.approx(quad(survival, 0, 3, points=[1])[0])


@pytest.mark.parametrize(("name", "share"), [("paper-1", 0.34), ("paper-2", 0.43), ("paper-3", 0.50)])
def test_censoring_before_the_horizon_in_the_papers_scenarios(name, share):
    scenario = SCENARIOS[name]
    cohort = scenario.draw(100_000, rng())
    assert np.mean(~cohort.event & (cohort.response < scenario.horizon)) == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize(("name", "regret"), [("paper-1", 0), ("paper-2", 4.6), ("paper-3", 3.1)])
def test_best_linear_regrets(name, regret):
    assert SCENARIOS[name].population(100_000, rng()).best_linear_regret() == pytest.approx(regret, abs=0.25)


def test_the_trials_best_boundary_in_scenario_1_shifted_is_not_the_targets():
    scenario = SCENARIOS["paper-1-shifted"]
    trial, target = scenario.trial_population(5_000, rng()), scenario.population(100_000, rng())
    assert trial.regret((trial.covariates.values[:, :2].sum(axis=1) > 1 + np.log(2)).astype(int)) == 0
    sums = target.covariates.values[:, :2].sum(axis=1)
    assert target.regret((sums > 1).astype(int)) == 0
    assert target.regret((sums > 1 + np.log(2)).astype(int)) == pytest.approx(5.0, abs=0.2)


def test_best_rules_in_the_barely_overlapping_example():
    scenario = SCENARIOS["paper-barely-overlapping"]
    probes = Covariates(numbered(1), np.array([[1.0], [1.1], [4.26], [4.36]]))
    assert list(scenario.trial_population(20_000, rng()).best_linear_rule().recommend(probes)) == [1, 0, 0, 0]
    assert list(scenario.population(20_000, rng()).best_linear_rule().recommend(probes)) == [0, 0, 0, 1]


@pytest.mark.parametrize("name", ["survival-shifted-bend", "continuous-shifted-interaction"])
def test_our_shifts_move_the_best_linear_rule(name):
    trial, target = (
        SCENARIOS[name].trial_population(10_000, rng()),
        SCENARIOS[name].population(10_000, rng(1)),
    )
    assert (
        target.regret(trial.best_linear_rule().recommend(target.covariates)) > target.best_linear_regret() + 8
    )


def test_the_constant_effect_is_a_hazard_ratio_of_three_quarters_with_half_the_patients_dying():
    scenario = SCENARIOS["survival-constant"]
    cohort = scenario.draw(50_000, rng())
    assert np.exp(np.diff(scenario.trial.law.log_rate(cohort.covariates.values))) == pytest.approx(0.75)
    assert 500 * cohort.event.mean() == pytest.approx(250, abs=15)


def test_dropout_depends_on_risk_but_leaves_the_horizon_supported():
    scenario = SCENARIOS["survival-dropout"]
    frail, fit = (np.mean(scenario.censoring(np.full((20_000, 10), z), rng()) >= 36) for z in (5, -5))
    assert 0.18 < frail < 0.25 < 0.85 < fit


def test_allocation():
    assert SCENARIOS["binary-unequal"].draw(50_000, rng()).arm.mean() == pytest.approx(2 / 3, abs=0.01)


@pytest.mark.parametrize("name", SETS["null"])
def test_regret_is_undefined_with_no_effect(name):
    population = SCENARIOS[name].population(100, rng())
    everyone = np.zeros(100, dtype=int)
    assert population.regret(everyone) is population.misallocation(everyone) is None
    assert population.best_linear_regret() is None


@given(st.integers(0, 1000), st.sampled_from([-1, 1]))
def test_two_arm_regret_is_the_share_of_absolute_benefit_lost(seed, direction):
    random = rng(seed)
    means, recommended = random.normal(size=(30, 2)), random.integers(2, size=30)
    population = Population(Covariates(numbered(1), np.zeros((30, 1))), means, direction)
    benefit = direction * (means[:, 1] - means[:, 0])
    wrong = recommended != (benefit > 0)
    assert population.regret(recommended) == pytest.approx(
        100 * abs(benefit)[wrong].sum() / abs(benefit).sum()
    )
    assert population.misallocation(recommended) == pytest.approx(100 * wrong.mean())
    assert population.value(recommended) == pytest.approx(population.policy_value(np.eye(2)[recommended]))


def test_regret_with_three_arms():
    population = Population(Covariates(numbered(1), np.zeros((2, 1))), np.array([[0.0, 1, 4], [2, 1, 1]]))
    assert population.regret(np.array([1, 0])) == pytest.approx(100 * 3 / 5)


def test_a_burden_changes_what_tailoring_can_gain():
    # Everyone benefits, by 1, 2, 3 and 6.
    patients = Population(
        Covariates(numbered(1), np.zeros((4, 1))), np.array([[0, 1], [0, 2], [0, 3], [0, 6.0]])
    )
    assert patients.attainable_gain() == 0
    assert patients.attainable_gain(min_benefit=2) == pytest.approx(5 / 4 - 1)
    assert patients.attainable_gain(min_benefit=6) == 0
    assert patients.attainable_gain(max_share=0.5) == pytest.approx(9 / 4 - 3 / 2)
    assert SCENARIOS["continuous-constant"].population(1001, rng()).attainable_gain(max_share=0.3) == 0


@pytest.mark.parametrize("shape", [0.3, 1, 1.2, 5])
def test_a_weibull_mean_is_the_area_under_its_curve_at_any_hazard(shape):
    rates = np.array([1e-12, 0.1, 1, 3.99, 4.01, 50]) / 2**shape
    areas = [
        quad(lambda t, rate=rate: np.exp(-rate * t**shape), 0, 2, epsabs=1e-12, epsrel=1e-12)[0]
        for rate in rates
    ]
    assert Weibull(np.log, shape).means(rates, 2) == pytest.approx(areas, rel=1e-9)
