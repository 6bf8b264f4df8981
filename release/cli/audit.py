"""The command that queries a release."""

from typing import Annotated

from typer import Argument, Option

import release
from release.cli import options as opt
from release.cli.exits import exit_codes
from release.errors import InputError


@exit_codes()
def audit(
    out: opt.Built,
    names: Annotated[
        list[str] | None, Argument(metavar="[AUDIT]...", help="By default, all of them.")
    ] = None,
    sql: Annotated[str | None, Option(metavar="QUERY", help="A DuckDB query on the view `entries`.")] = None,
    as_json: opt.Json = False,
) -> None:
    """Print named audits of a release, or the result of a query."""
    from release.audit.database import named_audit, named_audits
    from release.cli.reports import print_rows

    if sql is not None:
        if names:
            raise InputError("give named audits or --sql, not both")
        print_rows(release.query(out, sql), as_json)
        return
    for chosen in [named_audit(name) for name in names or named_audits()]:
        print_rows(release.run_audit(out, chosen.name), as_json, chosen)
