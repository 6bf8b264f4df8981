"""Shares a GPU between checks, and hands it to one job at a time for timing."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Literal

# Emptying the GPU stalls every check, so timings wait a moment and then run back to back.
_GATHER_SECONDS = 1.0


class Lease:
    """Held per thread. Asking for a share while holding the whole is allowed and changes nothing."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: dict[int, Literal["shared", "exclusive"]] = {}
        self._waiting = 0
        self._draining = False

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        if threading.get_ident() in self._held:
            yield
            return
        self._share()
        try:
            yield
        finally:
            self._release()

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._changed:
            self._waiting += 1
            self._changed.wait_for(lambda: self._draining or not self._held, _GATHER_SECONDS)
            self._draining = True
            self._changed.wait_for(lambda: not self._held)
            self._held[threading.get_ident()] = "exclusive"
        try:
            yield
        finally:
            with self._changed:
                self._waiting -= 1
                self._draining = self._waiting > 0
                self._release()

    @contextlib.contextmanager
    def stepping_off(self) -> Iterator[None]:
        """Gives up a share during work that needs only the CPU."""
        if self._held.get(threading.get_ident()) != "shared":
            yield
            return
        self._release()
        try:
            yield
        finally:
            self._share()

    def _share(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._draining)
            self._held[threading.get_ident()] = "shared"

    def _release(self) -> None:
        with self._changed:
            del self._held[threading.get_ident()]
            self._changed.notify_all()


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
