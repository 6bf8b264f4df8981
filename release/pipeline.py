"""The steps that every operation shares: read, identify, gather evidence, judge.

Each pass reads the sources again, so no corpus is ever held in memory.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from release.entry import Entry, changed
from release.errors import InputError
from release.filters import Filter
from release.identity import identify
from release.judging import Evidence, Policy, job_for, judge, per_device
from release.labels import Labeller
from release.overrules import Overrules
from release.progress import Progress
from release.recipe import Recipe, Subset
from release.sources import read_source, read_subset
from release.summary import Summary, Tally, counts_of
from release.withholding import published_form
from validation.evidence import EvidenceStore
from validation.job import Job
from validation.settings import Device, Settings, Shard
from validation.verdict import Verdict

_REPORT_EVERY = 500  # entries


@dataclass(frozen=True, slots=True)
class Corpus:
    """A recipe's subsets, or a lone source, whose one part is None."""

    parts: Sequence[Subset | None]
    read: Callable[[Subset | None], Iterable[Entry]]
    version: str = ""
    policy: Policy = field(default_factory=Policy)
    overrules: Overrules = field(default_factory=Overrules)

    @classmethod
    def of_recipe(cls, recipe: Recipe, strict: bool) -> "Corpus":
        return cls(
            recipe.subsets,
            lambda subset: read_subset(recipe, subset, strict=strict) if subset else (),
            recipe.version,
            Policy.of(recipe),
            Overrules(recipe.overrules, recipe.file),
        )

    @classmethod
    def of_source(cls, path: Path, strict: bool) -> "Corpus":
        return cls([None], lambda _: read_source(path, strict=strict))


@dataclass(frozen=True, slots=True)
class Gathered:
    """What a run added to the store, and what it could not."""

    judged: int = 0
    seconds: float = 0.0
    faults: Mapping[str, Verdict] = field(default_factory=dict)
    not_run: str | None = None


class Pipeline:
    def __init__(self, corpus: Corpus, store: EvidenceStore, progress: Progress) -> None:
        self.corpus, self.store, self.progress = corpus, store, progress
        self.gathered = Gathered()
        self._wanted: set[str] | None = None
        self._shard: Shard | None = None
        self._tallies: dict[str, Tally] = {}
        self._is_counted = False
        self._labeller = Labeller()

    def restrict(self, only: Filter | None) -> None:
        """Chooses now, because a run changes the statuses and findings that a filter looks at."""
        if only:
            self._wanted = {entry.id for entry in self.entries() if only(entry)}
            if not self._wanted:
                raise InputError("--only matches no entry")

    def gather(self, settings: Settings, rerun: Filter | None) -> None:
        self._shard, self._is_counted = settings.shard, False
        if settings.device is Device.NONE and not settings.targets:
            if rerun:
                raise InputError("--rerun runs kernels, which --device none forbids")
            self.gathered = Gathered(not_run="--device none runs no kernel")
            return
        from validation.runner import run

        # By key, because the entry that is chosen may not be the first one with its job.
        chosen = {entry.evidence_key for entry in self.entries() if rerun(entry)} - {None} if rerun else set()
        if rerun and not chosen:
            self.progress.note("--rerun matches no kernel that can be run.")
        is_chosen = (lambda job: job.key in chosen) if chosen else None
        report = run(self._counted_jobs(), self.store, settings, rerun=is_chosen, progress=self.progress)
        self._is_counted &= not report.judged
        self.gathered = Gathered(report.judged, report.seconds, report.faults, report.not_run)

    def jobs(self) -> Iterator[Job]:
        """Every job once. The recipe's errors show before the stream ends, and so before a long run."""
        seen = set()
        for part in self.corpus.parts:
            for _, job in self._read(part):
                if job and (key := job.key) not in seen:
                    seen.add(key)
                    yield job

    def entries(self) -> Iterator[Entry]:
        return (entry for part in self.corpus.parts for entry, _ in self.judged(part))

    def judged(self, part: Subset | None) -> Iterator[tuple[Entry, Sequence[Verdict]]]:
        """Each entry in its final form, with the verdicts behind it."""
        return ((entry, verdicts) for entry, _, verdicts in self._judged(part))

    def count(self) -> None:
        """Readies the summary. After a run that judged nothing, that needs no further pass."""
        if not self._is_counted:
            deque(self.entries(), maxlen=0)

    def summary(self) -> Summary:
        """Of the latest pass over the judged entries."""
        run, tallies = self.gathered, self._tallies
        return Summary(
            version=self.corpus.version,
            total=counts_of(*tallies.values()),
            subsets={name: counts_of(tally) for name, tally in tallies.items()},
            judged=run.judged,
            seconds=run.seconds,
            machine_faults=len(run.faults),
            not_run=run.not_run if any(tally.lacks_evidence for tally in tallies.values()) else None,
        )

    def _counted_jobs(self) -> Iterator[Job]:
        for part in self.corpus.parts:
            yield from (job for _, job, _ in self._judged(part) if job)
        self._is_counted = True

    def _judged(self, part: Subset | None) -> Iterator[tuple[Entry, Job | None, Sequence[Verdict]]]:
        tally = self._tallies[part.name if part else ""] = Tally()
        for entry, job in self._read(part):
            evidence = self._evidence(job.key) if job else None
            entry = changed(entry, **self._labeller.labels(entry))
            final = judge(entry, evidence, self.corpus.policy, self.corpus.overrules.matching(entry))
            final = published_form(final)
            tally.add(final)
            yield final, job, evidence.verdicts if evidence and not final.withheld else ()

    def _evidence(self, key: str) -> Evidence:
        verdicts = per_device(self.store.verdicts(key))
        if not verdicts and key in self.gathered.faults:
            verdicts = [self.gathered.faults[key]]
        why = self.gathered.not_run
        return Evidence(key, verdicts, f"No evidence yet: {why}" if why else "No evidence yet.")

    def _read(self, part: Subset | None) -> Iterator[tuple[Entry, Job | None]]:
        name, count = part.name if part else "source", 0
        for count, entry in enumerate(identify(self.corpus.read(part), self.corpus.version), 1):
            if count % _REPORT_EVERY == 1:
                self.progress.reading(name, count, finished=False)
            self.corpus.overrules.notice(entry)
            if self._wanted is None or entry.id in self._wanted:
                job = job_for(entry, part)
                if not self._shard or self._shard.holds(job.reference_code if job else entry.task_id):
                    yield entry, job
        self.progress.reading(name, count, finished=True)
        if part is self.corpus.parts[-1]:
            self.corpus.overrules.require_all_matched()
