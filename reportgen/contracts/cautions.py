"""The cautions that a run can raise. Codes are stable: schedulers match on them."""

from typing import Literal

from reportgen.contracts.base import Contract

CautionCode = Literal[
    "missing-arm-or-outcome",
    "missing-covariates",
    "rare-outcome-code",
    "mixed-outcome-codes",
    "inverted-outcome",
    "post-baseline-covariate",
    "rare-level",
    "constant-covariate",
    "extreme-value",
    "few-events",
    "few-at-risk",
    "censoring-positivity",
    "covariate-censoring",
    "poor-overlap",
    "arm-imbalance",
    "large-weights",
    "failed-folds",
    "no-guarantee",
    "cap-unused",
    "groups-pooled",
    "groups-conflict",
    "target-overlap",
    "repeated-looks",
    "assumed-encoding",
    "unscored-patients",
    "rule-overlap",
    "rule-origin",
    "uneven-groups",
]


class Caution(Contract):
    code: CautionCode
    message: str
    """A full sentence that names the number seen and the assumption at risk."""
