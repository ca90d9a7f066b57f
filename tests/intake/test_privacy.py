"""Nothing that is one patient's own reaches a published file."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import reportgen
from reportgen.contracts.privacy import coarse_range

PLANTED = "zqx"
N = 240
NUMBERS = ["age", "lab", "dose", "sparse", "score", "second"]


@pytest.mark.parametrize("seed", range(20))
def test_a_coarse_range_encloses_the_values_closely_and_is_no_single_patients(seed):
    rng = np.random.default_rng(seed)
    scale = 10.0 ** rng.integers(-4, 7)
    values = rng.normal(rng.uniform(-50, 50), 10, rng.integers(5, 80)).round(rng.integers(3)) * scale
    low, high = coarse_range(values)
    margin = np.ptp(values) / 8
    assert values.min() - margin <= low <= values.min() and values.max() <= high <= values.max() + margin
    assert all(end == 0 or np.sum(values == end) not in range(1, 5) for end in (low, high))
    assert coarse_range(values[:4]) is None


def planted_trial(rng):
    """Text of its own in each kind of cell, and a least and a greatest value that can be told from any other."""
    texts = (f"{PLANTED}{letter}{other}" for letter in "abcdefghij" for other in ("one", "other"))
    is_treated = rng.permutation(N) < N / 2
    frame = pd.DataFrame(
        {
            "id": [f"{PLANTED}-{i}" for i in range(N)],
            "arm": np.where(is_treated, "Drug", "Placebo"),
            "set": "ITT",
            "age": rng.uniform(40, 80, N).round(),
            "lab": rng.lognormal(3, 0.4, N).round(1),
            "dose": 20.0,
            "sparse": rng.normal(50, 5, N).round(),
            "stage": rng.choice(["early", "late"], N),
            "site": rng.choice(["north", "south"], N),
            "ward": [f"{PLANTED} ward {i % 40}" for i in range(N)],
            "habit": rng.choice(["smoker", "never"], N),
            "months": rng.exponential(20, N).round(1),
            "status": rng.choice(["dead", "alive"], N, p=[0.7, 0.3]),
            "second": rng.normal(50, 5, N).round(1),
            "remark": "",
            "bled": np.arange(N) % 3 // 2,
        }
    )
    frame["score"] = (50 + is_treated * (frame["age"] - 60) / 2 + rng.normal(0, 3, N)).round(1)
    rows = iter(rng.permutation(N).tolist())
    for column in ("arm", "set", "stage", "site", "habit", "remark", "status"):
        for n_patients in (1, 4):
            prefix = "lost: " * (column == "status")
            frame.loc[[next(rows) for _ in range(n_patients)], column] = prefix + next(texts)
    extremes = []
    for column in NUMBERS:
        ends = (frame[column].min() * 0.9 - rng.random(), frame[column].max() * 1.1 + rng.random())
        for end in ends[column == "dose" :]:
            frame.loc[next(rows), column] = extreme = float(f"{end:.2f}37")
            extremes.append(extreme)
    frame.loc[is_treated & ~frame["sparse"].isin(extremes), "sparse"] = np.nan
    frame.loc[np.flatnonzero(~is_treated)[30:], "sparse"] = frame["sparse"].where(
        frame["sparse"].isin(extremes)
    )
    lone = next(row for row in rows if is_treated[row])
    frame.loc[lone, "sparse"] = 51.2937
    return frame, [*extremes, 51.2937]


def text_of(path):
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return " ".join(
                archive.read(name).decode() for name in archive.namelist() if name.endswith(".xml")
            )
    return re.sub(r"base64,[\w+/=]+| d=\"[^\"]*\"", "", path.read_bytes().decode(errors="ignore"))


STUDIES = {
    "continuous": {
        "outcome": {"type": "continuous", "column": "score", "better": "higher"},
        "groups": "site",
        "target": "target.csv",
        "rules": {"primary": "mild-sparse", "compare": ["mild-kernel", "maximin"], "trees": 20},
        "report": {"formats": ["html", "pdf", "docx"]},
    },
    "survival": {
        "outcome": {
            "type": "survival",
            "time": "months",
            "unit": "months",
            "event": {"status": "dead"},
            "horizon": 18,
        },
        "clusters": "ward",
        "rules": {"primary": "mild-v", "compare": ["tree"], "trees": 20},
        "report": {"formats": ["html"]},
    },
    "frozen": {
        "outcome": {"type": "binary", "event": {"bled": 1}, "better": "lower"},
        "rules": {
            "primary": "earlier",
            "compare": ["protocol", "mild-boolean"],
            "stated": {
                "earlier": {"file": "earlier.json"},
                "protocol": {"treat_if": [{"lab": {"above": 20}}, {"habit": "smoker"}]},
            },
            "trees": 20,
        },
        "report": {"formats": ["html", "docx"]},
    },
    "tree": {
        "outcome": {"type": "continuous", "column": "score", "better": "higher"},
        "rules": {"primary": "tree", "compare": ["mild-boolean", "mild-tuned"], "trees": 20},
        "report": {"formats": ["html"]},
    },
}


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(STUDIES)))
def test_planted_text_and_extremes_are_in_no_published_file(tmp_path, monkeypatch, seed, kind):
    frame, extremes = planted_trial(np.random.default_rng(seed))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trial.csv").write_text(f"{PLANTED} title\n{frame.to_csv(index=False)}\n{PLANTED} footnote\n")
    frame.to_csv(tmp_path / "target.csv", index=False)
    study = STUDIES[kind] | {
        "data": "trial.csv",
        "id": "id",
        "where": {"set": "ITT"},
        "treatment": {"column": "arm", "control": "Placebo", "experimental": "Drug"},
        "secondary": {"second": {"type": "continuous", "column": "second", "better": "lower"}},
        "subgroups": {"Smokers": {"habit": "smoker"}, "The oldest": {"age": {"above": 85}}},
        "covariates": ["age", "lab", "dose", "sparse", "stage"],
        "validation": {"repeats": 1},
    }
    if kind == "frozen":
        earlier, more = planted_trial(np.random.default_rng(100 + seed))
        extremes += more
        reportgen.fit(study | STUDIES["tree"], earlier, jobs=1)["mild-tuned"].save("earlier.json")
    reportgen.run(study, jobs=1)
    with pytest.raises(reportgen.DataError, match=PLANTED):
        reportgen.run(study | {"covariates": {"stage": {"levels": ["early", "late"]}}}, jobs=1)

    files = [path for path in (tmp_path / "reports").rglob("*") if path.is_file()]
    assert {"results.json", "report.html", "failures.jsonl"} <= {path.name for path in files}
    for path in [*files, *tmp_path.glob("*.json")]:
        text = text_of(path)
        assert PLANTED not in text.lower(), path
        numbers = np.array(re.findall(r"\d+\.\d{3,}", text), dtype=float)
        for extreme in extremes:
            assert not np.isclose(numbers, extreme, rtol=0, atol=1e-9).any(), (path, extreme)
