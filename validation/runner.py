"""Gathers the evidence that is missing for some jobs."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from .backlog import Backlog
from .contract import (
    PROTOCOL,
    Convention,
    Device,
    EvidenceStore,
    Job,
    Origin,
    Platform,
    Settings,
    SetupError,
    Shard,
    Verdict,
)
from .ranks.procedure import environment_for
from .sites import Site, open_site
from .targets.agenda import Agenda
from .targets.names import parse_targets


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
    faults: dict[str, Verdict] = {}

    def record(verdict: Verdict) -> None:
        with lock:
            if verdict.is_machine_fault:
                faults[verdict.job] = verdict
            else:
                store.append(verdict)
            if progress:
                progress.judged(verdict)

    note, arches = progress.note if progress else _ignore, parse_targets(settings.targets)
    with contextlib.ExitStack() as stack:
        site = stack.enter_context(open_site(settings, note))
        not_run = "--device none runs no code" if settings.device is Device.NONE else site.obstacle
        if not_run and settings.device in (Device.CPU, Device.GPU):
            raise SetupError(f"--device {settings.device}: {not_run}")
        if arches and site.obstacle:
            raise SetupError(f"--target: {site.obstacle}; any build of torch will do, a CPU one included")
        backlog = stack.enter_context(Backlog())
        targets = stack.enter_context(Agenda([site.target(arch) for arch in arches], settings, note))
        reused = 0
        for job in _distinct(jobs, settings.shard):
            again = bool(rerun and rerun(job))
            needs_compiling = targets.add(job, store.origins, again)
            if not_run:
                reused += job.key in store and not needs_compiling
            elif again or not _is_settled(job, store.origins(job.key), site, settings):
                backlog.add(job)
            else:
                reused += not needs_compiling
        if progress:
            progress.planned(len(backlog) + len(targets))
        if backlog:
            site.judge(backlog, record)
        targets.run(record)
        return Report(len(backlog) + len(targets), reused, time.monotonic() - started, faults, not_run)


def _distinct(jobs: Iterable[Job], shard: Shard | None) -> Iterator[Job]:
    seen: set[str] = set()
    for job in jobs:
        if (not shard or shard.holds(job.reference_code)) and job.key not in seen:
            seen.add(job.key)
            yield job


def _is_settled(job: Job, origins: list[Origin], site: Site, settings: Settings) -> bool:
    # A CPU cannot add to what a GPU has shown, so it runs such jobs only when told to.
    on_a_gpu = any(origin.environment.platform is Platform.GPU for origin in origins)
    if not site.on_gpu and on_a_gpu and settings.device is Device.AUTO:
        return True
    current = [origin.environment for origin in origins if origin.protocol == PROTOCOL]
    if current and job.convention is Convention.RANKS:
        return any(
            environment_for(job, usual, site.gpus_for_one_job) in current for usual in site.environments
        )
    return any(environment in site.environments for environment in current)


def _ignore(text: str) -> None:
    pass
