"""Secondary endpoints, and the utility that their weights make."""

import numpy as np
import pytest
from scipy.stats import norm

import reportgen
from reportgen.report.pdf import lay_out
from tests.report.helpers import changed, composed, words_of
from tests.report.test_pdf import spills
from tests.reported import trials
from tests.reported.by_hand import exactly, kaplan_meier, restricted_mean, under
from tests.reported.test_committee import QUICK, analyse

BLEED = {"type": "binary", "label": "Bleeding", "event": {"bled": 1}, "better": "lower"}


def with_bleeding():
    """The new arm gains 1 for everyone, and raises the risk of a bleed from 5% to 65% where x is above zero."""
    rng, data = np.random.RandomState(12), trials.linear(lambda x: 1, n=2000, noise=0.5)
    data["risk"] = 0.05 + 0.6 * (data.x > 0)
    data["bled"] = rng.binomial(1, np.where(data.arm == "new", data.risk, 0.05))
    data["days"] = rng.exponential(np.where(data.arm == "new", 20, 10)).round() + 1
    return data.assign(left=rng.binomial(1, 0.8, len(data)), pain=rng.normal(5 + data.z), never=0)


@pytest.fixture(scope="module")
def weighed(publish):
    secondary = {
        "pain": {"type": "continuous", "column": "pain", "better": "lower"},
        "bleed": BLEED | {"weight": 4},
        "stay": {"type": "survival", "time": "days", "unit": "days", "event": {"left": 1}, "horizon": 20},
    }
    subgroups = {f"x above {cut}": {"x": {"above": cut}} for cut in (-1, -0.5, 0, 0.5, 1)}
    study = trials.study_of(trials.HIGHER, ["x", "z"], secondary=secondary, subgroups=subgroups)
    return publish(with_bleeding(), study)


def test_each_endpoint_is_described_by_arm(weighed):
    found = weighed.results.secondary
    for index, arm in enumerate(weighed.arms):
        own = weighed.data[weighed.data.arm == arm]
        assert (found["bleed"].arms[index].n, found["bleed"].arms[index].events) == (1000, own.bled.sum())
        assert (found["pain"].arms[index].mean, found["pain"].arms[index].se) == exactly(
            (own.pain.mean(), own.pain.sem())
        )
        assert found["stay"].arms[index].mean == exactly(
            restricted_mean(kaplan_meier(own.days, own.left), 20)
        )


def near(estimate, truth):
    return estimate.value == pytest.approx(truth, abs=3 * estimate.se)


def test_an_endpoints_difference_and_values_are_near_the_truth(weighed):
    bleed, risks = weighed.results.secondary["bleed"], np.column_stack([[0.05] * 2000, weighed.data.risk])
    assert near(bleed.overall.contrasts[0].adjusted_difference, 0.3)
    assert near(bleed.single_arms[0], 0.05)
    assert near(bleed.single_arms[1], 0.35)
    assert near(bleed.rules["q-learning"], under(weighed.advice()[0], risks).mean())
    assert bleed.rules["q-learning"].upper < 0.15


def test_the_rule_is_learned_and_judged_on_the_utility(weighed):
    results, benefit = weighed.results, 1 - 4 * (weighed.data.risk - 0.05)
    assert np.mean(weighed.advice()[0] == (benefit > 0)) > 0.9
    assert near(results.utility.differences[0], benefit.mean())
    assert near(results.rules["q-learning"].gain, (weighed.advice()[0] * benefit).mean())
    assert 0.5 < results.verdict.ceiling < 0.75
    assert (results.advice.code, results.utility.leading_arm, results.overall.leading_arm) == (
        "rule",
        "old",
        "new",
    )


def test_the_advice_moves_with_the_weight(weighed):
    bleed = weighed.results.secondary["bleed"]
    assert [own.weight for own in bleed.by_weight] == [0, 2, 4, 8, 16]
    assert [own.advice.code for own in bleed.by_weight][::2] == ["arm", "rule", "rule"]
    assert [own.leading_arm for own in bleed.by_weight] == ["new", "new", "old", "old", "old"]
    assert bleed.by_weight[2].gain.value == exactly(weighed.results.verdict.gain)
    treated, harm = weighed.advice()[0], weighed.data.risk - 0.05
    for own in bleed.by_weight:
        benefit = 1 - own.weight * harm
        assert near(own.gain, (treated * benefit).mean() - max(benefit.mean(), 0))
        # Least squares fits the step with a line, whose root is the rule's cut.
        slope = own.weight * 0.6 * norm.pdf(0)
        assert own.shares[1] == pytest.approx(norm.cdf((1 - 0.3 * own.weight) / max(slope, 1e-9)), abs=0.06)
    gain = weighed.results.overall.contrasts[0].adjusted_difference.value
    assert bleed.break_even_weight == exactly(gain / bleed.overall.contrasts[0].adjusted_difference.value)


def test_the_brief_says_at_which_weights_the_advice_changes(weighed):
    text = words_of(weighed.results, "secondary")
    assert "“new” for everyone at weights of 0 to 2; the rule at 4 to 16." in text


def test_without_a_weight_an_endpoint_changes_nothing_and_page_one_says_so(weighed):
    study = trials.study_of(trials.HIGHER, ["x", "z"], rules={"min_benefit": 0.5})
    alone = reportgen.analyze(study, weighed.data, jobs=1)
    helped = {"bleed": BLEED | {"better": "higher"}}
    described = reportgen.analyze(study | {"secondary": helped}, weighed.data, jobs=1)
    assert (described.verdict, described.advice, described.utility) == (alone.verdict, alone.advice, None)
    assert described.secondary["bleed"].overall.supported_arm == "new"  # no burden in another's units
    assert "Judged on “y” alone" in words_of(described)
    assert "Judged on “y”, weighed with “Bleeding”, these" in words_of(weighed.results)


def test_a_harm_that_never_happened_is_reported(weighed):
    data = weighed.data.assign(bled=0)
    harm = BLEED | {"no_event": {"bled": 0}, "weight": 1}
    results = reportgen.analyze(
        trials.study_of(trials.HIGHER, ["x", "z"], secondary={"bleed": harm}), data, jobs=1
    )
    assert [arm.events for arm in results.secondary["bleed"].arms] == [0, 0]
    found = results.secondary["bleed"].overall.contrasts[0].adjusted_difference
    assert (found.value, found.lower, found.upper) == (0, None, None)
    assert results.advice.arm == "new"
    table = next(own for own in composed(results)[0].tables if own.key == "secondary")
    assert [cell.split()[0] for cell in table.rows[1].cells[1:]] == ["0/1,000"] * 2


def test_the_brief_keeps_to_four_pages_with_a_rule_endpoints_and_subgroups(weighed):
    html = composed(changed(weighed.results, study__report__edition="brief"), "print")[1]
    assert len(lay_out(html).pages) <= 4
    assert spills(html) == []


def test_heparin_against_bleeding_in_ist(shared_data):
    results = analyse(
        "ist",
        shared_data,
        treatment={"column": "RXHEP", "control": "N", "experimental": ["L", "M", "H"]},
        covariates=["AGE", "RSBP"],
        groups=None,
        value_labels={},
        missing={},
        outcome={"event": [{"ISC14": 1}, {"NK14": 1}]},
        secondary={"bleeding": {"type": "binary", "event": {"H14": 1}, "better": "lower", "weight": 2}},
    )
    assert [(arm.n, arm.events) for arm in results.arms] == [(9718, 370), (9717, 283)]
    bleeding = results.secondary["bleeding"]
    assert [arm.events for arm in bleeding.arms] == [41, 120]
    assert bleeding.break_even_weight == pytest.approx((370 - 283) / (120 - 41), rel=0.03)
    assert [own.advice.arm for own in bleeding.by_weight][::2] == [results.arms[1].label, "N", "N"]


def test_the_cdisc_pilots_adverse_events(shared_data):
    folder = shared_data / "cdisc_pilot"
    events = {"type": "binary", "file": folder / "adae.csv", "event": {"TRTEMFL": "Y"}, "better": "lower"}
    study = QUICK | {
        "data": folder / "adsl.csv",
        "id": "USUBJID",
        "treatment": {"column": "TRT01P", "arms": ["Placebo", "Xanomeline Low Dose", "Xanomeline High Dose"]},
        "outcome": {"type": "binary", "event": {"COMP24FL": "Y"}, "better": "higher"},
        "covariates": ["AGE", "SEX"],
        "secondary": {"any event": events},
    }
    arms = reportgen.analyze(study).secondary["any event"].arms
    assert [(arm.events, arm.n) for arm in arms] == [(65, 86), (77, 84), (76, 84)]
