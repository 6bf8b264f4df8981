"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Built = Annotated[
    Path, Argument(metavar="OUT", help="A built release, such as out, or one version in it: out/v1.0.")
]
BuiltOrPublished = Annotated[
    Path,
    Argument(
        metavar="OUT",
        help="A built release, such as out; one version in it; or hf://datasets/OWNER/NAME[@TAG].",
    ),
]
Subsets = Annotated[
    list[str] | None, Option("--subset", metavar="NAME,...", help="Only these subsets.  [default: all]")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
