"""Keeps referees between jobs, so that a task's next kernel finds its reference loaded and examined."""

import contextlib
import threading
from collections.abc import Iterator

from ..backends.base import DeviceContext
from ..contract import Job
from ..supervisor.referee import RefereeHandle


class Referees:
    """Holds up to `Settings.warm_references` idle ones, and lets go of those that were used longest ago."""

    def __init__(self) -> None:
        self._idle: dict[RefereeHandle, tuple[DeviceContext, str]] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    @contextlib.contextmanager
    def lent(self, device: DeviceContext, job: Job, *, alone: bool) -> Iterator[RefereeHandle]:
        """A job that must run alone may have lacked the memory that the idle ones hold."""
        if alone:
            self._keep_at_most(0)
        with contextlib.ExitStack() as ending:
            referee = ending.enter_context(self._take(device, job) or RefereeHandle(device, job))
            yield referee
            ending.pop_all()
        with self._lock:
            self._idle[referee] = device, job.task_key
        self._keep_at_most(0 if self._is_closed else device.host.settings.warm_references or 0)

    def close(self) -> None:
        self._is_closed = True
        self._keep_at_most(0)

    def _take(self, device: DeviceContext, job: Job) -> RefereeHandle | None:
        with self._lock:
            for referee, (its_device, task) in reversed(self._idle.items()):
                if its_device is device and task == job.task_key:
                    del self._idle[referee]
                    return referee
        return None

    def _keep_at_most(self, count: int) -> None:
        with contextlib.ExitStack() as ending, self._lock:  # ending one can wait for a GPU, so it comes last
            while len(self._idle) > count:
                ending.push(oldest := next(iter(self._idle)))
                del self._idle[oldest]
