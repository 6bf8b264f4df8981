"""The command that writes a release's HTML page."""

from pathlib import Path
from typing import Annotated

from typer import Option

from release.cli import options as opt
from release.cli.exits import exit_codes


@exit_codes()
def report(
    out: opt.Built,
    to: Annotated[Path, Option("--out", metavar="FILE", help="The page to write.")] = Path("report.html"),
    subsets: opt.Subsets = None,
    code_mb: Annotated[
        float | None,
        Option(metavar="MB", help="The most code to embed, before compression; inf for all.  [default: 100]"),
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Write one HTML page of charts and searchable entries."""
    from release.cli.terminal import print_json, say
    from release.pictures import report as page
    from release.shapes import plain

    written = page.report(
        out, to, subsets=subsets or (), code_mb=page.CODE_MB if code_mb is None else code_mb
    )
    if as_json:
        print_json(plain(written))
        return
    entries = f"{written.entries:,} {'entry' if written.entries == 1 else 'entries'}"
    say((f"Wrote {to}", "bold"), f": {entries}, {written.bytes / 1e6:.2f} MB.")
    if written.without_code:
        advice = "raise --code-mb, or choose a --subset"
        say((f"The code of {written.without_code:,} of them is not embedded; {advice}.", "yellow"))
