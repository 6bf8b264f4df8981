"""The options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from validation.settings import Device, Settings, Shard

DEFAULTS = Settings()

_FILTER = (
    "all, a name or id pattern, or terms such as status=rejected,subset=hip*,finding=timeout. Repeatable."
)


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("must be a number above 0")
    return value


RecipeFolder = Annotated[Path, Argument(metavar="DIR", help="The folder that holds release.toml.")]
Built = Annotated[Path, Argument(metavar="OUT", help="A built release, or one version's folder in it.")]
BuiltOrPublished = Annotated[
    Path,
    Argument(
        metavar="OUT", help="A built release, one version's folder in it, or hf://datasets/OWNER/NAME[@TAG]."
    ),
]
DeviceOption = Annotated[
    Device, Option(help="Where kernels run. auto takes a GPU if there is one; none runs no row's code.")
]
Targets = Annotated[
    list[str] | None,
    Option("--target", metavar="ARCH,...", help="GPUs to compile for without running, such as gfx942,sm_90."),
]
Timeout = Annotated[
    float, Option(metavar="SECONDS", callback=_positive, help="Limit on one call of a kernel.")
]
Workers = Annotated[
    int | None, Option(metavar="N", callback=_positive, help="Kernels in flight.  [default: one per core]")
]
Memory = Annotated[float, Option(metavar="GB", callback=_positive, help="Limit on one kernel's host memory.")]
ShardOption = Annotated[
    str | None, Option(metavar="I/N", help="Judge only part I of N, counted from 0, as in a Slurm array.")
]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, or auto.")]
Rerun = Annotated[list[str] | None, Option(metavar="FILTER", help=f"Judge these entries again: {_FILTER}")]
Only = Annotated[list[str] | None, Option(metavar="FILTER", help="Leave out all other entries; see --rerun.")]
Strict = Annotated[bool, Option("--strict", help="Stop at a malformed row instead of setting it aside.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]


def settings_from(
    device: Device,
    targets: list[str] | None,
    timeout: float,
    workers: int | None,
    memory_gb: float,
    shard: str | None,
    ray: str | None,
) -> Settings:
    names = (name.strip() for text in targets or () for name in text.split(","))
    distinct = tuple(dict.fromkeys(filter(None, names)))
    part = None if shard is None else Shard.parse(shard)
    return Settings(device, distinct, timeout, memory_gb, workers, part, ray)
