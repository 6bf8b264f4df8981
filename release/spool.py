"""Entries and their jobs, waiting on disk between the passes of one operation."""

import itertools
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from release.entry import Entry
from release.errors import InputError
from release.validation.contract import Job

Row = tuple[Entry, Job | None]

_BATCH_ROWS = 32
_BATCHES_IN_A_PIECE = 128


@dataclass(frozen=True, slots=True)
class Spool:
    """Its file has no name, so nothing is left however a process ends. Workers inherit the descriptor."""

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
            yield from pickle.loads(os.pread(self.descriptor, size, offset))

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
