import json
import zipfile
from pathlib import Path

import jsonschema
import pytest
import yaml

from reportgen.publish.schemas import schema_files

ROOT = Path(__file__).parents[2]


def validate(document, name):
    jsonschema.validate(document, json.loads(schema_files()[f"{name}.schema.json"]))


def test_the_schemas_are_current():
    stored = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "schemas").glob("*.json")}
    assert stored == schema_files(), "run: python -m reportgen.publish.schemas"


def test_a_published_run_meets_the_schemas(project):
    project.run()
    project.cut(150)
    project.run()
    for name, file in {"results": "results", "manifest": "manifest", "rule": "rules/cox"}.items():
        validate(project.read(f"{file}.json"), name)
    study = yaml.safe_load(project.study.read_text())
    validate(study, "study")
    with pytest.raises(jsonschema.ValidationError):
        validate(study | {"covariate": ["x1"]}, "study")


def test_the_wheel_holds_the_code_the_templates_and_the_schemas_and_nothing_else(tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel")
    (wheel,) = builders.WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    expected = {
        "reportgen/" + path.relative_to(ROOT).as_posix().removeprefix("reportgen/")
        for folder in ("reportgen", "templates", "schemas")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert found == expected
    assert {"reportgen/py.typed", "reportgen/templates/report.html.j2"} <= found
