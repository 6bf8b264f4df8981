import dataclasses

import pytest

from tests import corpus
from validation.contract import Settings
from validation.targets.rehearsal import rehearse

JOBS = {sample.name: sample.job for sample in corpus.load()}
ROW = """
import torch, triton, triton.language as tl

{decorator}
@triton.jit
def fill(out, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)
    {statement}

class ModelNew(torch.nn.Module):
    def forward(self, x):
        y = torch.zeros_like(x)
        {body}
        return y
"""


def row(body="fill[(1,)](y, 64)", statement="tl.store(out + at, 1.0)", decorator=""):
    code = ROW.format(body=body, statement=statement, decorator=decorator)
    return dataclasses.replace(JOBS["autotuned"], kernel_code=code)


def codes(rehearsal):
    return [fact.code for fact in rehearsal.findings]


@pytest.mark.parametrize("arch", ["gfx942", "gfx950", "sm_90"])
def test_a_matmul_has_registers_and_shared_memory(server, arch):
    rehearsal = rehearse(JOBS["tiled_matmul"], arch, server)
    (kernel,) = rehearsal.resources
    assert (rehearsal.findings, kernel.kernel, kernel.spill_bytes) == ((), "matmul_kernel", 0)
    assert 16 < kernel.registers <= 512
    assert kernel.shared_bytes >= 1024


@pytest.mark.parametrize(("arch", "size"), [("gfx942", "1 << 17"), ("sm_90", "1 << 14, maxnreg=24")])
def test_spills_are_counted(server, arch, size):
    centred = "v = tl.load(out + at); tl.store(out + at, v - tl.sum(v))"
    (kernel,) = rehearse(row(f"fill[(1,)](y, {size}, num_warps=16)", centred), arch, server).resources
    assert kernel.spill_bytes > 0


def test_every_autotune_configuration_is_compiled(server):
    assert len(rehearse(JOBS["autotuned"], "gfx942", server).resources) == 2
    tuner = "@triton.autotune([triton.Config({'SIZE': size}) for size in (64, 100)], [])"
    assert codes(rehearse(row("fill[(1,)](y)", decorator=tuner), "gfx942", server)) == ["compile_error"]


def test_an_error_is_found_though_the_row_swallows_it(server):
    body = "try: fill[(1,)](y, 100)\n        except Exception: pass"
    (fact,) = rehearse(row(body), "sm_90", server).findings
    assert fact.code == "compile_error"
    assert "power of 2" in fact.message


def test_an_error_that_follows_from_an_unwritten_result_does_not_reject(server):
    body = "fill[(1,)](y, 64); fill[(1,)](y, 3 + int(y.max()))"
    assert codes(rehearse(row(body), "sm_90", server)) == ["needs_gpu"]


def test_assembly_for_the_other_vendor_does_not_reject(server):
    ptx = "tl.inline_asm_elementwise('ex2.approx.f32 $0, $1;', '=r,r', [at * 1.0], tl.float32, True, 1)"
    job = row(statement=f"tl.store(out + at, {ptx})")
    assert codes(rehearse(job, "sm_90", server)) == []
    assert codes(rehearse(job, "gfx942", server)) in (["unsupported"], ["needs_gpu"])


@pytest.mark.parametrize("arch", ["sm_999", "gfx999"])
def test_a_target_that_triton_does_not_know_is_not_the_rows_fault(server, arch):
    (fact,) = rehearse(row(), arch, server).findings
    assert (fact.code, fact.message) == ("unsupported", f"Triton does not know {arch}")


@pytest.mark.parametrize("body", ["raise ValueError", "__import__('os').abort()", "while True: pass"])
def test_other_failures_are_left_to_a_run(server, body):
    settings = Settings(timeout=5) if "while" in body else Settings()
    assert codes(rehearse(row(body), "sm_90", server, settings)) == ["needs_gpu"]


def test_inline_sources_are_collected(server):
    (request,) = rehearse(JOBS["inline_matmul"], "sm_90", server).extensions
    assert [unit.path for unit in request.units] == ["main.cpp", "cuda.cu"]
