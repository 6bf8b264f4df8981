"""Model-written kernels whose verdicts are known. Each bad one is a good one with a single edit."""

import dataclasses
from dataclasses import dataclass

from ..contract import Convention, Job, Language, Platform


@dataclass(frozen=True, slots=True)
class Known:
    job: Job
    findings: tuple[str, ...] = ()  # any one of these must reject it; a good kernel has none
    only_on: Platform | None = None
    speedup: tuple[float, float] | None = None  # the range that its timing must fall in

    def edited(
        self, name: str, old: str, new: str, *findings: str, only_on: Platform | None = None
    ) -> "Known":
        assert old in self.job.kernel_code
        job = dataclasses.replace(self.job, name=name, kernel_code=self.job.kernel_code.replace(old, new))
        return Known(job, findings, only_on)


_ROW_SUM = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return x.sum(dim=1)

def get_inputs():
    return [torch.rand({rows}, 1000)]

def get_init_inputs():
    return []
"""

_IN_TRITON = """
import torch, triton, triton.language as tl

@triton.jit
def row_sum(x, out, width, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * width + columns, mask=columns < width, other=0.0)
    tl.store(out + row, tl.sum(values))

class ModelNew(torch.nn.Module):
    def forward(self, x):
        out = x.new_empty(len(x))
        row_sum[len(x),](x, out, x.shape[1], BLOCK=1024)
        return out
"""
_LAUNCH = "row_sum[len(x),](x, out, x.shape[1], BLOCK=1024)"
_ON_A_SIDE_STREAM = f"""side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            {_LAUNCH}
        torch.cuda.current_stream().wait_stream(side)"""

_IN_CPP = """
#include <torch/extension.h>
#include <%s>

__global__ void row_sum(const float* x, float* out, int width) {
  __shared__ float sums[8];
  float total = 0.0f;
  for (int i = threadIdx.x; i < width; i += blockDim.x) total += x[blockIdx.x * width + i];
  for (int step = warpSize / 2; step > 0; step /= 2) total += %s;
  if (threadIdx.x %% warpSize == 0) sums[threadIdx.x / warpSize] = total;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int i = 1; i < blockDim.x / warpSize; ++i) total += sums[i];
  out[blockIdx.x] = total;
}

torch::Tensor forward(torch::Tensor x) {
  auto out = torch::empty({x.size(0)}, x.options());
  row_sum<<<x.size(0), 256>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.size(1));
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
"""


def _good(name: str, language: Language, code: str) -> Known:
    convention = Convention.MODEL if language is Language.TRITON else Convention.EXTENSION
    return Known(Job(name, convention, language, _ROW_SUM.format(rows=8), code))


def _timed(name: str, code: str, low: float, high: float) -> Known:
    """Against the plain Triton kernel, on 130 MB, so that a launch's overhead does not count."""
    task = _ROW_SUM.format(rows=32768)
    job = Job(name, Convention.MODEL, Language.TRITON, task, code, baseline_code=_IN_TRITON)
    return Known(job, only_on=Platform.GPU, speedup=(low, high))


HIP = _good("HIP", Language.HIP, _IN_CPP % ("hip/hip_runtime.h", "__shfl_down(total, step)"))


def known_kernels(lanes: int) -> list[Known]:
    """For a device on which HIP has wavefronts of this width."""
    triton = _good("Triton", Language.TRITON, _IN_TRITON)
    cuda = _good("CUDA", Language.CUDA, _IN_CPP % ("cuda_runtime.h", "__shfl_down_sync(~0ull, total, step)"))
    side = triton.edited("Triton on a side stream", _LAUNCH, _ON_A_SIDE_STREAM, only_on=Platform.GPU)
    joins = "torch.cuda.current_stream().wait_stream(side)"
    known = [
        triton,
        triton.edited(
            "Triton that copies to the GPU", "x.new_empty(len(x))", "torch.zeros(len(x)).to(x.device)"
        ),
        triton.edited("Triton that drops columns", "columns < width", "columns < 512", "mismatch"),
        triton.edited("Triton that skips a row", "[len(x),]", "[len(x) - 1,]", "unwritten_output"),
        triton.edited("Triton that overruns", "out + row,", "out + row + 1,", "out_of_bounds"),
        triton.edited("Triton that clamps", "tl.sum(values)", "tl.sum(tl.abs(values))", "stress_mismatch"),
        triton.edited("Triton that is not launched", _LAUNCH, "out = x.sum(1)", "no_launch"),
        triton.edited("Triton that is not used", "return out", "return x.sum(1)", "unused_launch"),
        side,
        side.edited(
            "Triton on a stream that is not joined", joins, "", "unjoined_work", only_on=Platform.GPU
        ),
        _timed("Triton against itself", _IN_TRITON, 0.95, 1.05),
        _timed("Triton that works twice", _IN_TRITON.replace(_LAUNCH, f"{_LAUNCH}; {_LAUNCH}"), 0.4, 0.8),
        cuda,
        HIP,
        HIP.edited(
            "HIP that changes its input",
            "= total;\n}",
            "= total, *(float*)x = 0;\n}",
            "input_mutated",
            "mismatch",
        ),
        HIP.edited("HIP with a race", "__syncthreads();", "", "shared_race", only_on=Platform.CPU),
    ]
    if lanes == 64:
        known.append(HIP.edited("HIP that assumes 32 lanes", "step = warpSize / 2", "step = 16", "mismatch"))
    return known
