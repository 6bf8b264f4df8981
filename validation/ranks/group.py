"""The supervisor's handle on one side's ranks, which share a sandbox, its limits and its loopback."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from ..contract import DecodeError, Job, Settings, Stop, from_json, to_json
from ..sandbox import Child, ChildFailure, Forkserver, Limits, Network
from ..sandbox.confine import LOOPBACK
from .problem import Backend, World

T = TypeVar("T")

_START_SECONDS = 300.0
_BUILD_SECONDS = 600.0  # on GPUs, a solution compiles as it loads or is first called
_RELAY_SECONDS = 30.0  # the leader keeps the time, since it can tell which rank is late
_FAILURES = {"timeout": "timeout", "died": "crash", "limit": "resource_limit", "error": "machine_fault"}
_ON_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}


@dataclass(frozen=True, slots=True)
class Venue:
    server: Forkserver
    world: World
    settings: Settings
    variables: Mapping[str, str]  # these select its GPUs


class Group:
    """After a Stop its ranks may be stuck in a collective, so only `start` can follow."""

    def __init__(self, venue: Venue, job: Job, exchange: int) -> None:
        self._venue, self._job, self._exchange = venue, job, exchange
        self._child: Child | None = None
        self._on_gpus = venue.world.backend is Backend.NCCL
        self._timeout = venue.settings.timeout
        self._building_calls = 0
        self.extra_seconds = 0.0
        self.means: tuple[str, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()

    def some(self, ranks: list[int], method: str, **arguments: Any) -> Any:
        call = {"method": method, "arguments": {name: to_json(value) for name, value in arguments.items()}}
        seconds = self._timeout + self.extra_seconds + (_BUILD_SECONDS if self._building_calls > 0 else 0)
        self._building_calls -= 1
        return self._ask("relay", seconds, ranks=ranks, call=call)

    def everyone(self, method: str, **arguments: Any) -> Any:
        return self.some(list(range(self._venue.world.size)), method, **arguments)

    def each(self, kind: type[T], method: str, **arguments: Any) -> list[T]:
        return self._decode(kind, self.everyone(method, **arguments), self._venue.world.size)

    def one(self, rank: int, kind: type[T], method: str, **arguments: Any) -> T:
        return self._decode(kind, self.some([rank], method, **arguments), 1)[0]

    def _start(self, role: str, code: str, files: Any) -> None:
        self._close()
        venue, memory_gb = self._venue, self._venue.settings.memory_gb
        self._child = venue.server.spawn(
            "validation.ranks.leader:Leader",
            Limits(memory_gb=memory_gb),
            arguments={"size": venue.world.size},
            environment={**venue.variables, **_ON_LOOPBACK},
            shared_fd=self._exchange,
            network=Network.LOOPBACK_AND_UNIX if self._on_gpus else Network.LOOPBACK,
        )
        self.means = self._child.means
        if LOOPBACK not in self.means:
            raise Stop(
                "unsupported", "ranks need a network namespace of their own, which this machine refuses"
            )
        arguments = {"world": to_json(venue.world), "code": code, "memory_gb": memory_gb}
        try:
            self._ask("start", _START_SECONDS, role=role, arguments=arguments | {"timeout": self._timeout})
        except Stop as stop:  # none of the row's code has run yet
            code = "unsupported" if stop.fact.code == "resource_limit" else "machine_fault"
            raise Stop(code, f"the ranks could not be started: {stop.fact.message}") from None
        self._building_calls = 2 if self._on_gpus else 0
        self.everyone("load", files=to_json(files))

    def _ask(self, method: str, seconds: float, **arguments: Any) -> Any:
        assert self._child
        try:
            return self._child.ask(method, timeout=seconds + _RELAY_SECONDS, seconds=seconds, **arguments)
        except ChildFailure as failure:
            raise Stop(_FAILURES[failure.kind], failure.message) from None

    def _decode(self, kind: type[T], results: Any, count: int) -> list[T]:
        try:
            if not isinstance(results, list) or len(results) != count:
                raise DecodeError("not one result for each rank")
            return [from_json(kind, result) for result in results]
        except DecodeError as error:
            raise Stop("tampering", f"it wrote to the harness's channel: {error}") from None

    def _close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None


class Solutions(Group):
    def start(self) -> None:
        job = self._job
        self._start("validation.ranks.solution:SolutionRank", job.kernel_code, (*job.files, *job.task_files))


class References(Group):
    def start(self) -> None:
        self._start(
            "validation.ranks.reference:ReferenceRank", self._job.reference_code, self._job.task_files
        )

    def some(self, ranks: list[int], method: str, **arguments: Any) -> Any:
        """Nothing that befalls the reference is held against a solution."""
        try:
            return super().some(ranks, method, **arguments)
        except Stop as stop:
            code, message = stop.fact.code, stop.fact.message
        if code == "resource_limit" or (code == "machine_fault" and "allocate memory" in message):
            limit = self._venue.settings.memory_gb
            raise Stop(
                "unsupported", f"the reference does not fit in {limit:g} GB or another limit: {message}"
            )
        codes = {"crash": "task_error", "timeout": "task_error" if self._on_gpus else "too_slow"}
        raise Stop(codes.get(code, code), f"the reference: {message}")
