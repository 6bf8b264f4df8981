"""The table of formats."""

from release.sources.formats.ai_cuda_engineer import AI_CUDA_ENGINEER
from release.sources.formats.amd import AMD
from release.sources.formats.kernelbench_pairs import KERNELBENCH_PAIRS

FORMATS = {
    format.name: format
    for format in (  # the first whose required fields a row has is the file's format
        KERNELBENCH_PAIRS,
        AI_CUDA_ENGINEER,
        AMD,
    )
}
