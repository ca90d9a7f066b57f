"""The verdict and the table of values, recomputed from each patient's scores and held-out recommendations."""

import numpy as np
import pytest

import reportgen
from tests.reported import trials
from tests.reported.by_hand import Z, assert_interval, exactly, standard_error, under


@pytest.fixture(scope="module")
def tied(publish):
    """The arms have the same mean, so the training folds disagree about which is better."""
    study = trials.study_of(trials.HIGHER, ["x", "z"], compare=["mild-sparse"], validation={"repeats": 2})
    return publish(trials.linear(lambda x: 3 * (x - x.mean())), study)


@pytest.fixture(scope="module")
def untailored(publish):
    """The new arm is far better for everyone."""
    study = trials.study_of(trials.HIGHER, ["x", "z"], "mild-tuned", worthwhile_gain=1)
    return publish(trials.linear(lambda x: 5), study)


def policies(run):
    """Each row of the table, with its held-out advice."""
    rules = [(policy, run.advice(name)) for name, policy in run.results.rules.items()]
    return rules + [(policy, run.everyone(arm)) for arm, policy in enumerate(run.results.single_arms)]


def assert_gain(estimate, contributions):
    """A least lead takes each limit from whichever arm's is the least, so it need not be symmetric."""
    if contributions.any():
        limits = estimate.value - Z * estimate.se, estimate.value + Z * estimate.se
        assert limits[0] - estimate.se < estimate.lower <= limits[0] + 1e-9
        assert estimate.value < estimate.upper <= limits[1] + (2.12805 - Z) * estimate.se
        estimate = estimate.model_copy(update={"lower": limits[0], "upper": limits[1]})
        assert_interval(estimate, contributions)
    else:
        assert estimate.value == 0


def test_a_value_is_the_mean_score_under_the_arm_advised(run):
    for policy, advice in policies(run):
        assert_interval(policy, under(advice, run.scores), widest=1.45)
        true_value = under(advice, run.truth).mean()
        assert policy.value == pytest.approx(true_value, abs=3 * (policy.upper - policy.value) / Z)


def test_a_fixed_arm_has_the_plain_interval(run):
    for policy, scores in zip(run.results.single_arms, run.scores.T, strict=True):
        assert policy.upper - policy.value == pytest.approx(Z * standard_error(scores), rel=0.01)


def test_the_weighted_value_is_the_mean_outcome_of_those_who_followed_the_advice(run):
    for policy, advice in policies(run):
        weights = run.listing.weight.to_numpy() * (advice == run.received)
        by_repeat = weights @ run.listing.outcome.to_numpy() / weights.sum(axis=1)
        assert (policy.ipcw_value, policy.ipcw_split_sd) == exactly((by_repeat.mean(), by_repeat.std(ddof=1)))


def test_a_gain_is_over_the_best_arm_and_net_of_the_burden(run):
    for policy, advice in policies(run):
        assert_gain(policy.gain, run.gains(advice))


def test_the_primary_rules_lead_is_paired_by_patient(run):
    primary, *others = policies(run)
    assert primary[0].primary_lead is None
    for policy, advice in others:
        assert_gain(policy.primary_lead, under(primary[1], run.net) - under(advice, run.net))


def test_the_verdict_is_the_primary_rules_gain_and_covers_the_truth(run):
    verdict, gain = run.results.verdict, run.results.rules[run.primary].gain
    assert (verdict.code, verdict.rule) == ("gain", run.primary)
    assert (verdict.gain, verdict.lower, verdict.upper) == exactly((gain.value, gain.lower, gain.upper))
    net = run.sign * run.truth - run.burden
    assert verdict.lower < under(run.advice(), net).mean() - net.mean(axis=0).max() < verdict.upper


def test_with_tied_arms_every_gain_is_the_least_lead(tied):
    for policy, advice in policies(tied):
        assert policy.gain.value == exactly(tied.gains(advice).mean())
    leads = [arm.primary_lead.value for arm in tied.results.single_arms]
    assert leads == exactly(tied.leads(tied.advice()).mean(axis=(1, 2)))
    assert tied.results.verdict.gain == exactly(min(leads))


def test_with_tied_arms_a_sparse_step_and_a_mean_shift_take_the_least_lead(tied):
    best = tied.scores.mean(axis=0).max()
    for step in tied.results.sparse.steps:
        assert step.gain.value == exactly(step.value - best)
    # Whichever way x moves, one arm becomes better for most, and tailoring adds less.
    gains = [gain.value for gain in tied.results.mean_shifts[0].gains]
    assert gains[0] < gains[1] < gains[2] > gains[3] > gains[4]


def test_a_rule_that_never_tailors_gains_nothing(untailored):
    verdict, rule = untailored.results.verdict, untailored.results.rules["mild-tuned"]
    assert (verdict.code, verdict.gain) == ("no-worthwhile-gain", 0)  # by the ceiling
    assert (rule.single_arm, rule.single_arm_folds, rule.shares, rule.changed_share) == ("new", 5, [0, 1], 0)
    leads = [arm.primary_lead.value for arm in untailored.results.single_arms]
    assert leads == exactly([np.diff(untailored.scores).mean(), 0])


def test_a_rule_that_never_tailors_has_no_bounds(untailored):
    verdict = untailored.results.verdict
    assert (verdict.lower, verdict.upper) == (None, None)
    assert verdict.reason


def test_a_worthwhile_gain_is_ruled_out_only_above_the_upper_bound():
    data, study = trials.linear(lambda x: 0), trials.study_of(trials.HIGHER, ["x", "z"])
    unstated = reportgen.analyze(study, data, jobs=1).verdict
    assert unstated.lower < 0 < unstated.upper
    codes = [
        reportgen.analyze(study | {"worthwhile_gain": factor * unstated.upper}, data, jobs=1).verdict.code
        for factor in (0.99, 1.01)
    ]
    assert [unstated.code, *codes] == ["inconclusive", "inconclusive", "no-worthwhile-gain"]


def test_a_real_gain_stays_a_gain_below_the_worthwhile_one(relapse):
    study = relapse.study | {"worthwhile_gain": 0.5}
    assert reportgen.analyze(study, relapse.data, jobs=1).verdict.code == "gain"


@pytest.mark.parametrize("average", [2, -1], ids=["a random share is best", "control is best"])
def test_under_a_cap_the_gain_is_over_control_or_a_random_share(publish, average):
    cap, burden = 0.25, 0.5
    study = trials.study_of(
        trials.HIGHER, ["x", "z"], "mild-tuned", rules={"max_share": cap, "min_benefit": burden}
    )
    run = publish(trials.linear(lambda x: average + 4 * x), study)
    attained = under(run.advice(), run.net)
    leads = [attained - run.net[:, 0], attained - run.net @ [1 - cap, cap]]
    rule = run.results.rules["mild-tuned"]
    assert_interval(rule.gain, min(leads, key=np.mean))
    assert run.results.verdict.gain == exactly(rule.gain.value)
    assert cap - 0.005 < rule.shares[1] <= cap
    assert np.mean(run.advice() == (run.data.x > run.data.x.quantile(1 - cap)).to_numpy()) > 0.97
