"""Compiles jobs for one target, and gives each a verdict."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from ..compiling import sources
from ..compiling.builder import Builder
from ..compiling.request import Build, BuildRequest
from ..contract import (
    RULES,
    Cause,
    Environment,
    Fact,
    Job,
    Language,
    Platform,
    Settings,
    Stage,
    Stop,
    Verdict,
    core_count,
    timestamp,
)
from ..conventions import is_extension
from ..workshop import Workshop
from . import blame, units
from .names import is_amd
from .rehearsal import Rehearsal, rehearse, uses_triton
from .tools import Lack, Toolchain, find_toolchain

_JOBS_AHEAD = 512  # enough for full batches on every core


@dataclass(frozen=True, slots=True)
class _Started:
    job: Job
    rehearsal: Rehearsal
    builds: Sequence[Future[Build]]


class Target:
    def __init__(self, arch: str, workshop: Workshop, settings: Settings) -> None:
        self.arch, self._workshop, self._settings = arch, workshop, settings

    @functools.cached_property
    def tools(self) -> Toolchain | Lack:
        return find_toolchain(self.arch)

    @functools.cached_property
    def environment(self) -> Environment:
        """Installing a compiler changes it, so a verdict that only lacked one does not stand."""
        machine, tools = self._workshop.machine, self.tools
        compiler = tools.version if isinstance(tools, Toolchain) else None
        return Environment(Platform.TARGET, self.arch, self.arch, machine.torch, machine.triton, compiler)

    def compile(self, jobs: Iterator[Job], record: Callable[[Verdict], None]) -> None:
        server, workers = self._workshop.server(interpret=False), self._settings.workers or core_count()
        with contextlib.ExitStack() as stack:
            pool, builder = stack.enter_context(ThreadPoolExecutor(workers)), None
            if isinstance(self.tools, Toolchain):
                machine = self._workshop.machine
                compiler = units.UnitCompiler(server, machine, self.arch, self.tools)
                builder = stack.enter_context(Builder(server, machine, self.arch, workers, compiler))
            try:
                self._drain(jobs, lambda job: pool.submit(self._start, job, builder), record)
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self._workshop.close()  # wakes the threads that wait for a child
                raise

    def _drain(
        self, jobs: Iterator[Job], start: Callable[[Job], Future[_Started]], record: Callable[[Verdict], None]
    ) -> None:
        open_: list[Future[_Started]] = []
        while True:
            if len(open_) < _JOBS_AHEAD:
                open_ += map(start, itertools.islice(jobs, _JOBS_AHEAD))
            awaited = {each: _awaited(each) for each in open_}
            open_ = [each for each in open_ if awaited[each]]
            finished = [each.result() for each, futures in awaited.items() if not futures]
            if not open_ and not finished:
                return
            for started in finished:
                record(self._verdict(started))
            if not finished:
                wait(set(itertools.chain(*awaited.values())), return_when=FIRST_COMPLETED)

    def _start(self, job: Job, builder: Builder | None) -> _Started:
        if is_extension(job):
            request = sources.for_extension(job.kernel_code, job.files, job.language)
            rehearsal = Rehearsal(extensions=(request,))
        else:
            rehearsal = rehearse(job, self.arch, self._workshop.server(interpret=False), self._settings)
        if obstacle := self._obstacle(job, rehearsal.extensions):
            return _Started(job, Rehearsal((Fact("unsupported", obstacle),), sandbox=rehearsal.sandbox), ())
        return _Started(job, rehearsal, builder.submit(rehearsal.extensions) if builder else ())

    def _obstacle(self, job: Job, requests: Sequence[BuildRequest]) -> str | None:
        is_cuda = any(request.needs_toolkit and not request.is_hip for request in requests)
        if is_cuda and is_amd(self.arch) and job.language is not Language.HIP:
            return f"it is CUDA source, and {self.arch} is an AMD target"
        if requests and isinstance(self.tools, Lack):
            return f"{self.tools.reason}; see `release doctor`"
        return None

    def _verdict(self, started: _Started) -> Verdict:
        job, rehearsal = started.job, started.rehearsal
        findings, kernels, builds = [], list(rehearsal.resources), []
        for request, future in zip(rehearsal.extensions, started.builds, strict=True):
            try:
                builds.append(build := future.result())
                kernels += units.kernels_of(build)
                if build.error is not None:
                    findings.append(blame.fact_for(build.error, request, self.arch, build.ported))
            except Stop as stop:
                findings.append(stop.fact)
            except OSError as error:
                findings.append(Fact("machine_fault", f"the build cache lost a file: {error.strerror}"))
        # C++ is compiled whole, however far the call got. Triton is compiled only where it is reached.
        is_whole = builds and not uses_triton(job)
        findings += [fact for fact in rehearsal.findings if not (is_whole and fact.code == "needs_gpu")]
        if not findings and not kernels:
            findings.append(Fact("needs_gpu", "no kernel of its own was found to compile"))
        is_judged = not findings or any(RULES[fact.code].cause is Cause.KERNEL for fact in findings)
        return Verdict(
            job=job.key,
            name=job.name,
            environment=self.environment,
            finished=timestamp(),
            stage=Stage.NONE if findings else Stage.COMPILED,
            findings=tuple(findings),
            checks=("compile",) if is_judged else (),
            ported=any(build.ported for build in builds),
            resources=tuple(sorted(kernels, key=lambda kernel: kernel.kernel)),
            batch=next((build.batch for build in builds if build.batch), None),
            sandbox=rehearsal.sandbox or self._workshop.machine.sandbox,
        )


def _awaited(started: Future[_Started]) -> list[Future[Any]]:
    return [build for build in started.result().builds if not build.done()] if started.done() else [started]
