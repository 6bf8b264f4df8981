"""Triton's real compiler, behind the driver of a GPU that is not there."""

import pytest

from tests.validation.judging import python

triton = pytest.importorskip("triton")

HOOKED = """
import contextlib, torch, triton, triton.language as tl
from validation.worker.candidate.triton_hooks import GpuHooks
from validation.worker.shared.interpreter import install_driver
from validation.worker.shared.launches import Launches

class Link:
    waits = 0

    def compiling(self):
        Link.waits += 1
        return contextlib.nullcontext()

install_driver("sm_90")
hooks = GpuHooks(Link(), Launches(), "")
"""
TUNING = """
@triton.autotune([triton.Config({"BLOCK": size}) for size in SIZES], key=[])
@triton.heuristics({"VALUE": lambda given: given["BLOCK"] * 2})
@triton.jit
def fill(out, BLOCK: tl.constexpr, VALUE: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), VALUE)

print(len(fill.warmup(torch.empty(128), grid=(1,))), Link.waits)
"""
LAYERS = """
@triton.jit
def fill(out, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), 1)

def forward():
    for size in (32, 48, 64, 32):
        fill[(1,)](torch.empty(64), BLOCK=size)

hooks.compile_for(forward)
compiled = [fill.warmup(torch.empty(64), BLOCK=size, grid=(1,)) for size in (32, 64)]
print(sum("cubin" in each.asm for each in compiled), Link.waits)
forward()
"""

side_by_side = pytest.mark.skipif(
    not hasattr(triton, "AsyncCompileMode"), reason="this Triton compiles one at a time"
)


def run(tmp_path, monkeypatch, program):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    (tmp_path / "row.py").write_text(HOOKED + program)
    return python("-c", f"import runpy; runpy.run_path({str(tmp_path / 'row.py')!r})")


@side_by_side
def test_all_of_a_tuners_configurations_are_compiled_in_one_wait(tmp_path, monkeypatch):
    assert run(tmp_path, monkeypatch, "SIZES = 32, 64, 128" + TUNING).stdout.split() == ["3", "1"]


def test_a_configuration_that_does_not_compile_gives_tritons_own_error(tmp_path, monkeypatch):
    assert (
        "arange's range must be a power of 2" in run(tmp_path, monkeypatch, "SIZES = 32, 48" + TUNING).stderr
    )


@side_by_side
def test_a_calls_kernels_are_compiled_in_one_wait_and_launched_only_by_the_next(tmp_path, monkeypatch):
    result = run(tmp_path, monkeypatch, LAYERS)
    assert result.stdout.split() == ["2", "1"]
    assert "_init_handles" in result.stderr  # which needs a GPU
