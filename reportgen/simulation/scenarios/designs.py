"""Studies that are not an ideal trial: clusters, confounding, gaps, competing events, and awkward targets.

Each is given for every outcome type that it suits. Beyond its first type, the risk varies 0.8 times as much.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from reportgen.arrays import Floats
from reportgen.contracts.catalogue import OutcomeType
from reportgen.contracts.cohort import Cohort, Covariates
from reportgen.simulation.scenarios.laws import (
    Additive,
    ByArm,
    Law,
    Logistic,
    Surface,
    TimeLost,
    Weibull,
    by_arm,
    normal_noise,
)
from reportgen.simulation.scenarios.patients import Patients, numbered, spec
from reportgen.simulation.scenarios.patterns import HORIZON, constant, staggered_entry
from reportgen.simulation.scenarios.scenario import Scenario, Setting

_SEEN = 4  # covariates; any later column is hidden from the rules
_CLUSTER_SIZE = 40
_NONE = constant(0.0)
_FOLLOW_UP = staggered_entry(24, 60, constant(0.003))

type Column = Callable[[int, Generator], Floats]


def _patients(*first: Column, hidden: Callable[[int, Generator], list[Floats]] | None = None) -> Patients:
    """Standard normal covariates, but for the `first` few; then any hidden columns."""

    def sample(n: int, rng: Generator) -> Floats:
        seen = [*(column(n, rng) for column in first), *rng.standard_normal((_SEEN - len(first), n))]
        return np.column_stack([*seen, *(hidden(n, rng) if hidden else [])])

    n_hidden = sample(100, np.random.default_rng(0)).shape[1] - _SEEN
    return Patients((*numbered(_SEEN), *(spec(f"hidden {k + 1}") for k in range(n_hidden))), sample)


def _trait(share: float) -> Column:
    return lambda n, rng: 1.0 * (rng.random(n) < share)


def _chance(of_experimental: Surface) -> ByArm:
    return lambda x: np.column_stack([1 - of_experimental(x), of_experimental(x)])


def _x1(x: Floats) -> Floats:
    return x[:, 0]


def _first_hidden(x: Floats) -> Floats:
    return x[:, _SEEN]


@dataclass(frozen=True)
class _Design:
    name: str
    description: str
    outcomes: tuple[OutcomeType, ...]
    risk: Surface = _x1  # a log odds, a log hazard, or the mean of a measurement that is better low
    benefit: Surface = _NONE  # on the same scale
    patients: Patients = _patients()  # noqa: RUF009  # it is frozen
    target: Patients | None = None
    noise: Callable[[Floats, Generator], Floats] = normal_noise
    options: dict[str, Any] | None = None  # further fields of the scenario

    def scenario(self, outcome: OutcomeType) -> Scenario:
        strength = 1.0 if outcome == self.outcomes[0] else 0.8
        risks = by_arm(lambda x: strength * self.risk(x), lambda x: -self.benefit(x))
        laws: dict[str, Law] = {
            "survival": Weibull(lambda x: risks(x) - np.log(50)),
            "continuous": Additive(risks, noise=self.noise),
            "binary": Logistic(risks),
        }
        survival = outcome == "survival"
        scenario = Scenario(
            f"{outcome}-{self.name}",
            self.description,
            outcome,
            Setting(self.patients, laws[outcome]),
            Setting(self.target, laws[outcome]) if self.target else None,
            direction=1 if survival else -1,
            horizon=HORIZON if survival else np.inf,
            censoring=_FOLLOW_UP if survival else None,
            unit="months" if survival else None,
            n_covariates=_SEEN,
        )
        return replace(scenario, **(self.options or {}))


def _lose_outcomes(cohort: Cohort, x: Floats, rng: Generator) -> Cohort:
    lost = rng.random(len(x)) < np.where(cohort.arm == 1, expit(-1.5 + 1.5 * x[:, 0]), 0.05)
    event = None if cohort.event is None else cohort.event & ~lost
    return replace(cohort, response=np.where(lost, np.nan, cohort.response), event=event)


def _practices(n: int, rng: Generator) -> list[Floats]:
    """Each patient's practice's effect, its number, and its arm."""
    number = np.arange(n) // _CLUSTER_SIZE
    effects, arms = rng.normal(0, 1 / 3, number[-1] + 1), rng.permutation(number[-1] + 1) % 2
    return [effects[number], 1.0 * number, 1.0 * arms[number]]


def _centres(n: int, rng: Generator) -> list[Floats]:
    """Whether each patient's centre is large, and its number. Seven centres of 4 go with every three of 16."""
    sizes = np.resize([4, 16, 4, 4, 16, 4, 4, 16, 4, 4], n)
    number = np.repeat(np.arange(n), sizes)[:n]
    return [1.0 * (sizes[number] == 16), 1.0 * number]


def _periods(n: int, rng: Generator) -> list[Floats]:
    return [1.0 * (np.arange(n) >= n // 2)] * 2


def _in_clusters(cohort: Cohort, x: Floats, rng: Generator) -> Cohort:
    return replace(cohort, cluster=x[:, _SEEN + 1].astype(int))


def _in_groups(cohort: Cohort, x: Floats, rng: Generator) -> Cohort:
    group = x[:, _SEEN + 1].astype(int)
    return replace(cohort, group=group, group_labels=tuple(f"group {k + 1}" for k in range(group.max() + 1)))


def _confounder_with_gaps(cohort: Cohort, x: Floats, rng: Generator) -> Cohort:
    values = np.where(rng.random(len(x)) < expit(-1.2 + 0.7 * x[:, 1]), np.nan, x[:, _SEEN])
    return replace(cohort, propensity_covariates=Covariates((spec("hidden 1"),), values[:, None]))


def _marker_with_gaps(cohort: Cohort, x: Floats, rng: Generator) -> Cohort:
    good = cohort.response > HORIZON if cohort.event is not None else cohort.response <= 0
    values = cohort.covariates.values.copy()
    values[rng.random(len(x)) < np.where(good & (cohort.arm == 1), 0.35, 0.1), 0] = np.nan
    return replace(cohort, covariates=replace(cohort.covariates, values=values))


def _ended_by(end: Floats, cohort: Cohort) -> Cohort:
    assert cohort.event is not None, "the outcome is a time"
    return replace(
        cohort, response=np.minimum(cohort.response, end), event=cohort.event & (cohort.response <= end)
    )


def _sicker_drop_out(cohort: Cohort, x: Floats, rng: Generator) -> Cohort:
    return _ended_by(rng.exponential(np.where(cohort.arm == 1, 90 * np.exp(-0.7 * x[:, 0]), 400)), cohort)


def _competing(name: str, description: str, months: tuple[float, ...]) -> Scenario:
    """`months` are the mean times to the event in each arm, then to the competing event in each."""
    log_rates = by_arm(constant(-np.log(months[0])), constant(np.log(months[0] / months[1])))
    other_rates = 1 / np.array(months[2:])

    def recorded(cohort: Cohort, x: Floats, rng: Generator) -> Cohort:
        other = rng.exponential(1 / other_rates[cohort.arm])
        return replace(_ended_by(other, cohort), competing=other < cohort.response)

    plain = _Design(name, description, ("survival",)).scenario("survival")
    outcome = plain.outcome_keys() | {"competing": {"simulated event": ["2"]}}
    law = TimeLost(Weibull(log_rates), other_rates=other_rates)
    return replace(
        plain, trial=Setting(_patients(), law), direction=-1, recorded=recorded, keys={"outcome": outcome}
    )


def _two_traits(together: float) -> Patients:
    """x1 and x2 are each 1 in 30% of patients, and both are in this share."""

    def sample(n: int, rng: Generator) -> Floats:
        cell = rng.choice(4, n, p=[0.4 + together, 0.3 - together, 0.3 - together, together])
        return np.column_stack([cell % 2, cell // 2, rng.standard_normal((n, _SEEN - 2))])

    return Patients(numbered(_SEEN), sample)


def _bowl(x: Floats) -> Floats:
    return np.asarray(np.minimum(x[:, 0] ** 2, 4))


def _skewed_noise(x: Floats, rng: Generator) -> Floats:
    return np.asarray(np.exp(x[:, 0]) * (np.exp(1.2 * rng.standard_normal(len(x))) - np.exp(0.72)))


_BINARY: tuple[OutcomeType, ...] = ("binary", "continuous", "survival")
_CONTINUOUS: tuple[OutcomeType, ...] = ("continuous", "binary", "survival")
_SURVIVAL: tuple[OutcomeType, ...] = ("survival", "continuous", "binary")
_DESIGNS = [
    _Design(
        "missing-outcomes",
        "No effect. In the experimental arm, the outcome is missing more often for sicker patients.",
        _BINARY,
        lambda x: -1 + 1.5 * x[:, 0],
        options={"recorded": _lose_outcomes},
    ),
    _Design(
        "clusters",
        "No effect. Practices of 40 are randomised whole, with an intraclass correlation of about 0.1.",
        _CONTINUOUS,
        lambda x: 0.3 * x[:, 0] + _first_hidden(x),
        patients=_patients(hidden=_practices),
        options={
            "propensity": _chance(lambda x: x[:, _SEEN + 2]),
            "modelled": (),
            "recorded": _in_clusters,
            "keys": {"clusters": "practice"},
        },
    ),
    _Design(
        "curved-confounding",
        "No effect. Both the arm and the risk rise with the square of x1, which is named under `propensity`.",
        _BINARY,
        lambda x: -2 + 0.8 * _bowl(x),
        options={"propensity": _chance(lambda x: expit(-0.8 + 0.8 * _bowl(x))), "modelled": ("x1",)},
    ),
    _Design(
        "skewed-confounder",
        "No effect. x1 is lognormal, acts on the arm and the risk by its logarithm, and is named under `propensity`.",
        _BINARY,
        lambda x: -1 + 0.6 * np.log(x[:, 0]),
        patients=_patients(lambda n, rng: rng.lognormal(0, 1.5, n)),
        options={"propensity": _chance(lambda x: expit(0.6 * np.log(x[:, 0]))), "modelled": ("x1",)},
    ),
    _Design(
        "undeclared-confounding",
        "No effect. x1 sways the arm and the risk, and the study does not say so.",
        _BINARY,
        lambda x: -2 + 1.3 * x[:, 0],
        options={"propensity": _chance(lambda x: expit(x[:, 0])), "modelled": ()},
    ),
    _Design(
        "confounder-gaps",
        "No effect. A confounder that is no covariate is missing at random for a quarter of the patients.",
        _CONTINUOUS,
        _first_hidden,
        patients=_patients(hidden=lambda n, rng: [rng.standard_normal(n)]),
        options={
            "propensity": _chance(lambda x: expit(_first_hidden(x))),
            "modelled": ("hidden 1",),
            "recorded": _confounder_with_gaps,
        },
    ),
    _Design(
        "small-centres",
        "No effect, and 2:1 allocation. Centres of 16 patients do better than centres of 4.",
        _CONTINUOUS,
        lambda x: -0.7 * _first_hidden(x),
        patients=_patients(hidden=_centres),
        options={"allocation": (1, 2), "recorded": _in_groups, "keys": {"groups": "centre"}},
    ),
    _Design(
        "allocation-by-period",
        "No effect. Allocation goes from 1:1 to 3:1 as prognosis improves.",
        _SURVIVAL,
        lambda x: 0.3 * x[:, 0] - 0.7 * _first_hidden(x),
        patients=_patients(hidden=_periods),
        options={
            "propensity": _chance(lambda x: 0.5 + 0.25 * _first_hidden(x)),
            "modelled": (),
            "recorded": _in_groups,
            "keys": {"groups": "period"},
        },
    ),
    _Design(
        "informative-dropout",
        "No effect. Sicker patients of the experimental arm drop out.",
        ("survival",),
        options={"recorded": _sicker_drop_out},
    ),
    _Design(
        "marker-missing-by-arm",
        "No effect. The marker x1 is missing for 35% of the experimental arm's responders, and 10% of the rest.",
        _BINARY,
        lambda x: 0.5 * x[:, 0] + 0.5 * x[:, 1],
        patients=_patients(_trait(0.5)),
        options={"recorded": _marker_with_gaps},
    ),
    _Design(
        "joint-target",
        "Treatment helps only where two traits meet: in 10% of the trial, and 28% of a target with the same margins.",
        _CONTINUOUS,
        lambda x: 0.5 * x[:, 2],
        lambda x: 1.3 * x[:, 0] * x[:, 1] - 0.3,
        _two_traits(0.1),
        _two_traits(0.28),
    ),
    _Design(
        "rare-trait",
        "Treatment helps only those with a trait that 1 in 750 of the trial have, and 5% of the target.",
        _CONTINUOUS,
        lambda x: 0.5 * x[:, 1],
        _x1,
        _patients(lambda n, rng: 1.0 * (np.arange(n) % 750 == 0)),
        _patients(_trait(0.05)),
    ),
    _Design(
        "heavy-tails",
        "No effect, and 3:1 allocation. The outcome is lognormal, with a spread that grows with x1.",
        ("continuous",),
        lambda x: np.exp(x[:, 0] + 0.72),
        noise=_skewed_noise,
        options={"allocation": (1, 3)},
    ),
    _Design(
        "half-benefit",
        "Treatment helps the half with a marker, and does nothing to the rest, so no rule beats treating everyone.",
        _SURVIVAL,
        lambda x: 0.3 * x[:, 1],
        lambda x: np.log(2.5) * x[:, 0],
        _patients(_trait(0.5)),
    ),
    _Design(
        "even-benefit",
        "Treatment helps everyone by half a standard deviation. It is meant for a variant with `max_share`.",
        ("continuous",),
        lambda x: 0.3 * x[:, 0],
        constant(0.5),
    ),
]

DESIGNS = [
    _competing(
        "competing-deaths",
        "Treatment delays death from cancer, but brings on cardiac death, and shortens life.",
        (50, 70, 150, 50),
    ),
    _competing(
        "competing-even",
        "Treatment trades one cause of death for another, and leaves life as long as it was.",
        (40, 80, 80, 40),
    ),
    *(design.scenario(outcome) for design in _DESIGNS for outcome in design.outcomes),
]
