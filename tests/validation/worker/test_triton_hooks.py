"""Triton's real compiler, behind the driver of a GPU that is not there."""

import pytest

from tests.validation.judging import python

triton = pytest.importorskip("triton")

PROGRAM = """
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
GpuHooks(Link(), Launches(), "")

@triton.autotune([triton.Config({"BLOCK": size}) for size in SIZES], key=[])
@triton.heuristics({"VALUE": lambda given: given["BLOCK"] * 2})
@triton.jit
def fill(out, BLOCK: tl.constexpr, VALUE: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), VALUE)

print(len(fill.warmup(torch.empty(128), grid=(1,))), Link.waits)
"""


def tune(tmp_path, monkeypatch, sizes):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    (tmp_path / "tune.py").write_text(PROGRAM.replace("SIZES", repr(sizes)))
    return python("-c", f"import runpy; runpy.run_path({str(tmp_path / 'tune.py')!r})")


@pytest.mark.skipif(not hasattr(triton, "AsyncCompileMode"), reason="this Triton compiles one at a time")
def test_all_of_a_tuners_configurations_are_compiled_in_one_wait(tmp_path, monkeypatch):
    assert tune(tmp_path, monkeypatch, [32, 64, 128]).stdout.split() == ["3", "1"]


def test_a_configuration_that_does_not_compile_gives_tritons_own_error(tmp_path, monkeypatch):
    assert "arange's range must be a power of 2" in tune(tmp_path, monkeypatch, [32, 48]).stderr
