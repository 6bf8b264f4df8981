"""SOL-ExecBench, flashinfer-bench and GPU MODE: a function, in Python or C++, takes the task's inputs."""

import re

from ...compiling.request import BuildRequest
from ...contract import Job
from ..base import CallingConvention
from ..extension import extension_request

_PYTHON = re.compile(r"^(?:import [\w.]+|from [\w.]+ import |def \w+\()", re.MULTILINE)


class FunctionConvention(CallingConvention):
    defines_model = True

    task = "validation.conventions.function.shared:FunctionTask"
    loader = "validation.conventions.function.candidate:load"

    def extension(self, job: Job) -> BuildRequest | None:
        has_bindings = not is_python(job) and "PYBIND11_MODULE" in job.kernel_source
        return extension_request(job) if has_bindings else None


def is_python(job: Job) -> bool:
    """Its language does not tell, since Python can build C++."""
    return _PYTHON.search(job.kernel_code) is not None


CONVENTION = FunctionConvention()
