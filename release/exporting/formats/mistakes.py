"""A wrong and a right kernel for one task: as a preference, or as a repair with the findings between."""

import heapq
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from release.building.submission import explained
from release.exporting.choosing import failures_of, has_passed, problem_of
from release.exporting.dialogue import answer_of, prompt_of
from release.exporting.formats.base import Facts, Format, Request
from release.exporting.formats.chat import without_dialogue
from release.exporting.formats.preference import PAIRS_PER_TASK, PreferenceRow, Spool, preference_row
from release.exporting.tables import write_table
from release.model.entry import Entry, Finding, Message, changed
from release.validation.contract import Language, Status


@dataclass(frozen=True, slots=True)
class RepairRow:
    """The wrong kernel is in the prompt, so that a trainer takes its loss on the right one alone."""

    prompt: tuple[Message, ...]
    completion: tuple[Message, ...]
    findings: tuple[Finding, ...]
    right_metadata: Facts
    wrong_metadata: Facts


def _repair_row(right: Entry, wrong: Entry, request: Request) -> RepairRow:
    findings = failures_of(wrong)
    unnamed = changed(wrong, name="kernel")  # messages cite its file by name, and the prompt gave none
    lines = (f"{finding.code}: {explained(finding, unnamed)}" for finding in findings)
    feedback = Message(
        "user", "\n".join(["Your kernel is rejected.", *lines, "", "Answer with a corrected one."])
    )
    prompt = (*prompt_of(right, request.template), answer_of(wrong, False), feedback)
    return RepairRow(prompt, (answer_of(right, False),), findings, Facts.of(right), Facts.of(wrong))


def _write(
    kind: type, row: Callable[[Entry, Entry, Request], object], entries: Iterable[Entry], request: Request
) -> int:
    with tempfile.TemporaryFile(dir=request.path.parent) as file:
        spool, tasks = Spool(file), defaultdict[str, list[int]](list)
        for entry in entries:
            tasks[entry.task_id].append(spool.put(entry))
        pairs = (pair for task in tasks.values() for pair in _pairs(list(map(spool.get, task)), request))
        return write_table(request.draft, request.path.suffix, kind, (row(*pair, request) for pair in pairs))


def _pairs(task: list[Entry], request: Request) -> list[tuple[Entry, Entry]]:
    """Each wrong kernel with the right one most like it, so that the two differ in little but the fault."""
    distinct: dict[object, Entry] = {}
    for entry in sorted(task, key=lambda entry: (entry.status is not Status.VERIFIED, not entry.reasoning)):
        # Where copies of one kernel passed and failed, it is not shown as wrong.
        key = problem_of(entry), entry.kernel_id
        if key not in distinct or (has_passed(entry) and not has_passed(distinct[key])):
            distinct[key] = entry
    lines = {entry.id: {*map(str.strip, (entry.kernel_code or "").splitlines())} for entry in task}

    def likeness(pair: tuple[Entry, Entry]) -> float:
        right, wrong = (lines[entry.id] for entry in pair)
        return len(right & wrong) / len(right | wrong)

    rights = [entry for entry in distinct.values() if has_passed(entry)]
    wrongs = [entry for entry in distinct.values() if not has_passed(entry)]
    closest = (max(_matches(wrong, rights), key=likeness, default=None) for wrong in wrongs)
    possible = list(filter(None, closest))
    pairs = heapq.nlargest(request.pairs_per_task or PAIRS_PER_TASK, possible, key=likeness)

    kept = {entry.id for entry in distinct.values()}
    paired, matched = ({entry.id for pair in some for entry in pair} for some in (pairs, possible))
    for entry in (entry for entry in task if entry.id not in paired):
        if entry.id not in kept:
            reason = "another entry has the same kernel"
        elif entry.id in matched:
            reason = "its task has enough pairs"
        elif has_passed(entry):
            reason = "no wrong kernel for its task is closest to it"
        else:
            reason = "its task has no right kernel of its kind"
        request.ledger.take_back(entry.status, reason)
    return pairs


def _matches(wrong: Entry, rights: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Those that answer the same request. Python without a kernel is a wrong answer in any language."""
    asked = attrgetter("convention", "functional_code", "baseline_code")
    for right in rights:
        if asked(right) == asked(wrong) and wrong.language in (right.language, Language.PYTORCH):
            yield right, wrong


def _refusal(entry: Entry) -> str | None:
    return "the judge neither passed nor failed it" if has_passed(entry) is None else without_dialogue(entry)


CORRECTNESS = Format(
    name="correctness",
    suffixes=(".parquet", ".jsonl"),
    options=("best", "reasoning", "pairs_per_task", "template"),
    refusal=_refusal,
    write=partial(_write, PreferenceRow, preference_row),
    takes_wrong=True,
)
REPAIR = Format(
    name="repair",
    suffixes=(".parquet", ".jsonl"),
    options=("best", "pairs_per_task", "template"),
    refusal=_refusal,
    write=partial(_write, RepairRow, _repair_row),
    takes_wrong=True,
)
