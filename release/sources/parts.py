"""A source as the files and trees in it, each of which one container reads."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from release.errors import InputError
from release.sources.archives import is_tar, unpacked
from release.sources.containers import is_tree, read_rows, tree_names
from release.sources.folders import check_inside, glob, in_order, is_companion, split_glob
from release.sources.hub import downloaded, hub_address, pinned
from release.sources.own_release import release_in
from release.text import storable


@dataclass(frozen=True, slots=True)
class Part:
    path: Path
    name: str  # what a release calls it: free of local paths
    shown: str | Path  # what a message calls it, since `path` may be temporary
    is_unpacked: bool = False
    revision: str | None = None  # of a source on the Hub

    def below(self, path: Path) -> "Part":
        steps = path.relative_to(self.path).as_posix()
        name = storable(f"{self.name}/{steps}" if self.name else steps)
        shown = self.shown / steps if isinstance(self.shown, Path) else f"{self.shown}/{steps}"
        return self if path == self.path else replace(self, path=path, name=name, shown=shown)

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", file=self.shown) from None
        except InputError as error:
            if not isinstance(error.file, Path) or not error.file.is_relative_to(self.path):
                raise
            file = self.below(error.file).shown
            raise InputError(error.cause, file=file, row=error.row, field=error.field) from None


def source_fault(source: Path, home: Path) -> str | None:
    """Why a recipe in the folder `home` cannot use this source, as far as that shows without reading it."""
    if address := hub_address(source):
        if address.is_pinned:
            return None
        return f"{str(address)!r} can change between builds; pin it to a commit: {pinned(address)}"
    return None if os.path.lexists(split_glob(home / source)[0]) else f"{str(home / source)!r} does not exist"


def parts_of(source: Path, name: str, home: Path = Path()) -> list[Part]:
    """`name` is what a release calls the source. One on the Hub goes by its address and commit."""
    shown: str | Path = (local := home / source)
    if address := hub_address(source):
        address = pinned(address)
        local, name, shown = downloaded(address), str(address), str(address)
    folder, pattern = split_glob(local)
    name = "/".join(name.split("/")[: -len(pattern) or None])
    root = Part(
        folder, storable(name), name if address else folder, revision=address.revision if address else None
    )
    with root.naming_errors():
        members = glob(folder, pattern) if pattern else [folder]
        parts = [part for path in members for part in _expand(root.below(path), folder)]
    if len(parts) > 1:  # writers leave shards without rows; and a stray file shows before any work is done
        parts = [part for part in parts if part.path.is_dir() or _has_rows(part)]
    if not parts and pattern:
        raise InputError("matches no data file", file=shown)
    if not parts:
        kind = "is a folder" if local.is_dir() else "is an archive"
        raise InputError(f"{kind} that holds no data file, and is none of: {tree_names()}", file=shown)
    return parts


def _has_rows(part: Part) -> bool:
    with part.naming_errors(), closing(read_rows(part.path)) as rows:
        return next(rows, None) is not None


def _expand(part: Part, root: Path) -> Iterator[Part]:
    with part.naming_errors():
        if part.path != root:
            check_inside(part.path, root)
        if is_tar(part.path):
            if part.is_unpacked:
                raise InputError("is an archive inside an archive; unpack the outer one", file=part.path)
            folder = unpacked(part.path)
            yield from _expand(replace(part, path=folder, is_unpacked=True), folder)
        elif not part.path.is_dir() or release_in(part.path) or is_tree(part.path):
            yield part
        elif part.path == root or not part.path.is_symlink():  # its files are read under their own names
            for path in in_order(path for path in part.path.iterdir() if not is_companion(path.name)):
                yield from _expand(part.below(path), root)
