"""The sparse rule's path, and its points card applied by hand."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.reported import trials
from tests.reported.by_hand import assert_interval, exactly, least_squares, under


@pytest.fixture(scope="module")
def sparse(publish):
    """Age modifies the benefit most, then stage and the marker. Weight and smoking do not."""
    data, study = trials.pressure()
    study = trials.changed(study, "rules", primary="mild-sparse", compare=[], max_covariates=4, min_benefit=1)
    return publish(data, trials.changed(study, "validation", folds=2, repeats=1))


def points(item, data):
    """As a clinician reads the card: a band is a level, `<a`, `a to <b` or `≥b`."""
    column = data[item.label.split(" (")[0]]
    if column.name == "stage":
        return column.map({band.label: band.points for band in item.bands})
    starts = [float(re.match(r"≥?(\S+)", band.label)[1]) for band in item.bands[1:]]
    ends = [float(band.label.split("<")[1]) for band in item.bands[:-1]]
    assert starts == ends
    return np.array([band.points for band in item.bands])[np.digitize(column, starts)]


def card_advice(card, data):
    return np.asarray(sum(points(item, data) for item in card.items) >= card.threshold, int)


def test_the_modifiers_enter_first_and_only_they_are_kept(sparse):
    found = sparse.results.sparse
    assert [step.n_covariates for step in found.steps] == [1, 2, 3, 4]
    assert found.steps[0].added == "age"
    assert {step.added for step in found.steps[:3]} == set(found.chosen) == {"age", "stage", "marker"}


def test_each_step_gains_what_its_covariates_can(sparse):
    data, steps = sparse.data, sparse.results.sparse.steps
    net = sparse.sign * np.diff(sparse.truth)[:, 0] - 1
    columns = pd.DataFrame({"age": data.age, "stage": data.stage == "III", "marker": np.log(data.marker)})
    for size, step in enumerate(steps[:3], 1):
        known = columns[[earlier.added for earlier in steps[:size]]].to_numpy(float)
        intercept, *slopes = least_squares(known, net)
        advice = (intercept + known @ slopes > 0).astype(int)
        assert step.gain.value == pytest.approx(sparse.gains(advice).mean(), abs=0.08)
        assert step.value == pytest.approx(under(advice, sparse.scores).mean(), abs=0.15)


def test_the_first_step_is_the_rule_limited_to_one_covariate(sparse, publish):
    single = publish(sparse.data, trials.changed(sparse.study, "rules", max_covariates=1))
    step = sparse.results.sparse.steps[0]
    assert step.value == exactly(under(single.advice(), sparse.scores).mean())
    assert_interval(step.gain, sparse.gains(single.advice()))


def test_the_card_agrees_with_the_rule_as_often_as_it_says(sparse):
    card = sparse.results.sparse.card
    exact = sparse.codes(sparse.rules["mild-sparse"].recommend(sparse.data))
    assert card.arm == "new"
    assert card.agreement == exactly(np.mean(card_advice(card, sparse.data) == exact))
    assert card.agreement > 0.95
    for moved in (card.threshold - 1, card.threshold + 1):
        other = card_advice(card.model_copy(update={"threshold": moved}), sparse.data)
        assert np.mean(other == exact) < card.agreement


def test_the_points_follow_the_true_effects(sparse):
    age, stage, marker = ([band.points for band in item.bands] for item in sparse.results.sparse.card.items)
    assert (age[0], age[-1], len(age)) == (0, 10, 6)
    assert age == sorted(age)
    assert marker == sorted(marker, reverse=True)
    assert marker[0] > marker[-1] == 0
    assert stage[:2] == [0, 0] < [stage[2]]


def test_the_cost_of_rounding_is_held_out(sparse):
    (folds,), by_card = sparse.folds, np.empty(len(sparse.data), int)
    for fold in (1, 2):
        card = reportgen.analyze(sparse.study, sparse.data[folds != fold], jobs=1).sparse.card
        by_card[folds == fold] = card_advice(card, sparse.data[folds == fold])
    lost = under(sparse.advice(), sparse.net) - under(by_card, sparse.net)
    assert_interval(sparse.results.sparse.card.rounding_cost, lost)
