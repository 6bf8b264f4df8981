"""Python in which no language recognises a kernel."""

import re

from ..contract import Job, Language
from .base import KernelLanguage

_KERNEL_WORDS = re.compile(r"triton|cpp_extension|cupy|numba|pycuda|tilelang|helion|cutlass|ctypes|nvrtc")

LANGUAGE = KernelLanguage("PyTorch")


def surely_has_no_kernel(job: Job) -> bool:
    return job.language is Language.PYTORCH and not job.files and not _KERNEL_WORDS.search(job.kernel_code)
