"""Everything that the report says about groups."""

import numpy as np

from reportgen.analyses.group_maximin import describe_maximin, draw_directions
from reportgen.analyses.group_models import describe_model
from reportgen.analyses.group_values import leave_one_out
from reportgen.contracts.cautions import Caution
from reportgen.contracts.groups import GroupResults, GroupRow, GroupTerm
from reportgen.execution import Execution
from reportgen.groups.alearning import sandwich
from reportgen.groups.learning import Learned
from reportgen.groups.pooling import Unit, rule_in_words
from reportgen.learning import grouped
from reportgen.learning.training import TrainingSet
from reportgen.scores.assignment import LEAST_PROPENSITY
from reportgen.trial import Trial

_MOST_NAMED = 3
_MATERIAL_SHARE = 0.1


def evaluate_groups(trial: Trial, execution: Execution) -> tuple[GroupResults, list[Caution]]:
    training, study, obstacle = trial.training, trial.study, trial.evaluator.obstacle
    cohort, pooling = training.cohort, grouped.pooling(training)
    labels = [_label(unit, cohort.group_labels) for unit in pooling.units]
    learned = grouped.learned(training) if cohort.n_arms == 2 and study.learns else None

    models, pooled_model, maximin, picture = [], None, None, None
    if learned:
        fits = learned.fits
        models = [
            describe_model(label, benefit, errors, fits.whitener, training.encoder)
            for label, benefit, errors in zip(labels, fits.benefits, fits.errors, strict=True)
        ]
        errors = sandwich(learned.everyone, learned.pooled)
        pooled_model = describe_model("All groups", learned.pooled, errors, fits.whitener, training.encoder)
        maximin = describe_maximin(training, learned, labels, execution, obstacle)
        picture = draw_directions(training, learned, labels)
    no_models = f"{grouped.NOTHING_TO_LEARN}." if cohort.n_arms == 2 else "The group models compare two arms."
    if not study.learns:
        no_models = "The study tests stated rules, and learns none."
    no_table = obstacle or ("Fewer than two groups can be analysed." if len(labels) < 2 else None)

    results = GroupResults(
        column=str(study.groups),
        pooling_rule=rule_in_words(grouped.group_data(training)),
        groups=[
            GroupRow(label=label, n=by_arm.sum(), by_arm=by_arm.tolist(), handling=handling, reason=reason)
            for label, by_arm, handling, reason in zip(
                cohort.group_labels, pooling.by_arm, pooling.handling, pooling.reasons, strict=True
            )
        ],
        propensity_model=(
            "the study's model of assignment, recalibrated in each group"
            if trial.design.is_modelled
            else "each group's own allocation"
        ),
        terms=_terms(training),
        models=models,
        pooled_model=pooled_model,
        maximin=maximin,
        picture=picture,
        maximin_reason=None if learned else no_models,
        leave_one_out=None if no_table else leave_one_out(trial, learned, labels, execution),
        leave_one_out_reason=no_table,
    )
    return results, _cautions(results) + (_overlap_cautions(learned, labels) if learned else [])


def _label(unit: Unit, group_labels: tuple[str, ...]) -> str:
    names = [group_labels[member] for member in unit.members]
    if not unit.is_pool:
        return names[0]
    return f"Pool of {', '.join(names)}" if len(names) <= _MOST_NAMED else f"Pool of {len(names)} groups"


def _terms(training: TrainingSet) -> list[GroupTerm]:
    encoder, labels = training.encoder, training.encoder.labels
    specs = [encoder.specs[column.covariate] for column in encoder.columns]
    return [
        GroupTerm(covariate=specs[term].name, label=labels[term], unit=specs[term].unit)
        for term in encoder.display_order
    ]


def _cautions(results: GroupResults) -> list[Caution]:
    cautions, moved = [], []
    for handling, words in (("pooled", "pooled"), ("set-aside", "set aside")):
        if sizes := [row.n for row in results.groups if row.handling == handling]:
            verb = "was" if len(sizes) == 1 else "were"
            moved.append(f"{len(sizes):,} (with {int(np.sum(sizes)):,} patients) {verb} {words}")
    if moved:
        message = (
            f"Of the {len(results.groups):,} groups in {results.column}, {' and '.join(moved)}, so the group "
            "rules and values do not speak for each of those groups."
        )
        cautions.append(Caution(code="groups-pooled", message=message))
    if results.maximin and results.maximin.conflict:
        cautions.append(Caution(code="groups-conflict", message=results.maximin.summary))
    return cautions


def _overlap_cautions(learned: Learned, labels: list[str]) -> list[Caution]:
    shares = [np.mean(np.minimum(s.propensity, 1 - s.propensity) < LEAST_PROPENSITY) for s in learned.samples]
    if max(shares) <= _MATERIAL_SHARE:
        return []
    message = (
        f"In the group {labels[int(np.argmax(shares))]}, {max(shares):.0%} of patients had a chance under "
        f"{LEAST_PROPENSITY} of receiving one of the arms, so that group's results rest on its linear model."
    )
    return [Caution(code="poor-overlap", message=message)]
