"""The table of methods."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.contracts.study_methods import RuleName
from reportgen.rules import average, interactions, kernel, maximin, mild, owl, pooled, sparse, tuned
from reportgen.rules.burden import allow_for_burden, within_cap
from reportgen.rules.fit import Fit
from reportgen.rules.patients import intended_patients
from reportgen.rules.training import Training


@dataclass(frozen=True)
class Method:
    label: str
    fit: Callable[[Training], Fit]
    weighs_burden: bool = False  # whether the method itself allows for `min_benefit`


METHODS: dict[RuleName, Method] = {
    "mild-tuned": Method("MiLD-tuned", tuned.fit, weighs_burden=True),
    "mild-v": Method("MiLD-V", mild.fit_for_value, weighs_burden=True),
    "mild-p": Method("MiLD-P", mild.fit_for_allocation, weighs_burden=True),
    "mild-sparse": Method("MiLD-sparse", sparse.fit, weighs_burden=True),
    "mild-kernel": Method("MiLD-kernel", kernel.fit, weighs_burden=True),
    "cox": Method("Cox", interactions.fit),
    "q-learning": Method("Q-learning", interactions.fit),
    "owl": Method("OWL", owl.fit),
    "maximin": Method("Maximin", maximin.fit, weighs_burden=True),
    "pooled": Method("Pooled", pooled.fit, weighs_burden=True),
    "average": Method("Average", average.fit, weighs_burden=True),
}


def fit_rule(name: RuleName, training: Training) -> Fit:
    """As it is saved: within any cap among the patients whom it is for."""
    return within_cap(fit_uncapped(name, training), training, intended_patients)


def fit_uncapped(name: RuleName, training: Training) -> Fit:
    if not training.z.shape[1]:
        return training.best_arm_for_all("No covariate varies between the patients.")
    method, settings = METHODS[name], training.study.rules
    fit = method.fit(training)
    if settings.min_benefit and not method.weighs_burden:
        return allow_for_burden(fit, training)
    return fit
