"""The group analysis as a user meets it."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analyses import group_maximin, group_values
from reportgen.groups.data import GroupData
from tests.groups.centres import centres, study_of, table_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(group_maximin, "RESAMPLES", 40)


def analyse(table, **keys):
    return reportgen.analyze(reportgen.load_study(study_of(**keys)), data=table)


def policies(results):
    return {policy.label: policy for policy in results.groups.leave_one_out.policies}


def numbers(dump):
    if isinstance(dump, dict | list):
        return [n for item in (dump.values() if isinstance(dump, dict) else dump) for n in numbers(item)]
    return [dump] if isinstance(dump, float) else []


def test_the_first_scenario_gives_the_noiseless_figures():
    results = analyse(table_of(centres(size=1500)))
    table = policies(results)
    assert list(table) == ["maximin", "pooled", "average", "old", "new"]
    angles = np.array([50, 35, 25, 55])
    cells = table["maximin"].cells
    assert [cell.agreement for cell in cells] == pytest.approx(1 - angles / 180, abs=0.035)
    assert [cell.value.value for cell in cells] == pytest.approx(
        1 + 0.798 * np.cos(np.radians(angles)), abs=0.1
    )
    assert table["maximin"].worst_agreement > table["pooled"].worst_agreement
    assert table["maximin"].worst_group in ("s0", "s3")
    maximin, picture = results.groups.maximin, results.groups.picture
    assert maximin.binding == ["s0", "s3"] == [arrow.label for arrow in picture.groups if arrow.binding]
    assert maximin.worst_angle == pytest.approx(45, abs=2)
    assert picture.share_shown == pytest.approx(1)
    assert maximin.value.lower < 1.626 < maximin.value.upper


def test_coefficients_are_in_the_studys_order_and_units_with_benefit_positive():
    table = table_of(centres((0, 90), size=1000))
    table = table.assign(x0=10 * table.x0 + 50, y=-table.y)
    outcome = {"type": "continuous", "column": "y", "better": "lower"}
    groups = analyse(table, covariates=["x1", "x0"], outcome=outcome).groups
    assert [term.label for term in groups.terms] == ["x1", "x0"]
    assert groups.models[0].original_slopes[1].value == pytest.approx(0.2, abs=0.01)
    assert [slope.value for slope in groups.models[1].slopes] == pytest.approx([2, 0], abs=0.12)
    assert groups.maximin.value.value < -1


def test_row_order_column_order_and_units_change_no_result():
    table = table_of(centres(size=80))
    other = table.sample(frac=1, random_state=1).assign(x1=lambda t: 1000 * t.x1 + 5)[table.columns[::-1]]
    first, second = analyse(table).groups, analyse(other, covariates=["x1", "x0"]).groups
    second = second.model_copy(
        update={"maximin": second.maximin.model_copy(update={"direction": second.maximin.direction[::-1]})}
    )
    keep = {"maximin", "picture", "leave_one_out"}
    assert numbers(second.model_dump(include=keep)) == pytest.approx(
        numbers(first.model_dump(include=keep)), abs=1e-7
    )


def test_swapping_the_arms_mirrors_the_direction_and_keeps_the_values():
    table = table_of(centres(size=80))
    first = analyse(table)
    second = analyse(table, treatment={"column": "arm", "control": "new", "experimental": "old"})
    for one, other in zip(first.groups.maximin.direction, second.groups.maximin.direction, strict=True):
        assert one.bootstrap.lower == pytest.approx(-other.bootstrap.upper)
        assert one.asymptotic.lower == pytest.approx(-other.asymptotic.upper)
    for name, policy in policies(first).items():
        assert numbers(policies(second)[name].model_dump()) == pytest.approx(numbers(policy.model_dump()))


def test_a_conflict_is_a_normal_result_with_one_arm():
    results = analyse(table_of(centres((0, 180), intercept=0.7)))
    maximin = results.groups.maximin
    assert (maximin.conflict, maximin.single_arm, maximin.direction) == (True, "new", [])
    assert maximin.summary.startswith("No direction suits every group")
    assert results.rules["maximin"].single_arm == "new"
    assert "groups-conflict" in [caution.code for caution in results.cautions]


def test_messy_centres_are_listed_and_a_missing_level_has_no_coefficient():
    table = table_of(centres([0] * 5, size=[150, 150, 18, 18, 12]))
    table.loc[table.site == "s4", "arm"] = "new"
    table["stage"] = np.resize(["I", "II", "III"], len(table))
    table.loc[(table.site == "s1") & (table.stage == "III") & (table.arm == "old"), "stage"] = "I"
    results = analyse(table, covariates=["x0", "x1", "stage"])
    groups = results.groups
    assert [row.handling for row in groups.groups] == ["own", "own", "pooled", "pooled", "set-aside"]
    assert groups.leave_one_out.groups == ["s0", "s1", "Pool of s2, s3"]
    assert [slope.value is None for slope in groups.models[1].slopes] == [False, False, False, True]
    assert "groups-pooled" in [caution.code for caution in results.cautions]


@pytest.mark.parametrize(("count", "size"), [(4, 200), (8, 12)])
def test_centres_with_one_arm_each_are_clusters(count, size):
    table = table_of(centres([0] * count, size=size))
    with pytest.raises(reportgen.DataError, match="clusters"):
        analyse(table.assign(arm=np.where(table.site < f"s{count // 2}", "old", "new")))


def test_many_groups_are_left_out_in_batches(monkeypatch):
    monkeypatch.setattr(group_values, "MOST_REFITS", 5)
    table = analyse(table_of(centres([0] * 12, size=60))).groups.leave_one_out
    assert (table.refits, len(table.groups)) == (5, 12)
    assert "5 batches" in table.notes[-1]
    assert table.policies[0].worst_agreement > 0.8


def test_several_arms_still_get_held_out_values():
    table = table_of(centres())
    table.loc[(table.arm == "old") & (table.index % 2 == 0), "arm"] = "other"
    results = analyse(
        table,
        treatment={"column": "arm", "arms": ["old", "new", "other"]},
        rules={"primary": "q-learning", "compare": [], "trees": 20},
    )
    assert results.groups.maximin is None
    assert policies(results)["q-learning"].mean_agreement is None
    assert policies(results)["q-learning"].mean_value > policies(results)["new"].mean_value + 0.3


def assigned_by_x0(strengths):
    """The benefit is 1 everywhere. Each group has its own prognosis, and its own way of assigning."""
    rng, group = np.random.default_rng(1), np.repeat([0, 1], 1500)
    x = rng.standard_normal((len(group), 2))
    treated = rng.logistic(size=len(group)) < np.array(strengths)[group] * x[:, 0]
    outcome = treated + np.where(group, 2, -2) * x[:, 0] + rng.normal(0, 0.5, len(group))
    table = table_of(GroupData(x, x, treated.astype(int), outcome, group, 2, ("x0", "x1")))
    return analyse(table, treatment={**study_of()["treatment"], "propensity": ["x0"]})


def test_held_out_values_allow_for_each_groups_own_confounding():
    results = assigned_by_x0([-1, 1])
    assert [cell.value.value for cell in policies(results)["new"].cells] == pytest.approx([1, 1], abs=0.2)
    assert [cell.value.value for cell in policies(results)["old"].cells] == pytest.approx([0, 0], abs=0.2)


def test_a_group_without_overlap_is_named():
    messages = [c.message for c in assigned_by_x0([0, 8]).cautions if c.code == "poor-overlap"]
    assert any(message.startswith("In the group s1") for message in messages)


def test_censoring_does_not_bias_a_groups_benefit():
    rng, n = np.random.default_rng(1), 6000
    x, treated = rng.integers(0, 2, n), rng.integers(0, 2, n)
    mean = np.where(treated, np.where(x, 3.0, 0.5), 1.0)
    event, censoring = rng.exponential(mean), rng.exponential(np.where(treated, 2.0, 6.0))
    table = pd.DataFrame(
        {"x0": x, "arm": np.array(["old", "new"])[treated], "site": np.resize(["a", "b"], n)}
    )
    table = table.assign(time=np.minimum(event, censoring), died=(event < censoring).astype(int))
    outcome = {"type": "survival", "time": "time", "unit": "years", "event": {"died": 1}, "horizon": 2}
    slope = analyse(table, covariates=["x0"], outcome=outcome).groups.pooled_model.original_slopes[0]
    assert slope.value == pytest.approx(3 * (1 - np.exp(-2 / 3)) - 0.5 * (1 - np.exp(-4)), abs=3 * slope.se)
    assert slope.se < 0.05


@pytest.mark.parametrize("name", ["haq", "schizophrenia"])
def test_an_example_is_what_its_script_makes(name):
    folder = ROOT / "examples" / name
    made = runpy.run_path(str(folder / "simulate.py"))["simulate"]()
    assert made.to_csv(index=False, lineterminator="\n") == (folder / "simulated.csv").read_text()
    assert "simulated" in reportgen.load_study(folder / "study.yaml").title
