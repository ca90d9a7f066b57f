"""What lifelines estimates. It is slow to import, and only survival outcomes need it."""

import numpy as np

from reportgen.arrays import Bools, Floats, Ints


def kaplan_meier_rows(time: Floats, event: Bools) -> Floats:
    """(k, 4): each time, the estimate of survival, and its 95% limits on the log-log scale."""
    from lifelines import KaplanMeierFitter

    with np.errstate(all="ignore"):
        fitted = KaplanMeierFitter().fit(time, event)
    return np.column_stack([fitted.timeline, fitted.survival_function_, fitted.confidence_interval_])


def log_rank_p_value(time: Floats, event: Bools, arm: Ints) -> float:
    from lifelines.statistics import multivariate_logrank_test

    return float(multivariate_logrank_test(time, arm, event).p_value)
