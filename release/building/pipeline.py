"""The steps that every operation shares: read, curate, gather evidence, judge.

The sources are read once, into spools on disk, so no corpus is ever held in memory.
"""

import functools
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

from release.building.annotator import Annotator, Judged, RunOutcome
from release.building.corpus import Corpus, Spool, Spooled
from release.building.curation.curator import Curation, Curator
from release.building.curation.splits import SplitLock
from release.building.filters import Filter
from release.building.summary import Summary, Tally, commonest_first, counts_of
from release.building.workers import parallel_map
from release.model.entry import Entry
from release.model.errors import InputError
from release.model.progress import Progress
from release.model.recipe import Subset
from release.validation.contract import Device, EvidenceStore, Job, Settings, Shard, Status

T = TypeVar("T")
R = TypeVar("R")

_MOST_JUDGING_WORKERS = 2  # with an index of the evidence and Arrow's buffers, each takes some 300 MB


class Pipeline:
    def __init__(self, corpus: Corpus, store: EvidenceStore, progress: Progress) -> None:
        self.corpus, self.store, self.progress = corpus, store, progress
        self.outcome = RunOutcome()
        self._curator = Curator(corpus.recipe)
        self._wanted: set[str] | None = None
        self._shard: Shard | None = None
        self._tallies: dict[str, list[Tally]] = {}
        self._files = ExitStack()
        self.close = weakref.finalize(self, self._files.close)  # `check` hands out a stream that outlives it

    def restrict(self, only: Filter | None) -> None:
        """Keeps only the entries that match now, before a run changes their statuses and findings."""
        if only:
            self._wanted = {entry.id for entry in self.entries() if only(entry)}
            if not self._wanted:
                raise InputError("--only matches no entry")

    def gather(self, settings: Settings, rerun: Filter | None) -> None:
        self._shard = settings.shard
        if settings.device is Device.NONE and not settings.targets:
            if rerun:
                raise InputError("--rerun runs kernels, which --device none forbids")
            self.outcome = RunOutcome(not_run="--device none runs no kernel")
            return
        from release.validation.runner import run

        # By key, because the entry that is chosen may not be the first one with its job.
        chosen = {entry.evidence_key for entry in self.entries() if rerun(entry)} - {None} if rerun else set()
        if rerun and not chosen:
            self.progress.note("--rerun matches no kernel that can be run.")
        is_chosen = (lambda job: job.key in chosen) if chosen else None
        report = run(self.jobs(), self.store, settings, rerun=is_chosen, progress=self.progress)
        self.outcome = RunOutcome(report.judged, report.seconds, report.faults, report.not_run)

    def jobs(self) -> Iterator[Job]:
        """Yields each job once. The recipe's errors show before the first, and so before a long run."""
        annotator, seen = self._annotator(self._curation), set()
        for part in self._parts:
            for _, job in annotator.rows(part.spool):
                if job and job.key not in seen:
                    seen.add(job.key)
                    yield job

    def entries(self) -> Iterator[Entry]:
        annotator = self._annotator(self._with_duplicates())
        for part in self._parts:
            yield from (entry for entry, _ in annotator.judged(part.spool))

    def each_subset(self, consume: Callable[[Subset, Judged], R]) -> list[R]:
        """Feeds each subset's final entries to `consume`, which may be sent to another process."""
        subsets = [part for part in self.corpus.parts if isinstance(part, Subset)]
        spools = [part.spool for part in self._parts]
        feed = functools.partial(self._annotator(self._with_duplicates()).feed, consume)
        fed = self._map(feed, list(zip(subsets, spools, strict=True)), spools)
        self._tallies = {subset.name: [tally] for subset, (_, tally) in zip(subsets, fed, strict=True)}
        return [result for result, _ in fed]

    @property
    def split_lock(self) -> SplitLock | None:
        return self._curation.lock

    def count(self) -> None:
        """Counts the entries for `summary` without writing anything."""
        pieces = {part.name: part.spool.pieces() for part in self._parts}
        spools = [piece for each in pieces.values() for piece in each]
        tallies = iter(self._map(self._annotator(self._with_duplicates()).tally, spools, spools))
        self._tallies = {name: [next(tallies) for _ in each] for name, each in pieces.items()}

    def summary(self) -> Summary:
        """Sums up the entries that were last counted or written."""
        run, tallies = self.outcome, [tally for each in self._tallies.values() for tally in each]
        return Summary(
            version=self.corpus.version,
            total=counts_of(*tallies),
            subsets={name: counts_of(*each) for name, each in self._tallies.items()},
            judged=run.judged,
            seconds=run.seconds,
            machine_faults=len(run.faults),
            not_run=run.not_run if any(tally.lacks_evidence for tally in tallies) else None,
            splits=commonest_first(tally.splits for tally in tallies),
            findings=commonest_first(tally.findings for tally in tallies),
        )

    @functools.cached_property
    def _parts(self) -> list[Spooled]:
        corpus = self.corpus
        files = [self._files.enter_context(tempfile.TemporaryFile()).fileno() for _ in corpus.parts]  # noqa: SIM115
        orders = list(zip(corpus.parts, files, strict=True))
        parts = parallel_map(corpus.read, orders, list(map(corpus.size, corpus.parts)), self.progress, files)
        corpus.policy.require_overrules_met({index for part in parts for index in part.overrules_met})
        return parts

    @functools.cached_property
    def _curation(self) -> Curation:
        return self._curator.of_tasks([part.fingerprints for part in self._parts])

    def _with_duplicates(self) -> Curation:
        """Adds the duplicates. The best copy is the original, so this is decided anew after a run."""
        return self._curator.with_duplicates(
            self._curation, [part.fingerprints for part in self._parts], self._statuses
        )

    def _statuses(self, rows: Sequence[dict[int, str]]) -> dict[str, Status]:
        """The statuses of some entries, by id. Takes each part's ids by their row."""
        ids = {id for each in rows for id in each.values()}
        annotator = replace(self._annotator(self._curation), wanted=ids, shard=None)
        around = (part.spool.around(each) for part, each in zip(self._parts, rows, strict=True))
        spools = [piece for spool in around for piece in spool.pieces()]
        found = self._map(annotator.statuses, spools, spools)
        return {id: status for each in found for id, status in each.items()}

    def _annotator(self, curation: Curation) -> Annotator:
        return Annotator(self.store, self.corpus.policy, self.outcome, curation, self._wanted, self._shard)

    def _map(self, task: Callable[[T, Progress], R], items: list[T], spools: list[Spool]) -> list[R]:
        sizes, descriptors = [spool.size for spool in spools], {spool.descriptor for spool in spools}
        return parallel_map(task, items, sizes, self.progress, descriptors, _MOST_JUDGING_WORKERS)
