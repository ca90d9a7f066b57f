"""MiLD's κ, ρ, ν and α, against the paper's formulas solved by a search over directions."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.reported import trials
from tests.reported.by_hand import exactly, values_of

B = 0.2
ANGLES = np.linspace(0, 2 * np.pi, 100_000)


def patients(rng, n, shift=0.0):
    """Two overlapping classes of unequal spread."""
    helped = rng.rand(n) < 0.45
    x = np.where(helped, rng.normal(1.5 + shift, 1.5, n), rng.normal(-0.5, 0.6, n))
    return pd.DataFrame({"helped": helped.astype(int), "x": x, "z": 0.5 * x + helped + rng.normal(size=n)})


@pytest.fixture(scope="module")
def classes(publish):
    """A covariate that rules may not use tells the first stage exactly who benefits."""
    rng = np.random.RandomState(6)
    data = patients(rng, 600).assign(arm=trials.allocate(rng, old=300, new=300))
    data = trials.measured(trials.with_truth(data, old=0.0, new=20.0 * data.helped - 10), rng, noise=0.1)
    rules = {"adjust_only": ["helped"], "robustness": B, "initial": "boosting"}
    sensitivity = {"robustness": [0, B, 1], "nu": [0, 0.5, 5], "rho": [0, 2]}
    study = trials.study_of(
        trials.HIGHER, ["x", "z", "helped"], "mild-p", ["mild-v"], rules, sensitivity=sensitivity
    )
    return publish(data, study)


def standardised(rows, trial):
    terms = trial[["x", "z"]]
    return ((rows[["x", "z"]] - terms.mean()) / terms.std(ddof=0)).to_numpy()


def moments(rows, trial):
    """The means, then the covariances, of those who benefit and of the others."""
    sides = [standardised(rows, trial)[rows.helped == side] for side in (1, 0)]
    return [side.mean(axis=0) for side in sides], [np.cov(side.T, ddof=0) for side in sides]


def minimax(data, rho):
    """κ, and who is treated."""
    means, covariances = moments(data, data)
    directions = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    spreads = [
        np.sqrt(np.sum(directions @ covariance * directions, axis=1) + own)
        for covariance, own in zip(covariances, rho, strict=True)
    ]
    kappas = directions @ (means[0] - means[1]) / sum(spreads)
    best = np.argmax(kappas)
    threshold = directions[best] @ means[0] - kappas[best] * spreads[0][best]
    return kappas[best], standardised(data, data) @ directions[best] > threshold


def mahalanobis(shift, covariance):
    return np.sqrt(shift @ np.linalg.solve(covariance, shift))


def implied_by(b, data):
    """ρ and ν."""
    means, covariances = moments(data, data)
    rho = [b * np.linalg.norm(covariance) for covariance in covariances]
    sides = zip(means, covariances, rho, strict=True)
    return rho, max(mahalanobis(b * mean, covariance + own * np.eye(2)) for mean, covariance, own in sides)


def assert_guarantee(guarantee, data, rho, nu, rel=1e-5):
    kappa, _ = minimax(data, rho)
    assert (guarantee.kappa, guarantee.nu, *guarantee.rho) == pytest.approx((kappa, nu, *rho), rel=rel)
    alpha = (kappa - nu) ** 2 / (1 + (kappa - nu) ** 2)
    assert guarantee.alpha == (pytest.approx(alpha, rel=rel) if nu < kappa else None)


def changed_share(data, rho):
    return pytest.approx(np.mean(minimax(data, rho)[1] != minimax(data, implied_by(B, data)[0])[1]))


def test_the_rule_and_its_guarantee_solve_the_papers_problem(classes):
    data, rules = classes.data, classes.results.rules
    rho, nu = implied_by(B, data)
    assert_guarantee(rules["mild-p"].guarantee, data, rho, nu)
    assert np.array_equal(classes.rules["mild-p"].recommend(data) == "new", minimax(data, rho)[1])
    # Every benefit is of one size, so weighting by it changes little.
    assert_guarantee(rules["mild-v"].guarantee, data, rho, nu, rel=0.01)


def test_each_value_of_b_has_its_own_guarantee(classes):
    cells = classes.results.sensitivity.by_robustness
    assert [cell.robustness for cell in cells] == [0, B, 1]
    for cell in cells:
        rho, nu = implied_by(cell.robustness, classes.data)
        assert_guarantee(cell.guarantee, classes.data, rho, nu)
        assert cell.changed_share == changed_share(classes.data, rho)
    assert cells[0].changed_share > 0


def test_the_grid_has_every_pair_of_nu_and_rho(classes):
    pairs = [((rho, rho), nu) for rho in (0, 2) for nu in (0, 0.5, 5)]
    for cell, (rho, nu) in zip(classes.results.sensitivity.grid, pairs, strict=True):
        assert_guarantee(cell.guarantee, classes.data, rho, nu)
        assert cell.changed_share == changed_share(classes.data, rho)


def test_a_targets_rows_give_the_smallest_set_that_holds_them(classes, tmp_path):
    target = patients(np.random.RandomState(7), 400, shift=0.4)
    target.to_csv(tmp_path / "target.csv", index=False)
    study = classes.study | {"target": str(tmp_path / "target.csv")}
    guarantee = reportgen.analyze(study, classes.data, jobs=1).rules["mild-p"].guarantee
    (means, covariances), (their_means, theirs) = (
        moments(rows, classes.data) for rows in (classes.data, target)
    )
    rho = [np.linalg.norm(theirs[side] - covariances[side]) for side in (0, 1)]
    nu = max(mahalanobis(their_means[side] - means[side], theirs[side]) for side in (0, 1))
    assert_guarantee(guarantee, classes.data, rho, nu)


def test_the_rows_at_b_zero_are_those_rules_without_robustness(classes, publish):
    plain = publish(classes.data, trials.changed(classes.study, "rules", robustness=0))
    assert plain.results.unrobust == []
    for row, name in zip(classes.results.unrobust, ("mild-p", "mild-v"), strict=True):
        rule = plain.results.rules[name]
        assert (row.value, row.ipcw_value) == exactly((rule.value, rule.ipcw_value))
        lead = classes.results.rules["mild-p"].value - rule.value
        assert values_of([row.gain, row.primary_lead]) == exactly([rule.gain.value, lead])
        assert lead != 0


def test_the_default_grids(classes):
    found = reportgen.analyze(classes.study | {"sensitivity": {}}, classes.data, jobs=1).sensitivity
    assert [cell.robustness for cell in found.by_robustness] == [0, 0.05, 0.1, B, 0.25, 0.5]
    pairs = [(rho, nu) for rho in (0, 0.1, 0.5, 1) for nu in (0, 0.1, 0.25, 0.5)]
    assert [(cell.guarantee.rho[0], cell.guarantee.nu) for cell in found.grid] == pairs
