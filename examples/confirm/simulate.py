"""Write two invented trials of one drug. It helps with eosinophils of 300 or more under age 70, and else harms."""

from pathlib import Path

import numpy as np
import pandas as pd


def simulate(n, mean_age, seed):
    rng = np.random.default_rng(seed)
    age = np.clip(rng.normal(mean_age, 9, n), 40, 88).round().astype(int)
    eosinophils = 10 * np.rint(rng.lognormal(np.log(32), 0.7, n)).astype(int)
    fev1 = np.clip(rng.normal(52, 13, n), 20, 85).round().astype(int)
    smoker = rng.random(n) < 0.4
    drug = rng.permutation(n) % 2 == 1
    effect = np.where((eosinophils >= 300) & (age < 70), -1.0, 0.55)
    log_odds = -0.2 - 0.03 * (fev1 - 52) + 0.4 * smoker + drug * effect
    return pd.DataFrame(
        {
            "patient": [f"SIM-{seed}-{number:04}" for number in range(1, n + 1)],
            "arm": np.where(drug, "Add-on", "Usual care"),
            "age": age,
            "eosinophils": eosinophils,
            "fev1": fev1,
            "smoker": np.where(smoker, "Yes", "No"),
            "exacerbation": np.where(rng.logistic(size=n) < log_odds, "Yes", "No"),
        }
    )


if __name__ == "__main__":
    simulate(1200, 64, seed=1).to_csv(Path(__file__).with_name("simulated_first.csv"), index=False)
    simulate(900, 66, seed=2).to_csv(Path(__file__).with_name("simulated_second.csv"), index=False)
