"""Puts one version into a release's folder beside the others, replacing only what an earlier build wrote."""

import functools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from release.building.charts import write_charts
from release.building.gates import enforce_gates
from release.building.pages.documents import PAGES, write_documents
from release.building.pipeline import Pipeline
from release.building.writing.evidence import runs_of, write_evidence
from release.building.writing.subset import write_subset
from release.model.errors import InputError
from release.model.progress import Progress
from release.model.recipe import Recipe
from release.sources.containers.base import inside
from release.store.atomic import WORK_FOLDER, staged
from release.store.database import Database
from release.store.manifest import (
    CHARTS_FOLDER,
    GENERATOR,
    LICENSE_TEXT,
    MANIFEST,
    NOTICE,
    RELEASE_FORMAT,
    VERDICTS,
    Manifest,
    hash_files,
    write_json,
)
from release.store.published import refuse_change
from release.store.schemas import check
from release.store.statistics import statistics_of
from release.store.versions import Release, open_release, version_folders, version_order
from release.validation.contract import to_json

_ADVICE = "move it away, or choose another folder with --out"


@contextmanager
def writing(out: Path, recipe: Recipe, progress: Progress) -> Iterator[Callable[[Pipeline], None]]:
    """Yields a function that writes the version. A wrong `out` is refused first, before a long run."""
    if out.exists() and not out.is_dir():
        raise InputError("is not a folder; choose one with --out", file=out)
    with staged(out, lambda: progress.note(f"Waiting for another build of {out}.")) as stage:
        _refuse_foreign(out, recipe.version, recipe.folder)

        def write(pipeline: Pipeline) -> None:
            built = _write_version(stage.folder / recipe.version, recipe, pipeline)
            refuse_change(out, built)
            order = version_order(recipe.version)
            newer = [folder for folder in version_folders(out) if version_order(folder.name) > order]
            write_documents(open_release(newer[-1]) if newer else built, stage.folder)
            _keep_foreign(out / recipe.version, built.folder)
            enforce_gates(recipe, built, _once_committed(stage.folder, out))
            stage.commit()

        yield write


def _once_committed(stage: Path, out: Path) -> Iterator[tuple[Path, str]]:
    """All that `out` will hold, each with its path there: what is staged, and what that does not replace."""
    tops = {path.name: path for folder in (out, stage) for path in folder.iterdir()}
    for name in sorted(tops.keys() - {WORK_FOLDER, ".git"}):
        for path in (tops[name], *sorted(tops[name].rglob("*"))):
            yield path, path.relative_to(tops[name].parent).as_posix()


def _refuse_foreign(out: Path, version: str, recipe_folder: Path) -> None:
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


def _keep_foreign(old: Path, new: Path) -> None:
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


def _write_version(folder: Path, recipe: Recipe, pipeline: Pipeline) -> Release:
    folder.mkdir()
    with tempfile.TemporaryDirectory(dir=folder) as spools:
        written = pipeline.each_subset(functools.partial(write_subset, folder, Path(spools)))
        evidence = {job: lines for _, by_job in written for job, lines in by_job.items()}
        write_evidence(evidence, folder / VERDICTS)
    subsets = tuple(subset for subset, _ in written)
    if lock := pipeline.split_lock:
        lock.write(folder)
    if recipe.license_link and os.path.isfile(text := recipe.folder / recipe.license_link):  # noqa: PTH113 (an address can be too long for a path)
        shutil.copyfile(inside(text, recipe.folder), folder / LICENSE_TEXT)
    with Database([folder / shard for subset in subsets for shard in subset.shards]) as database:
        statistics = statistics_of(database, recipe.version)
        write_charts(database, folder / CHARTS_FOLDER)
    for subset in subsets:
        _write_record("statistics", statistics[subset.name], folder / subset.statistics_file)
    runs, files = runs_of(evidence), hash_files(folder)
    manifest = Manifest(GENERATOR, RELEASE_FORMAT, recipe.version, recipe.public(), subsets, runs, files)
    _write_record("manifest", manifest, folder / MANIFEST)
    return Release(folder, manifest)


def _write_record(schema: str, record: object, path: Path) -> None:
    value = to_json(record)
    check(schema, value, file=path.name)
    write_json(path, value)
