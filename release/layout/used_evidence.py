"""The verdicts behind a release's rows: written out sorted, and tallied for the protocol page."""

import functools
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from release.layout.manifest import Count, Run
from release.schemas import check
from release.screening.scanning import publishable
from release.shapes import plain
from release.validation.contract import Environment, Verdict


class _Conditions(NamedTuple):
    protocol: int
    environment: Environment
    sandbox: tuple[str, ...]
    tf32: bool


class _Manner(NamedTuple):
    """How one verdict was reached."""

    conditions: _Conditions
    ported: bool
    checks: frozenset[str]
    method: str | None


class Lines(NamedTuple):
    """Where one job's verdicts wait."""

    file: Path
    start: int
    size: int
    manners: tuple[_Manner, ...]


class UsedEvidence:
    """Of one subset. Lines wait in `spool`, so that only their positions are in memory."""

    def __init__(self, spool: BinaryIO) -> None:
        self._spool, self._file = spool, Path(spool.name)
        self.by_job: dict[str, Lines] = {}

    def add(self, verdicts: Sequence[Verdict]) -> None:
        """Takes one job's verdicts."""
        stored = [verdict for verdict in verdicts if not verdict.is_machine_fault]
        if stored and stored[0].job not in self.by_job:
            start, size = self._spool.tell(), self._spool.write(b"".join(map(_checked_line, stored)))
            self.by_job[stored[0].job] = Lines(self._file, start, size, _shared(tuple(map(_manner, stored))))


def write_evidence(by_job: Mapping[str, Lines], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("xb") as output, ExitStack() as stack:
        files = {lines.file for lines in by_job.values()}
        spools = {file: stack.enter_context(file.open("rb")).fileno() for file in files}
        for _, lines in sorted(by_job.items()):
            output.write(os.pread(spools[lines.file], lines.size, lines.start))


def runs_of(by_job: Mapping[str, Lines]) -> tuple[Run, ...]:
    alike: dict[_Conditions, list[_Manner]] = defaultdict(list)
    for lines in by_job.values():
        for manner in lines.manners:
            alike[manner.conditions].append(manner)
    runs = [
        Run(
            *conditions,
            len(manners),
            sum(manner.ported for manner in manners),
            _counts(name for manner in manners for name in manner.checks),
            _counts(manner.method for manner in manners if manner.method is not None),
        )
        for conditions, manners in alike.items()
    ]
    return tuple(sorted(runs, key=lambda run: (-run.verdicts, json.dumps(plain(run)))))


def _manner(verdict: Verdict) -> _Manner:
    conditions = _Conditions(verdict.protocol, verdict.environment, verdict.sandbox, verdict.tf32)
    method = verdict.timing.method if verdict.timing else None
    return _Manner(conditions, verdict.ported, frozenset(verdict.checks), method)


@functools.lru_cache(maxsize=1024)
def _shared(manners: tuple[_Manner, ...]) -> tuple[_Manner, ...]:
    """Most jobs were judged alike, and so need only one copy."""
    return manners


def _checked_line(verdict: Verdict) -> bytes:
    record = plain(verdict)
    record["name"] = publishable(verdict.name)
    for fact in record["findings"]:
        fact["message"] = publishable(fact["message"])
    check("evidence", record, file=f"the evidence about {verdict.name} (job {verdict.job})")
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _counts(names: Iterable[str]) -> tuple[Count, ...]:
    return tuple(Count(name, count) for name, count in sorted(Counter(names).items()))
