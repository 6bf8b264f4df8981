"""The jobs that need a run. They wait on disk, so that a corpus is never held in memory."""

import json
import math
import os
import tempfile
from collections.abc import Iterator
from typing import Self

from .contract import Job, from_json, to_line
from .conventions import is_extension

_LARGEST_GROUP = 16


class Backlog:
    def __init__(self) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)
        self._by_task: dict[tuple[int, str], list[tuple[int, int]]] = {}
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return self._count

    def add(self, job: Job) -> None:
        line = to_line(job).encode()
        self._by_task.setdefault((_urgency(job), job.task_key), []).append((self._spool.tell(), len(line)))
        self._spool.write(line)
        self._count += 1

    def groups(self, workers: int) -> Iterator[list[Job]]:
        """Variants of one task, to share a referee; few enough that every worker has something to do."""
        self._spool.flush()
        size = min(_LARGEST_GROUP, math.ceil(self._count / (2 * workers)))
        for _, places in sorted(self._by_task.items(), key=lambda item: item[0][0]):
            for start in range(0, len(places), size):
                yield [self._read(*place) for place in places[start : start + size]]

    def _read(self, offset: int, size: int) -> Job:
        return from_json(Job, json.loads(os.pread(self._spool.fileno(), size, offset)))


def _urgency(job: Job) -> int:
    """Jobs that reveal their builds only as they load go first, so the compilers are never left waiting."""
    if is_extension(job):
        return 1
    return 0 if "cpp_extension" in job.kernel_code else 2
