"""The verdicts behind a release's rows: written out sorted, and tallied for the protocol page."""

import functools
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from release.model.leaks import publishable
from release.store.manifest import Count, Run
from release.store.schemas import check
from release.validation.contract import Environment, Verdict, to_json


class _Conditions(NamedTuple):
    protocol: int
    environment: Environment
    sandbox: tuple[str, ...]
    tf32: bool


class _Procedure(NamedTuple):
    """How one verdict was reached."""

    conditions: _Conditions
    ported: bool
    checks: frozenset[str]
    method: str | None


class SpooledVerdicts(NamedTuple):
    """Where one job's verdicts lie in a temporary file."""

    file: Path
    start: int
    size: int
    procedures: tuple[_Procedure, ...]


class UsedEvidence:
    """The verdicts behind one subset. They wait in `spool`, so that only their positions are in memory."""

    def __init__(self, spool: BinaryIO) -> None:
        self._spool, self._file = spool, Path(spool.name)
        self.by_job: dict[str, SpooledVerdicts] = {}

    def add(self, verdicts: Sequence[Verdict]) -> None:
        """Takes one job's verdicts."""
        stored = [verdict for verdict in verdicts if not verdict.is_machine_fault]
        if stored and stored[0].job not in self.by_job:
            start, size = self._spool.tell(), self._spool.write(b"".join(map(_checked_line, stored)))
            self.by_job[stored[0].job] = SpooledVerdicts(
                self._file, start, size, _shared(tuple(map(_procedure, stored)))
            )


def write_evidence(by_job: Mapping[str, SpooledVerdicts], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("xb") as output, ExitStack() as stack:
        files = {lines.file for lines in by_job.values()}
        spools = {file: stack.enter_context(file.open("rb")) for file in files}
        for _, lines in sorted(by_job.items()):
            spools[lines.file].seek(lines.start)
            output.write(spools[lines.file].read(lines.size))


def runs_of(by_job: Mapping[str, SpooledVerdicts]) -> tuple[Run, ...]:
    alike: dict[_Conditions, list[_Procedure]] = defaultdict(list)
    for lines in by_job.values():
        for procedure in lines.procedures:
            alike[procedure.conditions].append(procedure)
    runs = [
        Run(
            *conditions,
            len(procedures),
            sum(procedure.ported for procedure in procedures),
            _counts(name for procedure in procedures for name in procedure.checks),
            _counts(procedure.method for procedure in procedures if procedure.method is not None),
        )
        for conditions, procedures in alike.items()
    ]
    return tuple(sorted(runs, key=lambda run: (-run.verdicts, json.dumps(to_json(run)))))


def _procedure(verdict: Verdict) -> _Procedure:
    conditions = _Conditions(verdict.protocol, verdict.environment, verdict.sandbox, verdict.tf32)
    method = verdict.timing.method if verdict.timing else None
    return _Procedure(conditions, verdict.ported, frozenset(verdict.checks), method)


@functools.lru_cache(maxsize=1024)
def _shared(procedures: tuple[_Procedure, ...]) -> tuple[_Procedure, ...]:
    """Interns the tuple, since most jobs were judged alike."""
    return procedures


def _checked_line(verdict: Verdict) -> bytes:
    record = to_json(verdict)
    record["name"] = publishable(verdict.name)
    for fact in record["findings"]:
        fact["message"] = publishable(fact["message"])
    check("evidence", record, file=f"the evidence about {verdict.name} (job {verdict.job})")
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _counts(names: Iterable[str]) -> tuple[Count, ...]:
    return tuple(Count(name, count) for name, count in sorted(Counter(names).items()))
