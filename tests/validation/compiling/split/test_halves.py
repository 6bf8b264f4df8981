"""What goes to the host's compiler, what goes to nvcc, and what is left whole."""

import re

import pytest

from validation.compiling.rewriting import Unreadable
from validation.compiling.split.halves import halves_of, instantiations, words_of

SOURCE = """#include <torch/extension.h>
#include <cuda_runtime.h>
#include <cub/cub.cuh>
#define SCALED(x) ((x) * FACTOR)
constexpr int FACTOR = 3;
constexpr int THREADS = 256;
struct Pair { float low, high; };
__device__ float helper(Pair p) { return SCALED(p.low); }
__host__ __device__ int blocks_for(int n) { return (n + 255) / 256; }
__global__ void scale(float* x) {
  x[threadIdx.x] = helper({x[0], 1});
}
torch::Tensor forward(torch::Tensor x) {
  scale<<<blocks_for(x.numel()), THREADS>>>(x.data_ptr<float>());
  return x;
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
"""
KERNEL = "__global__ void k(float* x) { x[0] = 1; }\n"


def squeezed(text):
    return " ".join(text.split())


def numbers_of_lines(text, part):
    return [number for number, line in enumerate(text.splitlines(), 1) if part in line]


@pytest.mark.parametrize(
    ("part", "halves"),
    [
        ("<torch/extension.h>", "host"),
        ("<cuda_runtime.h>", "host device"),
        ("<cub/cub.cuh>", "device"),
        ("#define SCALED", "host device"),
        ("int FACTOR", "host device"),  # the device reaches it through a function and a macro
        ("int THREADS", "host"),
        ("struct Pair", "host device"),
        ("float helper", "device"),
        ("return (n + 255) / 256", "host device"),
        ("void scale(float* x)", "host device"),
        ("x[threadIdx.x]", "device"),
        ("torch::Tensor forward", "host"),
        ("PYBIND11_MODULE", "host"),
    ],
)
def test_each_part_goes_where_it_is_needed_and_keeps_its_line(part, halves):
    (line,), found = numbers_of_lines(SOURCE, part), halves_of(SOURCE)
    for name in ("host", "device"):
        assert numbers_of_lines(getattr(found, name), part) == [line] * (name in halves), name


@pytest.mark.parametrize(
    ("launch", "call"),
    [
        ("k<<<1, 2>>>(x);", "(1, 2), k(x);"),
        ("k<<<dim3(n >> 1), 2, 0, stream>>>(x);", "(dim3(n >> 1), 2, 0, stream), k(x);"),
        ("ops::k<Pair<float>, 4><<<1, 2>>>(x);", "(1, 2), ops::k<Pair<float>, 4>(x);"),
        ("(k)<<<1, 2>>>(x);", "(1, 2), (k)(x);"),
    ],
)
def test_the_host_declares_a_kernel_and_launches_it_by_a_call(launch, call):
    host = halves_of(f"{KERNEL}void run() {{ {launch} }}").host
    assert (
        squeezed(host) == f"__global__ void k(float* x) ; void run() {{ __cudaPushCallConfiguration{call} }}"
    )


def test_comments_and_strings_are_not_code():
    rest = '// thrust, k<<<1, 1>>>(x)\nconst char* note = "__device__ void f() { __managed__";\n'
    halves = halves_of(KERNEL + rest)
    assert halves.host.endswith(rest)
    assert "note" not in halves.device


def test_a_host_function_that_shares_a_name_with_device_code_stays_on_the_host():
    source = """__device__ float relu(float x) { return x; }
    __global__ void k(float* x) { x[0] = relu(x[0]); }
    torch::Tensor relu(torch::Tensor x) { return x; }"""
    assert squeezed(halves_of(source).device) == squeezed(source.rpartition("\n")[0])


def test_what_acts_without_being_named_reaches_the_device_unless_it_is_torchs():
    source = "using namespace std;\nusing namespace torch::indexing;\nenum Mode { FAST };\n"
    assert squeezed(halves_of(source).device) == "using namespace std; enum Mode { FAST };"


def test_a_macro_outlives_the_body_that_it_was_defined_in():
    halves = halves_of("void run() {\n#define WIDTH 4\n}\n__global__ void k() {\n#define DEPTH WIDTH\n}\n")
    for half in (halves.host, halves.device):
        assert re.findall(r"(?m)^#define .*", half) == ["#define WIDTH 4", "#define DEPTH WIDTH"]


def test_a_kernel_that_is_private_to_its_file_can_be_linked_to():
    halves = halves_of("static __global__ void a() {}\nnamespace { __global__ void b() {} }")
    assert squeezed(halves.host) == "__global__ void a() ; inline namespace unnamed { __global__ void b() ; }"
    assert squeezed(halves.device) == squeezed(halves.host).replace(";", "{}")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("__managed__ int count;", "__managed__"),
        ("#ifdef __CUDACC__\n#endif", "__CUDACC__"),
        ("#if __has_include(<x.h>)\n#endif", "__has_include"),
        ("void run() { thrust::sort(a, b); }", "thrust"),
        ("void run() { cudaMemcpyFromSymbol(&n, count, 4); }", "cudaMemcpyFromSymbol"),
        ("#define KERNEL(name) __global__ void name() {}", "device code in a macro"),
        ("void run() {", "braces that do not pair up"),
        ("__constant__ float a[4], b[4];", "several device variables in one declaration"),
    ],
)
def test_what_could_mean_something_else_in_halves_is_not_cut(source, reason):
    with pytest.raises(Unreadable, match=f"^{reason}$"):
        halves_of(KERNEL + source)


def test_only_the_template_kernels_that_the_host_lacks_are_instantiated():
    device = f"namespace ops {{ template <class T, int N> __global__ void wide(T* x) {{}} }}\n{KERNEL}"
    others = ["k(float*)", "void at::check<float>(float*)", "cudaGetLastError"]
    lacking = ["void ops::wide<float, 4>(float*)", "void ops::wide<Pair<int>, 1>(Pair<int>*)"]
    assert instantiations(others, device) == ""
    assert instantiations(others + lacking, device).endswith(
        "= {(const void*)&ops::wide<float, 4>, (const void*)&ops::wide<Pair<int>, 1>};\n"
    )


def test_the_words_that_a_macro_of_torchs_could_replace():
    source = (
        '#define USED INNER\n#define INNER deep\n#define IDLE unseen\nint x = USED; // said\nf("quoted");'
    )
    assert words_of(source) == {"int", "x", "deep", "f"}
    assert "FLAG" in words_of("#ifdef FLAG\n#endif")
