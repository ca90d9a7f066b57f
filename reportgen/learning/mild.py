"""MiLD-V and MiLD-P, as Zhao, Zeng, Tangen and LeBlanc (2019) publish them."""

from functools import partial

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.findings import Guarantee
from reportgen.learning.classes import Hyperplane, better_for_all, class_moments, from_pairs, slope_signs
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.minimax import Moments, minimax_boundary, worst_case_agreement
from reportgen.numerics.newton import UnsolvedError


def published_mild(training: TrainingSet, power: int) -> Fitted:
    """Each patient counts by this power of the size of their estimated benefit."""
    return from_pairs(training, training.z, training.first_stage.means, partial(_hyperplane, training, power))


def _hyperplane(training: TrainingSet, power: int, benefit: Floats) -> Hyperplane:
    z, n, weights = training.z, len(training.z), np.abs(benefit) ** power
    classes = class_moments(z, benefit[:n], weights[:n])
    if classes is None:
        return better_for_all(
            z, benefit[:n], "The initial estimate favours one arm for nearly every patient."
        )
    settings = training.settings
    in_target = class_moments(training.target_z, benefit[n:], weights[n:])
    rho, nu = (
        _measured_shift(classes, in_target) if in_target else _assumed_shift(classes, settings.robustness)
    )
    rho = rho if settings.rho is None else (settings.rho, settings.rho)
    upper, lower = classes[0].widened(rho[0]), classes[1].widened(rho[1])
    if settings.nu is not None:
        nu = settings.nu
    elif nu is None:
        nu = max(side.distance(settings.robustness * side.mean) for side in (upper, lower))
    try:
        boundary = minimax_boundary(upper, lower, slope_signs(training))
    except UnsolvedError:
        return better_for_all(
            z, benefit[:n], "No allowed direction separates the initial estimate's classes."
        )
    guarantee = Guarantee(
        kappa=boundary.kappa, nu=nu, rho=rho, alpha=worst_case_agreement(boundary.kappa, nu)
    )
    note = None
    if len(training.target_z) and not in_target:
        note = "The target has too few patients in one class to measure its shift, so ν and ρ come from b."
    return Hyperplane(boundary.intercept, boundary.slopes, note, guarantee)


def _assumed_shift(classes: tuple[Moments, Moments], b: float) -> tuple[tuple[float, float], float | None]:
    """ρ = b‖Σ‖_F. ν is left open, because it depends on the ρ that is finally used."""
    return (b * classes[0].size, b * classes[1].size), None


def _measured_shift(
    trial: tuple[Moments, Moments], target: tuple[Moments, Moments]
) -> tuple[tuple[float, float], float | None]:
    """The smallest set (3) that holds the target's moments."""
    pairs = list(zip(trial, target, strict=True))
    upper, lower = (float(np.linalg.norm(theirs.covariance - ours.covariance)) for ours, theirs in pairs)
    shifts = []
    for (ours, theirs), rho in zip(pairs, (upper, lower), strict=True):
        # Where the target does not vary in some direction, the worst-case covariance gives a ν that still holds.
        varies = np.linalg.matrix_rank(theirs.covariance, tol=1e-8, hermitian=True) == len(theirs.mean)
        shifts.append((theirs if varies else ours.widened(rho)).distance(theirs.mean - ours.mean))
    return (upper, lower), max(shifts)
