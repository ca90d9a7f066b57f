"""One contract for every rule, then what each is for."""

from dataclasses import replace

import numpy as np
import pytest

from reportgen import pipeline
from reportgen.contracts.catalogue import catalogue
from reportgen.contracts.cohort import Covariates
from reportgen.learners import for_saving
from reportgen.policies.policy import SavedRule
from tests.statistics.helpers import advice, fitted, population, prepared, trial

CASES = [
    (f"{outcome}-clinical", name) for name, learner in catalogue().items() for outcome in learner.outcomes
]
UNGROUPED = [
    name
    for name, learner in catalogue().items()
    if "continuous" in learner.outcomes and not learner.needs_groups
]


@pytest.mark.parametrize(("scenario", "name"), CASES)
def test_every_rule_keeps_the_identities(scenario, name):
    grouped = {"groups": "centre"} if catalogue()[name].needs_groups else {}
    cohort, study = trial(scenario, 900, rules={"primary": name, "compare": []}, **grouped)
    if grouped:
        cohort = replace(cohort, group=np.arange(900) % 2, group_labels=("north", "south"))
    expected = advice(name, cohort, study)
    assert 0.1 < expected.mean() < 0.9

    swapped = replace(cohort, arm=1 - cohort.arm, arm_labels=cohort.arm_labels[::-1])
    assert np.array_equal(advice(name, swapped, study), 1 - expected)

    opposite = {"longer": "shorter", "higher": "lower", "lower": "higher"}[study.outcome.better]
    turned = study.model_copy(update={"outcome": study.outcome.model_copy(update={"better": opposite})})
    assert np.array_equal(advice(name, cohort, turned), 1 - expected)

    specs, values = cohort.covariates.specs, cohort.covariates.values
    factors = np.array([1.0 if spec.levels else 12.3 for spec in specs])
    rows = np.random.default_rng(1).permutation(len(cohort))
    restated = replace(cohort, covariates=Covariates(specs[::-1], (values * factors)[:, ::-1])).take(rows)
    if not scenario.startswith("binary"):
        restated = replace(restated, response=restated.response * 30.4375)
    in_days = study
    if scenario.startswith("survival"):
        horizon = study.outcome.horizon * 30.4375
        in_days = study.model_copy(update={"outcome": study.outcome.model_copy(update={"horizon": horizon})})
    assert np.mean(advice(name, restated, in_days) == expected[rows]) >= (
        0.85 if catalogue()[name].rounds else 1
    )

    saved = SavedRule.model_validate_json(pipeline.fit_rules(cohort, study)[name].model_dump_json())
    assert np.array_equal(saved.choose(saved.features(cohort.covariates)), expected)
    assert not list(saved.faults())


@pytest.mark.parametrize(
    ("scenario", "initial"),
    [
        (f"{outcome}-dense", initial)
        for outcome in ("survival", "continuous", "binary")
        for initial in ("exact-forest", "boosting", "svm")
        if (outcome, initial) != ("survival", "svm")
    ],
)
def test_each_library_first_stage_learns_the_benefit(scenario, initial):
    cohort, study = trial(scenario, 700, rules={"initial": initial, "trees": 30})
    fresh = population(scenario)
    assert fresh.regret(advice("mild-v", cohort, study, fresh.covariates)) < 25


def test_tuned_gives_everyone_the_better_arm_where_mild_v_splits_them():
    cohort, study = trial("survival-constant", 1500)
    assert advice("mild-tuned", cohort, study).all()
    assert advice("mild-v", cohort, study).mean() < 0.85


def test_the_kernel_rule_beats_every_linear_one_on_a_curved_boundary():
    fresh = population("paper-2")
    assert fresh.regret(advice("mild-kernel", *trial("paper-2", 2000), fresh.covariates)) < 3


def test_the_sparse_rule_finds_the_modifier_and_its_card_agrees():
    training = prepared(*trial("continuous-sparse", 1000)).training
    fit = for_saving("mild-sparse", training)
    assert fit.policy.uses() == {"x2"}
    card = for_saving("points-card", training).policy
    assert np.mean(card.choose(training.features) == fit.policy.choose(training.features)) > 0.9


def test_max_covariates_holds():
    cohort, study = trial("continuous-dense", 1000, rules={"primary": "mild-sparse", "max_covariates": 3})
    assert len(fitted("mild-sparse", cohort, study).policy.uses()) == 3


@pytest.mark.parametrize("name", ["mild-v", "mild-tuned", "mild-sparse"])
def test_signs_and_adjust_only_hold(name):
    cohort, _ = trial("continuous-dense", 1500)
    first, second, third = cohort.covariates.names[
        :3
    ]  # their true slopes are positive, negative and positive
    signs = {first: "negative", second: "negative"}
    _, study = trial("continuous-dense", rules={"primary": name, "signs": signs, "adjust_only": [third]})
    coefficients = pipeline.fit_rules(cohort, study)[name].scores[0].coefficients
    assert coefficients.get(first, 0) <= 0 < -coefficients[second]
    assert third not in coefficients


@pytest.mark.parametrize("name", UNGROUPED)
def test_burden_moves_the_threshold(name):
    cohort, study = trial("continuous-dense", 1500, rules={"max_share": 0.2})
    assert 0.1 < advice(name, cohort, study).mean() <= 0.2
    cohort, study = trial("continuous-dense", 1500, rules={"min_benefit": 4})
    fresh = population("continuous-dense")
    treated = advice(name, cohort, study, fresh.covariates) == 1
    benefit = fresh.means[:, 1] - fresh.means[:, 0]
    assert benefit[treated].mean() > 4
    assert treated.mean() < 0.45 < np.mean(benefit > 0)


def test_the_targets_rows_aim_the_tuned_rule_and_set_rho():
    cohort, study = trial("survival-shifted-bend", 1500)
    fresh = population("survival-shifted-bend")
    aimed = replace(cohort, target=fresh.covariates.take(np.arange(1000)))
    regrets = [
        fresh.regret(advice("mild-tuned", given, study, fresh.covariates)) for given in (cohort, aimed)
    ]
    assert regrets[1] < 0.7 * regrets[0]
    unmoved = fitted("mild-p", replace(cohort, target=cohort.covariates), study).guarantee
    assert unmoved.nu < 0.2 < 0.5 < fitted("mild-p", aimed, study).guarantee.nu


def test_nu_changes_the_guarantee_but_not_the_rule():
    fits = [fitted("mild-v", *trial("paper-2", rules={"nu": nu, "rho": 0.2})) for nu in (0, 0.3)]
    assert fits[0].policy == fits[1].policy
    assert fits[0].guarantee.alpha > fits[1].guarantee.alpha
    assert fits[1].guarantee.rho == (0.2, 0.2)
