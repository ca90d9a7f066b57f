"""The learner that docs/extending.md shows, added as one file to a copy of the project."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SCRIPT = """
import pytest

assert pytest.main(["tests/statistics/test_rules.py", "-q", "-k", "identities and continuous and projection"]) == 0
from reportgen.cli import main

assert main(["run", "study.yaml", "--format", "html"]) == 0
assert main(["predict", "reports/latest/rules/projection.json", "simulated.csv"]) == 0
assert main(["simulate", "plan.yaml", "--format", "html", "--jobs", "1", "--output", "simulated"]) == 0
"""


def test_a_learner_added_as_one_file_appears_everywhere(tmp_path):
    # With their times and compiled code, which spares a minute's compiling.
    for folder in ("reportgen", "templates", "schemas", "tests/statistics"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    shutil.copy(ROOT / "examples" / "haq" / "simulated.csv", tmp_path)
    page = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    (tmp_path / "reportgen" / "learners" / "projection.py").write_text(
        re.search(r"```python\n(.*?)```", page, re.S)[1]
    )
    study = (ROOT / "examples" / "haq" / "study.yaml").read_text(encoding="utf-8")
    quick = "\nrules: {primary: projection, compare: [], trees: 20}\nvalidation: {repeats: 1}\n"
    (tmp_path / "study.yaml").write_text(
        re.sub(r"(?m)^(groups|rules):.*", "", study) + quick, encoding="utf-8"
    )
    (tmp_path / "plan.yaml").write_text(
        "{scenarios: continuous-dense, sizes: 300, replicates: 2, rules: projection}"
    )

    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert "recommended" in done.stdout
    assert "least-squares projection" in (tmp_path / "reports" / "latest" / "report.html").read_text(
        encoding="utf-8"
    )
    simulated = json.loads(next((tmp_path / "simulated").glob("*.json")).read_text(encoding="utf-8"))
    assert simulated["rules"][0]["regret"]["value"] < 50
