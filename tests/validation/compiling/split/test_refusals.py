"""A row that torch's own build refuses must not get through in halves."""

import shutil
import subprocess

import pytest

from validation.compiling.rewriting import Unreadable
from validation.compiling.split.halves import halves_of

REFUSED = [
    ("", "k(x);", "a call of k without a configuration"),
    ("#define CALL(x) k(x)", "CALL(x);", "a call of k without a configuration"),
    ("void wrapper(float* x) {}", "wrapper<<<1, 1>>>(x);", "a launch of wrapper, which may be no kernel"),
    ("", "auto f = [](float*) {}; f<<<1, 1>>>(x);", "a launch of f, which may be no kernel"),
    ("", "__shared__ float tile[32];", "__shared__ in host code"),
    ("__device__ int f(int a) { return a; }\nint f(float a) { return 2; }", "f(1);", "f in host code"),
    ("__device__ float f(float a) { return a; }\nvoid f(float* x) {}", "auto bound = &f;", "f in host code"),
    ("struct Sum { float value; __device__ Sum() : value(0) {} };", "Sum sum;", "Sum in host code"),
    ("__launch_bounds__(32) void wrapper() {}", "", "__launch_bounds__ in host code"),
    ("struct Size { int a, b; };", "Size size = {.b = 1, .a = 2};", "a designated initialiser"),
]
PLAIN = [
    ("extern __shared__ float tile[];", ""),
    ("__device__ float f(float a) { __shared__ float tile[32]; return tile[0]; }", ""),
    ("__device__ float sigmoid(float a) { return a; }", "torch::sigmoid(t); t.sigmoid(); p->sigmoid();"),
    ("__device__ float f(float a) { return a; }\n#define TWICE(a) f(f(a))", 'check("f", .5f);'),
    ("__device__ float2 operator+(float2 a, float b) { return make_float2(b, b); }", "make_float2(1, 2);"),
    ("__global__ void __launch_bounds__(32) bounded() {}", "bounded<<<1, 1>>>();"),
    ("#define LAUNCH(x) k<<<1, 1>>>(x)", "LAUNCH(x);"),
]


def source(before, statements):
    return f"__global__ void k(float* x) {{ x[0] = 1; }}\n{before}\nvoid run(float* x) {{ {statements} }}\n"


@pytest.mark.parametrize(("before", "statements", "reason"), REFUSED)
def test_host_code_that_nvcc_may_refuse_is_not_cut(before, statements, reason):
    with pytest.raises(Unreadable, match=f"^{reason}$"):
        halves_of(source(before, statements))


@pytest.mark.parametrize(("before", "statements"), PLAIN)
def test_what_only_resembles_it_is_cut(before, statements):
    assert "void run" not in halves_of(source(before, statements)).device


@pytest.mark.compiler
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_does_refuse_each_of_them(tmp_path):
    def compiles(before, statements):
        (tmp_path / "kernel.cu").write_text(source(before, statements))
        command = ["nvcc", "-std=c++17", "--expt-relaxed-constexpr", "-c", "kernel.cu"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0

    assert compiles("", "k<<<1, 1>>>(x);")
    assert [reason for before, statements, reason in REFUSED if compiles(before, statements)] == []
