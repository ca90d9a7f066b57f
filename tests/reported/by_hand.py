"""What a second programmer would compute from the raw data and `patient_level.csv`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import reportgen

Z = norm.ppf(0.975)


def exactly(expected):
    """To within rounding error."""
    return pytest.approx(expected, rel=1e-7, abs=1e-9)


def values_of(estimates):
    return [estimate.value for estimate in estimates]


def standard_error(values):
    return np.std(values, ddof=1) / np.sqrt(len(values))


def assert_interval(estimate, contributions, widest=2.0):
    """A 95% interval about the mean of (repeats, n) contributions.

    It is no narrower than if the patients were independent, and any allowance widens it at most `widest` times.
    """
    contributions = np.atleast_2d(contributions)
    assert estimate.value == exactly(contributions.mean())
    se = (estimate.value - estimate.lower) / Z
    assert getattr(estimate, "se", se) == pytest.approx(se, rel=0.02)
    assert estimate.upper - estimate.value == exactly(Z * se)
    assert 0.98 * standard_error(contributions.mean(axis=0)) <= se
    assert se <= widest * standard_error(contributions[0])


def least_squares(terms, y):
    """The intercept, then the slopes."""
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), terms]), y)[0]


def kaplan_meier(time, event, weights=None):
    """Survival just after each distinct time."""
    table = pd.DataFrame({"leaving": 1.0, "events": np.asarray(event, float)})
    table = table.mul(1 if weights is None else np.asarray(weights), axis=0).groupby(np.asarray(time)).sum()
    return (1 - table.events / table.leaving[::-1].cumsum()[::-1]).cumprod()


def restricted_mean(curve, horizon):
    early = curve[curve.index < horizon]
    return np.diff([0, *early.index, horizon]) @ [1, *early]


def terms_of(data, training=None):
    """The rules' terms in their own units, with gaps filled by the training patients' median."""
    if "stage" not in data:
        return data[["x", "z"]]
    return pd.DataFrame(
        {
            "weight": data.weight.fillna((data if training is None else training).weight.median()),
            "age": data.age,
            "stage: II": data.stage == "II",
            "stage: III": data.stage == "III",
            "log(marker)": np.log(data.marker),
            "smoker": data.smoker,
        }
    ).astype(float)


def regression_contrast(data):
    """The new arm's least-squares fit less the old arm's, which is Q-learning's."""
    terms = terms_of(data)
    old, new = (least_squares(terms[data.arm == arm], data.y[data.arm == arm]) for arm in ("old", "new"))
    return new - old


@dataclass(frozen=True)
class Run:
    data: pd.DataFrame
    study: dict
    results: reportgen.Results
    listing: pd.DataFrame
    rules: dict

    @classmethod
    def of(cls, data, study, folder):
        data = data.reset_index(drop=True)
        published = reportgen.run(study, data, output=folder / "reports", jobs=1)
        rules = {
            name: reportgen.Rule.load(published.directory / "rules" / f"{name}.json")
            for name in published.results.rules
        }
        listing = pd.read_csv(published.directory / "patient_level.csv", float_precision="round_trip")
        return cls(data, study, published.results, listing, rules)

    @property
    def arms(self):
        return self.study["treatment"].get("arms", ["old", "new"])

    @property
    def primary(self):
        return self.study["rules"]["primary"]

    @property
    def sign(self):
        return -1 if self.study["outcome"].get("better") == "lower" else 1

    @property
    def burden(self):
        return np.array([0] + [self.study["rules"].get("min_benefit", 0)] * (len(self.arms) - 1))

    @property
    def received(self):
        return self.codes(self.data.arm)

    @property
    def scores(self):
        """(n, arms), in the outcome's own direction."""
        return self.listing[[f"doubly robust score: {arm}" for arm in self.arms]].to_numpy()

    @property
    def truth(self):
        return self.data[[f"truth: {arm}" for arm in self.arms]].to_numpy()

    @property
    def net(self):
        """(n, arms), with higher better, less the burden."""
        return self.sign * self.scores - self.burden

    @property
    def folds(self):
        """(repeats, n)."""
        return self._by_repeat("fold")

    def advice(self, name=None):
        """(repeats, n): the arm that the rule, fitted without each patient, gives them."""
        return np.array([self.codes(labels) for labels in self._by_repeat(name or self.primary)])

    def everyone(self, arm):
        return np.full(self.folds.shape, arm)

    def codes(self, labels):
        return pd.Index(self.arms).get_indexer(labels)

    def leads(self, advice):
        """(arms, repeats, n): each patient's lead over each fixed arm."""
        return np.array([under(advice, self.net) - fixed for fixed in self.net.T])

    def gains(self, advice):
        """(repeats, n): the lead over the fixed arm that is hardest to beat."""
        return min(self.leads(advice), key=np.mean)

    def _by_repeat(self, column):
        repeats = range(1, self.study["validation"]["repeats"] + 1)
        return self.listing[[f"repeat {repeat}: {column}" for repeat in repeats]].to_numpy().T


def under(advice, by_arm):
    """Each patient's entry for the arm advised."""
    return by_arm[np.arange(len(by_arm)), advice]
