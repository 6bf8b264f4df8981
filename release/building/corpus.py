"""The one pass over the sources: each row is screened, identified, labelled, fingerprinted and spooled."""

import itertools
import mmap
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from release.building.curation.fingerprints import Fingerprinter, Fingerprints
from release.building.jobs import job_for
from release.building.judging import Policy
from release.building.labels import Labeller
from release.building.screening import read_screened
from release.model.entry import Entry
from release.model.errors import InputError
from release.model.identity import numbered
from release.model.progress import Progress, reported
from release.model.recipe import Recipe, Subset
from release.sources.folders import glob, split_glob
from release.sources.reader import read_source
from release.validation.contract import Job

Row = tuple[Entry, Job | None]

_BATCH_ROWS = 32
_BATCHES_IN_A_PIECE = 128


@dataclass(frozen=True, slots=True)
class Spool:
    """Entries and their jobs in a nameless file, which no crash leaves behind. Workers inherit it."""

    descriptor: int
    batches: tuple[tuple[int, int], ...]  # the offset and size of each

    @classmethod
    def write(cls, descriptor: int, rows: Iterable[Row]) -> "Spool":
        rows, batches, offset = iter(rows), [], 0
        while batch := list(itertools.islice(rows, _BATCH_ROWS)):
            data = pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)
            _append(descriptor, data)
            batches.append((offset, len(data)))
            offset += len(data)
        return cls(descriptor, tuple(batches))

    def __iter__(self) -> Iterator[Row]:
        for offset, size in self.batches:
            # Mapped, because workers share the file's position, and Windows has no pread.
            lead = offset % mmap.ALLOCATIONGRANULARITY
            with mmap.mmap(
                self.descriptor, lead + size, offset=offset - lead, access=mmap.ACCESS_READ
            ) as view:
                batch = pickle.loads(view[lead:])
            yield from batch

    @property
    def size(self) -> int:
        return sum(size for _, size in self.batches)

    def around(self, rows: Iterable[int]) -> "Spool":
        """The batches that hold these rows, which count from 0."""
        chosen = sorted({row // _BATCH_ROWS for row in rows})
        return Spool(self.descriptor, tuple(self.batches[index] for index in chosen))

    def pieces(self) -> list["Spool"]:
        starts = range(0, len(self.batches), _BATCHES_IN_A_PIECE)
        return [Spool(self.descriptor, self.batches[at : at + _BATCHES_IN_A_PIECE]) for at in starts]


def _append(descriptor: int, data: bytes) -> None:
    try:
        with open(descriptor, "wb", closefd=False) as file:
            file.write(data)
    except OSError as error:
        cause = f"cannot hold a copy of the entries: {error.strerror}; set TMPDIR to another folder"
        raise InputError(cause, file=tempfile.gettempdir()) from None


@dataclass(frozen=True, slots=True)
class Spooled:
    """A subset or a lone source, once it has been read."""

    name: str
    spool: Spool
    fingerprints: Fingerprints
    overrules_met: frozenset[int]


class Corpus:
    """A recipe's subsets, or a lone source."""

    def __init__(self, origin: Recipe | Path, strict: bool, tasks: Path | None = None) -> None:
        self._tasks = tasks  # of a lone source
        self.recipe = origin if isinstance(origin, Recipe) else None
        self.parts: Sequence[Subset | Path] = origin.subsets if isinstance(origin, Recipe) else [origin]
        self.version = self.recipe.version if self.recipe else ""
        self.policy, self.strict = Policy(self.recipe), strict

    def size(self, part: Subset | Path) -> int:
        """The bytes in a subset's local files, by which work is shared among processes."""
        if isinstance(part, Path) or not self.recipe:
            return 0
        return sum(_size(self.recipe.folder / source) for source in part.sources)

    def read(self, order: tuple[Subset | Path, int], progress: Progress) -> Spooled:
        """Reads one part into a spool. Takes the part, and the descriptor of an empty file."""
        part, descriptor = order
        subset = None if isinstance(part, Path) else part
        name = subset.name if subset else "source"
        labeller, fingerprinter, overrules_met = Labeller(), Fingerprinter(self.recipe), set[int]()

        def rows() -> Iterator[Row]:
            for read, copy in reported(numbered(self._entries(part), self.version), name, progress):
                entry = labeller.labelled(read)
                fingerprinter.add(entry, copy)
                overrules_met.update(self.policy.overrules(entry))
                if job := job_for(entry, subset):
                    _ = job.key  # a job remembers its key, so no later pass hashes it
                yield entry, job

        spool = Spool.write(descriptor, rows())
        return Spooled(name, spool, fingerprinter.fingerprints, frozenset(overrules_met))

    def _entries(self, part: Subset | Path) -> Iterable[Entry]:
        if isinstance(part, Path):
            return read_source(part, strict=self.strict, tasks=self._tasks)
        assert self.recipe
        return read_screened(self.recipe, part, strict=self.strict)


def _size(source: Path) -> int:
    with suppress(OSError, InputError):  # reading it will say what is wrong
        folder, pattern = split_glob(source)
        matches = glob(folder, pattern) if pattern else [folder]
        files = (file for match in matches for file in (match, *match.rglob("*")) if file.is_file())
        return sum(file.stat().st_size for file in files)
    return 0
