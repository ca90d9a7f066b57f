"""Values in another population: a target's, or the trial's with one mean moved."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, root
from scipy.special import softmax
from scipy.stats import norm

import reportgen
from tests.reported import trials
from tests.reported.by_hand import Z, exactly, terms_of, values_of

LOWER_AND_BURDENED = trials.study_of(trials.LOWER, ["x", "z", "sex"], rules={"min_benefit": 0.5})


def tilt(features, wanted):
    """Weights ∝ exp(λ'features) with mean 1, under which the features have the means wanted."""
    gaps = np.column_stack(features) - wanted
    solved = root(lambda rates: softmax(gaps @ rates) @ gaps, np.zeros(len(wanted)), tol=1e-12)
    return softmax(gaps @ solved.x) * len(gaps)


def kish(weights):
    return weights.sum() ** 2 / (weights @ weights)


@pytest.fixture(scope="module")
def trial():
    """The mean is 10 + 2z on the old arm, and 1.5 + 3x lower on the new."""
    data = trials.linear(lambda x: -1.5 - 3 * x, n=3000, noise=0.5)
    return data.assign(sex=np.random.RandomState(1).choice(["F", "M"], len(data), p=[0.4, 0.6]))


@pytest.fixture(scope="module")
def table_results(trial):
    target = {"means": {"x": -0.6, "z": 0.3, "sex": {"F": 0.55}}, "sds": {"x": 0.8}}
    return reportgen.analyze(LOWER_AND_BURDENED | {"target": target}, trial, jobs=1).target


@pytest.fixture(scope="module")
def rows():
    rng, n = np.random.RandomState(2), 1500
    rows = pd.DataFrame(
        {
            "x": rng.normal(-0.6, 0.8, n),
            "z": rng.normal(0.3, 0.9, n).clip(-3, 3),
            "sex": rng.choice(["F", "M"], n),
        }
    )
    rows.loc[:3, "x"] = -4.5
    rows.loc[2:8, "z"] = 4.5
    return rows


def in_target(rows, trial, folder):
    rows.to_csv(folder / "target.csv", index=False)
    return reportgen.analyze(
        LOWER_AND_BURDENED | {"target": str(folder / "target.csv")}, trial, jobs=1
    ).target


@pytest.fixture(scope="module")
def rows_results(trial, rows, tmp_path_factory):
    return in_target(rows, trial, tmp_path_factory.mktemp("target"))


def assert_balance(target, expected):
    """`expected` maps a label and statistic to the target's figure and the trial's."""
    assert [(row.label, row.statistic) for row in target.balance] == list(expected)
    for row, (wanted, before) in zip(target.balance, expected.values(), strict=True):
        assert (row.target, row.before, row.after) == pytest.approx((wanted, before, wanted), abs=1e-6)


def assert_values(target, x, z):
    """Against the truth for patients like these. Control leads there, though not in the trial."""
    old, benefit = 10 + 2 * z.mean(), 1.5 + 3 * x
    treated = benefit > 0.5
    values = [old - np.mean(treated * benefit), old, old - benefit.mean()]
    gains = [np.mean(treated * (benefit - 0.5)), 0, benefit.mean() - 0.5]
    assert target.leading_arm == "old"
    assert values_of(row.value for row in target.values) == pytest.approx(values, abs=0.06)
    assert values_of(row.gain for row in target.values) == pytest.approx(gains, abs=0.06)
    for estimate in [row.value for row in target.values] + [target.values[0].gain]:
        assert (estimate.upper - estimate.value, estimate.value - estimate.lower) == pytest.approx(
            [Z * estimate.se] * 2, rel=0.02
        )


def test_a_tables_figures_are_met_by_the_least_uneven_weights(trial, table_results):
    women = trial.sex == "F"
    expected = {
        ("x", "mean"): (-0.6, trial.x.mean()),
        ("x", "sd"): (0.8, trial.x.std(ddof=0)),
        ("z", "mean"): (0.3, trial.z.mean()),
        ("sex: F", "share"): (0.55, women.mean()),
    }
    assert_balance(table_results, expected)
    weights = tilt([trial.x, (trial.x + 0.6) ** 2, trial.z, women], [-0.6, 0.64, 0.3, 0.55])
    assert table_results.effective_n == pytest.approx(kish(weights))
    assert table_results.largest_weight == pytest.approx(weights.max(), rel=1e-5)
    assert (table_results.source, table_results.n, table_results.n_uncovered) == ("table", None, None)


def test_values_for_a_table_are_those_of_a_population_with_its_figures(table_results):
    assert_values(table_results, norm(-0.6, 0.8).ppf(np.arange(0.5, 10_000) / 10_000), np.array(0.3))
    # Balancing z leaves only the noise of 0.5, in the half of the effective patients who had the old arm.
    assert table_results.values[1].value.se == pytest.approx(
        0.5 / np.sqrt(table_results.effective_n / 2), rel=0.2
    )


def test_a_targets_rows_are_matched_in_mean_spread_and_share(trial, rows, rows_results):
    expected = {}
    for name in ("x", "z"):
        expected[name, "mean"] = rows[name].mean(), trial[name].mean()
        expected[name, "sd"] = rows[name].std(ddof=0), trial[name].std(ddof=0)
    for level in ("F", "M"):
        expected[f"sex: {level}", "share"] = np.mean(rows.sex == level), np.mean(trial.sex == level)
    assert_balance(rows_results, expected)
    ours, theirs = ([each.x, each.x**2, each.z, each.z**2, each.sex == "F"] for each in (trial, rows))
    weights = tilt(ours, np.mean(theirs, axis=1))
    assert rows_results.effective_n == pytest.approx(kish(weights))
    assert rows_results.largest_weight == pytest.approx(weights.max(), rel=1e-5)


def test_values_for_a_targets_rows_are_theirs(rows, rows_results):
    assert_values(rows_results, rows.x, rows.z)
    noise, sampling = 0.5**2 / (rows_results.effective_n / 2), np.var(2 * rows.z) / len(rows)
    assert rows_results.values[1].value.se == pytest.approx(np.sqrt(noise + sampling), rel=0.1)


def test_rows_beyond_the_trials_range_are_counted(trial, rows, rows_results):
    outside = {name: ~rows[name].between(trial[name].min(), trial[name].max()) for name in ("x", "z")}
    assert (rows_results.source, rows_results.n, rows_results.covered_only) == ("rows", len(rows), False)
    assert {row.covariate: row.n for row in rows_results.uncovered} == {"x": 4, "z": 7}
    assert rows_results.n_uncovered == np.sum(outside["x"] | outside["z"]) == 9


def test_with_many_rows_uncovered_the_values_are_for_the_others(trial, rows, tmp_path):
    covered = rows[9:]
    target = in_target(pd.concat([covered, covered[:300].assign(z=8.0)]), trial, tmp_path)
    assert (target.covered_only, target.n, target.n_uncovered) == (True, len(covered) + 300, 300)
    assert_values(target, covered.x, covered.z)


def test_a_mean_shift_reweights_the_held_out_leads(run):
    terms, leads = terms_of(run.data), run.leads(run.advice()).mean(axis=1)
    assert [shift.label for shift in run.results.mean_shifts] == terms.columns.tolist()
    for shift in run.results.mean_shifts:
        column = terms[shift.label]
        assert shift.shifts == [-0.5, -0.25, 0, 0.25, 0.5]
        assert shift.gains[2].value == exactly(run.results.verdict.gain)
        for sds, gain in zip(shift.shifts, shift.gains, strict=True):
            weights = tilt([(column - column.mean()) / column.std(ddof=0)], [sds])
            by_arm = leads @ weights / len(weights)
            if np.argmin(by_arm) != np.argmin(leads.mean(axis=1)):
                continue  # another arm has become the best, as in the next test
            assert gain.value == pytest.approx(by_arm.min(), rel=1e-5)
            plain = np.linalg.norm(weights * (leads[np.argmin(by_arm)] - gain.value)) / len(weights)
            assert 0.6 * plain < gain.se < 1.6 * plain


def test_a_shifted_gain_is_over_the_arm_that_is_best_after_the_shift(trial):
    shift = reportgen.analyze(LOWER_AND_BURDENED, trial, jobs=1).mean_shifts[0]
    # The net benefit is normal with standard deviation 3, and tailoring wins the mean of its smaller tail.
    distance = np.abs(1 + 3 * (trial.x.mean() + trial.x.std() * np.array(shift.shifts))) / 3
    truth = 3 * (norm.pdf(distance) - distance * norm.sf(distance))
    assert values_of(shift.gains) == pytest.approx(truth, abs=0.08)


@pytest.mark.parametrize(("n", "least"), [(160, 50), (300, 75), (600, 100), (2000, 300)])
@pytest.mark.parametrize("margin", [0.95, 1.05])
def test_a_target_has_values_only_above_the_least_effective_size(n, least, margin):
    data = trials.linear(lambda x: 1 + x, n=n)
    mean = brentq(lambda mean: kish(tilt([data.x], [mean])) - margin * least, 0, 1.6)
    study = trials.study_of(trials.HIGHER, ["x", "z"], target={"means": {"x": mean}})
    target = reportgen.analyze(study, data, jobs=1).target
    assert target.effective_n == pytest.approx(margin * least)
    assert bool(target.values) == (margin > 1)


def test_a_mean_that_no_patient_reaches_is_refused(trial):
    with pytest.raises(reportgen.NotEstimableError, match="its mean of z is 9"):
        reportgen.analyze(LOWER_AND_BURDENED | {"target": {"means": {"z": 9}}}, trial, jobs=1)
