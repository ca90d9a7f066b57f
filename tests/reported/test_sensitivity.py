"""The same held-out recommendations under another horizon, censoring model, or handling of gaps."""

import numpy as np

import reportgen
from tests.reported import trials
from tests.reported.by_hand import assert_interval, exactly


def assert_alternative(alternative, run, other, rows=slice(None)):
    """`other` is a whole run under the alternative's assumption, on these rows."""
    assert alternative.n == len(other.data)
    assert_interval(alternative.gain, other.gains(run.advice()[:, rows]))
    assert alternative.gain.value != exactly(run.results.verdict.gain)
    before, after = (each.rules[run.primary].recommend(run.data) for each in (run, other))
    assert alternative.changed_share == exactly(np.mean(before != after))


def test_another_horizon_values_the_same_advice_up_to_it(survival, publish):
    alternative = survival.results.sensitivity.alternatives[0]
    assert (alternative.kind, alternative.label) == ("horizon", "12 months")
    shorter = publish(survival.data, trials.changed(survival.study, "outcome", horizon=12))
    assert_alternative(alternative, survival, shorter)
    assert alternative.changed_share > 0


def test_another_censoring_model_values_the_same_advice_with_its_scores(survival, publish):
    _, same, cox = survival.results.sensitivity.alternatives
    assert (same.gain.value, same.changed_share) == exactly((survival.results.verdict.gain, 0))
    other = publish(survival.data, trials.changed(survival.study, "validation", censoring="cox"))
    assert_alternative(cox, survival, other)


def test_complete_cases_are_valued_as_a_trial_of_their_own(pressure, publish):
    (alternative,) = pressure.results.sensitivity.alternatives
    complete = pressure.data.weight.notna().to_numpy()
    other = publish(pressure.data[complete], trials.changed(pressure.study, "rules", compare=[]))
    assert alternative.kind == "missing"
    assert_alternative(alternative, pressure, other, complete)


def test_the_default_horizons_are_a_half_and_three_quarters(survival):
    study = survival.study | {"sensitivity": {"censoring": []}}
    alternatives = reportgen.analyze(study, survival.data, jobs=1).sensitivity.alternatives
    assert [alternative.label for alternative in alternatives] == ["12 months", "18 months"]
