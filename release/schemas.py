"""The JSON Schemas that ship with the package, and checking a value against one."""

import functools
import json
from pathlib import Path
from typing import Any

import jsonschema_rs

from release.errors import InputError

_MESSAGE_LIMIT = 300  # a message quotes the value, which can be a whole kernel


def load_schema(name: str) -> dict[str, Any]:
    installed = Path(__file__).parent / "schemas"
    folder = installed if installed.is_dir() else Path(__file__).parent.parent / "schemas"
    schema: dict[str, Any] = json.loads((folder / f"{name}.schema.json").read_bytes())
    return schema


def check(name: str, value: object, *, file: object, row: int | None = None) -> None:
    """Raises an InputError that names the field if `value` does not fit the schema."""
    validator = _validator(name)
    try:
        if not validator.is_valid(value):
            validator.validate(value)
    except jsonschema_rs.ValidationError as error:
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error.instance_path)
        raise InputError(_shorten(error.message), file=file, row=row, field=field.lstrip(".")) from None
    except ValueError as error:  # a value that JSON does not have, such as a date
        raise InputError(_shorten(str(error)), file=file, row=row) from None


@functools.cache
def _validator(name: str) -> Any:
    return jsonschema_rs.validator_for(load_schema(name))


def _shorten(message: str) -> str:
    half = _MESSAGE_LIMIT // 2
    return message if len(message) <= _MESSAGE_LIMIT else f"{message[:half]} ... {message[-half:]}"
