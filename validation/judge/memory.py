"""Shares a GPU's memory between jobs."""

import contextlib
import threading
from collections.abc import Iterator


class MemoryBudget:
    """Makes jobs wait for GPU memory, rather than fail each other's allocations."""

    def __init__(self, total_bytes: int = 0) -> None:
        self._changed = threading.Condition()
        self._total = self._free = total_bytes

    @contextlib.contextmanager
    def reserve(self, wanted: int) -> Iterator[None]:
        wanted = min(wanted, self._total)
        with self._changed:
            self._changed.wait_for(lambda: wanted <= self._free)
            self._free -= wanted
        try:
            yield
        finally:
            with self._changed:
                self._free += wanted
                self._changed.notify_all()
