"""The targeting curve, the bands of priority and the subgroups."""

import numpy as np
import pytest
from scipy.stats import rankdata

import reportgen
from tests.reported import trials
from tests.reported.by_hand import assert_interval, exactly, standard_error, values_of

TENTHS = np.arange(1, 11) / 10


@pytest.fixture(scope="module")
def priority(pressure):
    """(repeats, n): each patient's quantile within their fold, by the rule fitted to the other folds."""
    study = trials.changed(pressure.study, "rules", compare=[])
    quantiles = np.empty(pressure.folds.shape)
    for own, folds in zip(quantiles, pressure.folds, strict=True):
        for fold in np.unique(folds):
            training, tested = pressure.data[folds != fold], pressure.data[folds == fold]
            benefit = reportgen.fit(study, training, jobs=1)[pressure.primary].score(tested)
            own[folds == fold] = (rankdata(benefit) - 0.5) / len(tested)
    return quantiles


def benefit_of(run, by_arm, arm=1):
    return run.sign * (by_arm[:, arm] - by_arm[:, 0])


def mean_among(values, chosen):
    return np.mean([values[rows].mean() for rows in chosen])


def test_the_average_benefit_is_positive_when_better_and_gross_of_the_burden(run):
    assert [part.arm for part in run.results.heterogeneity] == run.arms[1:]
    for arm, part in enumerate(run.results.heterogeneity, 1):
        assert_interval(part.average_benefit, benefit_of(run, run.scores, arm), widest=1.1)


def test_the_targeting_curve_is_the_top_shares_excess_benefit(pressure, priority):
    (part,), benefit = pressure.results.heterogeneity, benefit_of(pressure, pressure.scores)
    assert [point.share for point in part.toc] == exactly(TENTHS)
    for point in part.toc[:-1]:
        top = priority > 1 - point.share
        assert point.estimate.value == exactly(mean_among(benefit, top) - benefit.mean())
        assert_interval(point.estimate, (top / point.share - 1) * (benefit - benefit.mean()))
    assert part.toc[-1].estimate.value == exactly(0)


def test_the_area_is_the_integral_of_the_targeting_curve(pressure, priority):
    autoc, benefit = pressure.results.heterogeneity[0].autoc, benefit_of(pressure, pressure.scores)
    # Yadlowsky and others (2025): a patient at quantile u counts −log(1 − u) − 1.
    contributions = (-np.log(1 - priority) - 1) * (benefit - benefit.mean())
    assert autoc.value == pytest.approx(contributions.mean(), rel=0.003)
    assert 0.95 < autoc.se / standard_error(contributions.mean(axis=0)) < 1.5


def test_each_fifth_of_priority_has_its_mean_benefit(pressure, priority):
    (part,), benefit = pressure.results.heterogeneity, benefit_of(pressure, pressure.scores)
    assert [point.share for point in part.by_quantile] == exactly(TENTHS[1::2])
    for fifth, point in enumerate(part.by_quantile):
        band = np.floor(5 * priority) == fifth
        assert point.estimate.value == exactly(mean_among(benefit, band))
        assert 0.9 < point.estimate.se / standard_error(benefit[band[0]]) < 1.5


def test_treating_a_share_gains_its_benefit_spread_over_everyone(pressure, priority):
    (part,), benefit = pressure.results.heterogeneity, benefit_of(pressure, pressure.scores)
    assert [point.share for point in part.gain_by_share] == exactly(TENTHS)
    for point in part.gain_by_share:
        assert_interval(point.estimate, (priority > 1 - point.share) * benefit)


def test_every_kind_of_trial_recovers_the_true_curves(run):
    for arm, part in enumerate(run.results.heterogeneity, 1):
        ranked = np.sort(benefit_of(run, run.truth, arm))[::-1]
        top = np.array([ranked[: round(share * len(ranked))].mean() for share in TENTHS])
        expected = [
            *(top - ranked.mean())[:-1],
            *(TENTHS * (top - run.burden[arm])),
            *ranked[::-1].reshape(5, -1).mean(axis=1),
        ]
        points = [*part.toc[:-1], *part.gain_by_share, *part.by_quantile]
        for point, truth in zip(points, expected, strict=True):
            assert point.estimate.value == pytest.approx(truth, abs=3 * point.estimate.se)
        assert part.autoc.lower > 0
        everyone = benefit_of(run, run.scores, arm).mean() - run.burden[arm]
        assert part.gain_by_share[-1].estimate.value == exactly(everyone)


def test_strong_heterogeneity_has_a_small_p_value(run):
    assert 0 <= run.results.heterogeneity_test.p_value < 0.01


def members(column, level):
    """The patients whom a subgroup's label describes."""
    if level == "Missing":
        return column.isna()
    if level[0] not in "≤>":
        return column.astype(str) == level
    cut = float(level[2:].replace("−", "-"))
    assert np.mean(column.dropna() <= cut) == pytest.approx(0.5, abs=0.03)
    return column <= cut if level[0] == "≤" else column > cut


def test_a_subgroup_has_the_mean_benefit_of_the_patients_it_names(run):
    for arm, part in enumerate(run.results.heterogeneity, 1):
        benefit = benefit_of(run, run.scores, arm)
        for subgroup in part.subgroups:
            rows = members(run.data[subgroup.covariate], subgroup.level)
            assert subgroup.n == rows.sum()
            assert_interval(subgroup.benefit, benefit[rows], widest=1.25)
        for name in run.study["covariates"]:
            assert sum(own.n for own in part.subgroups if own.covariate == name) == len(run.data)


def test_the_old_benefit_more_than_the_young_where_lower_is_better(pressure):
    by_age = [own.benefit for own in pressure.results.heterogeneity[0].subgroups if own.covariate == "age"]
    truth = benefit_of(pressure, pressure.truth)
    old = pressure.data.age > pressure.data.age.median()
    assert values_of(by_age) == pytest.approx([truth[~old].mean(), truth[old].mean()], abs=0.8)


def test_where_one_arm_suits_all_the_patients_are_still_ranked_by_benefit():
    # z drives the outcome on both arms, and x alone the benefit.
    study = trials.study_of(trials.HIGHER, ["x", "z"], "mild-tuned")
    data = trials.linear(lambda x: 10 + x)
    results = reportgen.analyze(study, data, jobs=1)
    assert results.rules["mild-tuned"].single_arm_folds == 5
    fifths = np.sort(10 + data.x).reshape(5, -1).mean(axis=1)
    found = values_of(point.estimate for point in results.heterogeneity[0].by_quantile)
    assert found == pytest.approx(fifths, abs=0.5)
