"""Routes a candidate's C++ builds to the supervisor, which batches and caches them."""

from collections.abc import Callable
from typing import Any

from torch.utils import cpp_extension

from ..compiling import loading, sources
from ..compiling.request import Build, BuildRequest
from ..contract import Stop, from_json, to_json
from ..sandbox.serve import Link
from .launches import Launches
from .runtime import Runtime


class CompilationError(RuntimeError):
    """A RuntimeError, as torch raises, so that a row's own fallback works as it would."""


class Extensions:
    def __init__(self, link: Link, runtime: Runtime, launches: Launches) -> None:
        self._link, self._runtime, self._launches = link, runtime, launches
        for name, request in (("load_inline", sources.for_load_inline), ("load", sources.for_load)):
            setattr(cpp_extension, name, self._loader(request))

    def load(self, request: BuildRequest) -> Any:
        if self._runtime.emulation:
            self._runtime.emulation.refused = "it builds a C++ extension"
            raise Stop("needs_gpu", self._runtime.emulation.refused)
        build = from_json(Build, self._link.notify("build", request=to_json(request))["build"])
        if build.library is None:
            raise CompilationError(build.error)
        module, counters = loading.load(build)
        self._launches.add_library(build.library, counters)
        return module

    def _loader(self, request: Callable[..., BuildRequest]) -> Callable[..., Any]:
        return lambda *arguments, **options: self.load(request(*arguments, **options))
