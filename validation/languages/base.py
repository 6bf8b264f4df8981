"""What a kernel language states about itself."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class KernelLanguage:
    title: str  # as people write it
    recognises: Callable[[str], object] = lambda code: False  # from a kernel's text
    suffix: str = ".py"  # of a file that holds the kernel alone
    is_for_amd: bool = False  # even where its C++ reads as CUDA

    @property
    def is_cpp(self) -> bool:
        return self.suffix != ".py"
