"""Putting one version into a release's folder, beside the others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from release.errors import InputError
from release.gates import enforce_gates
from release.layout.built import open_release, version_folders, version_order
from release.layout.documents import write_documents
from release.layout.ownership import keep_foreign, refuse_foreign
from release.layout.published import refuse_change
from release.layout.staging import WORK_FOLDER, staged
from release.layout.version import EntriesOf, write_version
from release.progress import Progress
from release.recipe import Recipe


@contextmanager
def writing(out: Path, recipe: Recipe, progress: Progress) -> Iterator[Callable[[EntriesOf], None]]:
    """Locks and inspects `out` first, so that a wrong folder is refused before a long run and not after."""
    if out.exists() and not out.is_dir():
        raise InputError("is not a folder; choose one with --out", file=out)
    with staged(out, lambda: progress.note(f"Waiting for another build of {out}.")) as stage:
        refuse_foreign(out, recipe.version, recipe.folder)

        def write(entries_of: EntriesOf) -> None:
            built = write_version(stage.folder / recipe.version, recipe, entries_of)
            refuse_change(out, built)
            order = version_order(recipe.version)
            newer = [folder for folder in version_folders(out) if version_order(folder.name) > order]
            write_documents(open_release(newer[-1]) if newer else built, stage.folder)
            keep_foreign(out / recipe.version, built.folder)
            enforce_gates(recipe, built, _once_committed(stage.folder, out))
            stage.commit()

        yield write


def _once_committed(stage: Path, out: Path) -> Iterator[tuple[Path, str]]:
    """All that `out` will hold, each with its path there: what is staged, and what that does not replace."""
    tops = {path.name: path for folder in (out, stage) for path in folder.iterdir()}
    for name in sorted(tops.keys() - {WORK_FOLDER, ".git"}):
        for path in (tops[name], *sorted(tops[name].rglob("*"))):
            yield path, path.relative_to(tops[name].parent).as_posix()
