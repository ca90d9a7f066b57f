"""Damaged input ends in a result or a clear error, and input past a limit is refused within a cap."""

import contextlib
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen.errors import ReportgenError
from reportgen.intake import load_study
from reportgen.intake.check import check_study
from reportgen.intake.draft import draft_study

reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
SCRAPS = [b"", b",", b";", b'"', b"\n", b"\r", b"\t", b"\0", b"\xff", b"-", b": ", b"[", b"{", b"*a", b"&a ",
          b"!!set ", b"<<: ", b"#", b"1e999", b"nan", b"~", b"? ", "²".encode(), "٣".encode()]  # fmt: skip
edits = st.lists(
    st.tuples(st.integers(0, 10**6), st.integers(0, 12), st.sampled_from(SCRAPS)), min_size=1, max_size=4
)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3) | st.integers(), inner, max_size=3)
    ),
    max_leaves=5,
)


def damaged(content, edits):
    for place, n_lost, scrap in edits:
        start = place % (len(content) + 1)
        content = content[:start] + scrap + content[start + n_lost :]
    return content


def assert_result_or_clear_error(action):
    try:
        report = action()
    except ReportgenError as error:
        assert error.status in (2, 3, 4)
        assert 10 < len(str(error)) < 20_000
    else:
        assert report.patients.analysed == sum(arm.n + arm.no_outcome for arm in report.arms)
        assert report.patients.read == report.patients.analysed + sum(s.n for s in report.checks.exclusions)


@reusing_files
@given(edits)
def test_a_damaged_study_file(trial, edits):
    path = trial.write(damaged(yaml.safe_dump(trial.keys).encode(), edits), "study.yaml")
    assert_result_or_clear_error(lambda: check_study(load_study(path), trial.frame))


@reusing_files
@given(st.data(), anything)
def test_any_value_under_any_key(trial, data, value):
    keys = trial.study(target={"means": {"age": 70}}).model_dump()
    section = keys
    while isinstance(section[key := data.draw(st.sampled_from(sorted(section)))], dict) and section[key]:
        if data.draw(st.booleans()):
            break
        section = section[key]
    section[key] = value
    assert_result_or_clear_error(lambda: check_study(load_study(keys), trial.frame))


@reusing_files
@given(edits)
def test_a_damaged_table(trial, edits):
    path = trial.write(damaged(trial.frame.to_csv(index=False).encode(), edits))
    assert_result_or_clear_error(lambda: check_study(trial.study(id="id"), path))
    (trial.folder / "study.yaml").unlink(missing_ok=True)
    with contextlib.suppress(ReportgenError):
        assert "treatment" in yaml.safe_load(draft_study(path, trial.folder).read_bytes())


@reusing_files
@given(
    st.sampled_from(["id", "arm", "time", "died", "age", "region"]),
    st.dictionaries(st.integers(0, 59), anything),
)
def test_any_value_in_any_cell_of_a_frame(trial, column, cells):
    values = pd.Series([cells.get(row, value) for row, value in enumerate(trial.frame[column])], dtype=object)
    assert_result_or_clear_error(
        lambda: check_study(trial.study(id="id"), trial.frame.assign(**{column: values}))
    )


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "xpt", "dta", "sav"])
def test_a_damaged_binary_file(trial, suffix):
    path, rng = trial.folder / f"trial.{suffix}", np.random.default_rng(1)
    writers = {
        "xlsx": pd.DataFrame.to_excel,
        "parquet": pd.DataFrame.to_parquet,
        "xpt": pyreadstat.write_xport,
    }
    (writers.get(suffix) or getattr(pyreadstat, f"write_{suffix}"))(trial.frame, path)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(25):
        content = whole.copy()
        content[rng.integers(len(content), size=3)] = rng.integers(256, size=3)
        path.write_bytes(content.tobytes())
        assert_result_or_clear_error(lambda: check_study(trial.study(), path))


def past_limits(trial):
    """Each input, and the words that its refusal must hold."""

    def study(name, **changes):
        return trial.write(yaml.safe_dump(trial.keys | changes), f"{name}.yaml")

    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(15))
    yield trial.write("#" * 1_000_001, "large.yaml"), "limit of 1 MB"
    yield trial.write(aliases, "aliases.yaml"), "limit of 50,000 values"
    yield trial.write("a: &a [*a]", "loop.yaml"), "limit of 20 levels"
    yield trial.write("a: " + "[" * 400_000, "nested.yaml"), "nest"
    yield trial.write("a: " + "[" * 30 + "]" * 30, "deep.yaml"), "limit of 20 levels"
    yield study("covariates", covariates=[f"x{i}" for i in range(501)]), "at most 500"

    trial.write("arm,time\n" + "a,1\n" * 5_000_200, "rows.csv")
    yield study("rows", data="rows.csv"), "limit of 5,000,000"
    pd.DataFrame({"arm": np.zeros(5_000_001, np.int8)}).to_parquet(trial.folder / "rows.parquet")
    yield study("parquet", data="rows.parquet"), "limit of 5,000,000"
    trial.write(",".join(["arm"] * 20_001) + "\n1\n", "wide.csv")
    yield study("wide", data="wide.csv"), "limit of 20,000"

    trial.write(",".join(["arm"] * 20_000) + "\n1" * 25_001, "cells.csv")
    yield study("cells", data="cells.csv"), "limit of 500,000,000"
    with (trial.folder / "huge.csv").open("wb") as hollow:
        hollow.truncate(2_000_000_001)
    yield study("huge", data="huge.csv"), "limit of 2"
    yield study("arms", treatment={"column": "arm", "arms": list(range(11))}), "at most 10"
    yield study("grid", sensitivity={"robustness": list(range(13))}), "at most 12"

    many = pd.concat([trial.frame] * 90).assign(site=[f"s{i % 1001}" for i in range(5400)])
    trial.write(many, "sites.csv")
    yield study("groups", data="sites.csv", groups="site"), "limit of 1,000"
    yield study("levels", data="sites.csv", covariates=["site"]), "limit of 500"

    with zipfile.ZipFile(trial.folder / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 30_000_000)
    yield study("packed", data="packed.xlsx"), "unpacks to 30 MB"
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(trial.folder / "sparse.xlsx")
    yield study("sparse", data="sparse.xlsx"), "spans A1:XFD1048576"


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from reportgen.errors import ReportgenError
from reportgen.intake import load_cohort, load_study
for path in sys.argv[1:]:
    try:
        load_cohort(load_study(path))
        print("accepted")
    except ReportgenError as error:
        print(ascii(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_each_limit_is_refused_under_a_cap_on_memory_and_processor_time(trial):
    paths, expected = zip(*past_limits(trial), strict=True)
    caps = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # each thread's stack counts as memory
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, env=caps, check=False
    )
    assert done.returncode == 0, done.stderr
    for message, words in zip(done.stdout.splitlines(), expected, strict=True):
        assert words in message
