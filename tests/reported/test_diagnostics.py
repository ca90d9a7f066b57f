"""The weights and scores that every value rests on, and the diagnostics that describe them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reportgen
from tests.reported import trials
from tests.reported.by_hand import exactly, kaplan_meier, standard_error, under


def propensities(run):
    return run.listing[[f"propensity: {arm}" for arm in run.arms]].to_numpy()


def root_mean_square(errors):
    return np.sqrt(np.mean(errors**2))


def test_a_randomised_patients_chance_is_the_arms_share(run):
    shares = np.bincount(run.received) / len(run.data)
    assert propensities(run) == exactly(np.tile(shares, (len(run.data), 1)))
    assert run.results.diagnostics.propensity_range == pytest.approx(np.c_[shares, shares], abs=0.01)


def test_folds_are_even_within_each_arm_and_drawn_anew_for_each_repeat(run):
    n_folds = run.study["validation"].get("folds", 5)
    for folds in run.folds:
        counts = pd.crosstab(folds, run.received)
        assert counts.index.tolist() == list(range(1, n_folds + 1))
        assert (counts.max() - counts.min()).max() <= 1
    assert np.mean(run.folds[0] == run.folds[1]) == pytest.approx(1 / n_folds, abs=0.06)
    assert run.results.diagnostics.folds == n_folds * len(run.folds)
    assert run.results.diagnostics.failed_folds == dict.fromkeys(run.rules, 0)


@pytest.mark.parametrize(("name", "error"), [("pressure", 0.7), ("doses", 0.2), ("relapse", 0.1)])
def test_a_score_is_a_good_prediction_plus_its_weighted_residual(name, error, request):
    run = request.getfixturevalue(name)
    weights = 1 / under(run.received, propensities(run))
    assert run.listing.weight.to_numpy() == exactly(weights)
    # Solving Γ = μ + w (Y − μ) for μ gives the prediction for the arm received.
    predictions = run.scores.copy()
    own = (under(run.received, run.scores) - weights * run.data.y) / (1 - weights)
    predictions[np.arange(len(own)), run.received] = own
    assert root_mean_square(predictions - run.truth) < error


def test_a_survival_weight_is_one_over_the_chances_of_the_arm_and_of_follow_up(survival):
    for label, own in survival.data.groupby("arm"):
        cut = own.time.clip(upper=trials.HORIZON)
        observed = (own.died == 1) | (own.time >= trials.HORIZON)
        # Moving each death a little earlier takes it out of the risk set before a tied censoring.
        followed = kaplan_meier(own.time - 0.1 * own.died, 1 - own.died)
        chance = followed.asof(cut.to_numpy() - 0.2).fillna(1).to_numpy() * len(own) / len(survival.data)
        listed = survival.listing[survival.listing.arm == label]
        assert listed.outcome.tolist() == cut.tolist()
        assert listed.weight.to_numpy() == exactly(observed.to_numpy() / chance)
    assert survival.results.diagnostics.unsupported_share == 0


def test_scores_are_unbiased_on_each_side_of_the_modifier(run):
    modifier = run.data.get("x", run.data.get("age"))
    for side in (modifier > modifier.median(), modifier <= modifier.median()):
        for errors in (run.scores - run.truth)[side].T:
            assert abs(errors.mean()) < 3 * standard_error(errors)


def test_the_weights_are_summarised_by_their_largest_and_kishs_size(run):
    weights, diagnostics = run.listing.weight, run.results.diagnostics
    assert diagnostics.largest_weight == exactly(weights.max())
    by_arm = [weights[run.received == arm] for arm in range(len(run.arms))]
    assert diagnostics.effective_n == exactly([own.sum() ** 2 / (own**2).sum() for own in by_arm])


def test_a_model_of_assignment_finds_the_true_chances_and_removes_the_confounding(publish):
    rng, data = np.random.RandomState(1), trials.linear(lambda x: 1 + x, n=3000)
    chance = expit(0.4 + 0.8 * data.z)
    data["arm"] = np.where(rng.rand(len(data)) < chance, "new", "old")
    data["y"] = np.where(data.arm == "new", data["truth: new"], data["truth: old"]) + rng.normal(size=3000)
    study = trials.study_of(trials.HIGHER, ["x"], treatment=trials.TWO_ARMS | {"propensity": ["z"]})
    run = publish(data, study)
    fitted = propensities(run)
    assert root_mean_square(fitted[:, 1] - chance) < 0.04
    assert fitted.sum(axis=1) == exactly(np.ones(len(data)))
    ranges = np.column_stack([fitted.min(axis=0), fitted.max(axis=0)])
    assert run.results.diagnostics.propensity_range == pytest.approx(ranges, abs=0.05)
    (contrast,) = run.results.overall.contrasts
    assert contrast.difference.value > 2
    assert contrast.adjusted_difference.value == pytest.approx(1 + data.x.mean(), abs=0.12)
    assert [arm.ipcw_value for arm in run.results.single_arms] == pytest.approx(
        run.truth.mean(axis=0), abs=0.2
    )
    # Weighted for assignment, those who followed the rule stand for everyone doing so.
    followed = run.results.out_of_fold.accordance[0]
    assert followed.mean == pytest.approx(run.truth.max(axis=1).mean(), abs=0.2)


def test_patients_who_cannot_be_followed_are_counted_and_a_horizon_is_offered():
    data, study = trials.survival()
    rng = np.random.RandomState(1)
    data["abroad"] = (rng.rand(len(data)) < 0.3).astype(int)
    # Those abroad have a chance of 0.05 of being followed for 8 months.
    leaving = np.where(data.abroad, rng.exponential(8 / np.log(20), len(data)), np.inf)
    data = data.assign(time=np.minimum(data.time, leaving), died=data.died * (data.time <= leaving))
    study = trials.changed(study, "validation", censoring="cox") | {"covariates": ["x", "abroad"]}
    results = reportgen.analyze(trials.changed(study, "sensitivity", horizon=[], censoring=[]), data, jobs=1)
    assert results.diagnostics.unsupported_share == pytest.approx(data.abroad.mean(), abs=0.01)
    assert (results.verdict.code, results.verdict.gain) == ("not-estimable", None)
    assert results.verdict.supported_horizon == pytest.approx(8, abs=2.5)
    assert [(arm.value, arm.ipcw_value) for arm in results.single_arms] == [(None, None)] * 2
    assert results.overall.contrasts[0].adjusted_difference.value is None
