"""The JSON Schemas of the files that reportgen reads and writes.

To regenerate them in a checkout: python -m reportgen.publish.schemas
"""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from reportgen.contracts.base import Contract
from reportgen.contracts.manifest import Manifest
from reportgen.contracts.results import Results
from reportgen.contracts.simulation import Plan, SimulationResults
from reportgen.contracts.study import Study
from reportgen.policies.policy import SavedRule
from reportgen.resources import shipped_folder

# A file that users type has short forms. One that reportgen writes has a single form.
MODELS: dict[str, tuple[type[Contract], JsonSchemaMode]] = {
    "study": (Study, "validation"),
    "plan": (Plan, "validation"),
    "rule": (SavedRule, "serialization"),
    "results": (Results, "serialization"),
    "manifest": (Manifest, "serialization"),
    "simulation": (SimulationResults, "serialization"),
}


def schema_files() -> dict[str, str]:
    """Each schema's text, by its file's name."""
    files = {}
    for name, (model, mode) in MODELS.items():
        schema = {"$schema": GenerateJsonSchema.schema_dialect, **model.model_json_schema(mode=mode)}
        files[f"{name}.schema.json"] = json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
    return files


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        (shipped_folder("schemas") / file_name).write_bytes(text.encode())
