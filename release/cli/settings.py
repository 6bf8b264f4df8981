"""The options that say how kernels are run, declared once for all commands that run them."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Annotated, Any

from typer import BadParameter, Option

from release.validation.contract import Device, Settings, Shard

_DEFAULTS = Settings()


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise BadParameter("must be a number above 0")
    return value


def _settings(
    device: Annotated[
        Device, Option(help="Where kernels run. auto takes a GPU if there is one; none runs no row's code.")
    ] = _DEFAULTS.device,
    target: Annotated[
        list[str] | None,
        Option(metavar="ARCH,...", help="GPUs to compile for without running, such as gfx942,sm_90."),
    ] = None,
    timeout: Annotated[
        float, Option(metavar="SECONDS", callback=_positive, help="Limit on one call of a kernel.")
    ] = _DEFAULTS.timeout,
    workers: Annotated[
        int | None,
        Option(metavar="N", callback=_positive, help="Kernels in flight.  [default: one per core]"),
    ] = None,
    memory_gb: Annotated[
        float, Option(metavar="GB", callback=_positive, help="Limit on one kernel's host memory.")
    ] = _DEFAULTS.memory_gb,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="validate, check: judge only part I of N, counted from 0.")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, or auto.")
    ] = None,
) -> Settings:
    names = (name.strip() for text in target or () for name in text.split(","))
    distinct = tuple(dict.fromkeys(filter(None, names)))
    part = None if shard is None else Shard.parse(shard)
    return Settings(device, distinct, timeout, memory_gb, workers, part, ray)


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the options above in place of the command's parameter `settings`."""
    shared = inspect.signature(_settings).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        settings = _settings(**{name: given.pop(name) for name in shared})
        command(settings=settings, **given)

    own = list(inspect.signature(command).parameters.values())
    place = [each.name for each in own].index("settings")
    own[place : place + 1] = shared.values()
    vars(run)["__signature__"] = inspect.Signature(own)
    return run
