"""Real compilers. Only one unit here pays for torch/extension.h."""

import dataclasses
import os

import pytest

from tests import corpus
from validation.compiling.targets.tools import Lack, find_toolchain
from validation.contract import Convention, Device, EvidenceStore, Language, Settings
from validation.runner import run
from validation.service import Service

pytestmark = pytest.mark.compiler

JOBS = {sample.name: sample.job for sample in corpus.load()}
HIP = "#include <hip/hip_runtime.h>\n"
KERNEL = """
__global__ void {name}(float* x) {{
  __shared__ float tile[{size}];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[{size} - 1 - threadIdx.x] {more};
}}
void forward() {{ {name}<<<1, {size}>>>(nullptr); {host} }}
"""
MODULE = 'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }\n'
INLINE = """
import torch
from torch.utils.cpp_extension import load_inline

extension = load_inline(
    "flip", "void forward();", {source!r}, no_implicit_headers=True,
    extra_cuda_cflags=["-gencode", "arch=compute_52,code=sm_52", "--use_fast_math", "-DSCALE=2"],
)

class ModelNew(torch.nn.Module):
    def forward(self, x):
        return extension.forward()
"""


def source(name, size=64, more="", host=""):
    return KERNEL.format(name=name, size=size, more=more, host=host)


def extension(name, code, language=Language.HIP):
    return dataclasses.replace(JOBS["hip_swish"], name=name, kernel_code=code, language=language)


def inline(name, code, language):
    job = extension(name, INLINE.format(source=code), language)
    return dataclasses.replace(job, convention=Convention.MODEL)


def need(arch):
    pytest.importorskip("torch")
    if isinstance(tools := find_toolchain(arch), Lack):
        # CI installs HIP, and must not pass by skipping it.
        (pytest.fail if os.environ.get("CI") and arch == "gfx942" else pytest.skip)(tools.reason)


def compile_for(arch, *jobs):
    need(arch)
    settings, verdicts = Settings(Device.CPU), []
    with Service(settings, print) as service:
        verdicts += [future.result() for future in service.submit_all(jobs, arch)]
    return {verdict.name: verdict for verdict in verdicts}


def outcomes(verdicts):
    return {name: (each.status(), *(fact.code for fact in each.findings)) for name, each in verdicts.items()}


def shared_bytes(verdict):
    return {kernel.kernel: kernel.shared_bytes for kernel in verdict.resources}


def test_a_real_hip_extension_compiles_for_gfx942(tmp_path):
    need("gfx942")
    job = JOBS["hip_tiled_matmul"]
    with EvidenceStore(tmp_path) as store:
        run([job], store, Settings(Device.NONE, ("gfx942",)))
        (verdict,) = store.verdicts(job.key)
    assert (verdict.status(), verdict.findings, verdict.checks) == ("compiled", (), ("compile",))
    (kernel,) = verdict.resources
    assert (kernel.registers > 4, kernel.shared_bytes >= 2048, kernel.spill_bytes) == (True, True, 0)
    assert not verdict.ported


def test_only_a_kernels_own_error_rejects_on_amd():
    verdicts = compile_for(
        "gfx942",
        extension("built-in", HIP + source("flip", more="+ __builtin_amdgcn_readfirstlane(1)")),
        extension("bfloat16", "#include <hip/hip_bf16.h>\n" + source("flip", more="+ __float2bfloat16(1)")),
        inline("inline", HIP + source("flip", more="* SCALE"), Language.HIP),
        extension("device typo", HIP + source("flip", more="+ bias")),
        extension(
            "host typo", HIP + source("flip", host="\n#ifndef __HIP_DEVICE_COMPILE__\nlunch();\n#endif\n")
        ),
        extension("newer hip", HIP + source("flip", host="hipCallOfTheFuture();")),
        extension("no library", "#include <rocfuture/rocfuture.h>\n" + source("flip")),
        extension("cuda", source("flip"), Language.CUDA),
    )
    assert outcomes(verdicts) == {
        "built-in": ("compiled",),
        "bfloat16": ("compiled",),
        "inline": ("compiled",),
        "device typo": ("rejected", "compile_error"),
        "host typo": ("rejected", "compile_error"),
        "newer hip": ("unchecked", "unsupported"),
        "no library": ("unchecked", "unsupported"),
        "cuda": ("unchecked", "unsupported"),
    }
    assert verdicts["device typo"].findings[0].message.startswith("kernel.hip:7:")
    assert shared_bytes(verdicts["inline"]) == {"flip": 256}


def test_a_batch_keeps_its_members_apart():
    start = HIP + "#include <memory>\n#include <pybind11/pybind11.h>\n"  # C++20's <memory> has constraints
    verdicts = compile_for(
        "gfx942",
        extension("small", start + source("flip", 64) + MODULE),
        extension("large", start + source("flip", 256) + MODULE),
        extension("wrong", start + source("flip", more="+ bias") + MODULE),
    )
    assert verdicts["small"].batch == verdicts["large"].batch is not None
    assert [shared_bytes(verdicts[name]) for name in ("small", "large")] == [{"flip": 256}, {"flip": 1024}]
    assert (verdicts["wrong"].status(), verdicts["wrong"].batch) == ("rejected", None)


def test_cuda_and_ported_hip_compile_with_nvcc():
    stream = "#include <c10/hip/HIPStream.h>\n"
    verdicts = compile_for(
        "sm_90",
        extension("cuda", source("flip", 128), Language.CUDA),
        inline("inline", source("flip", more="* SCALE"), Language.CUDA),
        extension("typo", source("flip", more="+ bias"), Language.CUDA),
        extension("hip", HIP + stream + source("flip", host="c10::hip::getCurrentHIPStream();")),
        extension("built-in", HIP + source("flip", more="+ __builtin_amdgcn_readfirstlane(1)")),
    )
    assert outcomes(verdicts) == {
        "cuda": ("compiled",),
        "inline": ("compiled",),
        "typo": ("rejected", "compile_error"),
        "hip": ("compiled",),
        "built-in": ("unchecked", "port_failure"),
    }
    assert shared_bytes(verdicts["cuda"]) == {"flip": 512}
    assert (verdicts["cuda"].ported, verdicts["hip"].ported) == (False, True)
