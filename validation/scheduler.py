"""Keeps the cores compiling and the benches judging."""

import itertools
import queue
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from validation.compiling import sources
from validation.compiling.request import Build
from validation.job import Convention, Job
from validation.judge.baselines import baseline_job
from validation.judge.bench import Bench
from validation.judge.candidate import Deferred
from validation.judge.procedure import judge, stopped
from validation.judge.referee import Referee
from validation.verdict import Verdict
from validation.workshop import Workshop

_GROUPS_AHEAD = 512  # enough for full batches on every core
_MOST_DEFERRALS = 10
# A busy machine or a neighbour can cause these, so they count only when they recur with the job alone.
_DOUBTFUL = {"machine_fault", "timeout", "resource_limit", "impossible_time"}
_DOUBTFUL_WORDS = ("SIGKILL", "launch failure", "no answer within")


@dataclass(frozen=True, slots=True)
class _Group:
    jobs: list[Job]
    builds: list[Future[Build]]


class Scheduler:
    def __init__(self, workshop: Workshop, record: Callable[[Verdict], None]) -> None:
        self._workshop, self._record = workshop, record
        self._doubtful: list[Job] = []
        self._deferrals: Counter[str] = Counter()
        self._stopping = False
        self._seats: queue.SimpleQueue[Bench] = queue.SimpleQueue()
        for bench in itertools.islice(itertools.cycle(workshop.benches), workshop.workers):
            self._seats.put(bench)

    def run(self, groups: Iterator[list[Job]]) -> None:
        self._drain(groups, self._workshop.workers, final=self._workshop.workers == 1)
        self._drain(([job] for job in self._doubtful), 1, final=True)

    def _drain(self, groups: Iterator[list[Job]], workers: int, *, final: bool) -> None:
        waiting: list[_Group] = []
        running: set[Future[list[_Group]]] = set()
        with ThreadPoolExecutor(workers) as pool:
            try:
                while True:
                    if len(waiting) + len(running) < _GROUPS_AHEAD:
                        waiting += self._order_builds(list(itertools.islice(groups, _GROUPS_AHEAD)))
                    unbuilt = [[build for build in group.builds if not build.done()] for group in waiting]
                    for group, builds in zip(waiting, unbuilt, strict=True):
                        if not builds:
                            running.add(pool.submit(self._judge_group, group.jobs, final))
                    waiting = [group for group, builds in zip(waiting, unbuilt, strict=True) if builds]
                    if not waiting and not running:
                        return
                    awaited: list[Future[object]] = [*running, *itertools.chain(*unbuilt)]  # type: ignore[list-item]
                    wait(awaited, return_when=FIRST_COMPLETED)
                    for finished in [each for each in running if each.done()]:
                        running.remove(finished)
                        waiting += finished.result()
            except BaseException:
                # From here on children die of our doing, which says nothing about their kernels.
                self._stopping = True
                pool.shutdown(wait=False, cancel_futures=True)
                self._workshop.close()
                raise

    def _order_builds(self, groups: list[list[Job]]) -> list[_Group]:
        builder = self._workshop.benches[0].builder
        requests = [
            [
                sources.for_extension(each.kernel_code, each.files, each.language)
                for job in jobs
                for each in (job, baseline_job(job))
                if builder and each and each.convention is Convention.EXTENSION
            ]
            for jobs in groups
        ]
        builds = iter(builder.submit(list(itertools.chain(*requests))) if builder else ())
        return [
            _Group(jobs, list(itertools.islice(builds, len(wanted))))
            for jobs, wanted in zip(groups, requests, strict=True)
        ]

    def _judge_group(self, jobs: list[Job], final: bool) -> list[_Group]:
        """Returns the jobs that turned out to need a build first."""
        bench, deferred = self._seats.get(), []
        try:
            with Referee(bench, jobs[0]) as referee:
                for job in jobs:
                    if self._stopping:
                        break
                    try:
                        self._conclude(job, judge(bench, job, referee), final)
                    except Deferred as need:
                        self._deferrals[job.key] += 1
                        if self._deferrals[job.key] < _MOST_DEFERRALS:
                            deferred.append(_Group([job], [need.build]))
                        else:
                            self._record(stopped(bench, job, "unsupported", "it keeps asking for new builds"))
        finally:
            self._seats.put(bench)
        return deferred

    def _conclude(self, job: Job, verdict: Verdict, final: bool) -> None:
        if self._stopping:
            return
        in_doubt = any(
            fact.code in _DOUBTFUL or any(words in fact.message for words in _DOUBTFUL_WORDS)
            for fact in verdict.findings
        )
        if in_doubt and not final:
            self._doubtful.append(job)
        else:
            self._record(verdict)
