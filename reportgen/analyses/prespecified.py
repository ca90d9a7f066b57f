"""The subgroups that the study names, each against the other patients."""

import numpy as np

from reportgen.analyses.partitions import partition
from reportgen.arrays import Floats
from reportgen.contracts.benefit import Partition
from reportgen.trial import Trial

_SPREADS_TRIED = 1001


def prespecified_subgroups(trial: Trial, adjusted: bool) -> list[Partition]:
    found = [
        partition(trial, name, ["Yes", "No"], 1 - member, adjusted)
        for name, member in trial.cohort.subgroups.items()
    ]
    for contrast in range(trial.cohort.n_arms - 1):
        differences = [own.interactions[contrast].difference for own in found]
        tested = [index for index, difference in enumerate(differences) if difference.se]
        values = np.array([differences[index].value for index in tested], float)
        errors = np.array([differences[index].se for index in tested], float)
        for index, kept in zip(tested, shares_kept(values, errors), strict=True):
            found[index] = _shrunken(found[index], contrast, kept)
    return found


def shares_kept(interactions: Floats, errors: Floats) -> Floats:
    """Of each interaction, if the true ones are normal about zero, with the spread that makes the data likeliest."""
    spreads = np.linspace(0, np.abs(interactions).max(initial=0), _SPREADS_TRIED)
    variances = spreads[:, None] ** 2 + errors**2
    spread = spreads[np.argmin((np.log(variances) + interactions**2 / variances).sum(axis=1))]
    return np.asarray(spread**2 / (spread**2 + errors**2))


def _shrunken(subgroup: Partition, contrast: int, kept: float) -> Partition:
    benefits = [part.effects[contrast].benefit.value or 0.0 for part in subgroup.parts]
    common, parts = np.average(benefits, weights=[part.n for part in subgroup.parts]), []
    for part, benefit in zip(subgroup.parts, benefits, strict=True):
        effects = list(part.effects)
        shrunken = float(common + kept * (benefit - common))
        effects[contrast] = effects[contrast].model_copy(update={"shrunken_benefit": shrunken})
        parts.append(part.model_copy(update={"effects": effects}))
    return subgroup.model_copy(update={"parts": parts})
