"""Checks a recipe against its JSON Schema, and words the first fault for someone who edits TOML."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jsonschema_rs

from release.errors import InputError
from release.schemas import load_schema
from release.sources.wording import choose_from, describe

Steps = Sequence[str | int]

_TYPES = {
    "string": "text in quotes",
    "array": "a list in [ ]",
    "object": "a table",
    "number": "a number",
    "boolean": "true or false",
    "integer": "a whole number",
}


def check_shape(table: dict[str, Any], file: Path) -> None:
    schema = load_schema("recipe")
    _check_is_json(table, (), file)
    errors = jsonschema_rs.validator_for(schema).iter_errors(table)
    # A misspelt key is also a missing one, and the misspelling says more.
    error = min(errors, key=lambda error: error.schema_path[-1] != "additionalProperties", default=None)
    if error is not None:
        *location, keyword = error.schema_path
        steps, cause = _explain(str(keyword), _follow(schema, location), error.instance, schema)
        raise InputError(cause, file=file, field=field_name([*error.instance_path, *steps]))


def field_name(steps: Steps) -> str:
    """`subsets[1].name` is the first subset's name: like rows, items count from 1."""
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]


def _check_is_json(value: Any, steps: Steps, file: Path) -> None:
    """TOML has dates, `inf` and `nan`. JSON has none of them, and no recipe needs one."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_is_json(item, [*steps, step], file)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{value} is not a finite number", file=file, field=field_name(steps))
    elif not isinstance(value, str | int | float):
        raise InputError(f"{value} reads as a date; put it in quotes", file=file, field=field_name(steps))


def _follow(schema: dict[str, Any], steps: Steps) -> Any:
    rule: Any = schema
    for step in steps:
        # Older releases of jsonschema-rs report the path through a reference, newer ones its target.
        rule = _follow(schema, rule[step].split("/")[1:]) if step == "$ref" else rule[step]
    return rule


def _proper_place(key: str, schema: dict[str, Any]) -> str | None:
    """In TOML a key belongs to the heading above it, so a right key easily lands in the wrong table."""
    places = {
        "above the first [heading]": schema,
        "under [validation]": schema["properties"]["validation"],
        "under [[subsets]]": schema["$defs"]["subset"],
        "under [screening]": schema["properties"]["screening"],
        "under [gates]": schema["properties"]["gates"],
    }
    found = [place for place, rule in places.items() if key in rule["properties"]]
    return f"it belongs {' or '.join(found)}" if found else None


def _explain(keyword: str, rule: dict[str, Any], value: Any, schema: dict[str, Any]) -> tuple[Steps, str]:
    match keyword:
        case "additionalProperties":
            key = next(key for key in value if key not in rule["properties"])
            return [key], f"unknown key; {_proper_place(key, schema) or choose_from(rule['properties'], key)}"
        case "required":
            key = next(key for key in rule["required"] if key not in value)
            return [key], f"missing. {rule['properties'][key]['description']}"
        case "enum":
            return [], f"{describe(value)} is not allowed; {choose_from(rule['enum'], str(value))}"
        case "type":
            return [], f"expected {_TYPES[rule['type']]}, found {describe(value)}. {rule['description']}"
        case "minLength" | "minItems":
            return [], f"is empty. {rule['description']}"
        case _:
            return [], f"{describe(value)} is not allowed. {rule['description']}"
