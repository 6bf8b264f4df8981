"""TritonBench: the reference is a kernel followed by a test, and that test is run on the candidate too."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Self

from ...contract import Job, Stop
from ..base import CallingConvention

_DIVIDER = "#" * 146
_DIVIDER_LINE = re.compile(rf"^{_DIVIDER}#*[ \t\r]*$", re.MULTILINE)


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


class ScriptConvention(CallingConvention):
    launches_own_kernels = False
    reference_is_kernel = True
    declared_checks = ("script",)  # the test makes its own inputs, so no one can tell whose they are

    task = "validation.conventions.script.shared:ScriptTask"
    loader = "validation.conventions.script.candidate:load"
    reference_check = "validation.conventions.script.referee:check_reference"

    def baseline(self, job: Job) -> Job | None:
        if not _DIVIDER_LINE.search(job.reference_code):
            return super().baseline(job)
        code = Script.parse(job.reference_code).code
        return dataclasses.replace(job, kernel_code=code) if code else None

    def for_candidate(self, job: Job) -> Job:
        test = _DIVIDER + Script.parse(job.reference_code).test
        return dataclasses.replace(super().for_candidate(job), reference_code=test)


CONVENTION = ScriptConvention()
