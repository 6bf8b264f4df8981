"""Notices when a row's code replaces a timer, a comparison or a part of the harness."""

import inspect
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

import torch

from ...contract import Stop

_Snapshot = list[tuple[Any, Mapping[str, Any], str, Any]]
_WATCHED: tuple[tuple[Any, str], ...] = (
    (time, "time time_ns perf_counter perf_counter_ns monotonic monotonic_ns process_time"),
    (torch, "allclose isclose equal empty_like"),
    (torch.testing, "assert_close"),
    (torch.Tensor, "allclose isclose equal clone copy_ sum detach"),
    (torch.cuda, "Event synchronize set_stream default_stream _sleep"),
    (torch.cuda.Event, "record elapsed_time synchronize"),
    (torch._C, "_cuda_synchronize _cuda_sleep"),
)
_KERNEL_MODULES = ("row_candidate", "row_solution")
_LAYERS = [kind for kind in vars(torch.nn).values() if inspect.isclass(kind)]
_TORCH_NAMES: dict[Any, set[str]] = {
    owner: set(dir(owner)) for owner in (torch, torch.nn.functional, torch.Tensor, *_LAYERS)
}


class Integrity:
    def __init__(self) -> None:
        watched = [(owner, name) for owner, names in _WATCHED for name in names.split()]
        if benchmarks := sys.modules.get("triton.testing"):
            watched.append((benchmarks, "do_bench"))
        self._instruments = _snapshot(watched)
        self._originals = self._instruments + _snapshot(_harness())
        self._glimpsed: str | None = None
        functions = {value for *_, value in self._originals if inspect.isfunction(value)}
        self._bodies = [(function, function.__code__) for function in functions]

    def glance(self) -> None:
        """For the middle of a call, since a patch may be undone before the call returns."""
        self._glimpsed = self._glimpsed or _replaced(self._instruments)

    def check(self) -> None:
        if name := self._glimpsed or _replaced(self._originals):
            raise Stop("tampering", f"it replaced {name}")
        for function, code in self._bodies:
            if function.__code__ is not code:
                raise Stop("tampering", f"it rewrote {function.__module__}.{function.__qualname__}")


def check_torch() -> None:
    """Where reference and candidate share a process, as in most evaluators, this changes the reference."""
    for owner, names in _TORCH_NAMES.items():
        for name, value in vars(owner).items():
            is_own = type(value) is FunctionType and value.__globals__.get("__name__") in _KERNEL_MODULES
            if is_own and name in names:  # a new name harms no one
                raise Stop("tampering", f"it replaced {owner.__name__}.{name} with a function of its own")


def _snapshot(attributes: Iterable[tuple[Any, str]]) -> _Snapshot:
    return [(owner, vars(owner), name, vars(owner).get(name)) for owner, name in attributes]


def _replaced(snapshot: _Snapshot) -> str | None:
    for owner, members, name, value in snapshot:
        if members.get(name) is not value:
            return f"{owner.__name__}.{name}"
    return None


def _harness() -> Iterator[tuple[Any, str]]:
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == "validation":
            for name, value in vars(module).items():
                if not name.startswith("__"):
                    yield module, name
                if inspect.isclass(value) and value.__module__ == module_name:
                    yield from ((value, member) for member, item in vars(value).items() if callable(item))
