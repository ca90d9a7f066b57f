"""Write simulated.csv: an invented trial, in which a drug delays death from cancer but brings on cardiac death."""

from pathlib import Path

import numpy as np
import pandas as pd


def simulate(n=1200, seed=1):
    rng = np.random.default_rng(seed)
    age = np.clip(rng.normal(70, 7, n), 48, 89).round().astype(int)
    high_grade = rng.random(n) < 0.45
    heart_disease = rng.random(n) < 0.4
    drug = rng.permutation(n) % 2 == 1
    times = {
        "cancer death": rng.exponential(70 * np.exp(0.45 * drug - 0.7 * high_grade)),
        "cardiac death": rng.exponential(200 * np.exp(-0.8 * drug - 0.8 * heart_disease - 0.03 * (age - 70))),
        "alive": rng.uniform(40, 72, n),
    }
    ends = pd.DataFrame(times)
    return pd.DataFrame(
        {
            "patient": [f"SIM-{number:04}" for number in range(1, n + 1)],
            "arm": np.where(drug, "Oestrogen", "Placebo"),
            "age": age,
            "grade": np.where(high_grade, "High", "Low"),
            "heart_disease": np.where(heart_disease, "Yes", "No"),
            "months": np.ceil(10 * ends.min(axis=1)) / 10,
            "status": ends.idxmin(axis=1),
        }
    )


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("simulated.csv"), index=False)
