"""The JSON Schemas that follow from the records. `python -m release.derived_schemas` rewrites schemas/."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from release.entry import REJECTED_SPLIT, Entry
from release.glossary import COLUMNS
from release.layout.manifest import Manifest
from release.layout.statistics import Statistics
from release.shapes import json_schema
from release.validation.contract import Status, Verdict

Schema = dict[str, Any]

_HASH = {"pattern": "^[0-9a-f]{32}$"}
_TIMING_COLUMNS = ("speedup", "speedup_low", "speedup_high", "kernel_ms", "baseline_ms", "baseline")


def derived_schemas() -> dict[str, Schema]:
    schemas = {
        "entry": _entry(),
        "evidence": _evidence(),
        "statistics": json_schema(Statistics),
        "manifest": json_schema(Manifest),
    }
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {name: {"$schema": dialect, "title": name, **schema} for name, schema in schemas.items()}


def _entry() -> Schema:
    schema = json_schema(Entry)
    for name, column in schema["properties"].items():
        column["description"] = COLUMNS[name]
        if name in ("id", "task_id", "kernel_id", "evidence_key"):
            column.update(_HASH)
    schema["properties"]["split"] |= {"pattern": r"^\w+(\.\w+)*$", "not": {"const": "all"}}
    schema["allOf"] = [
        {
            "if": _where(status={"const": Status.VERIFIED}),
            "then": _where(**{name: {"not": {"type": "null"}} for name in (*_TIMING_COLUMNS, "device")}),
            "else": _where(**{name: {"type": "null"} for name in _TIMING_COLUMNS}),
        },
        {
            "if": _where(status={"const": Status.REJECTED}),
            "then": _where(split={"const": REJECTED_SPLIT}),
            "else": _where(split={"not": {"const": REJECTED_SPLIT}}),
        },
        {
            "if": _where(status={"enum": [Status.REJECTED, Status.UNCHECKED]}),
            "then": _where(findings={"minItems": 1}),
        },
    ]
    return schema


def _evidence() -> Schema:
    schema = json_schema(Verdict)
    # A line that was written before a field existed is still evidence.
    schema["required"] = [
        each.name for each in dataclasses.fields(Verdict) if each.default is dataclasses.MISSING
    ]
    schema["properties"]["job"].update(_HASH)
    for name in ("kernel_ms", "baseline_ms", "speedup"):
        schema["properties"]["timing"]["properties"][name]["exclusiveMinimum"] = 0
    return schema


def _where(**properties: Schema) -> Schema:
    return {"properties": properties}


if __name__ == "__main__":
    for name, schema in derived_schemas().items():
        path = Path(__file__).parent.parent / "schemas" / f"{name}.schema.json"
        path.write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8")
