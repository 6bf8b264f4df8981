"""What each node of the cluster can do, as found by a task on it."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ..compiling.compiler import Compiler
from ..contract import Device, Environment, Settings, SetupError, digest
from ..sandbox.confine import gaps
from ..targets.target import Target
from ..targets.tools import Lack, Toolchain
from ..workshop import Workshop, obstacle

# Ray runs whatever reaches its ports and sockets, outside any sandbox.
_WAYS_TO_RAY = {"reach the network", "reach local services"}


@dataclass(frozen=True, slots=True)
class Abilities:
    environment: Environment
    toolchain: str  # equal on nodes that can load each other's libraries
    targets: Mapping[str, tuple[Environment, Toolchain | Lack]]
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    name: str
    cores: int
    gpus: int
    memory_bytes: int
    abilities: Abilities


def pinned_to(node_id: str) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node_id, soft=False)


def survey(settings: Settings, note: Callable[[str], None]) -> list[Node]:
    """The nodes that can run rows. One without CPUs, as a head often is, is meant to run nothing."""
    nodes, describe = [], ray.remote(_describe)
    listed: list[dict[str, Any]] = ray.nodes()  # type: ignore[no-untyped-call]
    listed = [each for each in listed if each["Alive"] and each["Resources"].get("CPU", 0) >= 1]
    answers = [
        describe.options(num_cpus=0, scheduling_strategy=pinned_to(each["NodeID"])).remote(
            settings, each["Resources"].get("GPU", 0) >= 1
        )
        for each in listed
    ]
    for each, answer in zip(listed, answers, strict=True):
        name, resources = f"{each['NodeManagerHostname']} ({each['NodeID'][:8]})", each["Resources"]
        try:
            abilities = ray.get(answer)
        except RayError as error:
            note(f"node {name} is left out: {cause_of(error)}")
            continue
        for text in abilities.notes:
            note(f"node {name}: {text}")
        cores, gpus, memory = (int(resources.get(kind, 0)) for kind in ("CPU", "GPU", "memory"))
        nodes.append(Node(each["NodeID"], name, cores, gpus, memory, abilities))
    return nodes


def cause_of(error: RayError) -> str:
    return str(getattr(error, "cause", None) or error).strip().partition("\n")[0]


def _describe(settings: Settings, has_gpus: bool) -> Abilities:
    if why := obstacle():
        raise SetupError(why)
    notes: list[str] = []
    device = Device.GPU if has_gpus and settings.device in (Device.AUTO, Device.GPU) else Device.CPU
    with Workshop(Settings(device), notes.append) as workshop:
        if _WAYS_TO_RAY.intersection(gaps(workshop.machine.sandbox)):
            raise SetupError("its sandbox cannot keep rows away from Ray's ports")
        compiler = Compiler(workshop.server(interpret=device is Device.CPU), workshop.machine, "")
        targets = [Target(arch, workshop, settings) for arch in settings.targets]
        return Abilities(
            workshop.environment,
            digest(compiler.identity, platform.machine(), platform.libc_ver()),
            {target.arch: (target.environment, target.tools) for target in targets},
            tuple(notes),
        )
