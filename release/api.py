"""The operations, as functions. Each imports what it alone needs, so that `check` works without DuckDB."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from release.building.corpus import Corpus
from release.building.curation.splits import unmerged_lock
from release.building.filters import Filter
from release.building.pipeline import Pipeline
from release.building.submission import CODE_SUFFIXES, OneKernel
from release.building.summary import Summary
from release.model.entry import Entry
from release.model.errors import InputError, Location, file_errors
from release.model.progress import Progress
from release.model.recipe import RECIPE_FILE
from release.sources.recipe.loading import load_recipe
from release.store.manifest import EVIDENCE_FOLDER
from release.validation.contract import EvidenceStore, Settings, cache_folder, replacing, to_line

Filters = str | Iterable[str]

_DEFAULTS = Settings()
_SILENT = Progress()
_MOST_CACHE_FILES = 32


def init(
    folder: Location,
    sources: Location | Iterable[Location],
    *,
    license: str | None = None,
    tasks: Location | None = None,
) -> Path:
    """Writes a recipe with one subset for each source, and returns its path. `tasks` holds their tasks."""
    from release.sources.recipe.init import write_recipe

    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else list(map(Path, sources))
    with file_errors():
        return write_recipe(Path(folder), paths, license, Path(tasks) if tasks else None)


def build(
    folder: Location,
    out: Location = "out",
    *,
    settings: Settings = _DEFAULTS,
    rerun: Filters = (),
    strict: bool = False,
    progress: Progress = _SILENT,
) -> Summary:
    """Judges the kernels that lack evidence, then writes the recipe's version into `out`."""
    from release.building.writing.output import writing

    if settings.shard:
        raise InputError("--shard: a release is built whole; run `release validate` in shards, then build")
    with file_errors():
        recipe = load_recipe(Path(folder))
        # The lock comes first: a build that waited for another then sees the evidence that it gathered.
        with (
            writing(Path(out), recipe, progress) as write,
            EvidenceStore(recipe.folder / EVIDENCE_FOLDER) as store,
            closing(Pipeline(Corpus(recipe, strict), store, progress)) as pipeline,
        ):
            if earlier := unmerged_lock(recipe, Path(out)):
                progress.note(
                    f"Tasks may change their split. To keep them in place, copy {earlier} to {folder}."
                )
            pipeline.gather(settings, Filter.parse(rerun))
            write(pipeline)
            if lock := pipeline.split_lock:
                lock.write(recipe.folder)
            return pipeline.summary()


def validate(
    folder: Location,
    *,
    settings: Settings = _DEFAULTS,
    only: Filters = (),
    rerun: Filters = (),
    strict: bool = False,
    progress: Progress = _SILENT,
) -> Summary:
    """Gathers evidence in the recipe's folder. Stopped and started again, it carries on."""
    with _recipe_pipeline(folder, only, strict, progress) as pipeline:
        pipeline.gather(settings, Filter.parse(rerun))
        pipeline.count()
        return pipeline.summary()


def write_jobs(
    folder: Location,
    file: Location,
    *,
    only: Filters = (),
    strict: bool = False,
    progress: Progress = _SILENT,
) -> int:
    """Writes the recipe's distinct jobs for `python -m validation`, and returns their number."""
    with _recipe_pipeline(folder, only, strict, progress) as pipeline, _jobs_file(Path(file)) as output:
        return sum(1 for job in pipeline.jobs() if output.write(to_line(job).encode()))


def check(
    source: Location,
    *,
    tasks: Location | None = None,
    reference: Location | None = None,
    functional: Location | None = None,
    settings: Settings = _DEFAULTS,
    only: Filters = (),
    rerun: Filters = (),
    strict: bool = False,
    progress: Progress = _SILENT,
) -> Iterator[Entry]:
    """Judges one source now, with evidence kept in the cache folder. The result streams its entries.

    With `reference`, the file of a task, the source is the file of one kernel.
    """
    if reference and tasks:
        raise InputError("give either --reference, for one kernel, or --tasks, for many")
    if functional and not reference:
        raise InputError("--functional goes with --reference")
    if not (reference or tasks) and Path(source).suffix.lower() in CODE_SUFFIXES and Path(source).is_file():
        raise InputError("is one file of code; name its task with --reference TASK_FILE", file=source)
    if Path(source, RECIPE_FILE).is_file():
        raise InputError(
            "holds a recipe; `release validate` judges that, and `check` one source", file=source
        )
    with file_errors(), EvidenceStore(cache_folder() / EVIDENCE_FOLDER) as store:
        if len(store.files()) > _MOST_CACHE_FILES:
            store.compact()
        corpus = (
            OneKernel(Path(source), Path(reference), Path(functional) if functional else None)
            if reference
            else Corpus(Path(source), strict, Path(tasks) if tasks else None)
        )
        pipeline = Pipeline(corpus, store, progress)
        pipeline.restrict(Filter.parse(only))
        pipeline.gather(settings, Filter.parse(rerun))
    return pipeline.entries()


@contextmanager
def _recipe_pipeline(folder: Location, only: Filters, strict: bool, progress: Progress) -> Iterator[Pipeline]:
    with file_errors():
        recipe = load_recipe(Path(folder))
        with (
            EvidenceStore(recipe.folder / EVIDENCE_FOLDER) as store,
            closing(Pipeline(Corpus(recipe, strict), store, progress)) as pipeline,
        ):
            pipeline.restrict(Filter.parse(only))
            yield pipeline


def _jobs_file(file: Path) -> AbstractContextManager[BinaryIO]:
    if file.exists() and not file.is_file():  # a pipe or a device must not be replaced
        return file.open("wb")
    file.parent.mkdir(parents=True, exist_ok=True)
    return replacing(file.resolve())
