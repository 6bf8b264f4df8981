import dataclasses

import pytest

from tests import corpus
from validation.backends.base import Host
from validation.contract import Device, Settings
from validation.sandbox.machine import probe
from validation.supervisor.dry_run import dry_run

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


def codes(run):
    return [run.finding.code] if run.finding else []


@pytest.fixture(scope="module")
def host():
    pytest.importorskip("torch")
    pytest.importorskip("triton")
    with Host(Settings(Device.CPU), print) as host:
        host.machine = probe(host.server(interpret=False))  # which spares a second warm parent
        yield host


@pytest.mark.parametrize("arch", ["gfx942", "gfx950", "sm_90"])
def test_a_matmul_has_registers_and_shared_memory(host, arch):
    run = dry_run(JOBS["tiled_matmul"], arch, host)
    (kernel,) = run.reached.resources
    assert (run.finding, kernel.kernel, kernel.spill_bytes) == (None, "matmul_kernel", 0)
    assert 16 < kernel.registers <= 512
    assert kernel.shared_bytes >= 1024


@pytest.mark.parametrize(("arch", "size"), [("gfx942", "1 << 17"), ("sm_90", "1 << 14, maxnreg=24")])
def test_spills_are_counted(host, arch, size):
    centred = "v = tl.load(out + at); tl.store(out + at, v - tl.sum(v))"
    (kernel,) = dry_run(row(f"fill[(1,)](y, {size}, num_warps=16)", centred), arch, host).reached.resources
    assert kernel.spill_bytes > 0


def test_every_autotune_configuration_is_compiled(host):
    assert len(dry_run(JOBS["autotuned"], "gfx942", host).reached.resources) == 2
    tuner = "@triton.autotune([triton.Config({'SIZE': size}) for size in (64, 100)], [])"
    assert codes(dry_run(row("fill[(1,)](y)", decorator=tuner), "gfx942", host)) == ["compile_error"]


def test_an_error_is_found_though_the_row_swallows_it(host):
    body = "try: fill[(1,)](y, 100)\n        except Exception: pass"
    fact = dry_run(row(body), "sm_90", host).finding
    assert fact.code == "compile_error"
    assert "power of 2" in fact.message


def test_an_error_that_follows_from_an_unwritten_result_does_not_reject(host):
    body = "fill[(1,)](y, 64); fill[(1,)](y, 3 + int(y.max()))"
    assert codes(dry_run(row(body), "sm_90", host)) == ["needs_gpu"]


def test_assembly_for_the_other_vendor_does_not_reject(host):
    ptx = "tl.inline_asm_elementwise('ex2.approx.f32 $0, $1;', '=r,r', [at * 1.0], tl.float32, True, 1)"
    job = row(statement=f"tl.store(out + at, {ptx})")
    assert codes(dry_run(job, "sm_90", host)) == []
    assert codes(dry_run(job, "gfx942", host)) in (["unsupported"], ["needs_gpu"])


@pytest.mark.parametrize("arch", ["sm_999", "gfx999"])
def test_a_target_that_triton_does_not_know_is_not_the_rows_fault(host, arch):
    fact = dry_run(row(), arch, host).finding
    assert (fact.code, fact.message) == ("unsupported", f"Triton does not know {arch}")


@pytest.mark.parametrize("body", ["raise ValueError", "__import__('os').abort()", "while True: pass"])
@pytest.mark.slow
def test_other_failures_are_left_to_a_run(host, monkeypatch, body):
    monkeypatch.setattr(host, "settings", Settings(timeout=5) if "while" in body else Settings())
    assert codes(dry_run(row(body), "sm_90", host)) == ["needs_gpu"]


def test_inline_sources_are_collected(host):
    (request,) = dry_run(JOBS["inline_matmul"], "sm_90", host).reached.extensions
    assert [unit.path for unit in request.units] == ["main.cpp", "cuda.cu"]
