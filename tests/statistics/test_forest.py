import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from reportgen.execution import Execution
from reportgen.numerics.forest import ForestSettings, regression_forest, survival_forest, to_bins
from reportgen.numerics.time_grid import time_grid
from tests.statistics.helpers import population, prepared, restricted_mean, trial


def test_it_is_as_accurate_as_scikit_survivals():
    cohort, study = trial("paper-2", 600, rules={"trees": 100})
    fresh = population("paper-2", 500)
    errors = {}
    for name in ("forest", "exact-forest"):
        rules = study.rules.model_copy(update={"initial": name})
        training = prepared(
            replace(cohort, target=fresh.covariates), study.model_copy(update={"rules": rules})
        ).training
        order = [
            np.flatnonzero((fresh.covariates.values == row).all(axis=1))[0] for row in training.target_rows
        ]
        errors[name] = np.sqrt(np.mean((training.first_stage.means[600:] - fresh.means[order]) ** 2))
    assert errors["forest"] < 1.02 * errors["exact-forest"] < 0.75 * fresh.means.std()


def test_without_splits_it_is_the_kaplan_meier_mean():
    rng = np.random.default_rng(1)
    time, event = rng.integers(1, 30, 2000).astype(float), rng.random(2000) < 0.6
    grid = time_grid(time, event & (time < 25), 25.0)
    early = grid.cell < grid.n_cells
    bins = to_bins(np.zeros((2000, 1)), 2000)
    forest = survival_forest(
        bins, np.arange(2000), grid.cell + early, event & early, grid.event_time, ForestSettings()
    )
    assert forest.mean.mean() == pytest.approx(restricted_mean(time, event, 25), rel=1e-3)


def test_it_finds_a_step_and_never_sees_a_rows_own_outcome():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(1500, 2))
    step, noise = 2.0 * (x[:, 0] > 0), rng.normal(size=1500)
    mean = regression_forest(to_bins(x, 1500), np.arange(1500), step + noise, ForestSettings(100)).mean
    assert np.abs(mean - step).mean() < 0.2
    assert abs(np.corrcoef(mean - step, noise)[0, 1]) < 0.08


def test_threads_change_nothing_and_the_seed_does():
    cohort, study = trial("paper-2")
    with Execution(1).limits():
        alone = prepared(cohort, study).training.models.forests
    with Execution(3).limits():
        shared = prepared(cohort, study).training.models.forests
    assert np.array_equal(alone.means, shared.means)
    assert np.array_equal(alone.survival, shared.survival)
    assert not np.array_equal(
        prepared(*trial("paper-2", validation={"seed": 2})).training.models.forests.means, alone.means
    )


def test_code_still_compiles_where_nothing_can_be_cached():
    # Only the locator for zipped packages is left, and it does not apply: as if no folder were writable.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    code = "from reportgen.numerics.trees import _scramble as f; print(f(1), f.stats.cache_path)"
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == [str(0xE220A8397B1DCDAF >> 33), "None"]
