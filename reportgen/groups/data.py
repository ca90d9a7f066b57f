"""The arrays that the group methods work on."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class GroupData:
    z: Floats  # (n, p) the rule's terms, standardised
    adjusters: Floats  # (n, q) the baseline model's terms, standardised; they include `z`
    arm: Ints  # (n,) 0 for control
    outcome: Floats  # (n,) higher is better
    group: Ints  # (n,) from 0 to n_groups − 1
    n_groups: int
    covariate_of_term: tuple[str, ...]  # (p,) a factor's terms share a name
    n_arms: int = 2
    assignment: Floats | None = None  # (n, r) standardised predictors of the arm received
    counted: dict[str, Bools] = field(default_factory=dict)  # what a group needs enough of, such as events
    cluster: Ints | None = None  # (n,)


def rows_by_code(codes: Ints, n_codes: int) -> list[Ints]:
    """The rows that hold each code, in their order."""
    ends = np.cumsum(np.bincount(codes, minlength=n_codes))
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])
