"""The table of formats."""

from release.sources.formats.ai_cuda_engineer import AI_CUDA_ENGINEER
from release.sources.formats.amd import AMD
from release.sources.formats.chat import ALPACA, CHAT
from release.sources.formats.generic import GENERIC
from release.sources.formats.kernelbench_pairs import KERNELBENCH_PAIRS
from release.sources.formats.kernelbook import KERNELBOOK
from release.sources.formats.parallel_kernelbench import PARALLEL_KERNELBENCH
from release.sources.formats.robust_kbench import ROBUST_KBENCH
from release.sources.formats.tasks import KERNELBENCH, OPS_6K
from release.sources.formats.tritonbench import PREDICTIONS, TRITONBENCH
from release.sources.formats.verl import VERL
from release.sources.rocm.format import ROCM_QA

FORMATS = {
    format.name: format
    for format in (  # the first whose required fields a row has is the file's format
        KERNELBENCH_PAIRS,
        AI_CUDA_ENGINEER,
        AMD,
        ROCM_QA,
        KERNELBOOK,
        TRITONBENCH,
        ROBUST_KBENCH,
        PARALLEL_KERNELBENCH,
        PREDICTIONS,
        VERL,
        OPS_6K,
        KERNELBENCH,
        CHAT,
        ALPACA,
        GENERIC,
    )
}
