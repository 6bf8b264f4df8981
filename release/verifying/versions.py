"""Finding the versions in a folder, even those too damaged for other commands to see."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from release.errors import InputError
from release.layout.built import VERDICTS, NewerFormat, Release, manifest_in, version_order
from release.layout.manifest import GENERATOR, MANIFEST, Manifest
from release.recipe.model import RECIPE_FILE
from release.schemas import check
from release.verifying.difference import Difference, fault_of
from release.verifying.files import is_inside


def is_version(folder: Path) -> bool:
    try:
        text = (folder / MANIFEST).read_bytes()
    except OSError:
        text = b""
    # Unlike Path's methods, these do not raise in a folder that is not ours to read, such as lost+found.
    has_evidence = os.path.lexists(folder / VERDICTS) and not os.path.lexists(folder / RECIPE_FILE)
    return has_evidence or f'"{GENERATOR}"'.encode() in text


def versions_in(root: Path) -> list[Path]:
    """Oldest first."""
    found = [
        path for path in root.iterdir() if path.name[0] != "." and is_version(path) and not _is_copy(path)
    ]
    return sorted(found, key=lambda path: version_order(path.name))


def open_version(folder: Path) -> Release | Difference:
    try:
        text = (folder / MANIFEST).read_bytes()
        if not (manifest := manifest_in(text, folder / MANIFEST)):
            return Difference(MANIFEST, f"is damaged, or was not written by {GENERATOR}")
        check("manifest", json.loads(text), file=None)
    except NewerFormat:
        raise
    except (InputError, OSError) as error:
        return Difference(MANIFEST, fault_of(error))
    fault = next(_faults(manifest), None)
    return Difference(MANIFEST, fault) if fault else Release(folder, manifest)


def _is_copy(folder: Path) -> bool:
    """Such as v0.2.bak. One flipped byte cannot make a version look like one, since it is named twice."""
    try:
        record = json.loads((folder / MANIFEST).read_bytes())
        return bool(record["version"] == record["recipe"]["version"] != folder.name)
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        return False


def _faults(manifest: Manifest) -> Iterator[str]:
    """Those that leave no sound list of files to check."""
    if manifest.version != manifest.recipe.get("version"):
        yield f"is of version {manifest.version!r}, and its recipe of {manifest.recipe.get('version')!r}"
    if not manifest.shards:
        yield "lists no shard"
    paths = [file.path for file in manifest.files]
    yield from (f"lists {path!r}, which is outside its folder" for path in paths if not is_inside(path))
    for names in (paths, manifest.shards, [subset.name for subset in manifest.subsets]):
        yield from (f"lists {name!r} {count} times" for name, count in Counter(names).items() if count > 1)
    reports = [path for subset in manifest.subsets for path in (subset.statistics_file, subset.samples_file)]
    yield from (
        f"has no hash of {path}" for path in sorted({VERDICTS, *manifest.shards, *reports} - {*paths})
    )
