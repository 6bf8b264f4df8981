"""What this machine can run, as seen from inside a sandbox."""

from dataclasses import dataclass

from .contract import from_json
from .sandbox import Forkserver, Limits


@dataclass(frozen=True, slots=True)
class Gpu:
    name: str
    arch: str  # "sm_90", "gfx942"
    uuid: str = ""
    memory_bytes: int = 0


@dataclass(frozen=True, slots=True)
class Machine:
    python: str
    torch: str
    triton: str | None
    vendor: str | None  # "nvidia" or "amd": what torch was built for
    gpus: tuple[Gpu, ...]
    compiler: str | None  # the version line of nvcc or hipcc
    sandbox: tuple[str, ...] = ()


def probe(server: Forkserver) -> Machine:
    with server.spawn("validation.workers.probe:Probe", Limits()) as child:
        return from_json(Machine, child.ask("describe", timeout=120) | {"sandbox": list(child.means)})
