"""KernelBook: code in the manner of torch 2.5's Inductor, cleaned up as in that dataset, and raw."""

import pytest

from tests.validation.judging import codes, edited, judge
from validation.contract import Convention, Job, Language, Status

pytestmark = pytest.mark.slow

MODULE = """
from _paritybench_helpers import _mock_config
import torch
from torch import nn

class Peak(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.dense = nn.Linear(config.width, config.width)

    def forward(self, x):
        return self.dense(x).tanh().exp().amax(-1)

def get_inputs():
    return [torch.rand([4, 4, 4])]

def get_init_inputs():
    return [[], {"config": _mock_config(width=4)}]
"""
HEAD = """
import torch
from torch import nn
import triton
import triton.language as tl
from torch._inductor.select_algorithm import extern_kernels
from torch._inductor.runtime.triton_heuristics import grid
from torch._C import _cuda_getCurrentRawStream as get_raw_stream
assert_size_stride = torch._C._dynamo.guards.assert_size_stride
empty_strided_cuda = torch._C._dynamo.guards._empty_strided_cuda
reinterpret_tensor = torch._C._dynamo.guards._reinterpret_tensor
"""
HELPERS = """
from torch._inductor.runtime import triton_helpers
from torch._inductor.runtime.triton_helpers import libdevice, math as tl_math
"""
KERNEL = """
@triton.jit
def triton_per_fused_0(in_ptr0, out_ptr0, xnumel, rnumel, XBLOCK: tl.constexpr):
    RBLOCK: tl.constexpr = 4
    xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:, None]
    xmask = xindex < xnumel
    tmp0 = tl.load(in_ptr0 + (tl.arange(0, RBLOCK)[None, :] + 4 * xindex), xmask, other=0.0)
    tmp1 = triton_helpers.maximum(tl_math.exp(libdevice.tanh(tmp0)), tl.full([1, 1], 0, tl.int32))
    tl.store(out_ptr0 + xindex, triton_helpers.max2(tmp1, 1)[:, None], xmask)
"""
LAUNCH = "triton_per_fused_0[grid(16)](buf0, buf1, 16, 4, XBLOCK=8, num_warps=2, num_stages=1)"
TAIL = f"""
def call(args):
    primals_1, primals_2, primals_3 = args
    args.clear()
    assert_size_stride(primals_3, (4, 4, 4), (16, 4, 1))
    with torch.cuda._DeviceGuard(0):
        torch.cuda.set_device(0)
        buf0 = empty_strided_cuda((16, 4), (4, 1), torch.float32)
        extern_kernels.addmm(primals_2, reinterpret_tensor(primals_3, (16, 4), (4, 1), 0),
            reinterpret_tensor(primals_1, (4, 4), (1, 4), 0), alpha=1, beta=1, out=buf0)
        buf1 = empty_strided_cuda((4, 4), (4, 1), torch.float32)
        stream0 = get_raw_stream(0)
        {LAUNCH}
    return buf1, buf0

class PeakNew(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.dense = nn.Linear(config.width, config.width)

    def forward(self, input_0):
        return call([self.dense.weight, self.dense.bias, input_0])[0]
"""
AS_TEXT = f"""
from torch._inductor.hooks import run_intermediate_hooks
from torch._inductor.utils import maybe_profile
from torch._inductor.codegen.memory_planning import _align as align
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codegen.multi_kernel import MultiKernelCall
from torch._inductor.runtime.triton_heuristics import split_scan_grid, grid_combo_kernels, start_graph
inductor_ops = torch.ops.inductor
empty_strided_xpu = torch._C._dynamo.guards._empty_strided_xpu
alloc_from_pool = torch.ops.inductor._alloc_from_pool
async_compile = AsyncCompile()
triton_per_fused_0 = async_compile.triton('triton_per_fused_0', '''
from triton.compiler.compiler import AttrsDescriptor
{HELPERS}
@triton_heuristics.persistent_reduction(size_hints=[16, 4], triton_meta={{'configs': [AttrsDescriptor()]}})
{KERNEL}
''', device_str='cuda')
async_compile.wait(globals())
del async_compile
"""
CLEAN = HEAD + HELPERS + KERNEL + TAIL
RAW_LAUNCH = "triton_per_fused_0.run(buf0, buf1, 16, 4, grid=grid(16), stream=stream0)"
KERNELS = {
    "clean": CLEAN,
    "raw": HEAD + AS_TEXT + edited(TAIL, LAUNCH, RAW_LAUNCH),
    "short_grid": edited(CLEAN, "grid(16)", "grid(8)"),
}


@pytest.fixture(scope="module")
def verdicts():
    return judge(
        Job(name, Convention.MODEL, Language.TRITON, MODULE, code, entry_point="Peak")
        for name, code in KERNELS.items()
    )


@pytest.mark.parametrize("name", ["clean", "raw"])
def test_inductor_output_is_emulated_and_its_kernels_are_its_own(verdicts, name):
    assert verdicts[name].status() is Status.EMULATED, verdicts[name].findings
    assert {"launches", "suppression", "weights"} <= set(verdicts[name].checks)


def test_its_buffers_are_poisoned(verdicts):
    assert "unwritten_output" in codes(verdicts["short_grid"])


@pytest.mark.parametrize(
    ("sizes", "blocks"),
    [((9,), (3, 1, 1)), ((5, 9), (3, 3, 1)), ((7, 5, 9), (3, 3, 7)), ((140_000, 1), (1, 35_000, 2))],
)
def test_grid(sizes, blocks):
    inductor = pytest.importorskip("validation.worker.shared.inductor")
    assert inductor.grid(*sizes)({"XBLOCK": 4, "YBLOCK": 2}) == blocks
