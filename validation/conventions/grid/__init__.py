"""robust-kbench: `forward`, in C++ or Triton, is called on every case of a configuration grid."""

from ...compiling.request import BuildRequest
from ...contract import Job, Language
from ..base import CallingConvention
from ..extension import extension_request


class GridConvention(CallingConvention):
    task = "validation.conventions.grid.shared:GridTask"
    loader = "validation.conventions.grid.candidate:load"

    def extension(self, job: Job) -> BuildRequest | None:
        return None if job.language is Language.TRITON else extension_request(job)


CONVENTION = GridConvention()
