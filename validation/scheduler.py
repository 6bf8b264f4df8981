"""Keeps the cores compiling and the benches judging."""

import contextlib
import functools
import itertools
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from .compiling import sources
from .compiling.request import Build
from .contract import Convention, Job, Stop, Verdict
from .conventions import is_extension
from .judge.baselines import baseline_job
from .judge.bench import Bench
from .judge.candidate import Deferred
from .judge.procedure import judge, stopped
from .judge.referee import Referee
from .ranks.procedure import judge_ranks
from .workshop import Workshop

_GROUPS_AHEAD = 512  # enough for full batches on every core
_MOST_DEFERRALS = 10
# A busy machine or a neighbour can cause these, so they count only when they recur with the job alone.
_DOUBTFUL = {"machine_fault", "timeout", "resource_limit", "impossible_time"}
_DOUBTFUL_WORDS = ("launch failure", "no answer within")
_MOST_HELD, _LONGEST_HOLD_SECONDS = 32, 600.0  # what an interrupt can lose, and the end must wait for
# Slurm and Ray end a run by signalling all its processes, and a kernel's may go a moment before ours.
_OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
_GRACE_SECONDS = 2.0


@dataclass(slots=True)
class _Group:
    jobs: list[Job]
    alone: bool = False
    deferrals: int = 0
    unbuilt: int = 0  # builds that it waits for
    failure: BaseException | None = None  # of the last of those


class Scheduler:
    """Its state belongs to the thread in `run` or `serve`; other threads post events to that one."""

    def __init__(self, workshop: Workshop, record: Callable[[Verdict], None]) -> None:
        self._workshop, self._record = workshop, record
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._pool = ThreadPoolExecutor(workshop.workers)
        self._seats = deque(itertools.islice(itertools.cycle(workshop.benches), workshop.workers))
        self._building: dict[Future[Build], list[_Group]] = {}
        self._ready: deque[_Group] = deque()
        self._held: deque[_Group] = deque()  # doubtful, to be run again alone
        self._held_since = 0.0
        self._retrying = False
        self._open = 0  # groups that are building, ready or running
        self._stopping = threading.Event()

    def run(self, groups: Iterator[list[Job]]) -> None:
        with self._pool, self._stopping_on_error():
            while True:
                if self._open < _GROUPS_AHEAD:
                    self._admit(list(itertools.islice(groups, _GROUPS_AHEAD)))
                if not self._open and not self._held:
                    return
                self._advance()

    def serve(self) -> None:
        """Judges what other threads offer, until one of them calls `stop`."""
        with self._pool, self._stopping_on_error():
            while not self._stopping.is_set():
                self._advance()

    def offer(self, groups: list[list[Job]]) -> None:
        self._events.put(functools.partial(self._admit, groups))

    def stop(self) -> None:
        # From here on children die of our doing, which says nothing about their kernels.
        self._stopping.set()
        self._events.put(lambda: None)
        self._workshop.close()

    @contextlib.contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.stop()
            raise

    def _advance(self) -> None:
        is_quiet = len(self._seats) == self._workshop.workers
        is_overdue = time.monotonic() - self._held_since > _LONGEST_HOLD_SECONDS
        if self._held and (len(self._held) >= _MOST_HELD or is_overdue or not self._open):
            self._retrying = True
        elif is_quiet and not self._held:
            self._retrying = False
        if self._retrying and is_quiet:
            self._open += 1
            self._start(self._held.popleft())
        while self._ready and self._seats and not self._retrying:
            self._start(self._ready.popleft())
        self._events.get()()

    def _admit(self, groups: list[list[Job]]) -> None:
        builder = self._workshop.benches[0].builder
        requests = [
            [
                sources.for_extension(each.kernel_code, each.files, each.language)
                for job in jobs
                for each in (job, baseline_job(job))
                if builder and each and is_extension(each)
            ]
            for jobs in groups
        ]
        builds = iter(builder.submit(list(itertools.chain(*requests))) if builder else ())
        for jobs, wanted in zip(groups, requests, strict=True):
            self._enqueue(_Group(jobs), *itertools.islice(builds, len(wanted)))

    def _enqueue(self, group: _Group, *builds: Future[Build]) -> None:
        self._open += 1
        group.unbuilt = len(builds)
        for build in builds:
            if build not in self._building:
                self._building[build] = []
                build.add_done_callback(self._announce)
            self._building[build].append(group)
        if not builds:
            self._ready.append(group)

    def _announce(self, build: Future[Build]) -> None:
        self._events.put(functools.partial(self._built, build))

    def _built(self, build: Future[Build]) -> None:
        for group in self._building.pop(build):
            group.unbuilt -= 1
            group.failure = build.exception()
            if group.unbuilt:
                continue
            if group.alone:
                self._open -= 1
                self._hold(group)
            else:
                self._ready.append(group)

    def _hold(self, group: _Group) -> None:
        if not self._held:
            self._held_since = time.monotonic()
        self._held.append(group)

    def _start(self, group: _Group) -> None:
        bench = self._seats.popleft()

        def leave(work: Future[None]) -> None:
            self._seats.append(bench)
            self._open -= 1
            work.result()

        work = self._pool.submit(self._judge_group, bench, group)
        work.add_done_callback(lambda done: self._events.put(functools.partial(leave, done)))

    def _judge_group(self, bench: Bench, group: _Group) -> None:
        with Referee(bench, group.jobs[0]) as referee:
            for job in group.jobs:
                if self._stopping.is_set():
                    return
                if job.convention is Convention.RANKS:
                    self._conclude(job, judge_ranks(self._workshop, job), group.alone)
                    continue
                try:
                    verdict = _given_up(bench, job, group) or judge(bench, job, referee)
                except Deferred as need:
                    later = _Group([job], group.alone, group.deferrals + 1)
                    self._events.put(functools.partial(self._enqueue, later, need.build))
                else:
                    self._conclude(job, verdict, group.alone)

    def _conclude(self, job: Job, verdict: Verdict, alone: bool) -> None:
        is_killed = _mentions(verdict, _OUTSIDE_SIGNALS)
        in_doubt = _mentions(verdict, _DOUBTFUL_WORDS) or any(f.code in _DOUBTFUL for f in verdict.findings)
        if not alone and (is_killed or (in_doubt and self._workshop.workers > 1)):
            self._events.put(functools.partial(self._hold, _Group([job], alone=True)))
        elif not self._stopping.wait(_GRACE_SECONDS if is_killed else 0):
            self._record(verdict)


def _given_up(bench: Bench, job: Job, group: _Group) -> Verdict | None:
    if group.deferrals and isinstance(group.failure, Stop):  # asking again would only start it again
        return stopped(bench, job, group.failure.fact.code, group.failure.fact.message)
    if group.deferrals >= _MOST_DEFERRALS:
        return stopped(bench, job, "unsupported", "it keeps asking for new builds")
    return None


def _mentions(verdict: Verdict, phrases: tuple[str, ...]) -> bool:
    return any(phrase in fact.message for fact in verdict.findings for phrase in phrases)
