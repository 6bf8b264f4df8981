"""Which environment variables reach a child. The rest are dropped, so that no token is ever in its memory."""

import fnmatch
import os
import re

from ..contract import SetupError

PASSED = "KERNEL_RELEASE_PASS_ENV"  # the user's own list
PRIVATE_VARIABLES = ("HF_HOME", "HF_TOKEN_PATH")  # they say where a token is kept
# ROCm's torch prefers HIP_VISIBLE_DEVICES to the other, and its runtime can take an empty one for unset.
NO_GPUS = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}

_PATHS = (
    "PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CUDA_HOME", "ROCM_PATH", "ROCM_HOME", "HIP_PATH",
    "HIP_CLANG_PATH", "HIP_DEVICE_LIB_PATH", "TRITON_HIP_LLD_PATH", "TRITON_LIBHIP_PATH",
    "MIOPEN_SYSTEM_DB_PATH", "ROCBLAS_TENSILE_LIBPATH", "HIPBLASLT_TENSILE_LIBPATH",
)  # fmt: skip
_SETTINGS = (
    "HOME", "PYTHONPATH", "PYTHONUSERBASE", "CC", "CXX", "CUDA_PATH", "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER", "TRITON_PTXAS_PATH", "TRITON_LIBCUDA_PATH", "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES", "OPENBLAS_CORETYPE", "MIOPEN_*", "HSA_*", "NCCL_*", "RCCL_*",
)  # fmt: skip
# Ranks have only a loopback, and whether Triton interprets is the backend's choice.
_NEVER = re.compile(r"NCCL_(?:SOCKET|IB|NET|OOB|COMM_ID)(?:_|$)|TRITON_INTERPRET$")
_SECRET = re.compile(r"(?i)(?:^|_)(?:TOKEN|SECRET|PASSW(?:OR)?D|(?:API)?KEY|CREDENTIAL)S?(?:_|$)")
_FIXED = {
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
    # LLVM's OpenMP, as in conda's torch, would register each fork by a process id that all sandboxes share.
    "KMP_INIT_AT_FORK": "FALSE",
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # a parent that has initialised CUDA cannot be forked
    "TRITON_F32_DEFAULT": "ieee",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


def inherited() -> dict[str, str]:
    """The warm parent's environment. Raises SetupError if the user's list is wrong."""
    patterns = (*_PATHS, *_SETTINGS, *_passed())
    names = {name for pattern in patterns for name in fnmatch.filter(os.environ, pattern)}
    names = {name for name in names if not _NEVER.match(name) and not _SECRET.search(name)}
    names |= os.environ.keys() & {PASSED, *PRIVATE_VARIABLES}
    return {name: os.environ[name] for name in sorted(names)} | _FIXED


def named_paths() -> list[str]:
    """Where the variables point that are listed by their whole name, and so may be meant to be read."""
    return [path for name in (*_PATHS, *_passed()) for path in os.environ.get(name, "").split(os.pathsep)]


def _passed() -> list[str]:
    patterns = os.environ.get(PASSED, "").replace(",", " ").split()
    for pattern in patterns:
        if not re.fullmatch(r"[A-Za-z_]\w*\*?", pattern, re.ASCII):
            raise SetupError(
                f"{PASSED}: expected names such as OMP_PROC_BIND or UCX_*, found {pattern!r:.60}"
            )
        if _SECRET.search(pattern):
            raise SetupError(f"{PASSED}: {pattern} looks like a secret, which a row could put in its verdict")
        if _NEVER.match(pattern) or pattern in _FIXED:
            raise SetupError(f"{PASSED}: {pattern} cannot be passed, because the judge decides it")
    return patterns
