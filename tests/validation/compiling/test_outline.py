import pytest

from validation.compiling.outline import Unbatchable, outline

HEAD = "#include <torch/extension.h>\n"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("static std::mutex lock;", "global initialiser"),
        ("int seed = rand();", "global initialiser"),
        ("#define SEED rand()\nint seed = SEED;", "global initialiser"),
        ("static Widget widget(3);", "global initialiser"),
        ("Widget widget{3};", "global initialiser"),
        ("struct Hook { Hook() { run(); } } hook;", "global initialiser"),
        ("namespace { int x = [] { return 1; }(); }", "global initialiser"),
        ("struct A { static inline int x = f(); };", "global initialiser"),
        ("__attribute__((constructor)) void early() {}", "reaches the linker"),
        ('extern "C" __global__ void k() {}', 'extern "C"'),
        ("#pragma pack(1)", "pragma pack"),
        ('void f() { _Pragma("pack(1)") }', "pragma operator"),
        ("#define NDEBUG\n#include <vector>", "ahead of an include"),
        ("#ifdef X\n#include <vector>\n#endif", "ahead of an include"),
        ('#include "../secret.h"', "unusual include"),
        ("PYBIND11_MODULE(mine, m) {}", "fixed module name"),
        ("#undef TORCH_EXTENSION_NAME", "fixed module name"),
        ("} void f() {", "unbalanced"),
        ("void f() {", "unbalanced"),
        ("#define CLOSE }", "unbalanced"),
        ("#if 0\nvoid f() {\n#endif\n}", "unbalanced"),
        ("#if 1", "unbalanced"),
        ("/* never closed", "unfinished"),
        ("#define MAKE(n) void n() {}\nMAKE(f)\nvoid g() {}", "hide a declaration"),
        ("#define NAME sinf\nfloat NAME(float x) { return x; }", "hide a declaration"),
        ("TORCH_LIBRARY(ops, m) { }", "hide a declaration"),
        ("template <> struct std::hash<int*> {};", "inside std"),
        ("int f() { return 1; }\nint g() { return ::f(); }", "::f"),
        ("int f() { return __COUNTER__; }", "neighbours"),
        ('asm("mov.u32 %0, 1;");', "hide a declaration"),
        ('void f() { asm(".global .u32 mine;"); }', "assembly"),
        ('void f() { asm("ld.global.u32 %0, [theirs];" : "=r"(x)); }', "assembly"),
        ('void f() { asm("again: add.u32 %0, %0, 1;" : "+r"(x)); }', "assembly"),
        ('void f() { asm("bar.sync 0;" MORE); }', "assembly"),
        ('void f() { asm("bar.sync 0;"); asm(TEXT); }', "assembly"),
        ('void f() { asm("bar.sync 0;\\x2e"); }', "assembly"),
        ('int f() asm("malloc");', "assembly"),
        (
            "PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def(torch::wrap_pybind_function(f)); }",
            "binding of f",
        ),
    ],
)
def test_what_a_namespace_or_neighbour_could_change_is_built_alone(source, reason):
    with pytest.raises(Unbatchable, match=reason):
        outline(HEAD + source)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("template <typename T, int N = 4> __global__ void __launch_bounds__(256) k(T* x) {}", {"k"}),
        ("#define INLINE __device__ __forceinline__\nINLINE float f(float x) { return x; }", {"f"}),
        ("#define T 16\nconstexpr int A = T, B = 2;\nstatic const int C = (A + T) / 2;", {"A", "B", "C"}),
        ("extern __shared__ float tile[];\nstatic cublasHandle_t handle = nullptr;", {"tile", "handle"}),
        ("const float table[2] = {1.f, 2.f};", {"table"}),
        ("torch::Tensor run(torch::Tensor x, int n = 1);", {"run"}),
        ("template <class T> struct V { T x; };\ntemplate <> struct V<float> {};", {"V"}),
        ("enum Mode { FAST = 1, SLOW };\ntypedef struct { int x; } Pair;", {"Mode", "FAST", "SLOW", "Pair"}),
        ("namespace at { int f(); }", {"at", "f"}),
        ("namespace { using acc = float; }\nnamespace py = pybind11;", {"acc"}),
        ("__constant__ float weights[8];\n__constant__ int sizes[2] = {1, 2};", {"weights", "sizes"}),
        ('void f() { asm volatile("mov.u32 %0, %%laneid;\\n" "bar.sync 0;" : "=r"(x)); }', {"f"}),
        (
            'void f() { asm("ld.global.L2::128B.v2.f32 {%0, %1}, [%2+8];" : "=f"(a), "=f"(b) : "l"(p)); }',
            {"f"},
        ),
        ('void f() { asm("max.f32 %0, %1, 0.0;" : "=f"(y) : "f"(x)); }', {"f"}),
        ("using std::min;", {"min"}),
        ("float4 operator+(float4 a, float4 b) { return a; }", {"operator"}),
        ('void f() { puts("} extern \\"C\\" /*"); char c = \'}\'; int n = 1\'000; } // {', {"f"}),
        ("void f() {\n#pragma unroll\nfor (;;) {} }\n#include <torch/extension.h>", {"f"}),
    ],
)
def test_ordinary_kernel_code_may_share_a_batch(source, names):
    assert outline(HEAD + source).names - {"struct"} == names


def test_includes_leave_the_body_without_moving_its_lines():
    found = outline("// top\n#include <vector> // why\n#define N 1\nusing namespace std;\nint f();")
    assert found.body.split("\n") == ["// top", " // why", "#define N 1", "using namespace std;", "int f();"]
    assert (found.includes, found.macros, found.using) == (("vector",), {"N"}, {"std"})
