"""What the benchmarks share: options, a cold cache, and a run of the judge."""

import argparse
import contextlib
import io
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

from benchmarks.workload.tasks import Case
from validation.contract import EvidenceStore, Settings, Verdict
from validation.runner import run

_MOST_SURPRISES_SHOWN = 8


def parser(description: str, count: int) -> argparse.ArgumentParser:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # a run that is cut short keeps its figures
    options = argparse.ArgumentParser(description=description.partition("\n")[0])
    options.add_argument("--count", type=positive, default=count, help="distinct kernels")
    options.add_argument("--variants", type=positive, default=4, help="kernels for each task")
    return options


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


class _Milestones:
    """Says when the first verdict came, each further eighth of them, and the first few surprises."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = {case.job.key: case for case in cases}
        self._started = time.monotonic()
        self._total = self._done = self._surprises = 0

    def planned(self, total: int) -> None:
        self._total = total

    def judged(self, verdict: Verdict) -> None:
        self._done += 1
        if self._done == 1 or self._done % max(1, self._total // 8) == 0:
            self.note(f"{self._done} of {self._total} after {time.monotonic() - self._started:.1f} s")
        if not self._cases[verdict.job].is_expected(verdict.status()):
            self._surprises += 1
            if self._surprises <= _MOST_SURPRISES_SHOWN:
                facts = "; ".join(f"{fact.code}: {fact.message:.250}" for fact in verdict.findings)
                self.note(f"UNEXPECTED {verdict.name} is {verdict.status()}: {facts:.400}")

    def note(self, text: str) -> None:
        print(f"  {text}")


def judge_all(cases: Sequence[Case], settings: Settings, evidence: Path | None = None) -> list[Verdict]:
    """With a cold cache. Verdicts that are in `evidence` already are reused."""
    with cold_cache(), scratch() as folder, EvidenceStore(evidence or folder) as store:
        report = run([case.job for case in cases], store, settings, progress=_Milestones(cases))
        verdicts = [report.faults.get(case.job.key) or store.verdicts(case.job.key)[-1] for case in cases]
    statuses = ", ".join(f"{n} {status}" for status, n in Counter(v.status() for v in verdicts).most_common())
    expected = sum(case.is_expected(verdict.status()) for case, verdict in zip(cases, verdicts, strict=True))
    batched = sum(verdict.batch is not None for verdict in verdicts)
    print(f"  {statuses}; {expected} as expected, {batched} from batches, {report.reused} reused")
    return verdicts
