import shutil
import subprocess

import pytest

from release.building.jobs import job_for
from release.sources.code.splicing import splice
from tests.release.sources.samples import MODULE, codes, item, read, record

BASELINE = r"""
#include <cstdio>
#define __global__
#define __device__
#define __launch_bounds__(...)
#define PYBIND11_MODULE(name, m) int main()
// __global__ void scale(int* x) { an old version
namespace {
constexpr int FACTOR = 2;
struct Pair { int a, b; };
__device__ int shift(int x) { return x + 1; }
template <typename T, int N = 4> __global__ void scale(T* x);
const char* NOTE = "__global__ void scale(int* x) { }}";
template <typename T, int N>
__global__ __launch_bounds__(256, (1 + 1)) void scale(T* __restrict__ x) {
    if (x) { *x = shift(*x) * FACTOR; } /* } */ char c = '}';
}
__global__ void scale_twice(int* x) { *x *= 10; }
__global__ void scale_twice(float* x) { *x *= 20; }
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
    int x = 3; float y = 1;
    scale<int>(&x); scale_twice(&x); scale_twice(&y);
    printf("%d %d", x, (int)y);
}
"""
SCALE = "template <typename T, int N>\n__global__ void __launch_bounds__(64) scale(T* p) { %s }\n"


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize(
    ("lone", "printed"),
    [
        (SCALE % '*p = 7; const char* s = "}"; // }\n', "70 20"),
        (
            "#include <cmath>\n#define K 5\n__device__ int f() { return K; }\n"
            + SCALE % "*p = std::abs(f());",
            "50 20",
        ),
        (
            "constexpr int FACTOR = 9;\nstruct Pair { int c; };\n" + SCALE % "Pair q{FACTOR}; *p = q.c;",
            "90 20",
        ),
        ("__device__ int shift(int y) { return -y; }\n" + SCALE % "*p = shift(*p);", "-30 20"),
        (
            "__device__ int shift(int a, int b) { return shift(a) + b; }\n" + SCALE % "*p = shift(*p, 2);",
            "60 20",
        ),
        ("__global__ void scale_twice(float *out) { *out = 6; }", "80 6"),
        ("namespace {\n__global__ void scale_twice(int* x) { ++*x; }\n" + SCALE % "*p = 0;" + "}", "1 20"),
    ],
)
def test_the_spliced_program_runs_the_new_code(tmp_path, lone, printed):
    compiling = ["g++", "-x", "c++", "-", "-o", tmp_path / "program"]
    subprocess.run(compiling, input=splice(BASELINE, lone), text=True, check=True)
    assert subprocess.check_output(tmp_path / "program", text=True) == printed


@pytest.mark.parametrize(
    "lone",
    [
        "__global__ void other(int* x) {}",
        "__global__ void scale_twice(double* x) {}",
        "__global__ void scale(int* x) { if (x) {",
        "// __global__ void scale(int* x) {}",
    ],
)
def test_what_fits_nowhere_is_judged_as_it_is(tmp_path, lone):
    [entry] = read(tmp_path, pair(lone))
    assert (codes(entry), job_for(entry).kernel_code) == (["not_spliced"], lone)


def pair(*kernels):
    given = [item(MODULE, version="module"), item(BASELINE, language="hip")]
    answers = [item(kernel, language="hip", path=f"v{number}.hip") for number, kernel in enumerate(kernels)]
    return record("hip_to_hip", question_code=given, answer_code=answers)


def test_the_entry_keeps_what_was_shipped_and_the_job_gets_the_file(tmp_path):
    kernels = [SCALE % "*p = 1;", SCALE % "*p = 2; /* no PYBIND11_MODULE here */"]
    entries = read(tmp_path, pair(*kernels[:1]), pair(*kernels[1:]), pair(kernels[0], SCALE % ""))
    assert [entry.kernel_code for entry in entries] == [*kernels, kernels[0], SCALE % ""]
    for entry in entries:
        job = job_for(entry)
        assert entry.kernel_code.strip() in job.kernel_code and "int main()" in job.kernel_code
        assert (job.baseline_code, codes(entry)) == (BASELINE, [])
