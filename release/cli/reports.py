"""The results of build, validate, check and audit, for people or as JSON."""

import itertools
import shlex
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path

from release.audit.database import Audit
from release.cli.terminal import STYLES, one_line, print_json, print_table, say, stderr, stdout
from release.entry import DEFAULT_SPLIT, REJECTED_SPLIT, Entry, Finding
from release.shapes import plain
from release.summary import Counts, Summary, Tally, counts_of
from release.text import counted

_CHECK_COLUMNS = (
    *("name", "status", "findings", "id", "task_id", "kernel_id", "language", "device", "ported", "baseline"),
    *(
        "speedup",
        "speedup_low",
        "speedup_high",
        "kernel_ms",
        "baseline_ms",
        "launch_bound",
        "own_kernel_share",
    ),
    *("coverage", "verdicts", "evidence_key", "claimed_speedup", "claimed_correct"),
    *("source", "source_row", "source_id"),
)


def print_summary(summary: Summary, heading: str, as_json: bool) -> None:
    if as_json:
        print_json(plain(summary))
        return
    say((heading, "bold"), f": {_in_words(summary.total)}")
    if len(summary.subsets) > 1:
        print_table(
            ["subset", "rows", "tasks", "kernels", *summary.total.statuses],
            [
                (name, counts.rows, counts.unique_tasks, counts.unique_kernels, *counts.statuses.values())
                for name, counts in summary.subsets.items()
            ],
        )
    if summary.splits.keys() - {DEFAULT_SPLIT, REJECTED_SPLIT}:
        say(f"Splits: {_listed(summary.splits)}.")
    if summary.findings:
        say(f"Findings: {_listed(summary.findings)}.")
    say(
        f"Judged {counted(summary.judged, 'kernel')} in {summary.seconds:.1f} s."
        if summary.judged
        else "No kernel was run."
    )
    if summary.not_run:
        say((f"Some kernels have no evidence: {summary.not_run}", "yellow"))
    if summary.machine_faults:
        say(
            (
                f"The machine failed on {counted(summary.machine_faults, 'kernel')}; run again to retry.",
                "yellow",
            )
        )


def print_jobs_written(count: int, file: Path, as_json: bool) -> None:
    if as_json:
        print_json({"jobs": count, "file": str(file)})
    else:
        say(f"Wrote {counted(count, 'job')}. To judge them: python -m validation {shlex.quote(str(file))}")


def print_checked(entries: Iterable[Entry], as_json: bool) -> Counts:
    tally = Tally()
    for entry in entries:
        tally.add(entry)
        if as_json:
            row = plain(entry)
            print_json({column: row[column] for column in _CHECK_COLUMNS})
        else:
            say((f"{entry.status:<10}", STYLES[entry.status]), one_line(entry.name), _figures(entry))
            print_findings(entry.findings, indent=10)
    counts = counts_of(tally)
    say(_in_words(counts), to=stderr if as_json else stdout)
    return counts


def print_findings(findings: Iterable[Finding], indent: int) -> None:
    for finding in findings:
        message = textwrap.indent(finding.message.strip(), " " * (indent + 2)).lstrip()
        say(" " * indent, (finding.code, STYLES[finding.severity]), f" ({finding.severity}): {message}")


def print_rows(rows: Iterable[Mapping[str, object]], as_json: bool, audit: Audit | None = None) -> None:
    rows = iter(rows)
    if as_json:
        for row in rows:
            print_json({"audit": audit.name, **row} if audit else row)
        return
    if audit:
        say((f"{audit.title} ({audit.name})", "bold underline"))
    if first := next(rows, None):
        print_table(list(first), ([*row.values()] for row in itertools.chain([first], rows)))
    else:
        say("No rows.")
    if audit:
        say()


def _figures(entry: Entry) -> str:
    measured = entry.speedup and f"{entry.speedup:.3g}x against {entry.baseline} on {entry.device}"
    claimed = entry.claimed_speedup is not None and f"claimed {entry.claimed_speedup:.3g}x"
    figures = "; ".join(text for text in (measured, entry.ported and "ported", claimed) if text)
    return f"  ({figures})" if figures else ""


def _in_words(counts: Counts) -> str:
    statuses = ", ".join(f"{count:,} {status}" for status, count in counts.statuses.items() if count)
    tasks, kernels = (
        counted(counts.unique_tasks, "unique task"),
        counted(counts.unique_kernels, "unique kernel"),
    )
    return f"{counted(counts.rows, 'row')}, {tasks}, {kernels}" + (f"; {statuses}." if statuses else ".")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
