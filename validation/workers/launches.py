"""Counts the launches of a candidate's own kernels, and can suppress them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import symbols

_PYTHON_FUNCTION = re.compile(r"\bdef\s+(\w+)")
_GLOBAL_FUNCTION = re.compile(r"__global__[^;{]*?\b(?!__launch_bounds__)(\w+)\s*\((?!\s*\d)")
_PLAIN_STREAM = re.compile(
    r"StreamCreate\s*\(|StreamDefault|PerThread|per-thread|cuda\.Stream\(non_blocking=False"
)


@dataclass(slots=True)
class Counters:
    """Triton's launches. Each C++ library exports a struct with the same fields."""

    launches: int = 0
    failed_launches: int = 0
    last_error: int = 0
    suppress: int = 0


class Launches:
    def __init__(self, sources: Iterable[str]) -> None:
        source = "\n".join(sources)
        self.triton = Counters()
        self.functions = set(_PYTHON_FUNCTION.findall(source))
        self.kernel_names = set(_GLOBAL_FUNCTION.findall(source))
        # Such streams wait for the default stream, and it for them, without being told to.
        self.may_join_implicitly = bool(_PLAIN_STREAM.search(source))
        self._counters: list[Any] = [self.triton]
        self._libraries: dict[str, bytes] = {}

    def add_library(self, path: str, counters: Any) -> None:
        if path not in self._libraries:
            self._libraries[path] = Path(path).read_bytes()
            counters.suppress = self.triton.suppress
            self._counters.append(counters)

    def reset(self, *, suppress: bool = False) -> None:
        for counters in self._counters:
            counters.launches = counters.failed_launches = 0
            counters.suppress = int(suppress)

    @property
    def count(self) -> int:
        return int(sum(counters.launches - counters.failed_launches for counters in self._counters))

    @property
    def refusal(self) -> str | None:
        errors = [counters.last_error for counters in self._counters if counters.failed_launches]
        return f"launch refused by the runtime with error {errors[0]}" if errors else None

    def is_own(self, traced_name: str) -> bool:
        """Whether a kernel in a trace is defined in the entry's source or compiled into its library."""
        name = symbols.qualified_name(traced_name)
        if len(name) == 1 and name[0] in self.kernel_names:
            return True
        return any(symbols.is_defined_in(library, name) for library in self._libraries.values())
