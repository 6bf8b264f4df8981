"""What can be told about a job's calling convention without running anything."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Self

from .contract import Convention, Job, Language, Stop

_DIVIDER = "#" * 146
_DIVIDER_LINE = re.compile(rf"^{_DIVIDER}#*[ \t\r]*$", re.MULTILINE)


def is_extension(job: Job) -> bool:
    """Whether the kernel is one C++ file, which can be built before any of the row's code has run."""
    is_grid = job.convention in (Convention.GRID, Convention.GRID_BACKWARD)
    return job.convention is Convention.EXTENSION or (is_grid and job.language is not Language.TRITON)


@dataclass(frozen=True, slots=True)
class Script:
    """A TritonBench file."""

    code: str
    test: str

    @classmethod
    def parse(cls, text: str) -> Self:
        *code, test = _DIVIDER_LINE.split(text)
        if not code:
            raise Stop("task_error", f"the reference has no line of {len(_DIVIDER)} # before a test")
        return cls("".join(code), test)


def baseline_code(job: Job) -> str | None:
    """The kernel that this one is timed against, if it is not timed against PyTorch."""
    if job.convention is Convention.SCRIPT and _DIVIDER_LINE.search(job.reference_code):
        return Script.parse(job.reference_code).code
    return job.baseline_code


def without_rivals(job: Job) -> Job:
    """The job as its kernel's process gets it: with no other kernel to pass off as its own."""
    reference = job.reference_code
    if job.convention is Convention.SCRIPT:
        reference = _DIVIDER + Script.parse(reference).test
    return dataclasses.replace(job, reference_code=reference, baseline_code=None)
