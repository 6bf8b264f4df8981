"""The command that queries a release."""

from typing import Annotated

from typer import Argument, Option

from release.cli import options as opt
from release.cli.exits import exit_codes
from release.errors import InputError


@exit_codes()
def audit(
    out: opt.BuiltOrPublished,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[AUDIT]...", help="Such as totals, statuses, speedups or findings.  [default: all]"
        ),
    ] = None,
    sql: Annotated[str | None, Option(metavar="QUERY", help="A DuckDB query on the view `entries`.")] = None,
    as_json: opt.Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print one audit or query as CSV.")] = False,
) -> None:
    """Print named audits of a release, or the result of a query."""
    from release.audit.database import named_audit, named_audits
    from release.audit.opening import opened
    from release.cli.reports import print_rows
    from release.cli.spreadsheet import print_csv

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
                print_csv(table)
            else:
                print_rows(table.records(), as_json, named)
