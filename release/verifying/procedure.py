"""The checks, in order."""

from pathlib import Path

from release.errors import Location, file_errors
from release.layout.built import open_release, version_folders
from release.verifying.difference import Difference
from release.verifying.files import check_files


def verify(out: Location) -> list[Difference]:
    """Empty if all is well. `out` is a release's root, or one version's folder."""
    root = Path(out)
    with file_errors():
        newest = open_release(root)
        return [
            Difference((folder.relative_to(root) / found.file).as_posix(), found.message)
            for folder in version_folders(root) or [newest.folder]
            for found in check_files(open_release(folder))
        ]
