"""Against R 4.5 (survival 3.8, cmprsk 2.2), on 60 made-up patients with heavy ties and two kinds of event."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.numerics.gray import gray_p_value
from reportgen.numerics.hazard_ratio import fit_hazard_ratio
from reportgen.numerics.incidence import Histories, Incidence
from reportgen.numerics.newton import UnsolvedError, maximise

NUMBER = np.arange(1, 61)
TIME = (NUMBER * 7 % 23 + 1 + 3 * (NUMBER % 2) * (NUMBER % 5 == 0)).astype(float)
CAUSE, ARM, SITE = (NUMBER**2 + NUMBER // 4) % 3, NUMBER % 2, NUMBER // 7 % 3
WEIGHT, CLUSTER = 1 + NUMBER % 4 / 2, (NUMBER - 1) // 5
EVEN = np.ones(60)


def histories(weight=EVEN):
    return Histories(NUMBER - 1, np.full(60, -np.inf), TIME, CAUSE == 1, CAUSE == 2, weight)


def cut_at(time, whole):
    """The same follow-up, in two spells for those who pass the time."""
    on = whole.stop > time
    first = (
        whole.patient,
        whole.start,
        np.minimum(whole.stop, time),
        whole.event & ~on,
        whole.competing & ~on,
    )
    second = (whole.patient, np.full(60, time), whole.stop, whole.event, whole.competing)
    return Histories(
        *(np.append(a, b[on]) for a, b in zip((*first, whole.weight), (*second, whole.weight), strict=True))
    )


def test_time_lost_and_incidence_are_survfits():
    incidence = Incidence(histories())
    for (value, influence), expected in (
        (incidence.area(15), (0.9730016234, 0.3523108059)),
        (incidence.at(10), (0.09268417984, 0.03949995062)),
    ):
        assert (value, np.linalg.norm(influence)) == pytest.approx(expected)


@given(st.integers(0, 59), st.floats(1, 20))
def test_an_influence_is_the_derivative_by_the_patients_weight(patient, cut):
    value, influence = Incidence(cut_at(cut, histories(WEIGHT))).area(15)
    nudged = Incidence(histories(WEIGHT * (1 + 1e-6 * (patient + 1 == NUMBER)))).area(15)[0]
    assert (nudged - value) / 1e-6 == pytest.approx(influence[patient], abs=1e-6)


@pytest.mark.parametrize(
    ("sample", "cause", "expected"),
    [(ARM, 1, 0.02436353977), (ARM, 2, 0.02412168826), (NUMBER // 2 % 3, 1, 0.01295728376)],
)
def test_grays_test_is_cmprsks(sample, cause, expected):
    assert gray_p_value(TIME, cause == CAUSE, 3 - cause == CAUSE, sample) == pytest.approx(expected)


def test_the_hazard_ratio_and_its_check_are_coxphs():
    fit = fit_hazard_ratio(histories(), ARM > 0, 0 * ARM)
    assert (fit.log_ratio, fit.se, fit.proportional_p_value) == pytest.approx(
        (-0.9911248547, 0.5531900179, 0.5011762102)
    )


@pytest.mark.parametrize("cut", [9.0, 100.0])
def test_weights_strata_and_clusters_are_coxphs_however_follow_up_is_cut(cut):
    spells = cut_at(cut, histories(WEIGHT))
    fit = fit_hazard_ratio(spells, ARM[spells.patient] > 0, SITE[spells.patient])
    robust = np.linalg.norm(np.bincount(CLUSTER, fit.influence))
    assert (fit.log_ratio, robust) == pytest.approx((-1.767079177, 0.524008781))


def test_an_infinite_hazard_ratio_is_not_a_number():
    with pytest.raises(UnsolvedError):
        fit_hazard_ratio(histories(), CAUSE == 1, 0 * ARM)


@pytest.mark.parametrize("information", [0.0, 1e6])
def test_a_fit_that_does_not_converge_has_no_coefficients(information):
    def unbounded(beta):
        return float(beta[0]), lambda: (np.array([1e3]), np.array([[information]]))

    with pytest.raises(UnsolvedError):
        _ = maximise(unbounded, np.zeros(1)).coefficients
