"""The baseline table, each arm's outcome, and the arms against control. R's figures are from `survival`."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import reportgen
from tests.reported import trials
from tests.reported.by_hand import Z, assert_interval, exactly, kaplan_meier, standard_error, values_of


def interval(estimate):
    return estimate.lower, estimate.upper


def test_each_arm_is_counted(run):
    assert [arm.label for arm in run.results.arms] == run.arms
    assert [arm.n for arm in run.results.arms] == np.bincount(run.received).tolist()


def test_a_number_at_baseline_is_summarised_as_in_r(pressure):
    # mean(w), sd(w) and quantile(w, 1:3 / 4, type = 2), for each arm and then for all
    from_r = [
        (79.94431818, 12.60657253, 72.6, 80.1, 88.4),
        (80.29209486, 11.92383156, 72.2, 80.5, 87.8),
        (80.17285714, 12.15516302, 72.3, 80.5, 88.0),
    ]
    weight = pressure.results.baseline[0]
    assert [(cell.mean, cell.sd, *cell.quartiles) for cell in weight.numeric] == exactly(np.array(from_r))
    gaps = pressure.data.weight.isna()
    assert weight.missing == [*np.bincount(pressure.received, gaps), gaps.sum()]


def test_baseline_levels_are_counted_and_a_logged_number_keeps_its_units(pressure):
    rows, data = {row.name: row for row in pressure.results.baseline}, pressure.data
    for name in ("stage", "smoker"):
        assert rows[name].levels == {
            str(level): [*np.bincount(pressure.received[data[name] == level]), np.sum(data[name] == level)]
            for level in data[name].unique()
        }
    assert rows["marker"].numeric[-1].mean == exactly(data.marker.mean())


@pytest.mark.parametrize("name", ["pressure", "doses"])
def test_a_measurement_has_its_mean_quartiles_and_histogram(name, request):
    run = request.getfixturevalue(name)
    for arm in run.results.arms:
        y = np.sort(run.data.y[run.data.arm == arm.label])
        mean, se = y.mean(), standard_error(y)
        assert (arm.mean, arm.se, arm.lower, arm.upper) == exactly((mean, se, mean - Z * se, mean + Z * se))
        assert arm.events is None
        # Each arm's size is a multiple of four, so a quartile lies midway between two patients.
        after = np.arange(1, 4) * len(y) // 4
        assert arm.distribution.quartiles == exactly(tuple((y[after - 1] + y[after]) / 2))
        assert arm.distribution.sd == exactly(y.std(ddof=1))
        edges = arm.distribution.edges
        assert arm.distribution.counts == np.histogram(y.clip(edges[0], edges[-1]), edges)[0].tolist()
        assert edges == run.results.arms[0].distribution.edges
        assert np.count_nonzero(arm.distribution.counts) >= 5


@pytest.mark.parametrize("name", ["pressure", "doses"])
def test_a_difference_in_means_has_walds_interval_and_test(name, request):
    run = request.getfixturevalue(name)
    assert [contrast.arm for contrast in run.results.overall.contrasts] == run.arms[1:]
    for arm, contrast in enumerate(run.results.overall.contrasts, 1):
        own, control = run.data.y[run.received == arm], run.data.y[run.received == 0]
        gap, se = own.mean() - control.mean(), np.hypot(standard_error(own), standard_error(control))
        assert (contrast.difference.value, contrast.difference.se) == exactly((gap, se))
        assert interval(contrast.difference) == exactly((gap - Z * se, gap + Z * se))
        assert np.log(contrast.p_value) == exactly(np.log(2 * norm.sf(abs(gap) / se)))


def test_proportions_match_rs_prop_test(relapse):
    old, new = relapse.results.arms
    assert (old.events, new.events) == (348, 138)
    assert (old.mean, new.mean) == exactly((348 / 700, 138 / 500))
    assert (old.se, new.se) == exactly((np.sqrt(348 * 352 / 700**3), np.sqrt(138 * 362 / 500**3)))
    # prop.test(..., correct = FALSE)
    assert interval(old) == exactly((0.4602204302, 0.5340964717))
    assert interval(new) == exactly((0.2386381329, 0.3167775716))
    (contrast,) = relapse.results.overall.contrasts
    assert np.log(contrast.p_value) == exactly(np.log(1.430375777e-14))
    # Newcombe (1998), method 10
    gap = new.mean - old.mean
    below = np.hypot(new.mean - new.lower, old.upper - old.mean)
    above = np.hypot(new.upper - new.mean, old.mean - old.lower)
    assert (contrast.difference.value, contrast.difference.se) == exactly((gap, np.hypot(old.se, new.se)))
    assert interval(contrast.difference) == exactly((gap - below, gap + above))


def test_restricted_means_and_medians_match_rs_survfit(survival):
    # summary(survfit(Surv(time, died) ~ arm, conf.type = "log-log"), rmean = 24)$table
    from_r = [(367, 11.32158707, 0.4115027282, 9, 8, 10.5), (295, 15.23240142, 0.4183005238, 18.5, 15, 22.5)]
    for arm, (events, mean, se, *median) in zip(survival.results.arms, from_r, strict=True):
        assert (arm.events, arm.mean, arm.se) == exactly((events, mean, se))
        assert interval(arm) == exactly((mean - Z * se, mean + Z * se))
        assert [arm.median.value, *interval(arm.median)] == median
        assert arm.at_risk_at_horizon == np.sum(survival.data.time[survival.data.arm == arm.label] >= 24)
    (contrast,) = survival.results.overall.contrasts
    gap, se = 15.23240142 - 11.32158707, np.hypot(0.4115027282, 0.4183005238)
    assert (contrast.difference.value, contrast.difference.se) == exactly((gap, se))
    assert interval(contrast.difference) == exactly((gap - Z * se, gap + Z * se))
    assert np.log(contrast.p_value) == exactly(np.log(2 * norm.sf(gap / se)))


def test_the_hazard_ratio_and_follow_up_match_r(survival):
    overall = survival.results.overall
    # coxph(Surv(time, died) ~ arm)
    ratio = overall.contrasts[0].hazard_ratio
    assert (ratio.value, *interval(ratio)) == pytest.approx((0.5294364409, 0.453609713, 0.6179385867))
    assert overall.hazard_ratio == ratio.value
    assert np.log(overall.contrasts[0].hazard_ratio_p_value) == pytest.approx(np.log(7.413856747e-16))
    # survfit(Surv(time, 1 - died) ~ 1, conf.type = "log-log")
    assert (overall.median_follow_up.value, *interval(overall.median_follow_up)) == (29.5, 26.5, 35.5)


def test_with_three_arms_a_hazard_ratio_comes_from_its_own_two():
    data, study = trials.survival()
    third = data[data.arm == "old"].assign(arm="same", z=lambda table: table.z + 1e-3)
    study = study | {"treatment": {"column": "arm", "arms": ["old", "new", "same"]}}
    study = trials.changed(study, "sensitivity", horizon=[], censoring=[])
    overall = reportgen.analyze(study, pd.concat([data, third], ignore_index=True), jobs=1).overall
    assert values_of(c.hazard_ratio for c in overall.contrasts) == pytest.approx([0.5294364409, 1], rel=1e-5)
    assert overall.hazard_ratio is None


def test_the_curves_and_their_bands_match_r(survival):
    # summary(survfit(...), times = c(6, 12, 24)): the estimate and its limits
    from_r = [
        [0.6301558123, 0.5829507281, 0.6735732732],
        [0.4097049597, 0.3620466589, 0.4567102758],
        [0.1929246033, 0.1538254791, 0.2354218206],
        [0.7277318480, 0.6868333285, 0.7642292726],
        [0.5929260830, 0.5471704007, 0.6356723457],
        [0.4358345203, 0.3867429699, 0.4838294382],
    ]
    found = []
    for curve in (arm.curve for arm in survival.results.arms):
        steps = np.searchsorted(curve.time, [6, 12, 24], side="right") - 1
        found += np.column_stack([curve.survival, curve.lower, curve.upper])[steps].tolist()
    assert found == exactly(np.array(from_r))


def test_every_step_and_the_risk_table_follow_from_the_times(survival):
    for arm in survival.results.arms:
        own, curve = survival.data[survival.data.arm == arm.label], arm.curve
        assert (curve.n, curve.time[0], curve.survival[0]) == (len(own), 0, 1)
        assert curve.survival[1:] == exactly(kaplan_meier(own.time, own.died).asof(curve.time[1:]).tolist())
        assert curve.ticks == exactly(curve.ticks[1] * np.arange(len(curve.ticks)))
        assert trials.HORIZON <= curve.ticks[-1] <= 2 * trials.HORIZON
        assert curve.at_risk == [np.sum(own.time >= tick) for tick in curve.ticks]
        assert curve.events == [np.sum(own.died[own.time < tick]) for tick in curve.ticks]
        assert curve.censored == [np.sum(1 - own.died[own.time < tick]) for tick in curve.ticks]


def test_a_curve_with_many_steps_is_thinned_without_moving():
    data, study = trials.survival()
    data["time"] -= np.random.RandomState(1).uniform(0, 0.4, len(data))
    study = trials.changed(study, "sensitivity", horizon=[], censoring=[])
    curve = reportgen.analyze(study, data, jobs=1).arms[0].curve
    old = data[data.arm == "old"]
    whole = kaplan_meier(old.time, old.died).loc[: curve.time[-1]]
    drawn = np.array(curve.survival)[np.searchsorted(curve.time, whole.index, side="right") - 1]
    assert len(curve.time) < 200 < old.died.sum()
    assert drawn == pytest.approx(whole.to_numpy(), abs=0.015)


def test_the_adjusted_difference_is_arm_less_control_whichever_is_better(run):
    for arm, contrast in enumerate(run.results.overall.contrasts, 1):
        adjusted = contrast.adjusted_difference
        assert_interval(adjusted, run.scores[:, arm] - run.scores[:, 0], widest=1.1)
        assert adjusted.value == pytest.approx(
            np.mean(run.truth[:, arm] - run.truth[:, 0]), abs=3 * adjusted.se
        )
        assert adjusted.se < contrast.difference.se


def test_the_leading_arm_is_the_best_after_the_burden(run):
    best = run.arms[np.argmax(run.sign * run.truth.mean(axis=0) - run.burden)]
    assert (run.results.overall.leading_arm, run.results.overall.supported_arm) == (best, best)


@pytest.mark.parametrize(("margin", "supported"), [(1.8, None), (2.1, "new"), (-1.8, None), (-2.1, "old")])
def test_an_arm_is_supported_once_its_interval_clears_the_burden(relapse, margin, supported):
    adjusted = relapse.results.overall.contrasts[0].adjusted_difference
    study = trials.changed(relapse.study, "rules", min_benefit=-adjusted.value - margin * adjusted.se)
    overall = reportgen.analyze(study, relapse.data, jobs=1).overall
    assert (overall.leading_arm, overall.supported_arm) == ("new" if margin > 0 else "old", supported)


def test_the_flow_of_patients_and_the_checks_count_the_file():
    data = trials.linear(lambda x: 1)
    data.loc[:9, "arm"] = "other"
    data.loc[10:16, "y"] = np.nan
    data.loc[15:19, "z"] = np.nan
    results = reportgen.analyze(trials.study_of(trials.HIGHER, ["x", "z"]), data, jobs=1)
    assert (results.checks.inputs[0].rows, results.patients.read, results.patients.analysed) == (
        600,
        600,
        590,
    )
    no_outcome = [np.sum(data.arm[10:17] == arm) for arm in ("old", "new")]
    assert [(step.n, step.by_arm) for step in results.checks.exclusions] == [(10, None)]
    assert [arm.missing for arm in results.arms] == no_outcome
    for check, missing in zip(results.checks.covariates, (0, 5), strict=True):
        analysed = data[check.name][10:]
        assert check.missing == missing
        # A range may be coarsened, so that it shows no patient's own value.
        assert (check.low, check.high) == pytest.approx((analysed.min(), analysed.max()), abs=1.5)
