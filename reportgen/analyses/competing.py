"""The competing event, beside the event of interest. Time lost to it always counts as harm."""

from dataclasses import replace

from reportgen.analyses.overall import crude_arms, overall_effect
from reportgen.contracts.descriptives import CompetingEvent
from reportgen.evaluation import Evaluator, Recommendations
from reportgen.outcomes.competing import with_events_swapped
from reportgen.trial import Trial


def competing_trial(trial: Trial) -> Trial:
    return replace(trial, cohort=with_events_swapped(trial.cohort)).with_section("outcome", better="longer")


def net_of_competing(trial: Trial, competing: Trial) -> Evaluator:
    """Where the event is bad too, this judges by the time free of both. Only its comparisons have a meaning."""
    evaluator, other, propensity = (
        trial.evaluator,
        competing.outcome_evaluator.scores,
        trial.design.propensity,
    )
    own = evaluator.scores
    return replace(
        evaluator,
        scores=replace(own, pseudo=own.pseudo + other.pseudo, means=own.means + other.means),
        utility=evaluator.utility and evaluator.utility.plus(1.0, other, propensity),
    )


def describe_competing(competing: Trial, net: Evaluator, primary: Recommendations) -> CompetingEvent:
    arms = crude_arms(competing)
    return CompetingEvent(
        arms=arms,
        overall=overall_effect(competing, arms),
        net_differences=[net.difference(arm, 0) for arm in range(1, len(arms))],
        rule_net_gain=net.gain(primary),
    )
