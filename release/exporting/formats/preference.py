"""Pairs of kernels for one task, of which one is faster beyond the doubt of the measurement."""

import heapq
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from release.exporting.choosing import problem_of
from release.exporting.dialogue import answer_of, prompt_of
from release.exporting.formats.base import Facts, Format, Request
from release.exporting.formats.chat import without_dialogue
from release.exporting.interface import interface_of
from release.exporting.tables import write_table
from release.model.entry import Entry, Message
from release.validation.contract import Status, from_json, to_line

PAIRS_PER_TASK = 4


@dataclass(frozen=True, slots=True)
class PreferenceRow:
    prompt: tuple[Message, ...]
    chosen: tuple[Message, ...]
    rejected: tuple[Message, ...]
    chosen_metadata: Facts
    rejected_metadata: Facts


def preference_row(chosen: Entry, rejected: Entry, request: Request) -> PreferenceRow:
    # Reasoning on one side only would teach a liking for reasoning, and not for the better kernel.
    with_reasoning = request.reasoning and bool(chosen.reasoning and rejected.reasoning)
    better, worse = answer_of(chosen, with_reasoning), answer_of(rejected, with_reasoning)
    prompt = prompt_of(chosen, request.template)
    return PreferenceRow(prompt, (better,), (worse,), Facts.of(chosen), Facts.of(rejected))


@dataclass(frozen=True, slots=True)
class Spool:
    """Entries that wait on disk for their partners. All are put in before any is taken."""

    file: IO[bytes]

    def put(self, entry: Entry) -> int:
        offset = self.file.tell()
        self.file.write(to_line(entry).encode())
        return offset

    def get(self, offset: int) -> Entry:
        self.file.seek(offset)
        return from_json(Entry, json.loads(self.file.readline()))


@dataclass(frozen=True, slots=True)
class _Variant:
    """One kernel's speedup interval, and where its entry waits on disk."""

    low: float
    high: float
    has_reasoning: bool
    offset: int


_Pair = tuple[_Variant, _Variant]
_Comparable = dict[str | None, _Variant]  # by kernel_id; all answer one request, on one device and baseline


def _write(entries: Iterable[Entry], request: Request) -> int:
    with tempfile.TemporaryFile(dir=request.path.parent) as file:
        spool = Spool(file)
        tasks: dict[str, dict[object, _Comparable]] = defaultdict(lambda: defaultdict(dict))
        for entry in entries:
            asked = problem_of(entry), interface_of(entry)
            rivals = tasks[entry.task_id][asked, entry.device, entry.baseline, entry.ported]
            if copy := rivals.get(entry.kernel_id):
                request.ledger.take_back(entry.status, "another entry has the same kernel")
            if not copy or (entry.reasoning and not copy.has_reasoning):
                interval = entry.speedup_low or 0, entry.speedup_high or 0
                rivals[entry.kernel_id] = _Variant(*interval, bool(entry.reasoning), spool.put(entry))
        pairs = (pair for groups in tasks.values() for pair in _pairs(list(groups.values()), request))
        rows = (
            preference_row(spool.get(fast.offset), spool.get(slow.offset), request) for fast, slow in pairs
        )
        return write_table(request.draft, request.path.suffix, PreferenceRow, rows)


def _pairs(groups: list[_Comparable], request: Request) -> list[_Pair]:
    """The pairs of one task with the widest gaps between their intervals."""
    most = request.pairs_per_task or PAIRS_PER_TASK
    possible = (pair for rivals in groups for pair in _widest(list(rivals.values()), most))
    pairs = heapq.nlargest(most, possible, key=lambda pair: pair[0].low / pair[1].high)
    paired = {variant for pair in pairs for variant in pair}
    for variants in (rivals.values() for rivals in groups):
        highest_low, lowest_high = max(each.low for each in variants), min(each.high for each in variants)
        for variant in (each for each in variants if each not in paired):
            if len(variants) == 1:
                reason = "its task has no other variant on the same device and baseline"
            elif variant.low <= lowest_high and variant.high >= highest_low:
                reason = "its interval overlaps those of all other variants"
            else:
                reason = "its task has enough pairs"
            request.ledger.take_back(Status.VERIFIED, reason)
    return pairs


def _widest(variants: list[_Variant], most: int) -> Iterator[_Pair]:
    """Pairs the fastest with the slowest variants, among which the widest gaps lie."""
    fastest = heapq.nlargest(most, variants, key=lambda variant: variant.low)
    slowest = heapq.nsmallest(most, variants, key=lambda variant: variant.high)
    return ((fast, slow) for fast in fastest for slow in slowest if fast.low > slow.high)


def _refusal(entry: Entry) -> str | None:
    is_timed = entry.status is Status.VERIFIED and entry.speedup_low and entry.speedup_high
    return without_dialogue(entry) if is_timed else "not timed"


PREFERENCE = Format(
    name="preference",
    suffixes=(".parquet", ".jsonl"),
    options=("reasoning", "pairs_per_task", "template"),
    refusal=_refusal,
    write=_write,
)
