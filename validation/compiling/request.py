"""What the judge asks the compilers for, and what it gets back."""

from dataclasses import dataclass

from validation.job import SourceFile
from validation.verdict import KernelResources


@dataclass(frozen=True, slots=True)
class BuildRequest:
    """One extension. Files ending in .cu, .hip, .cpp, .cc or .c are compiled; the rest may be included."""

    files: tuple[SourceFile, ...]
    module: str = "kernel"  # TORCH_EXTENSION_NAME in an ordinary build
    host_flags: tuple[str, ...] = ()
    device_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Build:
    """A library to import `module` from, or the error that an ordinary build of the request alone gave."""

    library: str | None = None
    module: str | None = None
    error: str | None = None
    batch: str | None = None
    ported: bool = False
    resources: tuple[KernelResources, ...] = ()
