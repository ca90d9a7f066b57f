"""Each centre's model, the maximin direction, and leaving a centre out, from least squares and plane geometry."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import sqrtm

import reportgen
from tests.reported import trials
from tests.reported.by_hand import (
    Z,
    assert_interval,
    exactly,
    least_squares,
    standard_error,
    under,
    values_of,
)

TERMS = ["x", "z"]
# Each centre's patients in each arm, and the direction in which its benefit rises
CENTRES = {"east": (150, 150, 0), "north": (100, 200, 40), "south": (220, 140, 80), "west": (120, 120, 25)}
BURDEN = 0.25


@pytest.fixture(scope="module")
def centres(publish):
    """Lower is better. The terms are correlated and in unlike units, and the new arm leads in every centre."""
    rng, tables = np.random.RandomState(8), []
    for number, (site, (old, new, degrees)) in enumerate(CENTRES.items()):
        u, v = rng.normal(size=(2, old + new))
        table = pd.DataFrame({"site": site, "arm": trials.allocate(rng, old=old, new=new)})
        table = table.assign(x=50 + 10 * u + number, z=v + 0.5 * u)
        benefit = 1 + 0.1 * number + 2 * (u * np.cos(np.radians(degrees)) + v * np.sin(np.radians(degrees)))
        tables.append(trials.with_truth(table, old=20 + v, new=20 + v - benefit))
    data = trials.measured(pd.concat(tables, ignore_index=True), rng, noise=1)
    study = trials.study_of(
        trials.LOWER, TERMS, "maximin", ["pooled", "average"], {"min_benefit": BURDEN}, groups="site"
    )
    return publish(data, study)


def standardised(rows, data):
    return ((rows[TERMS] - data[TERMS].mean()) / data[TERMS].std(ddof=0)).to_numpy()


def by_centre(data):
    return [own for _, own in data.groupby("site")]


def arm_fits(own, data):
    """(2, 3): each arm's intercept and slopes on the standardised terms."""
    z = standardised(own, data)
    return np.array([least_squares(z[own.arm == arm], own.y[own.arm == arm]) for arm in ("old", "new")])


def benefit_model(own, data):
    old, new = arm_fits(own, data)
    return old - new


def design_of(own, data):
    return np.column_stack([np.ones(len(own)), standardised(own, data)])


def hc3_errors(own, data):
    variances = 0
    for _, arm in own.groupby("arm"):
        design = design_of(arm, data)
        solver = np.linalg.pinv(design)
        hat = design @ solver
        variances += solver**2 @ ((arm.y - hat @ arm.y) / (1 - np.diag(hat))) ** 2
    return np.sqrt(variances)


def pooled_model(data):
    """A-learning's equations for all centres at once, each with its own allocation."""
    design, treated = design_of(data, data), (data.arm == "new").astype(float)
    surprise = treated - treated.groupby(data.site).transform("mean")
    instruments = np.hstack([design, design * surprise.to_numpy()[:, None]])
    regressors = np.hstack([design, design * treated.to_numpy()[:, None]])
    return -np.linalg.solve(instruments.T @ regressors, instruments.T @ data.y)[3:]


def within_root(data):
    """The square root of the terms' covariance within centres, under which angles are measured."""
    scatter = sum(len(own) * np.cov(standardised(own, data).T, ddof=0) for own in by_centre(data))
    return sqrtm(scatter / len(data))


def bearing(slopes, data):
    x, y = within_root(data) @ slopes
    return np.arctan2(y, x)


def bearings(data):
    return np.array([bearing(benefit_model(own, data)[1:], data) for own in by_centre(data)])


def bisector(data):
    """In a plane, the maximin direction halves the angle between the two outermost centres."""
    return (bearings(data).min() + bearings(data).max()) / 2


def test_each_centre_is_counted(centres):
    groups = centres.results.groups
    assert [(row.label, row.n, row.by_arm) for row in groups.groups] == [
        (site, old + new, [old, new]) for site, (old, new, _) in CENTRES.items()
    ]
    assert [model.n for model in groups.models] == groups.leave_one_out.sizes == [300, 300, 360, 240]
    assert (groups.pooled_model.n, groups.leave_one_out.refits) == (1200, 4)


def test_a_centres_model_is_least_squares_with_hc3_errors_and_t_intervals(centres):
    data = centres.data
    for model, own in zip(centres.results.groups.models, by_centre(data), strict=True):
        estimates = [model.intercept, *model.slopes]
        assert values_of(estimates) == exactly(benefit_model(own, data))
        assert [estimate.se for estimate in estimates] == pytest.approx(hc3_errors(own, data), rel=0.015)
        for estimate in [*estimates, *model.original_slopes]:
            limits = stats.t.interval(0.95, len(own) - 6, estimate.value, estimate.se)
            assert (estimate.lower, estimate.upper) == exactly(limits)
        for per_sd, per_unit, sd in zip(
            model.slopes, model.original_slopes, data[TERMS].std(ddof=0), strict=True
        ):
            assert (per_unit.value, per_unit.se) == exactly((per_sd.value / sd, per_sd.se / sd))


def test_a_centres_p_value_is_the_robust_score_test_of_its_slopes(centres):
    for model, own in zip(centres.results.groups.models, by_centre(centres.data), strict=True):
        z, treated = standardised(own, centres.data), (own.arm == "new").to_numpy()
        null = np.column_stack([np.ones(len(own)), z, treated])
        residuals = np.eye(len(own)) - null @ np.linalg.pinv(null)
        scores = (residuals @ (z * treated[:, None])) * (residuals @ own.y)[:, None]
        statistic = scores.sum(axis=0) @ np.linalg.solve(scores.T @ scores, scores.sum(axis=0))
        assert np.log(model.p_value) == pytest.approx(stats.chi2.logsf(statistic, 2))


def test_the_pooled_model_solves_the_equations_of_all_centres(centres):
    model = centres.results.groups.pooled_model
    estimates = [model.intercept, *model.slopes]
    assert values_of(estimates) == exactly(pooled_model(centres.data))
    assert [estimate.se for estimate in estimates] == pytest.approx(
        hc3_errors(centres.data, centres.data), rel=0.1
    )


def test_the_pooled_and_average_rules_follow_their_models(centres):
    data = centres.data
    average = np.mean([benefit_model(own, data) for own in by_centre(data)], axis=0)
    for name, model in (("pooled", pooled_model(data)), ("average", average)):
        score = centres.rules[name].score(data).to_numpy()
        assert score == exactly(design_of(data, data) @ model - BURDEN)


def test_the_maximin_direction_bisects_the_outermost_centres(centres):
    data, maximin = centres.data, centres.results.groups.maximin
    slopes = np.linalg.solve(within_root(data), [np.cos(bisector(data)), np.sin(bisector(data))])
    direction = slopes / np.linalg.norm(slopes)
    assert values_of(term.asymptotic for term in maximin.direction) == pytest.approx(direction, abs=1e-6)
    assert maximin.worst_angle == pytest.approx(np.degrees(np.ptp(bearings(data))) / 2)
    assert (maximin.binding, maximin.conflict, maximin.within_noise) == (["east", "south"], False, False)
    treated = standardised(data, data) @ direction > maximin.threshold
    assert np.array_equal(centres.rules["maximin"].recommend(data) == "new", treated)


def test_the_directions_two_intervals_agree(centres):
    maximin = centres.results.groups.maximin
    assert (maximin.resamples, maximin.conflict_share) == (200, 0)
    for term in maximin.direction:
        value, se = term.asymptotic.value, term.asymptotic.se
        limits = (value - Z * se, value + Z * se)
        assert (term.asymptotic.lower, term.asymptotic.upper) == exactly(limits)
        assert (term.bootstrap.value, term.bootstrap.se) == (value, pytest.approx(se, rel=0.15))
        assert (term.bootstrap.lower, term.bootstrap.upper) == pytest.approx(limits, abs=0.5 * se)


def test_the_maximin_value_counts_each_centre_equally(centres):
    maximin, attained = centres.results.groups.maximin, []
    for own in by_centre(centres.data):
        received, advice = centres.codes(own.arm), centres.codes(centres.rules["maximin"].recommend(own))
        predicted = under(advice, design_of(own, centres.data) @ arm_fits(own, centres.data).T)
        weights = (advice == received) * len(own) / np.bincount(received)[received]
        attained.append(predicted + weights * (own.y - predicted))
    se = np.linalg.norm([standard_error(own) for own in attained]) / len(attained)
    assert maximin.value.value == exactly(np.mean([own.mean() for own in attained]))
    assert se < maximin.value.se < 1.03 * se
    assert maximin.value.upper - maximin.value.lower == exactly(2 * Z * maximin.value.se)
    # A rule with three free numbers can flatter itself only a little among 1,200 patients.
    assert 0 < maximin.optimism < se


def test_the_picture_turns_the_maximin_direction_to_the_x_axis(centres):
    data, picture = centres.data, centres.results.groups.picture
    average = np.mean([benefit_model(own, data) for own in by_centre(data)], axis=0)
    others = [bearing(model[1:], data) for model in (pooled_model(data), average)]
    # The first centre is drawn above the axis.
    angles = bisector(data) - np.array([*bearings(data), *others])
    drawn = [(arrow.x, arrow.y, arrow.angle) for arrow in [*picture.groups, *picture.others]]
    assert drawn == pytest.approx(np.c_[np.cos(angles), np.sin(angles), np.degrees(np.abs(angles))], abs=1e-4)
    assert (picture.maximin.x, picture.maximin.y, picture.share_shown) == exactly((1, 0, 1))


def test_with_three_terms_the_picture_says_how_much_it_shows():
    # The benefit rises along another axis in each centre. A plane through their diagonal holds two thirds.
    rng, n = np.random.RandomState(9), 900
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    data = data.assign(site=np.resize(["a", "b", "c"], n), arm=trials.allocate(rng, old=n // 2, new=n // 2))
    benefit = under(np.resize([0, 1, 2], n), data[["a", "b", "c"]].to_numpy())
    data = trials.measured(trials.with_truth(data, old=0.0, new=benefit), rng, noise=0.1)
    study = trials.study_of(trials.HIGHER, ["a", "b", "c"], "maximin", groups="site")
    groups = reportgen.analyze(study, data, jobs=1).groups
    assert groups.picture.share_shown == pytest.approx(2 / 3, abs=0.04)
    assert groups.maximin.worst_angle == pytest.approx(np.degrees(np.arccos(3**-0.5)), abs=2)


@pytest.fixture(scope="module")
def left_out(centres):
    """Each policy's advice, where a rule is fitted to the other centres."""
    data = centres.data
    advice = {name: np.empty(len(data), int) for name in centres.rules}
    for own in by_centre(data):
        for name, rule in reportgen.fit(centres.study, data.drop(own.index), jobs=1).items():
            advice[name][own.index] = centres.codes(rule.recommend(own))
    return [*advice.values(), np.zeros(len(data), int), np.ones(len(data), int)]


def test_a_left_out_centre_is_valued_by_its_own_scores(centres, left_out):
    data = centres.data
    for policy, advice in zip(centres.results.groups.leave_one_out.policies, left_out, strict=True):
        for cell, own in zip(policy.cells, by_centre(data), strict=True):
            assert_interval(cell.value, under(advice, centres.scores)[own.index], widest=1.01)
            gains = (under(advice, centres.net) - centres.net[:, 1])[own.index]
            if gains.any():
                assert_interval(cell.gain, gains, widest=1.01)
            else:
                assert cell.gain.value == 0
            own_advice = design_of(own, data) @ benefit_model(own, data) > BURDEN
            assert cell.agreement == exactly(np.mean(advice[own.index] == own_advice))


def test_the_summary_over_centres_is_their_plain_mean_and_their_worst(centres):
    for policy in centres.results.groups.leave_one_out.policies:
        cells = np.array([(cell.value.value, cell.gain.value, cell.agreement) for cell in policy.cells])
        assert (policy.mean_value, policy.mean_gain, policy.mean_agreement) == exactly(cells.mean(axis=0))
        worst = np.argmin(cells[:, 1])
        assert policy.worst_group == list(CENTRES)[worst]
        assert (policy.worst_value, policy.worst_gain) == exactly(cells[worst, :2])
        assert policy.worst_agreement == cells[:, 2].min()
