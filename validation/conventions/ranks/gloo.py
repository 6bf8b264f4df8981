"""Where gloo on a CPU differs from NCCL on GPUs."""

import ast
import re
import resource
import sys
from pathlib import Path
from typing import Any

import torch.distributed as dist
from torch import Tensor

from ...contract import Stop
from ...worker.shared.patching import wrap
from ...worker.shared.runtime import EmulatedRuntime, Runtime

_GPU_LIBRARIES = {
    "nvshmem": "it uses NVSHMEM",
    "symmetric_memory|symm_mem": "it uses symmetric memory",
    "cpp_extension|cuda_helpers|parallelkittens": "it builds a C++ extension",
}
# NCCL only counts the elements of these; gloo wants the parts concatenated, and refuses them stacked.
_BY_ELEMENT_COUNT = (
    "all_gather_into_tensor",
    "all_gather_single",
    "reduce_scatter_tensor",
    "reduce_scatter_single",
)
_LACKS = (
    r"gloo\S* does not support|not supported (?:by|with|for|in|on) (?:the )?gloo|Cannot use ReduceOp"
    r"|ProcessGroupGloo|Invalid scalar type|Unsupported dtype|NCCL"
)


def refuse_gpu_libraries(code: str) -> None:
    """By its imports, since an `except` could hide the failure and let a fallback be judged instead."""
    nodes = ast.walk(ast.parse(code))
    imports = "\n".join(ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    for pattern, reason in _GPU_LIBRARIES.items():
        if re.search(pattern, imports):
            raise Stop("needs_gpu", reason)


def limit_allocations(memory_gb: float) -> None:
    """The sandbox polls the whole group. This refuses a rank's oversized request before a page is touched."""
    inherited = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    limit = inherited + int(memory_gb * 2**30)
    if hard == resource.RLIM_INFINITY or limit < hard:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def act_like_nccl(runtime: Runtime) -> None:
    runtime.lacks = re.compile(f"(?i:{_LACKS})|{EmulatedRuntime.lacks.pattern}")
    wrap(dist, "get_backend", _claim_nccl)
    wrap(dist, "reduce", _reduce)
    for name in _BY_ELEMENT_COUNT:
        if hasattr(dist, name):
            wrap(dist, name, _on_flat_tensors)


def _claim_nccl(get_backend: Any, *arguments: Any, **options: Any) -> Any:
    """To the row, which may insist on it. torch asks too, and must have the truth."""
    asker = sys._getframe(2).f_globals["__name__"]
    return get_backend(*arguments, **options) if asker.startswith("torch.") else dist.Backend.NCCL


def _on_flat_tensors(collective: Any, *arguments: Any, **options: Any) -> Any:
    def flat(value: Any) -> Any:
        return value.detach().view(-1) if isinstance(value, Tensor) and value.is_contiguous() else value

    return collective(*map(flat, arguments), **{name: flat(value) for name, value in options.items()})


def _reduce(reduce: Any, tensor: Tensor, dst: int | None = None, *rest: Any, **options: Any) -> Any:
    """gloo leaves partial sums on the other ranks, whose tensors NCCL does not touch."""
    if dst is None:
        is_root = dist.get_rank(options.get("group")) == options.get("group_dst")
    else:
        is_root = dist.get_rank() == dst
    return reduce(tensor if is_root else tensor.clone(), dst, *rest, **options)
