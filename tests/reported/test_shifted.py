"""Training on mostly healthier patients, and validating on mostly sicker ones."""

import numpy as np
import pytest

import reportgen
from tests.reported import trials
from tests.reported.by_hand import exactly

REPEATS = 30


@pytest.fixture(scope="module", params=["below", "above"])
def design(request):
    """The trial, who is healthier, and the results. The outcome steps by 20 at the median of z."""
    data = trials.linear(lambda x: 1 + 3 * x)
    step = 20.0 * (data.z > data.z.median())
    data = data.assign(**{name: data[name] + step for name in ("y", "truth: old", "truth: new")})
    shift = {"covariate": "z", "healthier": request.param, "repeats": REPEATS}
    study = trials.study_of(trials.HIGHER, ["x", "z"], validation={"shift": shift})
    healthier = (step == 0) if request.param == "below" else (step > 0)
    return data, healthier, reportgen.analyze(study, data, jobs=1).shifted


def test_two_fifths_train_and_two_thirds_of_them_are_healthier(design):
    data, _, shifted = design
    assert (shifted.covariate, shifted.repeats) == ("z", REPEATS)
    assert shifted.median == exactly(data.z.median())
    assert (shifted.n_training, shifted.n_validation) == (240, 360)
    assert (shifted.healthier_in_training, shifted.healthier_in_validation) == exactly((160 / 240, 140 / 360))


def test_a_value_is_the_mean_outcome_in_a_sicker_mix(design):
    data, healthier, shifted = design
    chance_of_validating = np.where(healthier, 140 / 300, 220 / 300)
    best = np.where(data["truth: new"] > data["truth: old"], "new", "old")
    for row, advice in zip(shifted.rows, (best, "old", "new"), strict=True):
        followed = data.arm == advice
        y, chance = data.y[followed], chance_of_validating[followed]
        mean = np.average(y, weights=chance)
        assert row.value == pytest.approx(mean, abs=0.35)
        # Drawing each half's share exactly removes some of the spread that independent draws would have.
        independent = np.sqrt(np.sum(chance * (1 - chance) * (y - mean) ** 2)) / chance.sum()
        assert 0.55 * independent < row.split_sd < independent
