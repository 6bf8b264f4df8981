"""A build replaces only what an earlier build wrote."""

import os
import shutil
from pathlib import Path

from release.errors import InputError
from release.layout.built import open_release, version_folders
from release.layout.documents import PAGES
from release.layout.edition import NOTICE
from release.layout.manifest import MANIFEST

_ADVICE = "move it away, or choose another folder with --out"


def refuse_foreign(out: Path, version: str, recipe_folder: Path) -> None:
    if recipe_folder.resolve().is_relative_to((out / version).resolve()):
        raise InputError(
            "the release would replace its own recipe; choose another folder with --out", file=out
        )
    versions = version_folders(out)
    if not versions and (others := sorted(path.name for path in out.iterdir() if path.name[0] != ".")):
        raise InputError(f"is not a release and not empty (it holds {others[0]}); {_ADVICE}", file=out)
    if os.path.lexists(out / version) and (out / version not in versions or (out / version).is_symlink()):
        raise InputError(f"was not written by a build; {_ADVICE}", file=out / version)
    for page in (out / name for name in PAGES):
        if os.path.lexists(page) and not (page.is_file() and NOTICE.encode() in page.read_bytes()):
            raise InputError(f"was not written by a build; {_ADVICE}", file=page)
    for folder in {*versions[-1:], out / version} & {*versions}:
        open_release(folder)  # one in a newer format must stop the build before it starts


def keep_foreign(old: Path, new: Path) -> None:
    """Carries over the files that someone added to a version's folder."""
    if not old.exists():
        return
    ours = {MANIFEST, *(file.path for file in open_release(old).manifest.files)}
    for path in old.rglob("*"):
        relative = path.relative_to(old)
        if (path.is_symlink() or not path.is_dir()) and relative.as_posix() not in ours:
            if os.path.lexists(new / relative):
                raise InputError(f"was not written by a build; {_ADVICE}", file=path)
            (new / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, new / relative, follow_symlinks=False)
