"""Judges on this machine."""

import functools
import threading
from collections.abc import Sequence

from ..backends import choose, find_backends
from ..backends.base import Backend, Host, has_torch, obstacle
from ..backends.target import Target
from ..contract import Environment, Job, core_count
from . import Ticket
from .scheduler import Scheduler


class LocalExecutor:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._backends: dict[str | None, list[Backend]] = {}
        self._finding = threading.Lock()
        self._scheduler = Scheduler(host.settings.workers or core_count())

    @functools.cached_property
    def obstacle(self) -> str | None:
        return obstacle()

    @functools.cached_property
    def has_gpu(self) -> bool:
        """Starts torch only where there is a driver."""
        return self._host.may_have_gpu and has_torch() and bool(self._host.machine.gpus)

    @property
    def workers(self) -> int:
        return self._scheduler.workers

    def backends(self, target: str | None) -> list[Backend]:
        with self._finding:
            if target not in self._backends:
                self._backends[target] = [Target(target, self._host)] if target else find_backends(self._host)
            return self._backends[target]

    def environments(self, job: Job, target: str | None) -> list[Environment]:
        backend = choose(self.backends(target), job)
        return [backend.environment] if backend else []

    def submit(self, groups: Sequence[list[Ticket]], target: str | None) -> None:
        by_backend: dict[Backend, dict[int, list[Ticket]]] = {}
        for number, group in enumerate(groups):
            for ticket in group:
                backend = choose(self.backends(target), ticket.job)
                assert backend  # the CPU accepts every job, and the service has asked a target
                by_backend.setdefault(backend, {}).setdefault(number, []).append(ticket)
        for backend, its_groups in by_backend.items():
            self._scheduler.submit(self._host.devices(backend), list(its_groups.values()))

    def close(self) -> None:
        self._scheduler.stop()  # first, because children that we kill say nothing about their kernels
        self._host.close()
        self._scheduler.join()
