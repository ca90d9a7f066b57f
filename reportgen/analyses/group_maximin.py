"""The maximin rule of all patients: its direction, its value, and its place among the groups."""

import numpy as np

from reportgen.analyses.rules import linear_scores
from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.groups import Arrow, DirectionTerm, Maximin, Picture
from reportgen.execution import Execution
from reportgen.groups.intervals import Resampler, direction_covariance, direction_of, value_of
from reportgen.groups.learning import Learned
from reportgen.groups.maximin import MaximinFit, within_noise
from reportgen.groups.picture import degrees_between, plane
from reportgen.groups.samples import clusters_among
from reportgen.groups.vectors import unit
from reportgen.learners import for_saving
from reportgen.learning import grouped
from reportgen.learning.training import TrainingSet
from reportgen.numerics.intervals import Z_95

RESAMPLES = 200
MOST_WORK = 3e8  # patients × coefficients², and 1e6 a group: about a tenth of a second for each resample
TOO_LARGE = "A trial that is very large, or clustered, is not resampled. The asymptotic interval stands."


def describe_maximin(
    training: TrainingSet, learned: Learned, labels: list[str], execution: Execution, obstacle: str | None
) -> Maximin:
    fits, rule, final = learned.fits, grouped.maximin_fit(training), for_saving("maximin", training).policy
    treated = final.choose(training.features) == 1
    arm = training.cohort.arm_labels[int(treated[0])] if treated.all() or not treated.any() else None
    rows = [unit.rows for unit in grouped.pooling(training).units]
    clusters = clusters_among(training.cohort.cluster, np.concatenate(rows))
    value = _as_reported(value_of(fits, [treated[own] for own in rows], clusters), training)
    score = linear_scores(final)[0]
    length = np.linalg.norm(training.units.standardised_slopes(score))

    directions, optimism = _resample(training, learned, rule, execution)
    worst_angle = None if rule.conflict else _worst_angle(rule)
    noise = within_noise(fits, rule)
    return Maximin(
        variant=training.settings.maximin,
        conflict=rule.conflict,
        summary=_summary(len(labels), worst_angle, noise, arm),
        single_arm=arm,
        direction=[] if rule.conflict else _direction(training, learned, rule, directions),
        threshold=None if arm or not length else -score.evaluate(training.features).mean() / length,
        worst_angle=worst_angle,
        within_noise=noise,
        binding=[label for label, binds in zip(labels, rule.solution.binding, strict=True) if binds],
        value=Estimate(reason=obstacle) if obstacle else value,
        optimism=None if obstacle else optimism,
        resamples=len(directions),
        conflict_share=np.mean(~directions.any(axis=1)) if len(directions) else None,
    )


def _as_reported(value: Estimate, training: TrainingSet) -> Estimate:
    if value.lower is None:
        return Estimate(reason=value.reason)
    middle, *limits = training.models.outcome.reported(np.array([value.value, value.lower, value.upper]))
    return Estimate(value=middle, se=value.se, lower=min(limits), upper=max(limits))


def draw_directions(training: TrainingSet, learned: Learned, labels: list[str]) -> Picture:
    rule = grouped.maximin_fit(training)
    directions, maximin = unit(rule.vectors.slopes), None if rule.conflict else unit(rule.slopes)
    axes = plane(directions, maximin)

    def arrow(label: str, direction: Floats, binding: bool = False) -> Arrow:
        x, y = direction @ axes
        angle = None if maximin is None or not direction.any() else float(degrees_between(direction, maximin))
        return Arrow(label=label, x=x, y=y, binding=binding, angle=angle)

    return Picture(
        groups=list(map(arrow, labels, directions, rule.solution.binding.tolist(), strict=False)),
        maximin=None if maximin is None else Arrow(label="Maximin", x=1, y=0, angle=0),
        others=[arrow("Pooled", unit(learned.pooled.slopes)), arrow("Average", unit(learned.average[1:]))],
        x_label="First principal axis" if maximin is None else "Along the maximin direction",
        y_label="Second principal axis" if maximin is None else "Across it, where the groups differ most",
        share_shown=min(((directions @ axes) ** 2).sum() / ((directions**2).sum() or 1.0), 1.0),
    )


def _worst_angle(rule: MaximinFit) -> float:
    slopes = rule.vectors.slopes
    return float(degrees_between(unit(slopes[slopes.any(axis=1)]), unit(rule.slopes)).max())


def _resample(
    training: TrainingSet, learned: Learned, rule: MaximinFit, execution: Execution
) -> tuple[Floats, float | None]:
    """The resamples' directions, and the mean optimism of the value."""
    (n, p), settings = training.z.shape, training.settings
    work = n * (p + training.models.adjusters.shape[1] + 2) ** 2 + 1e6 * len(learned.samples)
    if rule.conflict or work > MOST_WORK or any(sample.cluster is not None for sample in learned.samples):
        return np.empty((0, p)), None
    resampler = Resampler(
        learned.samples, learned.fits, settings.maximin, settings.min_benefit, training.seed
    )
    directions, optimism = zip(*execution.map(resampler, range(RESAMPLES), "Resampling groups"), strict=True)
    return np.array(directions), float(np.mean(optimism))


def _direction(
    training: TrainingSet, learned: Learned, rule: MaximinFit, resampled: Floats
) -> list[DirectionTerm]:
    direction = direction_of(learned.fits, rule)
    ses = np.sqrt(np.maximum(np.diag(direction_covariance(learned.fits, rule)), 0))
    terms = []
    for term in training.encoder.display_order:
        value, se = direction[term], ses[term]
        # A component of a unit vector lies between −1 and 1.
        lower, upper = np.clip([value - Z_95 * se, value + Z_95 * se], -1, 1)
        asymptotic = Estimate(value=value, se=se, lower=lower, upper=upper)
        bootstrap = Estimate(value=value, reason=TOO_LARGE)
        if len(resampled):
            lower, upper = np.quantile(resampled[:, term], [0.025, 0.975], method="weibull")
            bootstrap = Estimate(value=value, se=resampled[:, term].std(ddof=1), lower=lower, upper=upper)
        terms.append(DirectionTerm(asymptotic=asymptotic, bootstrap=bootstrap))
    return terms


def _summary(n_groups: int, worst_angle: float | None, noise: bool, arm: str | None) -> str:
    if worst_angle is None:
        cause = ", though their directions are too uncertain to show that they truly differ" if noise else ""
        return (
            f"No direction suits every group: among the {n_groups:,} groups analysed, what favours one arm "
            f"in some favours the other arm in others{cause}. The maximin rule gives everyone {arm}."
        )
    if n_groups == 1:
        sentences = ["Only one group can be analysed, so the maximin direction is that group's own."]
    else:
        sentences = [
            f"The maximin direction is within {worst_angle:.0f}° of each of the {n_groups:,} groups' own."
        ]
    if noise:
        sentences.append("The groups' directions are too uncertain to show that it truly suits them all.")
    if arm:
        sentences.append(f"Along it, the rule gives everyone {arm}.")
    return " ".join(sentences)
