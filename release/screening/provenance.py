"""What a row says of its own origin, in any format. The fields stay in `extra`, so that no id changes."""

import re
from pathlib import Path

from release.screening.licenses import joint_id
from release.sources.row import Fields, find_key

_LICENSE_FIELDS = ("license", "licenses", "licence")
_COMMIT = re.compile("[0-9a-f]{7,64}")


def own_license(unmapped: Fields) -> str | None:
    """Were it overlooked, the row would pass for one under the recipe's licence."""
    for name in _LICENSE_FIELDS if unmapped else ():
        if (key := find_key(unmapped, name)) is not None:
            values = unmapped[key] if isinstance(unmapped[key], list) else [unmapped[key]]
            if names := [value for value in values if isinstance(value, str) and value.strip()]:
                return joint_id(names)
    return None


def own_revision(row: Fields, source: Path) -> str | None:
    """KernelBook's rows name a repository and its commit, and so do those made from a library's checkout."""
    commit = row.get("sha") if "repo_name" in row else None
    if commit is None and "revision" in row and source.is_dir():
        commit = row["revision"]
    return commit if isinstance(commit, str) and _COMMIT.fullmatch(commit) else None
