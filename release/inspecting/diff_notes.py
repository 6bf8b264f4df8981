"""Two versions' differences for people: counted, put in words, and as release notes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice

from release.inspecting.diff import Change, ChangeKind, EntryState, Version, changes
from release.model import markdown
from release.model.leaks import scrubbed
from release.store.database import named_audit

_HEADINGS = {
    ChangeKind.ADDED: ("Added", "status"),
    ChangeKind.REMOVED: ("Removed", "status"),
    ChangeKind.CHANGED: ("Changed", "columns"),
    ChangeKind.VERDICT: ("Verdicts that changed", "verdict"),
    ChangeKind.SPLIT: ("Moved to another split", "split"),
    ChangeKind.SPEEDUP: ("Speedups that moved beyond their intervals", "speedup"),
}
_COUNTS = ("rows", "unique_tasks", "unique_kernels")
_SHORT_ID = 12  # `release show` takes the start of an id

Row = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    columns: Row
    rows: tuple[Row, ...]
    left_out: int = 0


def overview(old: Version, new: Version, limit: int) -> Iterator[Section]:
    """The counts, then the first `limit` changes of each kind that has any."""
    sections = []
    for kind, found in groupby(changes(old, new), lambda change: change.kind):
        rows = tuple(map(_row, islice(found, limit)))
        left_out = sum(1 for _ in found)  # noqa: B031  (the rest of the group)
        title, detail = _HEADINGS[kind]
        columns = ("subset", "name", "id", detail)
        sections.append(Section(f"{title}: {len(rows) + left_out:,}", columns, rows, left_out))
    yield _totals(old, new)
    yield from sections or [Section("No entry differs.", (), ())]


def notes(old: Version, new: Version, limit: int) -> str:
    """Release notes in Markdown. They are scrubbed, as an old name may hold what the new version hides."""
    versions = (markdown.inline(each.release.manifest.version) for each in (new, old))
    blocks = ["# Changes in {} since {}".format(*versions)]
    for section in overview(old, new, limit):
        blocks.append(f"## {section.title}" if section.columns else section.title)
        if section.rows:
            blocks.append(markdown.table(section.columns, (map(scrubbed, row) for row in section.rows)))
        if section.left_out:
            blocks.append(f"{section.left_out:,} are not listed.")
    return "\n\n".join(blocks)


def _totals(old: Version, new: Version) -> Section:
    before, after = _counts(old), _counts(new)
    *subsets, whole = before
    nothing = (0,) * len(_COUNTS)
    rows = tuple(
        (name, *map(_from_to, before.get(name, nothing), after.get(name, nothing)))
        for name in [*sorted({*subsets, *after} - {whole}), whole]
    )
    return Section("Counts", ("subset", *_COUNTS), rows)


def _counts(version: Version) -> dict[str, tuple[int, ...]]:
    """Each subset's counts, and last the whole release's."""
    records = version.database.query(named_audit("totals").sql).records()
    return {record["subset"]: tuple(record[name] for name in _COUNTS) for record in records}


def _from_to(before: int, after: int) -> str:
    return f"{after:,}" if before == after else f"{before:,} to {after:,}"


def _row(change: Change) -> Row:
    sides = [side for side in (change.old, change.new) if side]
    match change.kind:
        case ChangeKind.CHANGED:
            detail = ", ".join(change.columns)
        case ChangeKind.SPLIT:
            detail = " to ".join(side.split for side in sides)
        case ChangeKind.SPEEDUP:
            detail = f"{' to '.join(map(_speedup, sides))}{_setting(sides[-1])}"
        case _:
            detail = " to ".join(map(_verdict, sides))
    return change.subset, change.name, sides[-1].id[:_SHORT_ID], detail


def _verdict(side: EntryState) -> str:
    return side.status + (f" ({', '.join(side.errors)})" if side.errors else "") + _setting(side)


def _setting(side: EntryState) -> str:
    return (f" on {side.device}" if side.device else "") + (
        f" against {side.baseline}" if side.baseline else ""
    )


def _speedup(side: EntryState) -> str:
    return f"{side.speedup:.3g}x ({side.speedup_low:.3g}-{side.speedup_high:.3g})"
