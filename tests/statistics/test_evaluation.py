from dataclasses import replace

import numpy as np
import pytest

from reportgen import pipeline
from reportgen.analyses.curves import SurvivalTable
from reportgen.analyses.heterogeneity import ranking_methods
from reportgen.analyses.population import target_population
from reportgen.errors import NotEstimableError
from reportgen.simulation.held_out import held_out_verdict
from reportgen.simulation.scenarios import SCENARIOS
from reportgen.splits import Split, fold_numbers, shifted_splits
from reportgen.trial import prepare
from reportgen.validation import fit_split, rule_methods
from tests.statistics.helpers import population, prepared, trial


def verdict(scenario, n, **settings):
    return held_out_verdict(*trial(scenario, n, **settings)).verdict


@pytest.mark.parametrize("model", ["auto", "cox", "kernel", "forest"])
def test_weights_and_scores_are_unbiased_when_covariates_drive_censoring(model):
    truth = population("survival-dropout", 40_000).means.mean(axis=0)
    evaluator = prepared(*trial("survival-dropout", 12_000, validation={"censoring": model})).evaluator
    assert evaluator.scores.values.mean(axis=0) == pytest.approx(truth, abs=0.4)
    assert evaluator.weighted_values(np.repeat([[0], [1]], 12_000, axis=1)) == pytest.approx(truth, abs=0.5)


def test_the_augmentation_mends_most_of_a_wrong_censoring_model():
    truth = population("survival-dropout", 40_000).means.mean()
    evaluator = prepared(*trial("survival-dropout", 30_000, validation={"censoring": "km"})).evaluator
    weighted = evaluator.weighted_values(np.repeat([[0], [1]], 30_000, axis=1)).mean()
    assert abs(evaluator.scores.values.mean() - truth) < 0.4 * abs(weighted - truth)


@pytest.mark.parametrize(
    ("scenario", "models"), [("survival-dense", {"km"}), ("survival-dropout", {"cox", "forest"})]
)
def test_auto_models_censoring_only_where_covariates_predict_it(scenario, models):
    assert prepared(*trial(scenario, 800)).study.validation.censoring in models


@pytest.mark.parametrize("model", ["km", "cox", "kernel", "forest"])
def test_without_censoring_the_weights_are_one(model):
    cohort, study = trial("survival-dense", validation={"censoring": model})
    training = prepared(replace(cohort, event=np.ones(len(cohort), bool)), study)
    assert (training.follow_up.at_own_time == 1).all()
    assert np.array_equal(
        training.evaluator.scores.pseudo, np.minimum(training.cohort.response, study.outcome.horizon)
    )


def test_a_propensity_model_removes_confounding():
    cohort, study = trial("continuous-null", 8000)
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=8000)
    arm = (hidden + rng.logistic(size=8000) > 0).astype(int)
    spec = cohort.covariates.specs[0].model_copy(update={"name": "hidden"})
    confounder = replace(cohort.covariates, specs=(spec,), values=hidden[:, None])
    confounded = replace(cohort, arm=arm, response=cohort.response + 5 * hidden)
    gaps = [
        np.diff(prepared(given, study).evaluator.scores.values.mean(axis=0))[0]
        for given in (confounded, replace(confounded, propensity_covariates=confounder))
    ]
    assert gaps[0] > 3 > 0.7 > abs(gaps[1])


def test_held_out_outcomes_never_move_a_recommendation():
    whole = prepared(*trial("survival-dropout", 400))
    split, methods = Split(np.arange(300), np.arange(300, 400)), rule_methods(whole) | ranking_methods(whole)
    response, event = whole.cohort.response.copy(), whole.cohort.event.copy()
    response[300:], event[300:] = 1.0, ~event[300:]
    altered = prepared(replace(whole.cohort, response=response, event=event), whole.study)
    before, after = (fit_split(each, methods, split) for each in (whole, altered))
    assert all(before[key].policy == after[key].policy for key in methods)


def test_folds_are_balanced_by_arm_and_blind_to_outcomes():
    cohort, study = trial("binary-unequal", 503)
    folds = fold_numbers(cohort, study)
    assert all(np.ptp(np.bincount(repeat[cohort.arm == arm])) <= 1 for repeat in folds for arm in (0, 1))
    assert np.array_equal(fold_numbers(replace(cohort, response=cohort.response[::-1]), study), folds)


def test_the_shifted_design_leaves_39_percent_healthier_patients():
    healthier = np.arange(750) < 375
    split = shifted_splits(np.arange(375), np.arange(375, 750), 1, seed=1)[0]
    assert (len(split.train), healthier[split.train].sum()) == (300, 200)
    assert healthier[split.test].mean() == pytest.approx(175 / 450)


def test_real_tailoring_is_a_gain_whose_interval_holds_the_truth():
    fresh = population("paper-2", 20_000)
    found = held_out_verdict(*trial("paper-2", 600))
    assert found.verdict.code == "gain"
    truth = fresh.policy_value(found.policy(fresh.covariates)) - fresh.means.mean(axis=0).max()
    assert found.verdict.lower < truth < found.verdict.upper
    assert found.heterogeneity_p < 0.001


def test_one_arm_in_every_fold_is_inconclusive_and_has_no_interval():
    found = verdict("continuous-constant", 3000)
    assert (found.code, found.gain) == ("inconclusive", 0)
    assert (found.lower, found.upper) == (None, None)
    assert "hardly put to the test" in found.reason


def test_a_worthwhile_gain_is_ruled_out_only_against_a_stated_one():
    rules = {"primary": "mild-v"}
    assert verdict("continuous-null", 1000, rules=rules).code == "inconclusive"
    assert verdict("continuous-null", 1000, rules=rules, worthwhile_gain=3).code == "no-worthwhile-gain"


def test_scenario_3_is_not_estimable_until_its_horizon_is_the_one_offered():
    cohort, study = trial("paper-3", 1000)
    found = held_out_verdict(cohort, study).verdict
    assert (found.code, found.gain) == ("not-estimable", None)
    shorter = study.outcome.model_copy(update={"horizon": found.supported_horizon})
    assert held_out_verdict(cohort, study.model_copy(update={"outcome": shorter})).verdict.gain is not None


def test_a_horizon_beyond_follow_up_names_the_longest_that_works():
    cohort, study = trial("survival-null")
    ended = replace(
        cohort, response=np.minimum(cohort.response, 20), event=cohort.event & (cohort.response < 20)
    )
    with pytest.raises(NotEstimableError, match="longest horizon that is supported is 20 "):
        pipeline.fit_rules(ended, study)


def test_the_value_in_a_target_is_that_populations():
    cohort, study = trial("continuous-shifted-interaction", 3000)
    fresh = population("continuous-shifted-interaction")
    study = study.model_copy(update={"target": fresh.baseline_table()})
    found = held_out_verdict(cohort, study)
    assert (
        found.target_value.lower
        < fresh.policy_value(found.policy(fresh.covariates))
        < found.target_value.upper
    )


def test_a_target_beyond_the_trial_is_refused_by_name():
    cohort, _ = trial("continuous-dense")
    name = cohort.covariates.names[2]
    with pytest.raises(NotEstimableError, match=f"mean of {name} is 9"):
        target_population(prepared(*trial("continuous-dense", target={"means": {name: 9}})))


def test_a_median_on_a_flat_half_is_the_midpoint_as_in_r():
    # survfit(Surv(1:4, rep(1, 4)) ~ 1) has median 2.5
    assert SurvivalTable.kaplan_meier(np.arange(1.0, 5), np.ones(4, bool)).median().value == 2.5


def test_groups_that_assign_treatment_in_opposite_ways_do_not_confound():
    cohort, study = trial("continuous-null", 4000)
    rng = np.random.default_rng(2)
    group, hidden = rng.integers(2, size=4000), rng.normal(size=4000)
    drive = np.where(group, hidden, -hidden)
    spec = cohort.covariates.specs[0].model_copy(update={"name": "hidden"})
    confounded = replace(
        cohort,
        arm=(drive + rng.logistic(size=4000) > 0).astype(int),
        response=cohort.response + 5 * drive,
        group=group,
        group_labels=("north", "south"),
        propensity_covariates=replace(cohort.covariates, specs=(spec,), values=hidden[:, None]),
    )
    assert abs(np.diff(prepared(confounded, study).evaluator.scores.values.mean(axis=0))[0]) < 1


@pytest.mark.parametrize("n", [250, 500, 1000])
def test_populations_that_barely_overlap_get_no_value(n):
    for name, refused in (("paper-barely-overlapping", True), ("paper-2-shifted", False)):
        for seed in range(10):
            cohort, study = trial(name, n, seed, target={"file": "simulated"})
            training = prepared(replace(cohort, target=population(name).covariates), study)
            assert bool(target_population(training).reweighting.obstacle) is refused


def test_one_cause_of_censoring_is_found_among_thirty_covariates():
    chosen = []
    for seed in range(8):
        cohort, study = trial("survival-two-of-thirty", 500, seed)
        dropout = np.random.default_rng(seed + 100).exponential(
            150 * np.exp(-0.8 * cohort.covariates.values[:, 5])
        )
        event = cohort.event & (cohort.response <= dropout)
        censored = replace(cohort, response=np.minimum(cohort.response, dropout), event=event)
        chosen.append(prepared(censored, study).study.validation.censoring)
    assert chosen.count("km") <= 2


def test_covariates_missing_together_in_the_target_are_not_made_correlated():
    cohort, study = trial("continuous-dense")
    target = population("continuous-dense").covariates
    target.values[::2, :2] = np.nan
    filled = prepared(replace(cohort, target=target), study).cohort.target.values
    assert abs(np.corrcoef(filled[:, :2].T)[0, 1]) < 0.1


def test_a_restricted_mean_without_events_has_no_interval():
    cohort, study = trial("survival-null")
    survivors = cohort.take(cohort.response >= study.outcome.horizon)
    found = prepared(cohort, study).outcome.mean(survivors)
    assert (found.value, found.lower, found.upper) == (study.outcome.horizon, None, None)


def test_auto_takes_the_forest_where_patients_at_both_extremes_drop_out():
    scenario, rng = SCENARIOS["survival-weak"], np.random.default_rng(1)
    cohort = scenario.draw(1000, rng)
    leaves = rng.exponential(np.where(np.abs(cohort.covariates.values[:, 0]) > 1, 10, 200))
    cohort = replace(
        cohort, response=np.minimum(cohort.response, leaves), event=cohort.event & (cohort.response <= leaves)
    )
    assert prepare(cohort, scenario.study())[0].study.validation.censoring == "forest"


@pytest.mark.parametrize("model", ["forest", "kernel"])
def test_within_a_cell_the_chance_of_follow_up_falls_with_the_censorings_passed(model):
    censoring = prepared(*trial("survival-dropout", 600)).models.censoring
    found, grid = censoring.follow_up(model, cross_fit=True), censoring.grid
    for patient in np.flatnonzero(grid.cell < grid.n_cells):
        cell = grid.cell[patient]
        own = censoring.time[
            (censoring.arm == censoring.arm[patient]) & ~censoring.observed & (grid.cell == cell)
        ]
        passed = np.mean(own < censoring.time[patient]) if len(own) else 0
        assert found.at_own_time[patient] == pytest.approx(
            np.interp(passed, [0, 1], found.on_grid[patient, cell : cell + 2])
        )
