"""What a row says of its own origin, in any format. The fields stay in `extra`."""

import re
from pathlib import Path
from typing import Any

from release.screening.licenses import joint_id
from release.sources.folders import HELD_OUT
from release.sources.row import Fields, find_key, nested_fields

_LICENSE_FIELDS = ("license", "licenses", "licence")
_LABEL_GROUPS = ("extra_info", "metadata")  # verl's and a chat's
_COMMIT = re.compile("[0-9a-f]{7,64}")


def own_license(unmapped: Fields) -> str | None:
    """Were it overlooked, the row would pass for one under the recipe's licence."""
    for name in _LICENSE_FIELDS if unmapped else ():
        if stated := _field(unmapped, name):
            values = stated if isinstance(stated, list) else [stated]
            if names := [value for value in values if isinstance(value, str) and value.strip()]:
                return joint_id(names)
    return None


def own_split(unmapped: Fields) -> str | None:
    """Were it overlooked, a row that its source holds out would be trained on."""
    if not unmapped:
        return None
    groups = (nested_fields(_field(unmapped, name)) for name in _LABEL_GROUPS)
    values = (_field(fields, "split") for fields in (unmapped, *groups))
    names = (value.strip().lower() for value in values if isinstance(value, str))
    return next((name for name in names if name in HELD_OUT), None)


def own_revision(row: Fields, source: Path) -> str | None:
    """KernelBook's rows name a repository and its commit, and so do those made from a library's checkout."""
    commit = row.get("sha") if "repo_name" in row else None
    if commit is None and "revision" in row and source.is_dir():
        commit = row["revision"]
    return commit if isinstance(commit, str) and _COMMIT.fullmatch(commit) else None


def _field(fields: Fields, name: str) -> Any:
    return None if (key := find_key(fields, name)) is None else fields[key]
