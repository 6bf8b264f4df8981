"""Writing one version's folder: its subsets, and then all that is derived from them."""

import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from release.audit.database import Database
from release.curation import SplitLock
from release.finishing import Judged
from release.layout.built import VERDICTS, Release
from release.layout.manifest import (
    GENERATOR,
    MANIFEST,
    RELEASE_FORMAT,
    Manifest,
    hash_files,
    write_json,
)
from release.layout.statistics import statistics_of
from release.layout.subset import write_subset
from release.layout.used_evidence import runs_of, write_evidence
from release.pictures.charts import CHARTS_FOLDER, write_charts
from release.recipe import Recipe, Subset
from release.schemas import check
from release.shapes import plain

R = TypeVar("R")


class EntriesOf(Protocol):
    def each_subset(self, consume: Callable[[Subset, Judged], R]) -> list[R]: ...

    @property
    def split_lock(self) -> SplitLock | None: ...


def write_version(folder: Path, recipe: Recipe, entries_of: EntriesOf) -> Release:
    folder.mkdir()
    with tempfile.TemporaryDirectory(dir=folder) as spools:
        written = entries_of.each_subset(functools.partial(write_subset, folder, Path(spools)))
        evidence = {job: lines for _, by_job in written for job, lines in by_job.items()}
        write_evidence(evidence, folder / VERDICTS)
    subsets = tuple(subset for subset, _ in written)
    if lock := entries_of.split_lock:
        lock.write(folder)
    with Database([folder / shard for subset in subsets for shard in subset.shards]) as database:
        statistics = statistics_of(database, recipe.version)
        write_charts(database, folder / CHARTS_FOLDER)
    for subset in subsets:
        _write_record("statistics", statistics[subset.name], folder / subset.statistics_file)
    manifest = Manifest(
        GENERATOR,
        RELEASE_FORMAT,
        recipe.version,
        recipe.public(),
        subsets,
        runs_of(evidence),
        hash_files(folder),
    )
    _write_record("manifest", manifest, folder / MANIFEST)
    return Release(folder, manifest)


def _write_record(schema: str, record: object, path: Path) -> None:
    value = plain(record)
    check(schema, value, file=path.name)
    write_json(path, value)
