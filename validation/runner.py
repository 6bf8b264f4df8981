"""Gathers the evidence that is missing for some jobs. Every command that judges comes through here."""

import contextlib
import dataclasses
import itertools
import json
import queue
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol

from .compiling.targets.names import parse_targets
from .contract import (
    PROTOCOL,
    Device,
    Environment,
    EvidenceStore,
    Job,
    Origin,
    Platform,
    Settings,
    Shard,
    Verdict,
    from_json,
    to_line,
)
from .conventions import CONVENTIONS
from .conventions.base import Subject
from .service import LARGEST_GROUP, Service

_LEAST_AHEAD = 512  # jobs with the service: enough for full batches on every core


class Progress(Protocol):
    def planned(self, total: int) -> None: ...
    def judged(self, verdict: Verdict) -> None: ...
    def note(self, text: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Report:
    judged: int
    reused: int
    seconds: float
    faults: Mapping[str, Verdict]  # of the machine, by job key; these are not stored
    not_run: str | None  # why jobs without evidence were left


def run(
    jobs: Iterable[Job],
    store: EvidenceStore,
    settings: Settings,
    *,
    rerun: Callable[[Job], bool] | None = None,
    progress: Progress | None = None,
) -> Report:
    """Each verdict is stored as soon as it is reached, so an interrupted run resumes."""
    started, targets = time.monotonic(), parse_targets(settings.targets)
    note = progress.note if progress else lambda text: None
    faults: dict[str, Verdict] = {}
    port_failures: set[str] = set()

    def record(verdict: Verdict) -> None:
        if verdict.is_machine_fault:
            faults[verdict.job] = verdict
        else:
            store.append(verdict)
        if verdict.is_port_failure and verdict.environment.platform is Platform.GPU:
            port_failures.add(verdict.job)
        if progress:
            progress.judged(verdict)

    with Service(settings, note) as service, contextlib.closing(_Plan(service, settings, targets)) as plan:
        for job in _distinct(jobs, settings.shard):
            plan.add(job, store.origins(job.key), bool(rerun and rerun(job)))
        judged = sum(map(len, plan.backlogs.values()))
        if progress:
            progress.planned(judged)
        if plan.python_left_out:
            note(
                "--device none executes no row's code, so --target compiles only C++ extension files; "
                f"Python rows left out: {plan.python_left_out}"
            )
        for target, backlog in plan.backlogs.items():  # in turn, so that compilers do not disturb timings
            _judge_all(service, iter(backlog), target, record)
        unsettled = [job for job in plan.backlogs[None] if job.key in port_failures] if port_failures else []
    if unsettled:
        note(f"{len(unsettled)} failed in a way that the port can explain, and are now run on the CPU")
        judged += len(unsettled)
        if progress:
            progress.planned(judged)
        with Service(dataclasses.replace(settings, device=Device.CPU), note) as emulator:
            _judge_all(emulator, iter(unsettled), None, record)
    return Report(judged, plan.reused, time.monotonic() - started, faults, plan.not_run)


def _distinct(jobs: Iterable[Job], shard: Shard | None) -> Iterator[Job]:
    seen: set[str] = set()
    for job in jobs:
        if (not shard or shard.holds(job.reference_code)) and job.key not in seen:
            seen.add(job.key)
            yield job


def _judge_all(
    service: Service, jobs: Iterator[Job], target: str | None, record: Callable[[Verdict], None]
) -> None:
    """Stays only so far ahead of the verdicts that a corpus is never held in memory."""
    ahead = max(_LEAST_AHEAD, 2 * LARGEST_GROUP * service.executor.workers)
    done: queue.SimpleQueue[Future[Verdict]] = queue.SimpleQueue()
    pending = 0
    try:
        while True:
            if pending < ahead and (more := list(itertools.islice(jobs, ahead))):
                for future in service.submit_all(more, target):
                    future.add_done_callback(done.put)
                pending += len(more)
            if not pending:
                return
            record(done.get().result())
            pending -= 1
    except KeyboardInterrupt:
        while not done.empty():
            record(done.get().result())
        raise


class _Plan:
    """Which jobs must be run, and which must be compiled for each target."""

    def __init__(self, service: Service, settings: Settings, targets: Sequence[str]) -> None:
        self._service, self._device, self._targets = service, settings.device, targets
        if self._device in (Device.CPU, Device.GPU):
            service.require()
        for target in targets:
            service.require(target)
        self.backlogs = {target: _Backlog() for target in (None, *targets)}
        self.reused = self.python_left_out = 0
        self.not_run = service.why_not() if self._device is Device.NONE else None

    def add(self, job: Job, evidence: Sequence[Origin], again: bool) -> None:
        current = [] if again else [each.environment for each in evidence if each.protocol == PROTOCOL]
        due = [target for target in self._targets if self._is_due(job, target, current)]
        if self._may_run(evidence, again) and self._is_due(job, None, current):
            self.backlogs[None].add(job)
        elif not due:
            self.reused += bool(evidence)
        for target in due:
            self.backlogs[target].add(job)
        if self._targets and self._device is Device.NONE:
            convention = CONVENTIONS[job.convention]
            self.python_left_out += convention.subject is Subject.KERNEL and not convention.extension(job)

    def close(self) -> None:
        for backlog in self.backlogs.values():
            backlog.close()

    def _may_run(self, evidence: Sequence[Origin], again: bool) -> bool:
        # A CPU cannot add to what a GPU has shown, so it runs such jobs only when told to.
        has_met_gpu = not again and any(each.environment.platform is Platform.GPU for each in evidence)
        if has_met_gpu and self._device is Device.AUTO and not self._service.executor.has_gpu:
            return False
        self.not_run = self._service.why_not()
        return not self.not_run

    def _is_due(self, job: Job, target: str | None, current: Sequence[Environment]) -> bool:
        possible = self._service.executor.environments(job, target)
        return bool(possible) and not any(environment in current for environment in possible)


class _Backlog:
    """Jobs that wait on disk. They come out with the variants of each task together."""

    def __init__(self) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (see `close`)
        self._offsets: dict[tuple[int, str], list[int]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._offsets.values()))

    def __iter__(self) -> Iterator[Job]:
        for _, offsets in sorted(self._offsets.items(), key=lambda item: item[0][0]):
            for offset in offsets:
                self._spool.seek(offset)
                yield from_json(Job, json.loads(self._spool.readline()))

    def add(self, job: Job) -> None:
        self._offsets.setdefault((_urgency(job), job.task_key), []).append(self._spool.tell())
        self._spool.write(to_line(job).encode())

    def close(self) -> None:
        self._spool.close()


def _urgency(job: Job) -> int:
    """Jobs that reveal their builds only as they load go first, so the compilers are never left waiting."""
    if CONVENTIONS[job.convention].extension(job):
        return 1
    return 0 if "cpp_extension" in job.kernel_code else 2
