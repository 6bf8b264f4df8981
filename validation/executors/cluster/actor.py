"""The actor that holds one GPU or node, and judges what the driver hands it as a lone machine would."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

from ...backends.base import Host
from ...compiling.builder import Builder
from ...contract import Job, Settings, Verdict
from .. import Ticket
from ..local import LocalExecutor
from .compiler import ClusterCompiler
from .nodes import Placement, node_settings


@dataclass(frozen=True, slots=True)
class Ready:
    """The actor has its GPU and its warm parent, and takes jobs."""


@dataclass(frozen=True, slots=True)
class Judged:
    number: int  # the driver's, for the job
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Broken:
    cause: str


News = Ready | Judged | Broken | str  # the last is a note


class JudgeActor:
    def __init__(self, placement: Placement, settings: Settings) -> None:
        self._news: queue.SimpleQueue[News] = queue.SimpleQueue()
        self._host = _NodeHost(placement, settings, self._news.put)
        self._executor, self._target = LocalExecutor(self._host), placement.target
        threading.Thread(target=self._warm_up, daemon=True).start()  # it may wait long for its GPU

    def offer(self, groups: list[dict[int, Job]]) -> None:
        with self._reporting_errors():
            tickets = [[self._ticket(number, job) for number, job in group.items()] for group in groups]
            self._executor.submit(tickets, self._target)

    def collect(self) -> list[News]:
        """Waits for at least one."""
        return [self._news.get(), *(self._news.get() for _ in range(self._news.qsize()))]

    def close(self) -> None:
        self._executor.close()

    def _warm_up(self) -> None:
        with self._reporting_errors():
            self._host.devices(self._executor.backends(self._target)[0])
            self._news.put(Ready())

    def _ticket(self, number: int, job: Job) -> Ticket:
        def report(future: Future[Verdict]) -> None:
            with self._reporting_errors():
                self._news.put(Judged(number, future.result()))

        ticket = Ticket(job)
        ticket.future.add_done_callback(report)
        return ticket

    @contextlib.contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._news.put(Broken(f"{type(error).__name__}: {error}"))


class _NodeHost(Host):
    def __init__(self, placement: Placement, settings: Settings, note: Callable[[str], None]) -> None:
        super().__init__(node_settings(settings, placement.has_gpu, placement.workers), note)
        self._placement = placement

    def new_builder(self, arch: str) -> Builder:
        server, placement = self.server(interpret=False), self._placement
        compiler = ClusterCompiler(server, self.machine, arch, placement.peers, placement.workers)
        return Builder(compiler, placement.compilers)
