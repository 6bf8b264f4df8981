"""Gathers the evidence that is missing for some jobs."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from validation.backlog import Backlog
from validation.evidence import EvidenceStore
from validation.job import Job
from validation.scheduler import Scheduler
from validation.settings import Device, Settings, SetupError
from validation.targets.agenda import Agenda
from validation.verdict import PROTOCOL, Platform, Verdict
from validation.workshop import Workshop, obstacle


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
    started, lock = time.monotonic(), threading.Lock()
    not_run = "--device none runs no code" if settings.device is Device.NONE else obstacle()
    if not_run and settings.device in (Device.CPU, Device.GPU):
        raise SetupError(f"--device {settings.device}: {not_run}")
    faults: dict[str, Verdict] = {}

    def record(verdict: Verdict) -> None:
        with lock:
            if verdict.is_machine_fault:
                faults[verdict.job] = verdict
            else:
                store.append(verdict)
            if progress:
                progress.judged(verdict)

    note = progress.note if progress else _ignore
    with (
        Workshop(settings, note) as workshop,
        Backlog() as backlog,
        Agenda(workshop, settings, note) as targets,
    ):
        seen: set[str] = set()
        reused = 0
        for job in jobs:
            if (key := job.key) in seen:
                continue
            seen.add(key)
            again = bool(rerun and rerun(job))
            needs_compiling = targets.add(job, store.verdicts, again)
            if not_run:
                reused += key in store and not needs_compiling
            elif again or not _is_settled(store.verdicts(key), workshop, settings):
                backlog.add(job)
            else:
                reused += not needs_compiling
        if progress:
            progress.planned(len(backlog) + len(targets))
        if backlog:
            Scheduler(workshop, record).run(backlog.groups(workshop.workers))
        targets.run(record)
        return Report(len(backlog) + len(targets), reused, time.monotonic() - started, faults, not_run)


def _is_settled(verdicts: list[Verdict], workshop: Workshop, settings: Settings) -> bool:
    # A CPU cannot add to what a GPU has shown, so it runs such jobs only when told to.
    on_a_gpu = any(verdict.environment.platform is Platform.GPU for verdict in verdicts)
    if not workshop.on_gpu and on_a_gpu and settings.device is Device.AUTO:
        return True
    return any(each.protocol == PROTOCOL and each.environment == workshop.environment for each in verdicts)


def _ignore(text: str) -> None:
    pass
