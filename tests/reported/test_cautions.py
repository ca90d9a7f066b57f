"""The figures in cautions, and the thresholds at which they appear."""

import numpy as np
import pytest

import reportgen
from tests.reported import trials

STUDY = trials.study_of(trials.HIGHER, ["x", "z"])


def messages(data, code, study=STUDY):
    return [each.message for each in reportgen.analyze(study, data, jobs=1).cautions if each.code == code]


@pytest.mark.parametrize("name", ["pressure", "doses", "relapse"])
def test_a_sound_trial_has_no_caution(name, request):
    run = request.getfixturevalue(name)
    assert {each.code for each in run.results.cautions} <= {"missing-covariates"}


@pytest.mark.parametrize(("z", "warned"), [(3.4, False), (4.0, True)])
def test_an_imbalance_is_named_beyond_one_chance_in_a_thousand(z, warned):
    # Over two covariates and three kinds of test, that chance is reached at z = 3.77.
    data = trials.linear(lambda x: 1)
    within = data.x - data.groupby("arm").x.transform("mean")
    correlation = z / np.sqrt(len(data))
    side = np.where(data.arm == "new", 1, -1)
    data["x"] = correlation * side + np.sqrt(1 - correlation**2) * within / within.std(ddof=0)
    assert ["adjusts for all" in message for message in messages(data, "arm-imbalance")] == [True] * warned


def test_a_wild_values_share_of_the_variance_is_given():
    data = trials.linear(lambda x: 1)
    data.loc[0, "z"] = 30
    squares = (data.z - data.z.mean()) ** 2
    (message,) = messages(data, "extreme-value")
    assert f"{squares[0] / squares.sum():.0%} of the variance of z" in message
