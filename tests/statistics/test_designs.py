"""Studies that are not an ideal trial, each large enough that a wrong analysis would be far from the known truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from reportgen.analyses.design import describe_design
from reportgen.analyses.overall import adjusted_difference, crude_arms, overall_effect
from reportgen.analyses.population import in_target, target_population
from reportgen.analyses.subgroups import baseline_subgroups
from reportgen.errors import NotEstimableError
from reportgen.estimability import require_estimable
from reportgen.evaluation import Recommendations
from reportgen.scores.assignment import allocation_strata
from reportgen.simulation.held_out import held_out_verdict
from reportgen.splits import fold_numbers
from tests.statistics.helpers import advice, population, prepared, trial


def near(estimate, truth):
    return abs(estimate.value - truth) < 3 * estimate.se


def described(whole):
    overall = overall_effect(whole, crude_arms(whole))
    return overall, describe_design(whole, overall.contrasts)


@pytest.mark.parametrize(
    "scenario",
    [
        "binary-missing-outcomes",
        "survival-missing-outcomes",
        "binary-curved-confounding",
        "continuous-skewed-confounder",
        "survival-undeclared-confounding",
        "continuous-confounder-gaps",
        "continuous-allocation-by-period",
        "survival-informative-dropout",
    ],
)
def test_the_adjusted_answer_is_right_where_the_crude_one_is_not(scenario):
    whole = prepared(*trial(scenario, 10_000))
    overall, _ = described(whole)
    contrast, truth = overall.contrasts[0], population(scenario, 200_000).means[:, 0].mean()
    assert not near(contrast.difference, 0)
    assert near(contrast.adjusted_difference, 0)
    assert near(whole.evaluator.value(Recommendations.everyone(0, 10_000)), truth)
    assert all(near(arm.estimate, truth) for arm in overall.adjusted_arms)
    assert len(overall.adjusted_arms) == 2
    if contrast.hazard_ratio:
        assert contrast.hazard_ratio_p_value < 0.001 < contrast.adjusted_hazard_ratio_p_value
        assert near(contrast.landmarks[0].estimate, 0)


def test_the_chance_of_each_arm_follows_a_curve_and_a_product():
    cohort, study = trial(
        "continuous-even-benefit", 6000, treatment={"column": "a", "arms": ["c", "e"], "randomised": False}
    )
    x = cohort.covariates.values
    chance = expit(np.abs(x[:, 0]) - 0.8 + 0.6 * x[:, 1] * x[:, 2])
    whole = prepared(replace(cohort, arm=1 * (np.random.default_rng(2).random(6000) < chance)), study)
    x = whole.cohort.covariates.values
    assert (
        np.abs(whole.design.propensity[:, 1] - expit(np.abs(x[:, 0]) - 0.8 + 0.6 * x[:, 1] * x[:, 2])).mean()
        < 0.03
    )
    worst = max(described(whole)[1].balance, key=lambda row: abs(row.before))
    assert (worst.label, worst.fitted) in {("x1, squared", False), ("x2 × x3", False)}
    assert abs(worst.after) < 0.1 < 0.35 < worst.before


def test_confounding_is_adjusted_for_unasked_unless_the_study_says_randomised():
    cohort, study = trial("binary-undeclared-confounding", 3000)
    whole = prepared(cohort, study)
    design = described(whole)[1]
    assert (design.kind, design.detected, len(design.confounders)) == ("cohort", True, 4)
    x, treated = whole.cohort.covariates.values[:, 0], whole.cohort.arm == 1
    spread = np.sqrt((x[treated].var(ddof=1) + x[~treated].var(ddof=1)) / 2)
    weights = 1 / whole.design.propensity[np.arange(3000), whole.cohort.arm]
    gaps = [np.average(x, weights=w * treated) - np.average(x, weights=w * ~treated) for w in (1, weights)]
    assert (design.balance[0].before, design.balance[0].after) == pytest.approx(np.divide(gaps, spread))
    assert sum(design.overlap[1].shares[5:]) == pytest.approx(
        np.mean(whole.design.propensity[treated, 1] >= 0.5)
    )

    said = study.model_copy(update={"treatment": study.treatment.model_copy(update={"randomised": True})})
    design = described(prepared(cohort, said))[1]
    assert (design.kind, design.confounders, design.confounding) == ("trial", [], [])
    assert design.imbalance_p_value < 1e-9 < 0.5 < design.balance[0].before


def test_a_randomised_trial_is_left_alone():
    overall, design = described(prepared(*trial("survival-dense", 600)))
    assert (design.kind, design.balance, design.tipping_points, overall.adjusted_for) == ("trial", [], [], [])


@pytest.mark.parametrize("outcome", ["binary", "continuous", "survival"])
def test_the_e_value_is_vanderweele_and_dings(outcome):
    cohort, study = trial(f"{outcome}-half-benefit", 1500)
    study = study.model_copy(update={"treatment": study.treatment.model_copy(update={"randomised": False})})
    overall, design = described(prepared(cohort, study))
    contrast = overall.contrasts[0]
    effect = contrast.adjusted_risk_ratio or contrast.adjusted_hazard_ratio or contrast.adjusted_difference
    ratios = np.array([effect.value, effect.upper])
    if outcome == "survival":
        ratios = (1 - 0.5 ** np.sqrt(ratios)) / (1 - 0.5 ** np.sqrt(1 / ratios))
    elif outcome == "continuous":
        ratios = np.exp(0.91 * ratios / cohort.response.std(ddof=1))
    found = np.array([design.confounding[0].e_value, design.confounding[0].e_value_of_limit])
    # A confounder of strength E on both sides biases a risk ratio by at most E² / (2E − 1).
    assert found**2 / (2 * found - 1) == pytest.approx(1 / ratios)
    assert design.confounding[0].approximate is (outcome != "binary")


def test_shifting_the_missing_outcomes_by_the_tipping_point_tips_the_result():
    cohort, study = trial("continuous-even-benefit", 3000)
    lost = (np.arange(3000) % 4 == 0) & (cohort.arm == 1) | (np.arange(3000) % 10 == 0) & (cohort.arm == 0)
    gappy = prepared(replace(cohort, response=np.where(lost, np.nan, cohort.response)), study)
    points = described(gappy)[1].tipping_points
    assert [point.missing_share for point in points] == pytest.approx(
        [lost[cohort.arm == arm].mean() for arm in (1, 0)]
    )
    for arm, point in zip((1, 0), points, strict=True):
        shifted = cohort.response + point.to_no_difference * (lost & (cohort.arm == arm))
        assert adjusted_difference(
            prepared(replace(cohort, response=shifted), study), 1
        ).value == pytest.approx(0, abs=0.04)
        assert point.differences[point.shifts.index(point.to_other_conclusion)].upper == pytest.approx(0)
        assert point.possible


def test_a_shift_beyond_what_a_risk_can_be_is_not_possible():
    cohort, study = trial("binary-half-benefit", 4000)
    lost = (np.arange(4000) % 50 == 0) & (cohort.arm == 1)
    (point,) = described(prepared(replace(cohort, response=np.where(lost, np.nan, cohort.response)), study))[
        1
    ].tipping_points
    assert not point.possible
    assert not point.no_difference_possible
    assert max(point.shifts) < 1 < point.to_other_conclusion


def test_clusters_stay_whole_in_folds_and_widen_every_interval():
    cohort, study = trial("continuous-clusters", 1600)
    folds = fold_numbers(cohort, study)
    assert all(len(set(zip(cohort.cluster, repeat, strict=True))) == 40 for repeat in folds)
    assert all(np.ptp(np.bincount(repeat[cohort.arm == 1])) == 0 for repeat in folds)
    whole, naive = prepared(cohort, study), prepared(replace(cohort, cluster=None), study)
    means = [cohort.response[cohort.arm == arm].reshape(-1, 40).mean(axis=1) for arm in (0, 1)]
    se = np.sqrt(sum(own.var(ddof=1) / 20 for own in means))
    overall, design = described(whole)
    assert overall.contrasts[0].difference.se == pytest.approx(se)
    assert overall.contrasts[0].adjusted_difference.se == pytest.approx(se, rel=0.15)
    assert adjusted_difference(naive, 1).se < 0.65 * se
    assert (design.n_clusters, design.clusters) == (40, [20, 20])


def test_a_covariate_that_marks_the_cluster_does_not_hide_its_variance():
    cohort, study = trial("continuous-clusters", 1600)
    cohort.covariates.values[:, 1] = np.random.default_rng(3).normal(size=40)[cohort.cluster]
    contrast = described(prepared(cohort, study))[0].contrasts[0]
    assert contrast.adjusted_difference.se > 0.9 * contrast.difference.se


def test_too_few_clusters_are_refused():
    require_estimable(*trial("continuous-clusters", 400))
    with pytest.raises(NotEstimableError, match="only 4 of the clusters in `practice`"):
        require_estimable(*trial("continuous-clusters", 360))


def test_strata_are_chosen_by_size_until_the_small_groups_allocate_differently():
    cohort, study = trial("continuous-small-centres", 7600)
    assert not allocation_strata(cohort).any()
    large = np.bincount(cohort.group)[cohort.group] == 16
    uneven = prepared(
        replace(cohort, arm=1 * (np.random.default_rng(4).random(7600) < 0.3 + 0.4 * large)), study
    )
    contrast = described(uneven)[0].contrasts[0]
    assert near(contrast.adjusted_difference, 0)
    assert not near(contrast.difference, 0)


def test_a_marker_missing_by_arm_informs_no_rule_and_biases_no_subgroup():
    whole = prepared(*trial("binary-marker-missing-by-arm", 12_000))
    assert whole.design.set_aside == {"x1"}
    assert not whole.design.observational
    assert "x1" not in [covariate.name for covariate in whole.training.units.covariates]
    *levels, missing = [subgroup for subgroup in baseline_subgroups(whole, 1) if subgroup.covariate == "x1"]
    assert all(near(subgroup.benefit, 0) and subgroup.benefit.se < 0.025 for subgroup in levels)
    assert (missing.benefit.value, missing.n + sum(subgroup.n for subgroup in levels)) == (None, 12_000)


def test_time_lost_is_the_estimand_and_a_cancelled_benefit_is_not_supported():
    found = held_out_verdict(*trial("survival-competing-deaths", 4000))
    truth = population("survival-competing-deaths").means[0]
    assert near(found.difference, truth[1] - truth[0])
    assert found.difference.upper < 0
    assert all(near(arm.time_lost, own) for arm, own in zip(crude_arms(found.trial), truth, strict=True))
    assert (found.advice.code, found.advice.withheld) == ("none", "competing-event")


def test_a_benefit_that_the_competing_event_leaves_standing_is_supported():
    cohort, study = trial("survival-half-benefit", 1500)
    other = np.random.default_rng(5).exponential(150, 1500)
    competing = other < cohort.response
    cohort = replace(
        cohort,
        response=np.minimum(other, cohort.response),
        event=cohort.event & ~competing,
        competing=competing,
    )
    found = held_out_verdict(
        cohort, study.model_copy(update={"outcome": trial("survival-competing-even")[1].outcome})
    )
    assert (found.advice.code, found.advice.arm) == ("arm", "experimental")


def in_its_target(scenario, n):
    cohort, study = trial(scenario, n)
    whole = prepared(replace(cohort, target=population(scenario).covariates), study)
    return in_target(whole, target_population(whole))


def test_a_targets_rows_are_matched_jointly():
    evaluator, n_terms = in_its_target("continuous-joint-target", 8000)
    difference = evaluator.difference(1, 0)
    assert n_terms >= 1
    assert near(difference, 0.28 * 1.3 - 0.3)
    assert not near(difference, 0.1 * 1.3 - 0.3)


def test_a_trait_that_the_trial_barely_holds_gives_no_interval():
    assert "fewer than 5 patients of an arm" in in_its_target("continuous-rare-trait", 1500)[0].obstacle


def test_under_a_cap_an_even_benefit_supports_any_share_and_the_rule_fills_it():
    cohort, study = trial("continuous-even-benefit", 1000, rules={"max_share": 0.3})
    assert held_out_verdict(cohort, study).advice.code == "any-share"
    fresh = population("continuous-even-benefit").covariates
    advised = advice("mild-tuned", cohort, study, fresh)
    assert advised.mean() == pytest.approx(0.3, abs=0.04)
    assert np.array_equal(
        advice("mild-tuned", cohort, study, fresh.take(np.arange(99, 0, -1))), advised[99:0:-1]
    )


def test_a_rule_that_only_matches_treating_everyone_shows_no_gain():
    found = held_out_verdict(*trial("survival-half-benefit", 3000, rules={"primary": "mild-v"}))
    assert (found.verdict.code, found.advice.code) == ("inconclusive", "arm")
    assert found.verdict.lower < 0 < found.verdict.upper < 0.5 * found.difference.value
