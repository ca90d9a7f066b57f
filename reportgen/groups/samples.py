"""Each analysed group's patients, with the chance that each had of being treated."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from reportgen.arrays import Ints
from reportgen.groups.alearning import Sample
from reportgen.groups.data import GroupData
from reportgen.groups.pooling import Unit
from reportgen.numerics.regression import logistic, with_intercept

# On standardised terms. It keeps a separated model finite, and hardly moves any other.
_PENALTY = 0.1


def sample_of(data: GroupData, unit: Unit) -> Sample:
    """The propensity is the share treated in the patient's own group, even inside the pool.

    A logistic model is fitted for the unit as a whole, with the log odds of those shares as one more term.
    """
    rows = unit.rows
    treated, member = data.arm[rows].astype(float), np.unique(data.group[rows], return_inverse=True)[1]
    share = (np.bincount(member, treated) / np.bincount(member))[member]
    sample = Sample(
        data.z[rows],
        data.adjusters[rows],
        treated,
        data.outcome[rows],
        share,
        cluster=clusters_among(data.cluster, rows),
    )
    if data.assignment is None:
        return sample
    terms = data.assignment[rows]
    if len(unit.members) > 1:
        terms = np.column_stack([terms, logit(share)])
    terms = terms - terms.mean(axis=0)
    design, penalty = with_intercept(terms), np.append(0.0, np.full(terms.shape[1], _PENALTY))
    return replace(sample, propensity=expit(design @ logistic(design, treated, penalty)), assignment=terms)


def clusters_among(cluster: Ints | None, rows: Ints) -> Ints | None:
    """None where the rows are one cluster: what is said of that group alone has no other to generalise to."""
    if cluster is None or np.ptp(cluster[rows]) == 0:
        return None
    return np.unique(cluster[rows], return_inverse=True)[1]


def joined(samples: list[Sample], cluster: Ints | None) -> Sample:
    """All patients as one group. Each keeps their own group's propensity, which is then taken as known."""
    columns = zip(*((s.w, s.adjusters, s.treated, s.outcome, s.propensity) for s in samples), strict=True)
    return replace(Sample(*(np.concatenate(column) for column in columns)), cluster=cluster)
