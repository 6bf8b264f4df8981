"""The one pass over the sources: each part is read, identified, labelled, fingerprinted and spooled."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from release.curation import Fingerprinter, Fingerprints
from release.entry import Entry, changed
from release.errors import InputError
from release.identity import numbered
from release.judging import Policy, job_for
from release.labels import Labeller
from release.overrules import Overrules
from release.progress import Progress, reported
from release.recipe import Recipe, Subset
from release.sources import read_source, read_subset
from release.sources.folders import glob, split_glob
from release.spool import Row, Spool


@dataclass(frozen=True, slots=True)
class Part:
    """A subset or a lone source, once it has been read."""

    name: str
    spool: Spool
    fingerprints: Fingerprints
    overrules_met: frozenset[int]


@dataclass(frozen=True, slots=True)
class Corpus:
    """A recipe's subsets, or a lone source."""

    parts: Sequence[Subset | Path]
    strict: bool
    recipe: Recipe | None = None
    policy: Policy = field(default_factory=Policy)
    overrules: Overrules = field(default_factory=Overrules)

    @classmethod
    def of_recipe(cls, recipe: Recipe, strict: bool) -> "Corpus":
        overrules = Overrules(recipe.overrules, recipe.file)
        return cls(recipe.subsets, strict, recipe, Policy.of(recipe), overrules)

    @classmethod
    def of_source(cls, path: Path, strict: bool) -> "Corpus":
        return cls([path], strict)

    @property
    def version(self) -> str:
        return self.recipe.version if self.recipe else ""

    def size(self, part: Subset | Path) -> int:
        """Of a subset's local files, to plan by."""
        if isinstance(part, Path) or not self.recipe:
            return 0
        return sum(_size(self.recipe.folder / source) for source in part.sources)

    def read(self, order: tuple[Subset | Path, int], progress: Progress) -> Part:
        """Takes a part, and the descriptor of an empty file for its spool."""
        part, descriptor = order
        subset = None if isinstance(part, Path) else part
        name = subset.name if subset else "source"
        labeller, fingerprinter, overrules_met = Labeller(), Fingerprinter(self.recipe), set()

        def rows() -> Iterator[Row]:
            for read, copy in reported(numbered(self._entries(part), self.version), name, progress):
                entry = changed(read, **labeller.labels(read))
                fingerprinter.add(entry, copy)
                overrules_met.update(self.overrules.indexes(entry))
                if job := job_for(entry, subset):
                    _ = job.key  # a job remembers its key, so no later pass hashes it
                yield entry, job

        spool = Spool.write(descriptor, rows())
        return Part(name, spool, fingerprinter.fingerprints, frozenset(overrules_met))

    def _entries(self, part: Subset | Path) -> Iterable[Entry]:
        if isinstance(part, Path):
            return read_source(part, strict=self.strict)
        assert self.recipe
        return read_subset(self.recipe, part, strict=self.strict)


def _size(source: Path) -> int:
    with suppress(OSError, InputError):  # reading it will say what is wrong
        folder, pattern = split_glob(source)
        matches = glob(folder, pattern) if pattern else [folder]
        files = (file for match in matches for file in (match, *match.rglob("*")) if file.is_file())
        return sum(file.stat().st_size for file in files)
    return 0
