"""What the rules say: their equations, their stability, whom they send where, and the worked patient."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.reported import trials
from tests.reported.by_hand import exactly, regression_contrast, terms_of, under


def coefficients(equation):
    return [equation.intercept, *(term.original for term in equation.terms)]


def test_q_learning_is_the_difference_between_each_arms_least_squares(pressure):
    (equation,) = pressure.results.rules["q-learning"].equations
    assert [term.label for term in equation.terms] == terms_of(pressure.data).columns.tolist()
    assert [term.reference for term in equation.terms] == [None, None, "I", "I", None, None]
    # Lower is better, so the benefit is the old arm's mean less the new arm's.
    assert coefficients(equation) == pytest.approx(-regression_contrast(pressure.data), rel=1e-3, abs=1e-4)


def test_the_cox_rule_is_rs_interaction_with_a_lower_hazard_positive(survival):
    # coxph(Surv(pmin(time, 24), died * (time < 24)) ~ arm * (x + z))
    (equation,) = survival.results.rules["cox"].equations
    assert coefficients(equation) == pytest.approx([0.78897640, 1.27124061, 0.08642449], abs=5e-4)


def test_logistic_q_learning_is_rs_interaction_with_a_lower_risk_positive(relapse):
    # glm(y ~ arm * (x + z), binomial)
    rule = reportgen.fit(trials.changed(relapse.study, "rules", min_benefit=0), relapse.data, jobs=1)[
        "q-learning"
    ]
    scores = rule.score(pd.DataFrame({"x": [0, 1, 0], "z": [0, 0, 1]})).to_numpy()
    assert [scores[0], *(scores[1:] - scores[0])] == pytest.approx([1.405926, 2.235010, -0.111326], abs=3e-3)


def test_both_forms_of_an_equation_give_the_saved_rules_scores(run):
    terms = terms_of(run.data)
    standardised = (terms - terms.mean()) / terms.std(ddof=0)
    for name, rule in run.results.rules.items():
        assert [equation.arm for equation in rule.equations] == run.arms[1:]
        predicted = run.rules[name].predict(run.data)
        for equation in rule.equations:
            scores = exactly(predicted.get(f"score_{equation.arm}", predicted.score).to_numpy())
            intercept, *slopes = coefficients(equation)
            assert intercept + terms.to_numpy() @ slopes == scores
            per_sd = [term.standardised for term in equation.terms]
            assert equation.standardised_intercept + standardised.to_numpy() @ per_sd == scores
            assert run.listing[f"{name} score: {equation.arm}"].to_numpy() == scores


def test_the_tuned_score_is_the_benefit_net_of_the_burden(pressure, doses):
    (equation,) = pressure.results.rules["mild-tuned"].equations
    score = pressure.rules["mild-tuned"].score(pressure.data)
    assert np.std(score + np.diff(pressure.truth)[:, 0]) < 1
    # The cut leans a little toward an even split.
    assert 0 < -np.diff(pressure.truth).mean() - equation.standardised_intercept < 1.5
    low, high = doses.results.rules["mild-tuned"].equations
    assert coefficients(low) == pytest.approx([-3.5, -4, 0], abs=0.4)
    assert coefficients(high) == pytest.approx([-1.5, 4, 1], abs=0.4)


def test_every_rule_wins_most_of_what_tailoring_could(run):
    net = run.sign * run.truth - run.burden
    best_arm = net.mean(axis=0).max()
    for name in run.rules:
        won = (under(run.advice(name), net).mean() - best_arm) / (net.max(axis=1).mean() - best_arm)
        assert won > (0.6 if name == "owl" else 0.95), name


def test_shares_and_agreement_count_the_saved_rules_recommendations(run):
    advice = {name: run.codes(rule.recommend(run.data)) for name, rule in run.rules.items()}
    leading = run.arms.index(run.results.overall.leading_arm)
    for name, rule in run.results.rules.items():
        assert rule.shares == exactly(np.bincount(advice[name]) / len(run.data))
        assert rule.changed_share == exactly(np.mean(advice[name] != leading))
        assert rule.agreement == exactly({other: np.mean(advice[name] == advice[other]) for other in advice})
        assert (rule.single_arm, rule.single_arm_folds) == (None, 0)


def test_a_held_out_recommendation_comes_from_the_other_folds_alone(pressure):
    for folds, advice in zip(pressure.folds, pressure.advice(), strict=True):
        for fold in np.unique(folds):
            training, tested = pressure.data[folds != fold], pressure.data[folds == fold]
            intercept, *slopes = -regression_contrast(training)
            benefit = intercept + terms_of(tested, training).to_numpy() @ slopes
            clear = np.abs(benefit) > 0.005  # of the rule's small ridge
            assert np.array_equal(advice[folds == fold][clear], benefit[clear] > 0)


def test_a_coefficients_stability_is_its_spread_over_the_folds(publish):
    study = trials.study_of(trials.HIGHER, ["x", "z"], validation={"repeats": 4, "folds": 3})
    data = trials.linear(lambda x: 2 * x)
    # With z's slope brought close to zero, its sign changes from fold to fold.
    data["y"] -= (data.arm == "new") * data.z * (regression_contrast(data)[2] - 0.02)
    run = publish(data, study)
    trainings = [run.data[folds != fold] for folds in run.folds for fold in np.unique(folds)]
    slopes = np.array([regression_contrast(own)[1:] * terms_of(run.data).std(ddof=0) for own in trainings])
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True)
    terms = run.results.rules["q-learning"].equations[0].terms
    percentiles = np.percentile(slopes, [10, 50, 90], axis=0).T
    assert [term.resampled for term in terms] == pytest.approx(percentiles, abs=2e-5)
    same_sign = np.mean(np.sign(slopes) == np.sign([term.standardised for term in terms]), axis=0)
    assert [term.same_sign for term in terms] == exactly(same_sign)
    assert same_sign[1] < same_sign[0] == 1


def test_the_worked_patient_has_each_median_and_adds_up(pressure):
    worked, data = pressure.results.worked_patient, pressure.data
    patient = {name: data[name].median() for name in ("weight", "age", "marker", "smoker")}
    shown = {line.label: line.value for line in worked.lines}
    assert {name: shown[name] for name in patient} == pytest.approx(patient, rel=0.02)
    assert shown["stage"] == "II"
    intercept, *slopes = coefficients(pressure.results.rules["q-learning"].equations[0])
    points = terms_of(pd.DataFrame([shown])).iloc[0] * slopes
    assert [line.points for line in worked.lines] == exactly(points.drop("stage: III").to_numpy()[:, None])
    assert (*worked.intercepts, *worked.scores) == exactly((intercept, intercept + points.sum()))
    assert worked.scores == pytest.approx([6], abs=1)
    assert worked.recommended == "new"


def test_the_worked_patient_gets_the_arm_that_is_truly_best_for_them(run):
    worked = run.results.worked_patient
    patient = {line.label: line.value for line in worked.lines}
    assert worked.recommended == run.rules[run.primary].recommend(patient).item()
    assert worked.recommended == ("none" if len(run.arms) == 3 else "new")
    points = np.sum([line.points for line in worked.lines], axis=0)
    assert worked.scores == exactly(worked.intercepts + points)
