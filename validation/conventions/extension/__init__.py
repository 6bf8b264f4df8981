"""AMD's HIP data and the AI CUDA Engineer: one C++ file that exports `forward`."""

from ...compiling.request import BuildRequest
from ...compiling.sources import for_extension
from ...contract import Job, Language
from ...languages import LANGUAGES
from ..base import CallingConvention


class ExtensionConvention(CallingConvention):
    can_shrink = True
    loader = "validation.conventions.extension.candidate:load"

    def extension(self, job: Job) -> BuildRequest:
        return extension_request(job)


def extension_request(job: Job) -> BuildRequest:
    language = LANGUAGES[job.language if LANGUAGES[job.language].is_cpp else Language.CUDA]
    return for_extension(job.kernel_code, job.files, language.suffix)


CONVENTION = ExtensionConvention()
