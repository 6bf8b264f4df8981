"""The commands that ask a built release: show, audit, verify, diff, report and ground."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import release
from release.cli.options import CHECK_FAILED, Built, BuiltOrPublished, Json, Subsets, exit_codes
from release.cli.terminal import one_line, print_csv, print_json, print_table, say
from release.model.errors import CheckFailed, InputError


@exit_codes()
def show(
    out: BuiltOrPublished,
    entry: Annotated[str, Argument(metavar="ENTRY", help="A name, an id or the start of an id.")],
    subset: Annotated[str | None, Option(metavar="NAME", help="Look only in this subset.")] = None,
    as_json: Json = False,
) -> None:
    """Print one entry with its evidence."""
    from release.cli.printing import print_shown

    shown = release.show(out, entry, subset=subset)
    print_shown(shown.entry, shown.evidence, as_json)


@exit_codes()
def audit(
    out: BuiltOrPublished,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[AUDIT]...", help="Such as totals, statuses, speedups or findings.  [default: all]"
        ),
    ] = None,
    sql: Annotated[str | None, Option(metavar="QUERY", help="A DuckDB query on the view `entries`.")] = None,
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print one audit or query as CSV.")] = False,
) -> None:
    """Print named audits of a release, or the result of a query."""
    from release.cli.printing import print_rows
    from release.inspecting.audit import opened
    from release.store.database import named_audit, named_audits

    if sql is not None and names:
        raise InputError("give named audits or --sql, not both")
    if as_json and as_csv:
        raise InputError("give --json or --csv, not both")
    audits = [named_audit(name) for name in names or named_audits()]
    queries = [(each.sql, each) for each in audits] if sql is None else [(sql, None)]
    if as_csv and len(queries) > 1:
        raise InputError("--csv prints one table; name one audit, or give --sql")
    with opened(out) as version:
        for text, named in queries:
            table = version.database.query(text)
            if as_csv:
                print_csv(table.columns, table.rows)
            else:
                print_rows(table.records(), as_json, named)


@exit_codes()
def verify(out: Built, as_json: Json = False) -> None:
    """Check a release's hashes and schemas, and recompute its counts.

    Exits with 1 if anything differs.
    """

    differences = release.verify(out)
    for difference in differences:
        if as_json:
            print_json(difference)
        else:
            say((one_line(difference.file), "bold"), ": ", one_line(difference.message))
    if count := len(differences):
        raise CheckFailed(f"{out} has {count} difference{'' if count == 1 else 's'}")
    say(f"{one_line(str(out))} is whole: hashes, schemas and counts agree.", stderr=as_json)


@exit_codes()
def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="The earlier version, such as out/v1.0.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The later one; out alone stands for its newest.")],
    as_json: Json = False,
    as_notes: Annotated[bool, Option("--notes", help="Print release notes in Markdown.")] = False,
    limit: Annotated[
        int, Option(metavar="N", min=0, help="Entries listed of each kind; --json has all.")
    ] = 20,
) -> None:
    """Compare two versions: entries, verdicts, splits and speedups."""
    from release.inspecting.diff import changes, open_both
    from release.inspecting.diff_notes import notes, overview

    if as_json and as_notes:
        raise InputError("give --json or --notes, not both")
    with open_both(old, new) as (before, after):
        if as_json:
            for change in changes(before, after):
                print_json(change)
        elif as_notes:
            say(notes(before, after, limit))
        else:
            say((f"{before.release.manifest.version} to {after.release.manifest.version}", "bold"))
            for section in overview(before, after, limit):
                say("\n", (section.title, "bold underline"))
                if section.rows:
                    print_table(section.columns, section.rows)
                if section.left_out:
                    say(f"{section.left_out:,} more; raise --limit, or use --json.")


@exit_codes()
def report(
    out: Built,
    to: Annotated[Path, Option("--out", metavar="FILE", help="The page to write.")] = Path("report.html"),
    subsets: Subsets = None,
    code_mb: Annotated[
        float | None,
        Option(metavar="MB", help="The most code to embed, before compression; inf for all.  [default: 100]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write one HTML page of charts and searchable entries."""

    from release.inspecting.report.writer import CODE_MB

    written = release.report(out, to, subsets=subsets or (), code_mb=CODE_MB if code_mb is None else code_mb)
    if as_json:
        print_json(written)
        return
    entries = f"{written.entries:,} {'entry' if written.entries == 1 else 'entries'}"
    say((f"Wrote {to}", "bold"), f": {entries}, {written.bytes / 1e6:.2f} MB.")
    if written.without_code:
        advice = "raise --code-mb, or choose a --subset"
        say((f"The code of {written.without_code:,} of them is not embedded; {advice}.", "yellow"))


@exit_codes()
def ground(
    out: Built,
    checkout: Annotated[Path, Argument(metavar="CHECKOUT", help="A source tree of rocBLAS or rocSOLVER.")],
    as_json: Json = False,
) -> None:
    """Check the QA entries that cite a library against its checkout.

    Exits with 1 if one differs.
    """

    results = release.ground(out, checkout)
    differing = [each for each in results if each.difference]
    if as_json:
        for each in results:
            print_json(each)
    else:
        for each in differing:
            say(one_line(f"{each.id[:12]}  {each.name}  {each.file or ''}: {each.difference}"))
        hashed = sum(each.hashed for each in results)
        say(f"Checked {len(results)} entries, {hashed} by the hash of their lines: {len(differing)} differ.")
    if differing:
        raise Exit(CHECK_FAILED)
