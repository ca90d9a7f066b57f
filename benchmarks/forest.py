"""reportgen's survival forest beside grf's and scikit-survival's, on one core each, in one run.

    python benchmarks/forest.py [--rscript PATH] [--sizes 750 2000 5000 20000]

Each grows 500 trees on the MiLD paper's scenario 2 (10 covariates and the arm, 4 tried at a split, leaves of 15,
50 time points where the library allows it) and predicts both arms' restricted means for every patient.
Beside them is a whole `mild-v` fit from a data frame: the checks, the design, both arms' forests and the rule.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

import reportgen
from reportgen.execution import Execution
from reportgen.numerics.forest import ForestSettings, survival_forest, to_bins
from reportgen.outcomes import outcome_for
from reportgen.simulation.scenarios import SCENARIOS

SCENARIO = SCENARIOS["paper-2"]
OUTCOME = outcome_for(SCENARIO.study().outcome)

GRF = """
library(grf)
paths <- commandArgs(TRUE)
trial <- as.matrix(read.table(paths[1])); rows <- as.matrix(read.table(paths[2]))
times <- seq(0, 4, length.out = 51)[-51]
seconds <- system.time({
  forest <- survival_forest(trial[, 1:11], trial[, 12], trial[, 13], failure.times = times, num.trees = 500,
    mtry = 4, min.node.size = 15, fast.logrank = TRUE, compute.oob.predictions = FALSE, num.threads = 1, seed = 1)
  means <- (predict(forest, rows, num.threads = 1)$predictions %*% rep(4 / 50, 50)) + 2 / 50
})[["elapsed"]]
cat(seconds, means)
"""


def ours(x, cohort, rows):
    grid = OUTCOME.grid(cohort)
    early = grid.cell < grid.n_cells
    bins, training = to_bins(np.vstack([x, rows]), len(x)), np.arange(len(x))
    forest = survival_forest(
        bins, training, grid.cell + early, cohort.event & early, grid.event_time, ForestSettings(n_tried=4)
    )
    return forest.mean[len(x) :]


def scikit_survival(x, cohort, rows):
    forest = RandomSurvivalForest(500, min_samples_leaf=15, max_features=4, random_state=1)
    forest.fit(x, Surv.from_arrays(cohort.event, cohort.response))
    widths = np.diff(np.append(forest.unique_times_, OUTCOME.horizon))
    return forest.unique_times_[0] + forest.predict_survival_function(rows, return_array=True) @ widths


def whole_fit(cohort):
    table = pd.DataFrame(cohort.covariates.values, columns=cohort.covariates.names)
    table["simulated arm"] = np.array(cohort.arm_labels)[cohort.arm]
    table["simulated time"], table["simulated event"] = cohort.response, cohort.event.astype(int)
    study = SCENARIO.study(rules={"primary": "mild-v", "compare": [], "trees": 500})
    return timed(lambda: reportgen.fit(study, table, jobs=1))[0]


def timed(forest, *arguments):
    start = time.perf_counter()
    means = forest(*arguments)
    return time.perf_counter() - start, means


def grf(rscript, x, cohort, rows):
    """Timed inside R, so that starting it and reading the files are not counted."""
    with tempfile.TemporaryDirectory() as name:
        script, trial, wanted = (Path(name, file) for file in ("grf.R", "trial.txt", "rows.txt"))
        script.write_text(GRF)
        np.savetxt(trial, np.column_stack([x, cohort.response, cohort.event]))
        np.savetxt(wanted, rows)
        printed = subprocess.run([rscript, script, trial, wanted], capture_output=True, text=True, check=True)
    seconds, *means = map(float, printed.stdout.split())
    return seconds, np.array(means)


def compare(n, seed, options):
    """Each forest's seconds, and its root mean squared error against the true restricted means."""
    cohort = SCENARIO.draw(n, np.random.default_rng([seed, n]))
    covariates = cohort.covariates.values
    x = np.column_stack([covariates, cohort.arm])
    rows = np.vstack([np.column_stack([covariates, np.full(n, arm)]) for arm in (0, 1)])
    truth = SCENARIO.trial.law.means(covariates, OUTCOME.horizon).T.ravel()
    found = {"reportgen": timed(ours, x, cohort, rows), "grf": grf(options.rscript, x, cohort, rows)}
    if n <= options.largest_exact:
        found["scikit-survival"] = timed(scikit_survival, x, cohort, rows)
    errors = {
        name: (seconds, f"{np.sqrt(np.mean((means - truth) ** 2)):.3f}")
        for name, (seconds, means) in found.items()
    }
    return errors | {"a whole mild-v fit": (whole_fit(cohort), "")}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--sizes", type=int, nargs="+", default=[750, 2000, 5000, 20_000])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument(
        "--largest-exact", type=int, default=2000, help="scikit-survival's memory grows as n²"
    )
    options = parser.parse_args()
    with Execution(jobs=1).limits():
        warm = SCENARIO.draw(750, np.random.default_rng(0))  # loads the libraries and the compiled code
        ours(warm.covariates.values, warm, warm.covariates.values)
        whole_fit(warm)
        print("| Patients | Work | Seconds | grf over this | Error |\n| --- | --- | --- | --- | --- |")
        for n in options.sizes:
            found = compare(n, options.seed, options)
            for name, (seconds, error) in found.items():
                print(
                    f"| {n:,} | {name} | {seconds:.3f} | {found['grf'][0] / seconds:.1f} | {error} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
