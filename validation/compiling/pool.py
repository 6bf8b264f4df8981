"""A fixed number of threads that run the most urgent task first."""

import contextlib
import heapq
import itertools
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

_BYTES_PER_SLOT = 4 << 30  # a batch takes 3 GB or more, and the judge needs some too


class PriorityPool:
    def __init__(self, wanted: int) -> None:
        self.count = max(1, min(wanted, _memory_bytes() // _BYTES_PER_SLOT))
        self._changed = threading.Condition()
        self._order = itertools.count()
        self._tasks: list[tuple[int, int, Callable[[], None]]] = []
        self._delayed: dict[Callable[[], None], float] = {}
        self._running = 0
        self._closed = False
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(self.count)]
        for thread in self._threads:
            thread.start()

    @property
    def load(self) -> int:
        """Tasks that are running or waiting."""
        with self._changed:
            return self._running + len(self._tasks)

    def add(self, task: Callable[[], None], urgency: int) -> None:
        with self._changed:
            heapq.heappush(self._tasks, (-urgency, next(self._order), task))
            self._changed.notify_all()

    def schedule(self, task: Callable[[], None], when: float) -> None:
        """Runs the task in the first slot that is free after that time. Scheduling it again moves it."""
        with self._changed:
            self._delayed[task] = when
            self._changed.notify_all()

    def close(self) -> None:
        """Starts nothing more."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while task := self._next():
            task()
            with self._changed:
                self._running -= 1

    def _next(self) -> Callable[[], None] | None:
        with self._changed:
            while not self._closed:
                first = min(self._delayed, key=self._delayed.__getitem__, default=None)
                delay = self._delayed[first] - time.monotonic() if first else None
                if first and delay is not None and delay <= 0:
                    del self._delayed[first]
                    self._running += 1
                    return first
                if self._tasks:
                    self._running += 1
                    return heapq.heappop(self._tasks)[2]
                self._changed.wait(delay)
        return None


def _memory_bytes() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)
