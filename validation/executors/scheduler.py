"""Keeps the cores compiling and the devices judging, for every kind of job."""

import contextlib
import functools
import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from ..backends.base import Backend, DeviceContext
from ..checks import judge
from ..compiling.builder import Builder
from ..compiling.request import Build, BuildRequest
from ..contract import Fact, Job, Symptom
from ..conventions import CONVENTIONS
from ..supervisor.session import Session
from ..supervisor.workers import Builds, BuildsPending
from . import Ticket
from .referees import Referees

_log = logging.getLogger(__name__)

# A busy machine or a neighbour can cause these, so they count only when they recur with the job alone.
_DOUBTFUL_CODES = {"machine_fault", "timeout", "resource_limit", "impossible_time"}
_DOUBTFUL_SYMPTOMS = {Symptom.NEIGHBOUR, Symptom.NO_ANSWER}
_MOST_HELD, _LONGEST_HOLD_SECONDS = 32, 600.0  # what an interrupt can lose, and the end must wait for
# Slurm and Ray end a run by signalling all its processes, and a kernel's may go a moment before ours.
_GRACE_SECONDS = 2.0
_THREAD_NAME = "judging"


@dataclass(slots=True)
class _Queue:
    """One backend's work. It has a free seat for each further job that a device can take."""

    builder: Builder | None
    seats: deque[DeviceContext]
    ready: "deque[_Group]" = field(default_factory=deque)


@dataclass(slots=True)
class _Group:
    """Jobs that run one after another, with one referee."""

    queue: _Queue
    jobs: list[tuple[Ticket, Builds]]
    alone: bool = False  # with nothing else running on the machine
    unbuilt: int = 0  # builds that it waits for


class Scheduler:
    """It has no thread of its own: whichever changes its state takes the lock, and starts what can start."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._pool = ThreadPoolExecutor(workers, _THREAD_NAME)
        self._lock = threading.RLock()
        self._queues: dict[Backend, _Queue] = {}
        self._referees = Referees()
        self._running = 0
        self._open = 0  # groups that are building, ready or running
        self._held: deque[_Group] = deque()  # doubtful, to be run again alone
        self._held_since = 0.0
        self._retrying = False
        self._stopping = threading.Event()

    def submit(self, devices: Sequence[DeviceContext], groups: Sequence[list[Ticket]]) -> None:
        """`devices` are all of one backend's."""
        queue = self._queue_for(devices)
        new = [_Group(queue, [(ticket, Builds(queue.builder)) for ticket in group]) for group in groups]
        if queue.builder:  # all in one call, so that they can share batches
            jobs = [each for group in new for each in group.jobs]
            wanted = [
                (builds, each) for ticket, builds in jobs for each in _known_builds(ticket.job, devices[0])
            ]
            futures = queue.builder.submit([request for _, request in wanted])
            for (builds, request), future in zip(wanted, futures, strict=True):
                builds.started[request] = future
        with self._changing():
            for group in new:
                self._enqueue(
                    group, [future for _, builds in group.jobs for future in builds.started.values()]
                )

    def stop(self) -> None:
        """Starts nothing more, and settles no more tickets."""
        with self._lock:
            self._stopping.set()

    def join(self) -> None:
        # A future's callback runs in the pool, and cannot wait for itself.
        self._pool.shutdown(wait=not threading.current_thread().name.startswith(_THREAD_NAME))
        self._referees.close()

    def _queue_for(self, devices: Sequence[DeviceContext]) -> _Queue:
        first, count = devices[0], self.workers
        if first.backend.rows_per_device and not first.host.settings.workers:
            count = min(count, first.backend.rows_per_device * len(devices))
        with self._lock:
            seats = deque(itertools.islice(itertools.cycle(devices), count))
            return self._queues.setdefault(first.backend, _Queue(first.builder, seats))

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            yield
            if not self._stopping.is_set():
                self._start_what_can()

    def _start_what_can(self) -> None:
        is_overdue = time.monotonic() - self._held_since > _LONGEST_HOLD_SECONDS
        if self._held and (len(self._held) >= _MOST_HELD or is_overdue or not self._open):
            self._retrying = True
        elif not self._running and not self._held:
            self._retrying = False
        if self._retrying and not self._running:
            self._open += 1
            self._start(self._held.popleft())
        for queue in self._queues.values():
            while queue.ready and queue.seats and self._running < self.workers and not self._retrying:
                self._start(queue.ready.popleft())

    def _enqueue(self, group: _Group, builds: Sequence[Future[Build]]) -> None:
        self._open += 1
        pending = [build for build in builds if not build.done()]
        group.unbuilt = len(pending)
        if not pending:
            self._make_ready(group)
        for build in pending:
            build.add_done_callback(functools.partial(self._built, group))

    def _built(self, group: _Group, build: Future[Build]) -> None:
        with self._changing():
            group.unbuilt -= 1
            if not group.unbuilt:
                self._make_ready(group)

    def _make_ready(self, group: _Group) -> None:
        if not group.alone:
            group.queue.ready.append(group)
            return
        self._open -= 1
        if not self._held:
            self._held_since = time.monotonic()
        self._held.append(group)

    def _start(self, group: _Group) -> None:
        self._running += 1
        self._pool.submit(self._judge_group, group, group.queue.seats.popleft())

    def _judge_group(self, group: _Group, device: DeviceContext) -> None:
        waiting, group.jobs = deque(group.jobs), []  # a build's callback keeps the group, but not its jobs
        try:
            with self._referees.lent(device, waiting[0][0].job, alone=group.alone) as referee:
                while waiting and not self._stopping.is_set():
                    ticket, builds = waiting[0]
                    if not ticket.future.cancelled():
                        self._judge(group, ticket, Session(ticket.job, device, referee, builds))
                    waiting.popleft()
        except BaseException as error:  # a fault of ours, which must reach whoever waits
            for ticket, _ in () if self._stopping.is_set() else waiting:
                ticket.settle(error)
        with self._changing():
            group.queue.seats.append(device)
            self._running -= 1
            self._open -= 1

    def _judge(self, group: _Group, ticket: Ticket, session: Session) -> None:
        try:
            verdict = judge(session)
        except BuildsPending as pending:
            with self._changing():
                self._enqueue(_Group(group.queue, [(ticket, session.builds)], group.alone), pending.futures)
            return
        is_killed = any(fact.symptom is Symptom.KILLED for fact in verdict.findings)
        if not group.alone and (is_killed or (self.workers > 1 and any(map(_is_doubtful, verdict.findings)))):
            _log.debug("%s is to be run again alone, after %s", verdict.name, verdict.findings)
            with self._changing():
                self._enqueue(_Group(group.queue, [(ticket, Builds(group.queue.builder))], alone=True), ())
        elif not self._stopping.wait(_GRACE_SECONDS if is_killed else 0):
            ticket.settle(verdict)


def _is_doubtful(fact: Fact) -> bool:
    return fact.code in _DOUBTFUL_CODES or fact.symptom in _DOUBTFUL_SYMPTOMS


def _known_builds(job: Job, device: DeviceContext) -> list[BuildRequest]:
    """Those that can start before any of the row's code has run."""
    convention, backend = CONVENTIONS[job.convention], device.backend
    kernels = (job, convention.baseline(job) if backend.can_time else None)
    requests = (convention.extension(each) for each in kernels if each)
    return [request for request in requests if request and not backend.cannot_build(job, request)]
