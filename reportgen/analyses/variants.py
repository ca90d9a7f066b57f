"""The published MiLD rules at b = 0, which are validated beside the study's own, as in the paper's Table 1."""

from functools import partial

from reportgen.contracts.catalogue import catalogue
from reportgen.contracts.study import Study
from reportgen.learners import for_trial
from reportgen.learning.training import Fitted, Method, TrainingSet

PUBLISHED = ("mild-v", "mild-p")


def unrobust_methods(study: Study) -> dict[str, Method]:
    """By label."""
    if study.rules.robustness == 0 and study.rules.rho is None and study.target is None:
        return {}
    names = (name for name in study.rule_names if name in PUBLISHED)
    return {f"{catalogue()[name].label} at b = 0": partial(_unrobust, name) for name in names}


def _unrobust(name: str, training: TrainingSet) -> Fitted:
    return for_trial(name, training.with_settings(robustness=0.0, rho=0.0))
