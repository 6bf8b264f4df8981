"""Where a run's jobs are judged: on this machine, or on a cluster."""

import contextlib
import importlib.util
from collections.abc import Callable, Collection, Iterator
from typing import Protocol

from . import gpus
from .backlog import Backlog
from .contract import Environment, Settings, SetupError, Verdict
from .scheduler import Scheduler
from .targets.agenda import AnyTarget
from .targets.target import Target
from .workshop import Workshop, obstacle


class Site(Protocol):
    obstacle: str | None  # why no code can be run there at all

    @property
    def on_gpu(self) -> bool: ...
    @property
    def environments(self) -> Collection[Environment]: ...
    @property
    def gpus_for_one_job(self) -> int: ...
    def judge(self, backlog: Backlog, record: Callable[[Verdict], None]) -> None: ...
    def target(self, arch: str) -> AnyTarget: ...


class _ThisMachine:
    def __init__(self, workshop: Workshop, settings: Settings) -> None:
        self._workshop, self._settings = workshop, settings
        self.obstacle = obstacle()

    @property
    def on_gpu(self) -> bool:
        return self._workshop.on_gpu

    @property
    def environments(self) -> Collection[Environment]:
        return (self._workshop.environment,)

    @property
    def gpus_for_one_job(self) -> int:
        return len(gpus.choose(self._workshop.machine, self._settings.workers)) if self.on_gpu else 0

    def judge(self, backlog: Backlog, record: Callable[[Verdict], None]) -> None:
        Scheduler(self._workshop, record).run(backlog.groups(self._workshop.workers))

    def target(self, arch: str) -> AnyTarget:
        return Target(arch, self._workshop, self._settings)


@contextlib.contextmanager
def open_site(settings: Settings, note: Callable[[str], None]) -> Iterator[Site]:
    if settings.ray is None:
        with Workshop(settings, note) as workshop:
            yield _ThisMachine(workshop, settings)
        return
    if not importlib.util.find_spec("ray"):
        raise SetupError("--ray needs Ray, which is not installed: pip install ray")
    from .cluster.connection import connected
    from .cluster.site import Cluster

    with connected(settings.ray):
        yield Cluster(settings, note)
