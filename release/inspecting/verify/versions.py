"""`release verify`: finds a folder's versions, even damaged ones, and runs the checks on each in order.

A check that would only repeat an earlier one's finding is left out.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from release.inspecting.verify.evidence import Evidence
from release.inspecting.verify.files import Difference, check_files, check_published, fault_of, is_inside
from release.inspecting.verify.pages import check_figures, check_page_hashes
from release.inspecting.verify.rows import Rows, check_columns, check_statistics
from release.model.errors import InputError, Location, file_errors
from release.model.recipe import RECIPE_FILE
from release.store.database import Database
from release.store.manifest import CARD, GENERATOR, MANIFEST, MARK, VERDICTS, Manifest
from release.store.schemas import check
from release.store.versions import NewerFormat, Release, manifest_in, open_release, version_order


def verify(out: Location) -> list[Difference]:
    """Checks a release's root or one version's folder, and returns what differs: nothing if all is well."""
    with file_errors():
        return list(dict.fromkeys(_check(Path(out))))


def _check(root: Path) -> Iterator[Difference]:
    if _is_version(root):
        yield from _check_version(root, root, has_card=False)
        return
    folders = _versions_in(root) if root.is_dir() else []
    if not folders:
        if not ((root / CARD).is_file() and MARK.encode() in (root / CARD).read_bytes()):
            open_release(root)  # says what is wrong with the path
        yield Difference(CARD, "describes a version that is not here")
    for folder in folders:
        yield from _check_version(root, folder, has_card=folder == folders[-1])
    yield from check_page_hashes(root)


def _check_version(root: Path, folder: Path, *, has_card: bool) -> Iterator[Difference]:
    def placed(found: Iterable[Difference]) -> list[Difference]:
        return [Difference((folder.relative_to(root) / each.file).as_posix(), each.message) for each in found]

    if not isinstance(release := _open_version(folder), Release):
        yield from placed([release])
        return
    evidence, files = Evidence(release), list(check_files(release))
    yield from placed([*files, *evidence.differences(), *check_published(release)])
    if any(each.file in release.manifest.shards for each in files):
        return
    if columns := placed(check_columns(release)):
        yield from columns
        return
    rows = Rows(release, evidence)
    yield from placed(each for subset in release.manifest.subsets for each in rows.check(subset))
    try:
        with Database(release.parquet_files()) as database:
            yield from placed(check_statistics(release, database))
            if has_card:
                yield from check_figures(root, release, database)
    except InputError as error:
        yield from placed([Difference(MANIFEST, f"the rows that it lists cannot be counted: {error.cause}")])


def _is_version(folder: Path) -> bool:
    try:
        text = (folder / MANIFEST).read_bytes()
    except OSError:
        text = b""
    # Unlike Path's methods, these do not raise in a folder that is not ours to read, such as lost+found.
    has_evidence = os.path.lexists(folder / VERDICTS) and not os.path.lexists(folder / RECIPE_FILE)
    return has_evidence or f'"{GENERATOR}"'.encode() in text


def _versions_in(root: Path) -> list[Path]:
    """The version folders under a root, oldest first."""
    found = [
        path for path in root.iterdir() if path.name[0] != "." and _is_version(path) and not _is_copy(path)
    ]
    return sorted(found, key=lambda path: version_order(path.name))


def _open_version(folder: Path) -> Release | Difference:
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
    """Whether it is a copy such as v0.2.bak. The manifest names its version twice, so damage is not."""
    try:
        record = json.loads((folder / MANIFEST).read_bytes())
        return bool(record["version"] == record["recipe"]["version"] != folder.name)
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        return False


def _faults(manifest: Manifest) -> Iterator[str]:
    """The faults of a manifest that leave no sound list of files to check."""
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
