"""The size of a confirming trial against closed forms, and stated rules in simulations."""

import numpy as np
import pytest
import yaml
from scipy.stats import norm

import reportgen
from reportgen.contracts.simulation import SimulationResults
from reportgen.errors import StudyError
from reportgen.execution import Execution
from reportgen.simulation import simulate
from tests.report.helpers import words_of
from tests.rules.trials import ABOVE_20, marker_trial, stated, study


def plans(table, rule=ABOVE_20, **keys):
    results = reportgen.analyze(study(stated(rule), **keys), table, jobs=1)
    return results, results.rules["protocol"].confirmation


def test_two_equal_leads_must_both_succeed():
    # Each lead rests on its own half of the patients, so the tests are independent. Its variance is 4σ²/2 + δ²/4.
    table = marker_trial(6000, effect=0.2)
    table["y"] -= (table.y - 0.03 * table.age).groupby(table.arm).transform("mean")  # the arms are level
    _, (estimated, worthwhile) = plans(table, worthwhile_gain=0.1)
    for power, n in ((0.8, worthwhile.n_80), (0.9, worthwhile.n_90)):
        assert n == pytest.approx(2.01 * (1.96 + norm.ppf(power**0.5)) ** 2 / 0.1**2, rel=0.06)
    assert estimated.n_80 == pytest.approx(worthwhile.n_80 * (0.1 / estimated.gain) ** 2, rel=0.02)


def test_one_close_rival_gives_the_textbook_size():
    table = marker_trial(3000, effect=0.3)
    table["y"] += 3 * ((table.arm == "new") & (table.marker > 20))
    results, (_, plan) = plans(table, worthwhile_gain=0.1)
    variance = 3000 * results.single_arms[1].primary_lead.se ** 2
    assert plan.n_90 == pytest.approx(variance * (1.96 + 1.2816) ** 2 / 0.1**2, abs=15)
    shown = results.to_frame("planned-sizes").iloc[1]
    assert (shown["80% power"], shown["90% power"]) == (plan.n_80, plan.n_90)


def test_no_size_is_given_for_a_gain_that_is_not_positive():
    _, (plan,) = plans(marker_trial(effect=-1))
    assert plan.gain < 0
    assert (plan.n_80, plan.n_90) == (None, None)


DESIGN = {
    "outcome": {"type": "continuous", "better": "higher", "sd": 1},
    "effect": 0,
    "covariates": {
        "marker": {"mean": 20, "sd": 4, "modifier": 1},
        "stage": {"levels": {"I": 0.5, "III": 0.5}},
    },
}


def simulated(folder, rules):
    plan = {"design": DESIGN, "sizes": 300, "replicates": 4, "rules": rules, "verdict": list(rules)}
    (folder / "plan.yaml").write_text(yaml.safe_dump(plan), encoding="utf-8")
    output = simulate(folder / "plan.yaml", formats=["html"], execution=Execution(1))
    return SimulationResults.model_validate_json((output / "results.json").read_bytes())


def test_stated_rules_are_simulated(tmp_path):
    reportgen.fit(study({"primary": "tree", "compare": []}), marker_trial(2000))["tree"].save(
        tmp_path / "tree.json"
    )
    quick = {"settings": {"trees": 20}}
    rules = {
        "a true rule": ABOVE_20 | quick,
        "b frozen": {"file": "tree.json"} | quick,
        "c blind": {"treat_if": {"stage": "III"}} | quick,
        "d capped": ABOVE_20 | {"settings": {"trees": 20, "max_share": 0.25}},
    }
    results = simulated(tmp_path, rules)
    assert [own.regret.value for own in results.rules] == pytest.approx([0, 0, 50, 25], abs=1.5)
    # The true rule gains E max(Z, 0) over either arm.
    assert results.verdicts[0].true_gain.value == pytest.approx(1 / np.sqrt(2 * np.pi), abs=0.02)
    assert [own.codes["gain"].value for own in results.verdicts[:3]] == [100, 100, 0]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"treat_if": {"age": 1}}, "there is no"),
        ({"treat_if": {"stage": "IV"}}, "no level"),
        ({"file": "x.json"}, "exist"),
    ],
)
def test_a_rule_that_cannot_read_the_scenario_is_refused(tmp_path, rule, words):
    with pytest.raises(StudyError, match=words):
        simulated(tmp_path, {"protocol": rule})


def test_no_size_is_given_for_a_gain_that_so_few_patients_could_not_bring():
    table = marker_trial(1000).assign(y=lambda own: 1 * (own.y > 2))
    outcome = {"type": "binary", "event": {"y": 1}, "better": "higher"}
    rule, changed = {"treat_if": {"marker": {"above": 60}}}, (table.marker > 60).mean()
    assert plans(table, rule, outcome=outcome, worthwhile_gain=1.01 * changed)[1][1].n_80 is None
    results, (_, plan) = plans(table, rule, outcome=outcome, worthwhile_gain=0.99 * changed)
    assert plan.n_80
    assert "already make so large a gain unlikely" in words_of(results, "rule")
