"""The checks, in order. Those that would only repeat an earlier one's finding are left out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from release.audit.database import Database
from release.errors import InputError, Location, file_errors
from release.layout.built import Release, open_release
from release.layout.edition import CARD, MARK
from release.layout.manifest import MANIFEST
from release.verifying.difference import Difference
from release.verifying.evidence import Evidence
from release.verifying.files import check_files, check_published
from release.verifying.pages import check_figures, check_seal
from release.verifying.rows import Rows, check_columns
from release.verifying.statistics import check_statistics
from release.verifying.versions import is_version, open_version, versions_in


def verify(out: Location) -> list[Difference]:
    """Empty if all is well. `out` is a release's root, or one version's folder, which has no card."""
    with file_errors():
        return list(dict.fromkeys(_check(Path(out))))


def _check(root: Path) -> Iterator[Difference]:
    if is_version(root):
        yield from _check_version(root, root, has_card=False)
        return
    folders = versions_in(root) if root.is_dir() else []
    if not folders:
        if not ((root / CARD).is_file() and MARK.encode() in (root / CARD).read_bytes()):
            open_release(root)  # says what is wrong with the path
        yield Difference(CARD, "describes a version that is not here")
    for folder in folders:
        yield from _check_version(root, folder, has_card=folder == folders[-1])
    yield from check_seal(root)


def _check_version(root: Path, folder: Path, *, has_card: bool) -> Iterator[Difference]:
    def placed(found: Iterable[Difference]) -> list[Difference]:
        return [Difference((folder.relative_to(root) / each.file).as_posix(), each.message) for each in found]

    if not isinstance(release := open_version(folder), Release):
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
