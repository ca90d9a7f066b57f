"""Outcomes by the arm that was recommended out of fold."""

import numpy as np
import pytest

import reportgen
from tests.reported import trials
from tests.reported.by_hand import exactly, kaplan_meier, restricted_mean, standard_error


def commonest_advice(run):
    """With two repeats, the first breaks every tie."""
    advice = run.advice()
    return advice[0] if len(advice) == 2 else np.median(advice, axis=0).astype(int)


def assignment_weights(run):
    return len(run.data) / np.bincount(run.received)[run.received]


def accordance(run):
    followed = commonest_advice(run) == run.received
    return zip(run.results.out_of_fold.accordance, (followed, ~followed), strict=True)


def assert_sample(sample, run, rows):
    own, weights = run.data[rows], assignment_weights(run)[rows]
    assert sample.n == len(own)
    if "time" in own:
        curve = kaplan_meier(own.time, own.died, weights)
        assert sample.mean == exactly(restricted_mean(curve, trials.HORIZON))
        assert sample.curve.survival[1:] == exactly(curve.asof(sample.curve.time[1:]).tolist())
        assert sample.median.value == min(curve.index[curve < 0.5], default=None)
        assert (sample.events, sample.at_risk_at_horizon) == (own.died.sum(), sum(own.time >= trials.HORIZON))
    else:
        assert sample.mean == exactly(np.average(own.y, weights=weights))
        assert sample.events == (own.y.sum() if own.y.nunique() == 2 else None)


def test_accordance_is_weighted_for_assignment(run):
    assert run.results.out_of_fold.rule == run.primary
    for sample, rows in accordance(run):
        assert_sample(sample, run, rows)
        assert sample.upper - sample.lower == pytest.approx(2 * 1.96 * sample.se, rel=0.02)


def test_each_recommended_group_is_described_by_the_arm_received(run):
    advice, groups = commonest_advice(run), run.results.out_of_fold.groups
    assert [(group.recommended, group.n) for group in groups] == list(
        zip(run.arms, np.bincount(advice), strict=True)
    )
    for recommended, group in enumerate(groups):
        for arm, sample in enumerate(group.by_arm):
            rows = (advice == recommended) & (run.received == arm)
            assert_sample(sample, run, rows)
            if "y" in run.data:
                assert sample.se == pytest.approx(standard_error(run.data.y[rows]), rel=0.015)


@pytest.mark.parametrize("name", ["pressure", "relapse"])
def test_a_weighted_mean_has_the_sandwich_error(name, request):
    run = request.getfixturevalue(name)
    for sample, rows in accordance(run):
        weights = assignment_weights(run)[rows]
        sandwich = np.linalg.norm(weights * (run.data.y[rows] - sample.mean)) / weights.sum()
        assert sample.se == pytest.approx(sandwich, rel=0.003)


def test_a_weighted_restricted_mean_has_about_the_bootstraps_error(survival):
    sample, rows = next(accordance(survival))
    own = survival.data.assign(weight=assignment_weights(survival))[rows]
    draws = (own.sample(frac=1, replace=True, random_state=seed) for seed in range(200))
    means = [restricted_mean(kaplan_meier(d.time, d.died, d.weight), trials.HORIZON) for d in draws]
    assert sample.se == pytest.approx(np.std(means), rel=0.12)


def test_a_primary_rule_that_divides_nobody_gives_way_to_one_that_does():
    study = trials.study_of(trials.HIGHER, ["x", "z"], "mild-tuned", ["q-learning"])
    out_of_fold = reportgen.analyze(study, trials.linear(lambda x: 0.1 * x + 0.2, seed=1), jobs=1).out_of_fold
    assert (out_of_fold.rule, len(out_of_fold.groups)) == ("q-learning", 2)
