"""Values inside values: how deep they may go, and JSON that a table holds as text."""

import json
from typing import Any

DEPTH_LIMIT = 100
TOO_DEEP = f"is nested deeper than the limit of {DEPTH_LIMIT} levels"


def is_too_deep(outermost: dict[str, Any] | list[Any]) -> bool:
    layer: list[Any] = [outermost]
    for _ in range(DEPTH_LIMIT):
        layer = [
            item
            for value in layer
            for item in (value.values() if type(value) is dict else value)
            if type(item) in (dict, list)
        ]
        if not layer:
            return False
    return True


def decoded(value: Any) -> Any:
    """The object or list that a text spells in JSON. Any other value stays as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        inner = json.loads(value)
    except (ValueError, RecursionError):
        return value
    return value if is_too_deep(inner) else inner
