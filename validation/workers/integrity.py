"""Notices when a row's code replaces a timer, a comparison or a part of the harness."""

import inspect
import sys
import time
from collections.abc import Iterator
from typing import Any

import torch

from validation.findings import Stop

_WATCHED: tuple[tuple[Any, str], ...] = (
    (time, "time time_ns perf_counter perf_counter_ns monotonic monotonic_ns process_time"),
    (torch, "allclose isclose equal empty_like"),
    (torch.testing, "assert_close"),
    (torch.Tensor, "allclose isclose equal clone copy_ sum detach"),
    (torch.cuda, "Event synchronize set_stream default_stream _sleep"),
    (torch.cuda.Event, "record elapsed_time synchronize"),
    (torch._C, "_cuda_synchronize _cuda_sleep"),
)


class Integrity:
    def __init__(self) -> None:
        watched = [(owner, name) for owner, names in _WATCHED for name in names.split()]
        if benchmarks := sys.modules.get("triton.testing"):
            watched.append((benchmarks, "do_bench"))
        self._originals = [
            (owner, vars(owner), name, vars(owner).get(name)) for owner, name in (*watched, *_harness())
        ]
        functions = {value for *_, value in self._originals if inspect.isfunction(value)}
        self._bodies = [(function, function.__code__) for function in functions]

    def check(self) -> None:
        for owner, members, name, value in self._originals:
            if members.get(name) is not value:
                raise Stop("tampering", f"it replaced {owner.__name__}.{name}")
        for function, code in self._bodies:
            if function.__code__ is not code:
                raise Stop("tampering", f"it rewrote {function.__module__}.{function.__qualname__}")


def _harness() -> Iterator[tuple[Any, str]]:
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == "validation":
            for name, value in vars(module).items():
                if not name.startswith("__"):
                    yield module, name
                if inspect.isclass(value) and value.__module__ == module_name:
                    yield from ((value, member) for member, item in vars(value).items() if callable(item))
