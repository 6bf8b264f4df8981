"""A field's value as the type that its format expects. Each parser raises ValueError with the cause."""

import json
import math
import re
import unicodedata
from pathlib import PurePosixPath
from typing import Any

from release.model.entry import RESERVED_SPLITS, SPLIT_NAME
from release.model.errors import describe
from release.model.licenses import UNKNOWN, joint_id, license_id
from release.model.text import storable, unicode_fault
from release.sources.row import decoded, find_key

_NO_VALUE = frozenset({"", "none", "null", "nan", "n/a", "na", "-"})
_NUMBER = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?|[+-]?inf(?:inity)?)\s*x?", re.ASCII)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Thousands are told from decimals where both marks appear.
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", re.ASCII)
_LEVEL = re.compile(r"(?:l|level)?[ _]?(?:(?<=l)-)?0*(\d{1,3})(?:\.0)?", re.ASCII)
_WIDE = re.compile(r"[\uff01-\uff5e\xa0\u202f]")
_LICENSE_KEYS = ("spdx_id", "spdx", "id", "key", "type", "name")
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_FLAGS |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)


class DecimalComma(str):
    """A cell whose column shows that its comma marks decimals."""


def text(value: Any) -> str | None:
    if not isinstance(value, str):
        raise ValueError(f"expected text, found {describe(value)}")
    if fault := unicode_fault(value):
        raise ValueError(fault)
    return value if value and not value.isspace() else None


def code(value: Any) -> str | None:
    """Text, but not the word `None` that exports make of a missing kernel."""
    source = text(value)
    return None if source is None or (len(source) < 16 and source.strip().lower() in _NO_VALUE) else source


def label(value: Any) -> str | None:
    """A name or an id, which a source may hold as a number."""
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    return (text(value) or "").strip() or None


def task_number(value: Any) -> str | None:
    """A label without the `.0` that pandas adds in a column that has a gap."""
    spelled = label(value)
    return spelled and re.sub(r"\A([0-9]+)\.0\Z", r"\1", spelled)


def inner_path(value: Any) -> str:
    """Parses a path that stays in the kernel's folder, where the file is written for a build."""
    path = PurePosixPath((label(value) or "").replace("\\", "/"))
    if not path.parts or path.is_absolute() or ".." in path.parts or not str(path).isprintable():
        raise ValueError(f"{describe(value)} is not a path inside the kernel's folder")
    return str(path)


def labels(value: Any) -> tuple[str, ...]:
    value = decoded(value)
    names = (label(item) for item in (value if isinstance(value, list) else [value]) if item is not None)
    return tuple(dict.fromkeys(name for name in names if name))


def license(value: Any) -> str | None:
    """The id of a licence that is given as a name, as an object like GitHub's, or as a list of either."""
    value = decoded(value)
    items = value if isinstance(value, list) else [value]
    return joint_id(labels([_license_name(item) for item in items])) or None


def _license_name(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    names = (value.get(find_key(value, key) or "") for key in _LICENSE_KEYS)
    ids = (license_id(name) for name in names if isinstance(name, str))
    # One that cannot be named must not pass for the recipe's.
    return next((id for id in ids if id != UNKNOWN), UNKNOWN) if any(value.values()) else None


def keyword(value: Any) -> str | None:
    return (label(value) or "").lower() or None


def number(value: Any) -> float | None:
    if type(value) is float:
        return value
    spelled = _folded(value)
    if spelled in _NO_VALUE:
        return None
    if match := _THOUSANDS.fullmatch(spelled):
        return float(spelled.replace(match[1], "").replace(",", "."))
    if not (match := _NUMBER.fullmatch(spelled)):
        raise ValueError(f"expected a number, found {describe(value)}")
    if GROUPED.fullmatch(match[1]) and not isinstance(value, DecimalComma):
        raise ValueError(f"the comma in {describe(value)} could mark decimals or thousands; use a point")
    return float(match[1].replace(",", "."))


def speedup(value: Any) -> float | None:
    """A ratio above 0. Sources write 0 or -1 where they measured nothing."""
    ratio = number(value)
    return ratio if ratio is not None and 0 < ratio < math.inf else None


def whole_number(value: Any, limit: int = 2**53, noun: str = "a whole number above 0") -> int | None:
    found = number(value)
    if found is not None and not (found.is_integer() and 0 < found < limit):
        raise ValueError(f"expected {noun}, found {describe(value)}")
    return None if found is None else int(found)


def line_number(value: Any) -> int | None:
    return whole_number(value, 2**31, "a line number")


def flag(value: Any) -> bool | None:
    spelled = str(value).strip().lower()
    if spelled not in _FLAGS and spelled not in _NO_VALUE:
        raise ValueError(f"expected true or false, found {describe(value)}")
    return _FLAGS.get(spelled)


def level(value: Any) -> str | None:
    match = _LEVEL.fullmatch(_folded(value))
    return f"L{match[1]}" if match else None


def split(value: Any) -> str | None:
    """A split's name, which goes into file names. The Hub allows only word characters."""
    if (name := label(value)) is None:
        return None
    name = re.sub(r"[ -]+", "_", name.lower())
    if not SPLIT_NAME.fullmatch(name):
        raise ValueError(f"{describe(value)} cannot name a split; use up to 64 letters, digits and '_'")
    if name in RESERVED_SPLITS:
        raise ValueError(f"the split name {name!r} is reserved; rename it, or drop this field in the recipe")
    return name


def _folded(value: Any) -> str:
    """Full-width digits and no-break spaces become plain ones; a raised digit is no digit."""
    spelled = str(value).strip().lower()
    if spelled.isascii():
        return spelled
    return _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), spelled)


def paragraphs(*parts: str | None) -> str | None:
    return "\n\n".join(filter(None, parts)) or None


def json_text(value: Any, *, sort_keys: bool = False) -> str:
    """Strict JSON, in which NaN and the infinities are text."""
    try:
        encoded = json.dumps(value, ensure_ascii=False, allow_nan=False, sort_keys=sort_keys)
    except ValueError:
        plain = json.loads(json.dumps(value, sort_keys=sort_keys), parse_constant=str)
        encoded = json.dumps(plain, ensure_ascii=False)
    return storable(encoded)
