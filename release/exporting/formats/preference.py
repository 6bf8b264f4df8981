"""Pairs of kernels for one task, of which one is faster beyond the doubt of the measurement."""

import heapq
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from release.exporting.choosing import problem_of
from release.exporting.formats.base import Facts, Format, Request
from release.exporting.formats.chat import answer_of, prompt_of, without_dialogue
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
    with tempfile.TemporaryFile(dir=request.path.parent) as spool:
        tasks: dict[str, dict[object, _Comparable]] = defaultdict(lambda: defaultdict(dict))
        for entry in entries:
            rivals = tasks[entry.task_id][problem_of(entry), entry.device, entry.baseline, entry.ported]
            if copy := rivals.get(entry.kernel_id):
                request.ledger.take_back(entry.status, "another entry has the same kernel")
            if not copy or (entry.reasoning and not copy.has_reasoning):
                interval = entry.speedup_low or 0, entry.speedup_high or 0
                rivals[entry.kernel_id] = _Variant(*interval, bool(entry.reasoning), spool.tell())
                spool.write(to_line(entry).encode())
        pairs = (pair for groups in tasks.values() for pair in _pairs(list(groups.values()), request))
        rows = (_row(spool, pair, request.reasoning) for pair in pairs)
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


def _row(spool: IO[bytes], pair: _Pair, with_reasoning: bool) -> PreferenceRow:
    fast, slow = (_entry_at(spool, variant.offset) for variant in pair)
    # Reasoning on one side only would teach a liking for reasoning, and not for speed.
    with_reasoning = with_reasoning and bool(fast.reasoning and slow.reasoning)
    chosen, rejected = answer_of(fast, with_reasoning), answer_of(slow, with_reasoning)
    return PreferenceRow(prompt_of(fast), (chosen,), (rejected,), Facts.of(fast), Facts.of(slow))


def _entry_at(spool: IO[bytes], offset: int) -> Entry:
    spool.seek(offset)
    return from_json(Entry, json.loads(spool.readline()))


def _refusal(entry: Entry) -> str | None:
    is_timed = entry.status is Status.VERIFIED and entry.speedup_low and entry.speedup_high
    return without_dialogue(entry) if is_timed else "not timed"


PREFERENCE = Format(
    name="preference",
    suffixes=(".parquet", ".jsonl"),
    options=("reasoning", "pairs_per_task"),
    refusal=_refusal,
    write=_write,
)
