"""What each node of the cluster can do, as found by a task on it, and which work each therefore gets."""

import dataclasses
import platform
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ...backends import find_backends
from ...backends.base import Backend, Host, obstacle
from ...backends.target import Target
from ...compiling.compiler import Compiler
from ...compiling.targets.names import parse_targets
from ...contract import Device, Environment, Platform, Settings, SetupError, digest
from ...sandbox.machine import gaps

# Ray runs whatever reaches its ports and sockets, outside any sandbox.
_WAYS_TO_RAY = {"reach the network", "reach local services"}


@dataclass(frozen=True, slots=True)
class Abilities:
    backends: Mapping[str | None, Sequence[Backend]]  # for each target, and under None for running
    toolchain: str  # equal on nodes that can load each other's libraries
    notes: tuple[str, ...] = ()

    def environment(self, target: str | None = None) -> Environment:
        return self.backends[target][0].environment


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    name: str
    cores: int
    gpus: int
    memory_bytes: int
    abilities: Abilities


@dataclass(frozen=True, slots=True)
class Placement:
    """One actor's node and work."""

    node: Node
    workers: int
    peers: Sequence[Node] = ()  # that compile for it
    compilers: int = 0  # its share of their cores
    target: str | None = None  # it compiles for this, instead of running

    @property
    def has_gpu(self) -> bool:
        return self.node.abilities.environment(self.target).platform is Platform.GPU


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


def node_settings(settings: Settings, has_gpu: bool, workers: int) -> Settings:
    device = settings.device
    if device in (Device.AUTO, Device.GPU):
        device = Device.GPU if has_gpu else Device.CPU
    return dataclasses.replace(settings, device=device, workers=workers)


def peers_of(node: Node, nodes: Sequence[Node]) -> list[Node]:
    """Those that may compile for it, itself included."""
    return [each for each in nodes if each.abilities.toolchain == node.abilities.toolchain]


def place_runs(nodes: Sequence[Node], workers: int | None) -> list[Placement]:
    """One for each GPU, or else one for each node."""
    with_gpus = [node for node in nodes if node.abilities.environment().platform is Platform.GPU]
    placements = []
    for node in with_gpus:
        peers = peers_of(node, nodes)
        served = sum(peer.gpus for peer in peers_of(node, with_gpus))
        compilers = -(-sum(peer.cores for peer in peers) // served)
        most = node.abilities.backends[None][0].rows_per_device or node.cores
        rows = workers or min(most, max(1, node.cores // node.gpus))
        placements += [Placement(node, rows, peers, compilers)] * node.gpus
    return placements or [Placement(node, workers or node.cores) for node in nodes]


def place_target(nodes: Sequence[Node], arch: str, workers: int | None) -> list[Placement]:
    """On the nodes of one toolchain: that with the most cores, among those that have a compiler."""
    cores: Counter[Environment] = Counter()
    for node in nodes:
        cores[node.abilities.environment(arch)] += node.cores
    best = max(cores, key=lambda each: (each.compiler is not None, cores[each], repr(each)))
    chosen = [node for node in nodes if node.abilities.environment(arch) == best]
    return [Placement(node, workers or node.cores, target=arch) for node in chosen]


def _describe(settings: Settings, has_gpus: bool) -> Abilities:
    if why := obstacle():
        raise SetupError(why)
    notes: list[str] = []
    # One worker, so that the backends are those of an actor, which has one GPU.
    with Host(node_settings(settings, has_gpus, workers=1), notes.append) as host:
        if _WAYS_TO_RAY.intersection(gaps(host.machine.sandbox)):
            raise SetupError("its sandbox cannot keep rows away from Ray's ports")
        backends: dict[str | None, Sequence[Backend]] = {None: find_backends(host)}
        backends |= {arch: [Target(arch, host)] for arch in parse_targets(settings.targets)}
        if host.settings.device is Device.GPU and not host.machine.gpus:
            raise SetupError("Ray lists a GPU there, but torch finds none")
        compiler = Compiler(host.server(interpret=not host.may_have_gpu), host.machine, "")
        return Abilities(
            backends, digest(compiler.identity, platform.machine(), platform.libc_ver()), tuple(notes)
        )
