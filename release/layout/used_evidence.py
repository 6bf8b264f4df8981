"""The verdicts behind a release's rows: written out sorted, and tallied for the protocol page."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from release.layout.manifest import Count, Run
from release.schemas import check
from release.shapes import plain
from validation.verdict import Environment, Verdict


@dataclass(slots=True)
class _Tally:
    verdicts: int = 0
    ported: int = 0
    checks: Counter[str] = field(default_factory=Counter)
    methods: Counter[str] = field(default_factory=Counter)


class UsedEvidence:
    """Lines wait in `spool`, so that only their positions are in memory."""

    def __init__(self, spool: BinaryIO) -> None:
        self._spool = spool
        self._spans: dict[str, tuple[int, int]] = {}
        self._tallies: dict[tuple[int, Environment, tuple[str, ...], bool], _Tally] = {}

    def add(self, verdicts: Sequence[Verdict]) -> None:
        """Takes one job's verdicts."""
        stored = [verdict for verdict in verdicts if not verdict.is_machine_fault]
        if stored and stored[0].job not in self._spans:
            start = self._spool.tell()
            self._spans[stored[0].job] = start, self._spool.write(b"".join(map(_checked_line, stored)))
            for verdict in stored:
                self._count(verdict)

    def write(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        with path.open("xb") as output:
            for _, (start, size) in sorted(self._spans.items()):
                self._spool.seek(start)
                output.write(self._spool.read(size))

    def runs(self) -> tuple[Run, ...]:
        runs = [
            Run(*conditions, tally.verdicts, tally.ported, _counts(tally.checks), _counts(tally.methods))
            for conditions, tally in self._tallies.items()
        ]
        return tuple(sorted(runs, key=lambda run: (-run.verdicts, json.dumps(plain(run)))))

    def _count(self, verdict: Verdict) -> None:
        conditions = verdict.protocol, verdict.environment, verdict.sandbox, verdict.tf32
        tally = self._tallies.get(conditions) or self._tallies.setdefault(conditions, _Tally())
        tally.verdicts += 1
        tally.ported += verdict.ported
        tally.checks.update(set(verdict.checks))
        if verdict.timing:
            tally.methods[verdict.timing.method] += 1


def _checked_line(verdict: Verdict) -> bytes:
    record = plain(verdict)
    for fact in record["findings"]:
        fact["message"] = fact["message"].encode(errors="backslashreplace").decode()
    check("evidence", record, file=f"the evidence about {verdict.name} (job {verdict.job})")
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _counts(counter: Counter[str]) -> tuple[Count, ...]:
    return tuple(Count(name, count) for name, count in sorted(counter.items()))
