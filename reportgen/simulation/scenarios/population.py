"""Patients whose mean outcome under every arm is known, and how good a recommendation is for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Covariates
from reportgen.contracts.study import Target
from reportgen.simulation.scenarios.best_linear import LinearRule, best_linear_rule, design_matrix
from reportgen.simulation.scenarios.laws import own


@dataclass(frozen=True)
class Population:
    covariates: Covariates
    means: Floats  # (n, arms): the true mean, restricted mean or probability, in the outcome's own direction
    direction: int = 1  # −1 where a lower outcome is better

    def __len__(self) -> int:
        return len(self.means)

    @cached_property
    def losses(self) -> Floats:
        """(n, arms): what each arm gives up against the patient's best."""
        oriented = self.direction * self.means
        return np.asarray(oriented.max(axis=1, keepdims=True) - oriented)

    @cached_property
    def _at_stake(self) -> float:
        return float(self.losses.max(axis=1).mean())

    def regret(self, recommended: Ints) -> float | None:
        """The percentage of the gap between each patient's best and worst arm that is given up.

        With two arms it is Σ|f|·I(wrong arm) / Σ|f|. None where the arms never differ.
        """
        return 100 * float(own(self.losses, recommended).mean()) / self._at_stake if self._at_stake else None

    def misallocation(self, recommended: Ints) -> float | None:
        """The percentage of patients for whom another arm is better. None where the arms never differ."""
        return 100 * float((own(self.losses, recommended) > 0).mean()) if self._at_stake else None

    def value(self, recommended: Ints) -> float:
        """The mean outcome if the recommendations are followed."""
        return float(own(self.means, recommended).mean())

    def policy_value(self, policy: Floats) -> float:
        """The mean outcome under each patient's chances of the arms, given as (n, arms) or (arms,)."""
        return float((policy * self.means).sum(axis=1).mean())

    def best_single_arm(self) -> Ints:
        """The recommendation that gives everyone the arm that is best on average."""
        return np.full(len(self), self.losses.mean(axis=0).argmin())

    def attainable_gain(self, min_benefit: float = 0.0, max_share: float = 1.0) -> float:
        """Of the best rule over the best untailored policy, net of the burden. A cap needs two arms."""
        benefits = self.direction * (self.means[:, 1:] - self.means[:, :1]) - min_benefit
        most_helped = np.sort(benefits.max(axis=1))[::-1]
        treated = np.clip(max_share * len(self) - np.arange(len(self)), 0, 1) * (most_helped > 0)
        gain = treated @ most_helped / len(self) - max_share * max(0.0, benefits.mean(axis=0).max())
        return float(gain) if gain > 1e-9 * np.abs(self.means).max() else 0.0

    def best_linear_rule(self) -> LinearRule:
        return best_linear_rule(self.covariates, self.losses)

    def best_linear_gain(self, min_benefit: float = 0.0, max_share: float = 1.0) -> float:
        """The same as `attainable_gain`, for the best linear rule that a numerical search finds."""
        if not self.attainable_gain(min_benefit, max_share):
            return 0.0
        net = self.direction * (self.means - self.means[:, :1])
        net[:, 1:] -= min_benefit
        # Under a cap, a patient is worth treating only for more than those at its edge would gain.
        price = max(0.0, float(np.quantile(net[:, 1], 1 - max_share))) if max_share < 1 else 0.0
        priced = net - price * (np.arange(net.shape[1]) > 0)
        rule = best_linear_rule(self.covariates, priced.max(axis=1, keepdims=True) - priced)
        attained = own(net, rule.recommend(self.covariates)).mean()
        if max_share < 1:
            order = np.argsort(design_matrix(self.covariates) @ (rule.slopes @ [1, -1]), kind="stable")
            attained = np.cumsum(net[order[: int(max_share * len(self))], 1]).max(initial=0) / len(self)
        return max(0.0, float(attained - max_share * net.mean(axis=0).max()))

    def best_linear_regret(self) -> float | None:
        """The least regret that a numerical search over linear rules finds on these patients."""
        return self.regret(self.best_linear_rule().recommend(self.covariates)) if self._at_stake else None

    def baseline_table(self) -> Target:
        """These patients as a published table would describe them."""
        means: dict[str, float | dict[str, float]] = {}
        sds = {}
        for spec, column in zip(self.covariates.specs, self.covariates.values.T, strict=True):
            if spec.levels:
                means[spec.name] = {level: float((column == k).mean()) for k, level in enumerate(spec.levels)}
            else:
                means[spec.name], sds[spec.name] = float(column.mean()), float(column.std(ddof=1))
        return Target(means=means, sds=sds)
