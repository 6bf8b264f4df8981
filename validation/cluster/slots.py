"""The actors. Each runs the same pipeline as a lone machine does, on jobs that the driver hands it."""

import dataclasses
import queue
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..compiling.builder import Builder
from ..contract import Device, Job, Platform, Settings, Verdict
from ..sandbox import Forkserver
from ..scheduler import Scheduler
from ..targets.target import Target
from ..workshop import Workshop
from .compiling import ClusterCompiler
from .nodes import Node

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Post:
    """One slot's place and work."""

    node: Node
    workers: int
    peers: Sequence[Node] = ()  # that compile for it
    compilers: int = 0  # its share of their cores
    target: str | None = None  # it compiles for this, instead of running

    @property
    def on_gpu(self) -> bool:
        return not self.target and self.node.abilities.environment.platform is Platform.GPU


@dataclass(frozen=True, slots=True)
class Ready:
    """The slot has its GPU and its warm parent, and takes jobs."""


@dataclass(frozen=True, slots=True)
class Broken:
    cause: str


News = Verdict | Ready | Broken | str  # the last is a note


class Slot:
    def __init__(self, post: Post, settings: Settings) -> None:
        device = Device.GPU if post.on_gpu else Device.CPU
        self._settings = dataclasses.replace(settings, device=device, workers=post.workers)
        self._news: queue.SimpleQueue[News] = queue.SimpleQueue()
        self._offered: queue.SimpleQueue[list[list[Job]]] = queue.SimpleQueue()
        self._workshop = _NodeWorkshop(post, self._settings, self._news)
        self._scheduler: Scheduler | None = None
        self._closed = False
        threading.Thread(target=self._work, args=(post.target,), daemon=True).start()

    def offer(self, groups: list[list[Job]]) -> None:
        self._offered.put(groups)

    def collect(self) -> list[News]:
        return _all_of(self._news)

    def close(self) -> None:
        self._closed = True
        if self._scheduler:
            self._scheduler.stop()
        self._workshop.close()

    def _work(self, arch: str | None) -> None:
        try:
            if arch:
                self._compile(Target(arch, self._workshop, self._settings))
            else:
                self._scheduler = Scheduler(self._workshop, self._record)
                threading.Thread(target=self._feed, args=(self._scheduler,), daemon=True).start()
                self._news.put(Ready())
                self._scheduler.serve()
        except Exception as error:
            self._news.put(Broken(f"{type(error).__name__}: {error}"))

    def _feed(self, scheduler: Scheduler) -> None:
        while True:
            scheduler.offer(self._offered.get())

    def _compile(self, target: Target) -> None:
        self._news.put(Ready())
        while True:
            offers = _all_of(self._offered)
            target.compile((job for groups in offers for jobs in groups for job in jobs), self._record)

    def _record(self, verdict: Verdict) -> None:
        if not self._closed:
            self._news.put(verdict)


class _NodeWorkshop(Workshop):
    def __init__(self, post: Post, settings: Settings, news: queue.SimpleQueue[News]) -> None:
        super().__init__(settings, news.put)
        self._post = post

    def _new_builder(self, server: Forkserver, arch: str) -> Builder:
        post = self._post
        compiler = ClusterCompiler(server, self.machine, arch, post.peers, post.workers)
        return Builder(server, self.machine, arch, post.compilers, compiler)


def _all_of(items: queue.SimpleQueue[T]) -> list[T]:
    """At least one."""
    return [items.get(), *(items.get() for _ in range(items.qsize()))]
