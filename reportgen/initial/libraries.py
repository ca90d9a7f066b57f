"""The first stages that scikit-survival and scikit-learn supply, one model for each arm."""

from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.contracts.study_methods import InitialName
from reportgen.execution import spare_threads
from reportgen.numerics.forest import ForestSettings
from reportgen.numerics.time_grid import TimeGrid
from reportgen.outcomes import Binary, Outcome, Survival

_ROWS_AT_ONCE = 5000


def library_means(
    name: InitialName, x: Floats, cohort: Cohort, outcome: Outcome, settings: ForestSettings
) -> Floats:
    """(rows, arms), for the trial's patients and then any others."""
    # Rounding drops the last bits, which differ with the covariates' units and would move tied splits.
    x = x.round(9)
    means = np.empty((len(x), cohort.n_arms))
    for arm in range(cohort.n_arms):
        rows = np.flatnonzero(cohort.arm == arm)
        own = cohort.take(rows)
        if outcome.information(own)[0] < 2:
            means[:, arm] = outcome.response(own).value[outcome.response(own).observed].mean()
        elif isinstance(outcome, Survival):
            means[:, arm] = _restricted_means(name, x[rows], own, outcome, settings, x)
        else:
            centre, scale = own.response.mean(), own.response.std()
            if name != "exact-forest" and isinstance(outcome, Binary):
                means[:, arm] = _classifier(name, settings).fit(x[rows], own.response).predict_proba(x)[:, 1]
            else:
                standard = ((own.response - centre) / scale).round(9)
                model = _regressor(name, settings).fit(x[rows], standard)
                means[:, arm] = centre + scale * _serial(model).predict(x)
    return means


def _serial(model: Any) -> Any:
    """Threads would add the trees' predictions in the order that they finish."""
    return model.set_params(n_jobs=1) if hasattr(model, "n_jobs") else model


def _forest_options(settings: ForestSettings) -> dict[str, Any]:
    return {
        "n_estimators": settings.n_trees,
        "min_samples_leaf": settings.leaf_size,
        "max_features": settings.n_tried or "sqrt",
        "random_state": settings.seed,
        "n_jobs": spare_threads(),
    }


def _boosting_options(settings: ForestSettings) -> dict[str, Any]:
    return {"max_depth": 3, "learning_rate": 0.05, "min_samples_leaf": 15, "random_state": settings.seed}


def _regressor(name: InitialName, settings: ForestSettings) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
    from sklearn.svm import SVR

    if name == "exact-forest":
        return RandomForestRegressor(**_forest_options(settings))
    return SVR() if name == "svm" else HistGradientBoostingRegressor(**_boosting_options(settings))


def _classifier(name: InitialName, settings: ForestSettings) -> Any:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.svm import SVC

    if name == "svm":
        return CalibratedClassifierCV(SVC(class_weight="balanced"), cv=2, ensemble=False)
    return HistGradientBoostingClassifier(**_boosting_options(settings))


def _restricted_means(
    name: InitialName, fitted: Floats, cohort: Cohort, outcome: Survival, settings: ForestSettings, x: Floats
) -> Floats:
    from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
    from sksurv.util import Surv

    if name == "exact-forest":
        model = RandomSurvivalForest(**_forest_options(settings))
    else:
        model = GradientBoostingSurvivalAnalysis(**_boosting_options(settings))
    # The libraries keep a curve at every distinct time, in memory that grows as n². They get the cells instead.
    grid: TimeGrid = outcome.grid(cohort)
    _serial(model.fit(fitted, Surv.from_arrays(outcome.early_events(cohort), grid.cell + 1.0)))
    times = grid.event_time[model.unique_times_.astype(int) - 1]
    widths = np.diff(np.append(times, outcome.horizon))
    blocks = np.array_split(x, len(x) // _ROWS_AT_ONCE + 1)
    areas = [model.predict_survival_function(rows, return_array=True) @ widths for rows in blocks]
    return np.asarray(times[0] + np.concatenate(areas))
