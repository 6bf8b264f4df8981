"""The handle on one side's ranks, which share a sandbox, its limits and its loopback."""

from collections.abc import Sequence
from typing import Any, Self, TypeVar

from ..backends.base import DeviceContext
from ..contract import Job, Stop, Symptom, to_json
from ..conventions.ranks import Collectives, World
from ..sandbox import Child, ChildFailure, Limits, Network
from ..sandbox.machine import LOOPBACK
from .referee import reference_failure
from .workers import untrusted

T = TypeVar("T")

_START_SECONDS = 300.0
_BUILD_SECONDS = 600.0  # on GPUs, a solution compiles as it loads or is first called
_RELAY_SECONDS = 30.0  # the leader keeps the time, since it can tell which rank is late
_ON_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}


class RankGroup:
    """After a Stop its ranks may be stuck in a collective, so only `start` can follow."""

    def __init__(self, devices: Sequence[DeviceContext], world: World, job: Job, exchange: int) -> None:
        self._device, self._world, self._job, self._exchange = devices[0], world, job, exchange
        self._variables = {
            name: ",".join(each.variables[name] for each in devices) for name in devices[0].variables
        }
        self._child: Child | None = None
        self._on_gpus = world.collectives is Collectives.NCCL
        self._settings = devices[0].host.settings
        self._building_calls = 0
        self.extra_seconds = 0.0
        self.means: tuple[str, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()

    def some(self, ranks: list[int], method: str, **arguments: Any) -> Any:
        call = {"method": method, "arguments": {name: to_json(value) for name, value in arguments.items()}}
        seconds = (
            self._settings.timeout + self.extra_seconds + (_BUILD_SECONDS if self._building_calls > 0 else 0)
        )
        self._building_calls -= 1
        return self._ask("relay", seconds, ranks=ranks, call=call)

    def everyone(self, method: str, **arguments: Any) -> Any:
        return self.some(list(range(self._world.size)), method, **arguments)

    def each(self, kind: type[T], method: str, **arguments: Any) -> list[T]:
        return self._decode(kind, self.everyone(method, **arguments), self._world.size)

    def one(self, rank: int, kind: type[T], method: str, **arguments: Any) -> T:
        return self._decode(kind, self.some([rank], method, **arguments), 1)[0]

    def _start(self, role: str, code: str, files: Any) -> None:
        self._close()
        memory_gb, runtime = self._settings.memory_gb, self._device.backend.runtime
        self._child = self._device.server.spawn(
            "validation.conventions.ranks.leader:Leader",
            Limits(memory_gb=memory_gb),
            arguments={"size": self._world.size},
            environment={**self._variables, **_ON_LOOPBACK},
            shared_fd=self._exchange,
            network=Network.LOOPBACK_AND_UNIX if self._on_gpus else Network.LOOPBACK,
        )
        self.means = self._child.means
        if LOOPBACK not in self.means:
            raise Stop(
                "unsupported", "ranks need a network namespace of their own, which this machine refuses"
            )
        arguments = {"world": to_json(self._world), "code": code, "runtime": runtime, "memory_gb": memory_gb}
        try:
            self._ask(
                "start", _START_SECONDS, role=role, arguments=arguments | {"timeout": self._settings.timeout}
            )
        except Stop as stop:  # none of the row's code has run yet
            code = "unsupported" if stop.code == "resource_limit" else "machine_fault"
            raise Stop(code, f"the ranks could not be started: {stop.message}") from None
        self._building_calls = 2 if self._on_gpus else 0
        self.everyone("load", files=to_json(files))

    def _ask(self, method: str, seconds: float, **arguments: Any) -> Any:
        assert self._child
        try:
            return self._child.ask(method, timeout=seconds + _RELAY_SECONDS, seconds=seconds, **arguments)
        except ChildFailure as failure:
            raise failure.as_stop() from None

    def _decode(self, kind: type[T], results: Any, count: int) -> list[T]:
        if not isinstance(results, list) or len(results) != count:
            raise Stop("tampering", "it wrote to the harness's channel: not one result for each rank")
        return [untrusted(kind, result) for result in results]

    def _close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None


class SolutionRanks(RankGroup):
    def start(self) -> None:
        job = self._job
        self._start(
            "validation.conventions.ranks.candidate:SolutionRank",
            job.kernel_code,
            (*job.files, *job.task_files),
        )


class ReferenceRanks(RankGroup):
    def start(self) -> None:
        self._start(
            "validation.conventions.ranks.referee:ReferenceRank",
            self._job.reference_code,
            self._job.task_files,
        )

    def some(self, ranks: list[int], method: str, **arguments: Any) -> Any:
        try:
            return super().some(ranks, method, **arguments)
        except Stop as stop:
            if stop.code == "resource_limit" or stop.symptom is Symptom.OUT_OF_MEMORY:
                limit = f"{self._settings.memory_gb:g} GB or another limit"
                raise Stop("unsupported", f"the reference does not fit in {limit}: {stop.message}") from None
            raise reference_failure(stop, self._device.backend, "the reference") from None
