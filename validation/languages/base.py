"""What a kernel language states about itself."""

import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class KernelLanguage:
    title: str  # as people write it
    recognises: Callable[[str], object] = lambda code: False  # from a kernel's text
    suffix: str = ".py"  # of a file that holds the kernel alone
    is_for_amd: bool = False  # even where its C++ reads as CUDA
    has_own_launcher: bool = False  # which cannot be emulated, and whose launches may not be seen

    @property
    def is_cpp(self) -> bool:
        return self.suffix != ".py"


def compiled_by_itself(title: str, decorator: str) -> KernelLanguage:
    """A language in Python with a compiler of its own, known by the decorator of its kernels."""
    pattern = re.compile(rf"@(?:{decorator})\b")

    def recognises(code: str) -> bool:
        starts = (match.start() for match in pattern.finditer(code))
        return any(not code[code.rfind("\n", 0, start) + 1 : start].strip() for start in starts)

    return KernelLanguage(title, recognises, has_own_launcher=True)
