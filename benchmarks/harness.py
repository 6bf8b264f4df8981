"""What the benchmarks of the judge share: the user's rows, a cold cache, and a run."""

import argparse
import contextlib
import io
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar
from unittest import mock

from validation.__main__ import read_jobs
from validation.backends.base import Host
from validation.compiling.request import BuildRequest
from validation.contract import EvidenceStore, Job, Language, Settings, Verdict
from validation.conventions import CONVENTIONS
from validation.runner import run
from validation.supervisor.dry_run import dry_run

T = TypeVar("T")


def parser(description: str) -> argparse.ArgumentParser:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # a run that is cut short keeps its figures
    options = argparse.ArgumentParser(description=description.partition("\n")[0])
    options.add_argument("jobs", type=Path, help="a file from `release validate --write-jobs`")
    options.add_argument("--language", type=Language, choices=list(Language), help="take only these rows")
    options.add_argument("--count", type=positive, help="take this many at random")
    return options


def chosen_jobs(options: argparse.Namespace) -> list[Job]:
    jobs = {job.key: job for job in read_jobs(options.jobs) if options.language in (None, job.language)}
    return sample(list(jobs.values()), options.count or len(jobs))


def sample(items: Sequence[T], count: int) -> list[T]:
    """Seeded, and the start of any larger sample."""
    return random.Random(0).sample(items, len(items))[:count]


def extensions(job: Job, arch: str, host: Host) -> Sequence[BuildRequest]:
    """A row in Python has to be run to tell."""
    request = CONVENTIONS[job.convention].extension(job)
    return [request] if request else dry_run(job, arch, host).reached.extensions


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        yield Path(folder)


@contextlib.contextmanager
def cold_cache() -> Iterator[None]:
    with scratch() as folder, mock.patch.dict(os.environ, XDG_CACHE_HOME=str(folder)):
        yield


def outcome(verdict: Verdict) -> str:
    return " ".join([verdict.status(), *sorted(fact.code for fact in verdict.findings)])


class _Milestones:
    """Says when the first verdict came, and each further eighth of them."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._total = self._done = 0

    def planned(self, total: int) -> None:
        self._total = total

    def judged(self, verdict: Verdict) -> None:
        self._done += 1
        if self._done == 1 or self._done % max(1, self._total // 8) == 0:
            self.note(f"{self._done} of {self._total} after {time.monotonic() - self._started:.1f} s")

    def note(self, text: str) -> None:
        print(f"  {text}")


def judge_all(jobs: Sequence[Job], settings: Settings, evidence: Path | None = None) -> list[Verdict]:
    """With a cold cache. Verdicts that are in `evidence` already are reused."""
    with cold_cache(), scratch() as folder, EvidenceStore(evidence or folder) as store:
        report = run(jobs, store, settings, progress=_Milestones())
        verdicts = [report.faults.get(job.key) or store.verdicts(job.key)[-1] for job in jobs]
    for counts in (Counter(each.status() for each in verdicts), Counter(each.build for each in verdicts)):
        print("  " + ", ".join(f"{count} {name or 'without C++'}" for name, count in counts.most_common()))
    return verdicts
