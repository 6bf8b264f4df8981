import pytest

from tests.validation.judging import codes, has_gpu, job, judge
from validation.contract import Device
from validation.supervisor.candidate import CandidateHandle

TASK = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        for step in range(40):
            x = x + step % 2
        return x

def get_inputs():
    return [torch.randn(64, 256)]
"""
# Its table is made by a kernel, once, so a model that has only compiled must not be used again.
A_KERNEL_FOR_EACH_LAYER = """
import torch, triton, triton.language as tl

@triton.jit
def count(table):
    tl.store(table + tl.arange(0, 64), tl.arange(0, 64) % 2)

@triton.jit
def add(x, table, out, SIZE: tl.constexpr, STEP: tl.constexpr):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(out + at, tl.load(x + at, at < SIZE) + tl.load(table + STEP), at < SIZE)

class ModelNew(torch.nn.Module):
    table = None

    def forward(self, x):
        if self.table is None:
            self.table = torch.zeros(64, dtype=torch.int32, device=x.device)
            count[(1,)](self.table)
        for step in range(40):
            out = torch.empty_like(x)
            add[(triton.cdiv(x.numel(), 1024),)](x, self.table, out, x.numel(), step)
            x = out
        return x
"""


@pytest.mark.gpu
def test_compiling_ahead_leaves_the_coverage_of_many_kernels_whole(monkeypatch):
    if not has_gpu():
        pytest.skip("torch finds no GPU here")
    candidates, compile_ahead = [], CandidateHandle.compile_ahead
    monkeypatch.setattr(
        CandidateHandle, "compile_ahead", lambda self: candidates.append(self) or compile_ahead(self)
    )
    deep = job("asserts_is_cuda", reference_code=TASK, kernel_code=A_KERNEL_FOR_EACH_LAYER)
    (verdict,) = judge([deep], Device.GPU).values()
    assert [each.passed for each in verdict.coverage] == [True] * 4, codes(verdict)
    assert len(candidates) == 4 and candidates[0].compiles < 2 * 40
