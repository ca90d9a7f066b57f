"""The methods as they were run, with each departure from the published ones."""

from collections.abc import Iterator

from reportgen.contracts.results import Results
from reportgen.contracts.study_methods import InitialName, RuleName
from reportgen.report.blocks import Block, Bullets, Paragraph
from reportgen.report.numbers import (
    count,
    counted,
)
from reportgen.report.wording import CENSORING, Wording, joined, listed

_INITIAL: dict[InitialName, str] = {
    "forest": "a random forest",
    "exact-forest": "an exact random forest from scikit-survival or scikit-learn",
    "boosting": "gradient boosting",
    "svm": "a support vector machine",
}
_RULES: dict[RuleName, str] = {
    "mild-tuned": (
        "This program's extension. Its first stage stacks the initial estimate with a regression and an "
        "additive model of the benefit, both shrunk towards a constant effect. MiLD's direction is refined "
        "on the smoothed estimated value. The threshold is set by that value, then moved towards an even "
        "split where the data allow. It is free to give everyone one arm."
    ),
    "mild-v": "As published, with each patient weighted by the size of their estimated benefit.",
    "mild-p": "As published, with each patient weighted equally.",
    "mild-sparse": (
        "This program's extension: MiLD-tuned on covariates chosen one at a time, with a factor's levels "
        "kept together, and a charge for each."
    ),
    "mild-kernel": (
        "This program's extension, after the paper's Remark 1: MiLD on the stacked first stage, with "
        "random features that stand in for a Gaussian kernel."
    ),
    "cox": (
        "A Cox model with each covariate's interaction with the arm. Its score is a log hazard ratio, "
        "signed so that positive is better."
    ),
    "q-learning": (
        "A regression of the outcome, with each covariate's interaction with the arm. Its score is the "
        "fitted contrast."
    ),
    "owl": (
        "Linear outcome-weighted learning on centred outcomes, with its penalty tuned in the training data."
    ),
    "maximin": (
        "The direction that best serves the worst-served group, from A-learning in each group. The "
        "threshold maximises the doubly robust value, each group counting equally."
    ),
    "pooled": "One A-learning model for all groups together.",
    "average": "The average of the groups' A-learning models.",
}


def blocks(results: Results, words: Wording) -> Iterator[Block]:
    study = results.study
    yield Paragraph(
        joined(
            "Covariates are standardised, and a factor has one term for each level but its reference. A "
            "rare level joins the commonest.",
            "A missing value takes the median or the commonest level."
            if any(row.missing[-1] for row in results.baseline)
            else None,
            "Scaling, imputation, first-stage models, tuning and the choice of the best single arm are all "
            "learned inside each training fold.",
        ),
        lead="Preparation.",
    )
    if any(name.startswith("mild") for name in results.rules):
        yield Paragraph(_mild(results), lead="MiLD.")
    yield Bullets([f"{rule.label}. {_RULES[name]}" for name, rule in results.rules.items()])
    if study.rules.signs:
        signs = listed(f"{name} ({sign})" for name, sign in study.rules.signs.items())
        yield Paragraph(f"The linear MiLD rules were held to these signs: {signs}.", lead="Constraints.")
    if len(words.arms) > 2:
        yield Paragraph(
            "This program's extension. MiLD is fitted to each pair of arms, and an arm's score is its "
            "average lead over the others. The regressions have interactions for each arm.",
            lead="Several arms.",
        )
    yield Paragraph(_values(results), lead="Values.")
    yield Paragraph(_verdict(results), lead="The verdict.")
    yield Paragraph(
        "Held-out patients are ranked by the primary rule's score or, in a fold where that is constant, by "
        "a ridge regression on the training patients. The targeting curve is the benefit in the top share "
        "of that ranking, less the average. Outcomes by recommendation are out of fold too, unlike the "
        "paper's Figure 4, because in-sample curves separate on noise alone.",
        lead="Heterogeneity.",
    )
    if results.shifted:
        yield Paragraph(
            "As in the paper's section 5, rules are trained on two fifths of the patients, two thirds of "
            "them healthier. They are valued on all the others, whose real mix is reported, because the "
            "paper's fractions do not add up.",
            lead="The shifted design.",
        )
    if results.groups:
        yield Paragraph(_groups(results), lead="Groups.")
    if results.target:
        yield Paragraph(
            "Entropy balancing finds the weights nearest to equal that give the trial the target's "
            "moments. Values in the target assume that these covariates explain every difference in "
            "outcome between the two populations."
            + (
                " ν and ρ are measured from the target's rows where they can be."
                if results.target.source == "rows"
                else ""
            ),
            lead="Target.",
        )
    yield Paragraph(
        "Numbers are rounded once, for display, with ties away from zero. Intervals are two-sided at 95%, "
        "and are not adjusted for multiplicity. NE means not estimable, and a dash means not applicable.",
        lead="Conventions.",
    )


def _mild(results: Results) -> str:
    rules = results.study.rules
    trees = f" of {count(rules.trees)} trees" if rules.trees and rules.initial == "forest" else ""
    return (
        "Minimax linear decision rules (Zhao and others, 2019) start from an initial estimate of each "
        f"patient's benefit, here from {_INITIAL[rules.initial]}{trees} in each arm. Its sign divides the "
        "patients into two classes. The rule is the linear boundary that best separates them in the worst "
        "population whose class means and covariances lie within ν and ρ of the trial's. Where the paper "
        "is misprinted or ambiguous: class covariances use the weights to the first power, not squared; "
        "the intercept is minus the appendix's threshold; and ν is the larger Mahalanobis length of the "
        "two allowed shifts in the means."
    )


def _verdict(results: Results) -> str:
    validation = results.study.validation
    return (
        "The gain is the mean held-out difference in doubly robust scores between the primary method's "
        f"rules and {results.verdict.comparator}, over {counted(validation.repeats or 1, 'repeat')} of "
        f"{validation.folds}-fold cross-validation. It judges the method at the size of a training fold, "
        "not the one rule fitted to all patients. Each patient tests one rule and trains the others, so "
        "the standard error adds a term for that dependence; this allowance is checked by simulation, not "
        "proved. A fold whose rule gives everyone one arm is counted as if it had moved a tenth of its "
        "patients, which widens the interval. The verdict is a gain if the 95% interval lies above zero. A "
        "worthwhile gain is ruled out only if the study names one, the interval lies below it, and at "
        "least half the folds tailored. Neither the interval nor the verdict is part of the published "
        "methods."
    )


def _values(results: Results) -> str:
    found = results.diagnostics
    return joined(
        "The doubly robust value adds a model's prediction under the recommended arm to the weighted "
        "residual of patients who received it. Weights are the inverse chance of the arm received, from "
        f"{found.propensity_model}, so allocation need not be 1:1 as the paper assumes.",
        "Times are cut at the horizon, and count as observed if the event occurred or follow-up reached "
        f"it. Censoring is modelled by {CENSORING[found.censoring_model]}, just before each time, with "
        "events ahead of censorings at a tie. It is assumed independent of the outcome, given what that "
        "model uses."
        if found.censoring_model
        else None,
        "Causal readings assume that nothing unmeasured affects both the arm and the outcome."
        if results.study.treatment.propensity
        else "The arms are taken to have been assigned at random.",
    )


def _groups(results: Results) -> str:
    return joined(
        "Maximin-projection learning follows Lu (2017).",
        "As in the journal version, the groups share one intercept and their slopes keep their raw length."
        if results.study.rules.maximin == "journal"
        else "Each group's slopes are scaled to unit length.",
        "Departures: covariates are whitened once, on the training data, and the threshold's value counts "
        "only the arm that the rule gives, which the slides' formula omits.",
        "Censored outcomes enter through doubly robust restricted-mean scores, which is this program's "
        "extension."
        if results.study.outcome.type == "survival"
        else None,
    )
