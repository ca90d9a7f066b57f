"""The most that any linear rule in the covariates could gain over not tailoring.

The upper confidence limit of the best rule's gain holds that gain, so the highest limit of any rule does too. No
model of the benefit is needed, only a search that finds a rule which looks at least as good as the best.
"""

from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.catalogue import catalogue
from reportgen.evaluation import Evaluator, Recommendations
from reportgen.learners import for_saving
from reportgen.numerics.intervals import student_estimate
from reportgen.numerics.rule_search import RuleSearch
from reportgen.trial import Trial


def ceiling(trial: Trial) -> Estimate:
    """Only `upper`, or the reason why there is none."""
    return highest_limit(trial.evaluator, trial.training.encoder.transform(trial.cohort.covariates.values))


def highest_limit(evaluator: Evaluator, z: Floats) -> Estimate:
    if evaluator.obstacle:
        return Estimate(reason=evaluator.obstacle)
    if not z.shape[1]:
        return Estimate(reason="No covariate varies between the patients.")
    sampling = evaluator.sampling
    search = RuleSearch(
        z,
        evaluator.net,
        sampling.shares,
        evaluator.comparators,
        evaluator.max_share,
        sampling.clusters,
        student_estimate(0, 1, sampling.degrees_of_freedom(2)).upper or 0.0,
    )
    gains = [evaluator.gain(Recommendations(arms[None], False, 1.0)) for arms in search.rules()]
    return Estimate(upper=max(0.0, *(gain.upper or 0.0 for gain in gains)))


def is_under_ceiling(trial: Trial, name: str) -> bool:
    """Whether the ceiling bounds this rule's gain. A frozen rule must be linear in the very terms searched."""
    if stated := trial.cohort.stated.get(name):
        encoder, rule = trial.training.encoder, stated.rule
        searched = {
            (spec.name, spec.transform) for spec in (encoder.specs[c.covariate] for c in encoder.columns)
        }
        used = {(own.name, own.transform) for own in rule.covariates if own.name in rule.uses()}
        return rule.kind == "linear" and used <= searched
    return catalogue()[name].linear and for_saving(name, trial.training).policy.kind == "linear"
