"""The tree and the Boolean rule, against exhaustive search and known truths."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reportgen
from reportgen.learning.cuts import round_cuts
from reportgen.numerics.policy_tree import best_tree
from tests.rules.trials import marker_trial, study
from tests.statistics.helpers import advice, fitted, population, trial


def with_benefit(benefit, n=2000, seed=3):
    table = marker_trial(n, seed, effect=0)
    return table.assign(y=table.y + (table.arm == "new") * benefit(table))


def learned(name, table, **settings):
    return reportgen.fit(study({"primary": name, "compare": []} | settings), table)[name]


@given(st.integers(0, 10_000), st.integers(2, 3), st.integers(2, 3))
def test_the_search_finds_the_best_of_all_trees(seed, n_arms, most):
    rng = np.random.default_rng(seed)
    bins, values, costs = (
        rng.integers(0, 3, (2, 40)),
        rng.normal(size=(40, n_arms)),
        rng.uniform(0, 2, (2, 2)),
    )

    def worth(tree):
        root, *followers = tree
        leaf = np.zeros(40, int)
        if root:
            leaf += 2 * (bins[root[0]] > root[1])
            for side, split in enumerate(followers):
                leaf += (leaf // 2 == side) * (bins[split[0]] > split[1]) if split else 0
        used = [split for split in tree if split]
        sizes = np.unique(leaf, return_counts=True)[1]
        if len(used) > most or len(sizes) != len(used) + 1 or sizes.min() < 4:
            return -np.inf
        return sum(values[leaf == own].sum(axis=0).max() for own in set(leaf)) - sum(
            costs[own] for own in used
        )

    found = [tuple(split) if split[0] >= 0 else None for split in best_tree(bins, values, costs, 4, most)]
    splits = [None, *product(range(2), range(2))]
    assert worth(found) == pytest.approx(max(map(worth, product(splits, repeat=3))))


@given(st.integers(0, 10_000), st.integers(-4, 5), st.integers(1, 30))
def test_cuts_rise_and_leave_no_small_band(seed, power, n_bands):
    values = np.random.default_rng(seed).lognormal(size=120) * 10.0**power
    cuts = round_cuts(values, n_bands)
    assert (np.diff(cuts) > 0).all()
    assert np.bincount(np.searchsorted(cuts, values, side="right")).min() >= 5
    assert not np.isin(cuts, values).any()


@pytest.mark.parametrize(("name", "most"), [("tree", 0.5), ("mild-boolean", 0.75)])
def test_steps_are_followed_better_than_by_a_line(name, most):
    drawn, fresh = trial("continuous-stepped", 2000), population("continuous-stepped")
    own, linear = (fresh.regret(advice(rule, *drawn, fresh.covariates)) for rule in (name, "mild-tuned"))
    assert own < most * linear


@pytest.mark.parametrize("name", ["tree", "mild-boolean"])
@pytest.mark.parametrize(
    "helped",
    [lambda t: (t.age >= 55) & (t.marker < 25), lambda t: (t.age < 55) | (t.stage == "II")],
    ids=["and", "or"],
)
def test_the_true_conditions_are_found_with_their_round_cuts(name, helped):
    table = with_benefit(lambda t: np.where(helped(t), 1.5, -1.5))
    rule = learned(name, table)
    assert np.array_equal(rule.recommend(table) == "new", helped(table))
    assert len(rule.covariates) == 2


def test_a_tree_has_no_more_questions_than_the_truth():
    one_step = learned("tree", marker_trial(2000)).scores[0].root
    assert (one_step.question.covariate, one_step.question.at_least) == ("marker", 20)
    assert (one_step.no, one_step.yes) == pytest.approx((-1, 1), abs=0.25)
    assert not learned("tree", with_benefit(lambda t: 0.5)).uses()


def test_a_tree_gives_each_of_three_arms_to_those_it_suits():
    table = marker_trial(3000, effect=0)
    table["arm"] = np.resize(["usual", "new", "newer"], 3000)
    best = np.where(table.stage == "I", "usual", np.where(table.age >= 60, "new", "newer"))
    table["y"] += 1.5 * (table.arm == best)
    keys = study(
        {"primary": "tree", "compare": []}, treatment={"column": "arm", "arms": ["usual", "new", "newer"]}
    )
    assert np.array_equal(reportgen.fit(keys, table)["tree"].recommend(table), best)


def test_a_boolean_rule_follows_slanting_boundaries():
    def helped(t):
        return (t.age - 60 + 0.75 * (t.weight - 75) > -3) & (t.marker > 14)

    table = with_benefit(lambda t: np.where(helped(t), 1.5, -1.5), 4000)
    rules = reportgen.fit(study({"compare": ["tree", "mild-boolean"]}), table)
    wrong = {name: np.mean((rule.recommend(table) == "new") != helped(table)) for name, rule in rules.items()}
    assert wrong["mild-boolean"] < 0.5 * min(wrong["tree"], wrong["mild-tuned"])


def test_a_boolean_rule_is_one_line_where_one_will_do():
    drawn = trial("continuous-dense", 1500)
    assert fitted("mild-boolean", *drawn).policy == fitted("mild-tuned", *drawn).policy


@pytest.mark.parametrize("name", ["tree", "mild-boolean", "points-card"])
def test_a_cap_is_spent_on_those_who_benefit(name):
    def helped(t):
        return (t.age >= 55) & (t.marker < 25)

    table = with_benefit(lambda t: np.where(helped(t), 1.5, -1.5))
    treated = learned(name, table, max_share=0.2).recommend(table) == "new"
    assert 0.15 < treated.mean() <= 0.2
    assert helped(table)[treated].mean() > 0.85


def test_what_the_report_says_is_what_predict_does():
    table = with_benefit(lambda t: np.where((t.age >= 55) & (t.stage != "II"), 1.5, -1.5))
    keys = study({"primary": "tree", "compare": ["mild-boolean", "points-card"]})
    results, saved = reportgen.analyze(keys, table, jobs=1), reportgen.fit(keys, table)

    def holds(finding):
        column, sign, value = finding.split(" ", 2)
        if sign == "is":
            return table[column].isin(value.split(" or "))
        return (table[column] >= float(value)) == {"≥": True, "<": False}[sign]

    by_hand = pd.Series("", table.index)
    for leaf in results.rules["tree"].wording.leaves:
        reached = np.all([holds(finding) for finding in leaf.path], axis=0)
        by_hand[reached] = leaf.arm
        assert leaf.share == reached.mean()
    assert by_hand.equals(saved["tree"].recommend(table))
    title, *lines, otherwise = results.to_frame("mild-boolean").T.reset_index().iloc[0]
    assert (title, otherwise) == ("Give “new” if all of these hold", "Otherwise give “usual”")
    assert np.array_equal(
        np.all(list(map(holds, lines)), axis=0), saved["mild-boolean"].recommend(table) == "new"
    )
    assert "age ≥ 55" in [text.get_text() for text in results.plot("tree").texts]
    assert results.to_frame("points-card").Points.iloc[-1] == 0.5 - saved["points-card"].scores[0].intercept
    assert all("“new”" in rule._repr_html_() and "<li>" in rule._repr_html_() for rule in saved.values())


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_boolean_rule_names_the_levels_that_draw_lots_under_a_cap(seed):
    table = with_benefit(lambda own: np.where((own.stage != "I") & (own.site != "west"), 1.5, -1), 1000, seed)
    rules = {"primary": "mild-boolean", "compare": [], "max_share": 0.3}
    found = reportgen.analyze(study(rules, covariates=["stage", "site"]), table, jobs=1).rules["mild-boolean"]
    assert found.lottery_share
    assert sorted(found.wording.criteria.items) == ["site is north or south", "stage is II or III"]
