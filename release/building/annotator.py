"""Brings spooled entries into their published form: curated, judged by the evidence, or withheld."""

import copyreg
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import TypeVar

from release.building.corpus import Row, Spool
from release.building.curation.curator import Curation
from release.building.judging import Evidence, Policy, judge, per_device
from release.building.screening import WITHHELD_FOR, published_form
from release.building.summary import Tally
from release.model.entry import Entry
from release.model.progress import Progress, reported
from release.model.recipe import Subset
from release.validation.contract import EvidenceStore, Shard, Status, Verdict

R = TypeVar("R")
Judged = Iterable[tuple[Entry, Sequence[Verdict]]]

copyreg.pickle(EvidenceStore, lambda store: (EvidenceStore, (store.folder,)))  # a worker opens its own


@dataclass(frozen=True, slots=True)
class RunOutcome:
    """What a run of the judge added to the evidence, and what it could not."""

    judged: int = 0
    seconds: float = 0.0
    faults: Mapping[str, Verdict] = field(default_factory=dict)
    not_run: str | None = None


@dataclass(frozen=True, slots=True)
class Annotator:
    """Adds curation and verdicts to spooled entries. It is pickled whole for worker processes."""

    store: EvidenceStore
    policy: Policy
    outcome: RunOutcome
    curation: Curation
    wanted: Set[str] | None = None  # ids
    shard: Shard | None = None

    def rows(self, spool: Spool) -> Iterator[Row]:
        """The chosen entries, curated, each with its job. One that will be withheld has no job."""
        for entry, job in spool:
            if self.wanted is not None and entry.id not in self.wanted:
                continue
            if not self.shard or self.shard.holds(job.reference_code if job else entry.task_id):
                curated = self.curation.applied(entry)
                is_suspect = any(finding.code in WITHHELD_FOR for finding in curated.findings)
                yield curated, None if is_suspect and self._final(curated, None).withheld else job

    def judged(self, spool: Spool) -> Iterator[tuple[Entry, Sequence[Verdict]]]:
        """Each entry in its final form, with the verdicts behind it."""
        for entry, job in self.rows(spool):
            evidence = self._evidence(job.key) if job else None
            yield self._final(entry, evidence), _named(evidence.verdicts, entry.name) if evidence else ()

    def statuses(self, spool: Spool, _: Progress) -> dict[str, Status]:
        """The status of each entry that is not withheld, by id."""
        return {entry.id: entry.status for entry, _ in self.judged(spool) if not entry.withheld}

    def tally(self, spool: Spool, _: Progress) -> Tally:
        tally = Tally()
        for entry, _verdicts in self.judged(spool):
            tally.add(entry)
        return tally

    def feed(
        self, consume: Callable[[Subset, Judged], R], order: tuple[Subset, Spool], progress: Progress
    ) -> tuple[R, Tally]:
        (subset, spool), tally = order, Tally()

        def tallied() -> Judged:
            for entry, verdicts in reported(self.judged(spool), subset.name, progress):
                tally.add(entry)
                yield entry, verdicts

        return consume(subset, tallied()), tally

    def _final(self, entry: Entry, evidence: Evidence | None) -> Entry:
        return published_form(judge(entry, evidence, self.policy))

    def _evidence(self, key: str) -> Evidence:
        verdicts = per_device(self.store.verdicts(key))
        if not verdicts and key in self.outcome.faults:
            verdicts = [self.outcome.faults[key]]
        why = self.outcome.not_run
        return Evidence(key, verdicts, f"No evidence yet: {why}" if why else "No evidence yet.")


def _named(verdicts: Sequence[Verdict], name: str) -> list[Verdict]:
    """Gives verdicts the entry's name, since the row that was run may have been redacted or withheld."""
    return [verdict if verdict.name == name else replace(verdict, name=name) for verdict in verdicts]
