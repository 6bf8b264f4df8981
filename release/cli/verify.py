"""The command that checks a release's integrity."""

from release.cli import options as opt
from release.cli.exits import exit_codes
from release.errors import CheckFailed


@exit_codes()
def verify(out: opt.Built, as_json: opt.Json = False) -> None:
    """Check a release's hashes and schemas, and recompute its counts.

    Exits with 1 if anything differs.
    """
    from release import verifying
    from release.cli.terminal import one_line, print_json, say, stderr, stdout
    from release.shapes import plain

    differences = verifying.verify(out)
    for difference in differences:
        if as_json:
            print_json(plain(difference))
        else:
            say((one_line(difference.file), "bold"), ": ", one_line(difference.message))
    if count := len(differences):
        raise CheckFailed(f"{out} has {count} difference{'' if count == 1 else 's'}")
    say(f"{one_line(str(out))} is whole: hashes, schemas and counts agree.", to=stderr if as_json else stdout)
