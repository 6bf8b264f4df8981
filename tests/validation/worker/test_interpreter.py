"""What differs between Triton's versions and vendors, through the judge."""

import pytest

from tests.validation.judging import PATIENCE, codes, job
from validation.contract import Device, Settings, Status
from validation.service import Service

pytestmark = pytest.mark.slow

pytest.importorskip("triton")

ROW = """
import torch, triton, triton.language as tl

@triton.jit
def swish(x, y, n, BLOCK: tl.constexpr):
    for start in range(0, n, BLOCK):
        offsets = start + tl.arange(0, BLOCK)
        values = tl.load(x + offsets, mask=offsets < n)
        tl.store(y + offsets, values * tl.sigmoid(values), mask=offsets < n)

class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = torch.empty_like(x)
        {launch}
        return y
"""


def row(options="", launch="swish[1,](x, y, x.numel(), BLOCK=1024, {})"):
    return job("swish_plain", kernel_code=ROW.format(launch=launch.format(options)))


@pytest.fixture(scope="module")
def service():
    with Service(Settings(Device.CPU, timeout=PATIENCE), print) as started:
        yield started


@pytest.mark.parametrize(
    "kernel",
    [
        pytest.param(row(), id="a loop up to an argument"),
        pytest.param(row(launch="swish.run(x, y, x.numel(), BLOCK=1024, grid=(1,), warmup=False)"), id="run"),
        pytest.param(row("waves_per_eu=2, kpack=2"), id="AMD's options"),
    ],
)
def test_it_is_interpreted(service, kernel):
    verdict = service.submit(kernel).result()
    assert verdict.status() is Status.EMULATED, verdict.findings


@pytest.mark.parametrize(
    ("options", "arch"),
    [("waves_per_eu=2", "sm_90"), ("matrix_instr_nonkdim=16", "sm_90"), ("maxnreg=64", "gfx942")],
)
def test_the_other_vendors_launch_options_are_not_the_kernels_fault(service, options, arch):
    (fact,) = service.submit(row(options), arch).result().findings
    if "ld.lld" in fact.message:
        pytest.skip(fact.message)
    assert fact.code == "unsupported"
    assert "another vendor's" in fact.message


def test_a_misspelt_option_is_not_excused(service):
    verdict = service.submit(row("num_wraps=4"), "sm_90").result()
    assert codes(verdict) == {"needs_gpu"}
    assert "runtime_error" in verdict.findings[0].message
