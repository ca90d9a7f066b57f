"""The words and precision that suit one study's outcome."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from reportgen.contracts.base import Estimate
from reportgen.contracts.findings import Policy, RuleResult, Verdict, VerdictCode
from reportgen.contracts.results import Results
from reportgen.contracts.study_methods import CensoringModel, RuleName
from reportgen.report.blocks import NE_NOTE
from reportgen.report.numbers import Scale, count, decimals_for, plain

VERDICTS: dict[VerdictCode, str] = {
    "gain": "Evidence that tailoring helps",
    "inconclusive": "No evidence that tailoring helps",
    "no-worthwhile-gain": "A worthwhile gain from this rule is ruled out",
    "not-estimable": "The gain from tailoring cannot be estimated",
}
CENSORING: dict[CensoringModel, str] = {
    "km": "Kaplan-Meier in each arm",
    "cox": "a Cox model in each arm",
    "kernel": "a kernel-weighted Kaplan-Meier estimator",
    "forest": "a random survival forest",
}
EXTENSIONS: tuple[RuleName, ...] = ("mild-tuned", "mild-sparse", "mild-kernel")
ALPHA_NOTE = (
    "α is the least agreement, within each class, between the rule and the initial estimate of who "
    "benefits, over the populations that ν and ρ allow. It is about that estimate, not the truth: it is "
    "not the chance that a patient gets the better arm. There is no guarantee (none) when ν ≥ κ."
)


def quoted(label: str) -> str:
    """Labels such as no and 1 would otherwise be lost in a sentence."""
    return f"“{label}”"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str | None) -> str:
    """With a full stop. Its case is left alone, because it may open with a column's name."""
    return "" if not text else text + ("" if text.rstrip("”)").endswith((".", "?")) else ".")


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def with_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit else label


def reasons(estimates: Iterable[Estimate | Policy | None]) -> list[str]:
    """The footnote that says why some of these numbers are not estimable, if any is."""
    why = dict.fromkeys(sentence(estimate.reason) for estimate in estimates if estimate and estimate.reason)
    return [joined(NE_NOTE, *why)] if why else []


def gain_of(verdict: Verdict) -> Estimate:
    return Estimate(value=verdict.gain, lower=verdict.lower, upper=verdict.upper)


@dataclass(frozen=True)
class Wording:
    results: Results

    @property
    def primary(self) -> RuleResult:
        return self.results.rules[self.results.verdict.rule]

    @property
    def arms(self) -> list[str]:
        return [arm.label for arm in self.results.arms]

    @property
    def control(self) -> str:
        return quoted(self.arms[0])

    @cached_property
    def scale(self) -> Scale:
        """Percentages to one decimal; anything else to the second digit of an arm's standard error."""
        if self.results.study.outcome.type == "binary":
            return Scale(1, power=2)
        return Scale(decimals_for(max((arm.se for arm in self.results.arms if arm.se), default=0.1), 2))

    @property
    def unit(self) -> str:
        outcome = self.results.study.outcome
        return "%" if outcome.type == "binary" else outcome.unit or ""

    @property
    def difference_unit(self) -> str:
        return "percentage points" if self.results.study.outcome.type == "binary" else self.unit

    @property
    def statistic(self) -> str:
        names = {"survival": "restricted mean", "continuous": "mean", "binary": "proportion"}
        return names[self.results.study.outcome.type]

    @property
    def measure(self) -> str:
        """What a value is."""
        outcome, label = self.results.study.outcome, quoted(self.results.checks.outcome_label)
        if outcome.type == "survival":
            return f"the mean of {label}, restricted to {self.setting(outcome.horizon)}"
        return f"the {'probability' if outcome.type == 'binary' else 'mean'} of {label}"

    @property
    def direction(self) -> str:
        return f"{self.results.study.outcome.better} is better"

    @property
    def everyone(self) -> str:
        return f"All analysed patients (N = {count(self.results.patients.analysed)})."

    @property
    def gain_units(self) -> str:
        unit = self.difference_unit or "the outcome's units"
        return f"In {unit}; positive is better."

    @property
    def value_units(self) -> str:
        statistic = with_unit(f"{self.statistic}s", self.unit)
        return f"Values are {statistic}; {self.direction}."

    @property
    def comparator(self) -> str:
        capped = self.results.study.rules.max_share < 1
        return "the best policy that ignores the covariates" if capped else "the best single arm"

    def setting(self, value: float) -> str:
        """A difference that the study file gives."""
        number, unit = plain(value * 10**self.scale.power), self.difference_unit
        return joined(number, self._agreeing(number, unit))

    def _agreeing(self, number: str, unit: str) -> str:
        """A continuous outcome's unit is the author's, and stays as typed."""
        ours = self.results.study.outcome.type != "continuous"
        return unit.removesuffix("s") if ours and number == "1" else unit

    def scale_for(self, estimate: Estimate) -> Scale:
        """Fine enough that a bound on which a conclusion turns never reads as the mark that it passes."""
        marks = (0.0, self.results.study.worthwhile_gain)
        return self.scale.telling_apart(
            *((end, mark) for end in (estimate.lower, estimate.upper) for mark in marks)
        )

    def difference(self, estimate: Estimate) -> str:
        """For a sentence, such as: 12 days (95% CI 3 to 21)."""
        if estimate.value is None:
            return "not estimable"
        scale = self.scale_for(estimate)
        interval = "no interval" if estimate.lower is None else f"95% CI {scale.interval(estimate)}"
        return joined(scale(estimate.value), self.difference_unit, f"({interval})")
