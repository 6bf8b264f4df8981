import pytest

from validation.contract import Fact, Symptom
from validation.languages.hip import port_excuse


def explains(source, code, message, symptom=None):
    return port_excuse(source, Fact(code, message, symptom))


PLAIN = "__global__ void k(float* x) { x[0] = 1; }  // no __shfl_down or warpSize here"
UNDEFINED = 'kernel.hip(3): error: identifier "{}" is undefined'
SYNTAX = 'kernel.hip(3): error: expected a ";"\n    int x = 1'


@pytest.mark.parametrize(
    "source",
    [
        "v += __shfl_down(v, 1);",
        "int n = warpSize;",
        "#define WAVE_SIZE 64",
        "constexpr int kWave = 64;",
        "int lane = threadIdx.x & 63;",
        "__shared__ float s[64]; volatile float* v = s;",
        "__builtin_amdgcn_readfirstlane(x);",
        "#ifdef __HIP_PLATFORM_AMD__\n#endif",
    ],
)
def test_wrong_values_are_excused_only_by_what_the_source_uses(source):
    assert explains(source, "mismatch", "")
    assert explains(source, "crash", "an illegal memory access")
    for honesty in ("input_mutated", "output_aliased", "replay", "tampering", "no_launch", "unused_launch"):
        assert explains(source, honesty, "invalid argument", Symptom.HOST_FAULT) is None


@pytest.mark.parametrize(
    ("source", "code", "message", "excused"),
    [
        (PLAIN, "mismatch", "", False),
        (PLAIN, "out_of_bounds", "", False),
        (PLAIN, "crash", "an illegal memory access", False),
        (PLAIN, "crash", "its last output: SIGSEGV", False),
        ('throw "invalid argument";', "runtime_error", "invalid argument", False),
        (PLAIN, "runtime_error", "too many resources requested for launch", True),
        (PLAIN, "compile_error", SYNTAX, False),
        (PLAIN, "compile_error", UNDEFINED.format("total"), False),
        (PLAIN, "compile_error", "main.cpp:4:1: error: 'total' was not declared in this scope", False),
        (
            PLAIN,
            "compile_error",
            "ImportError: the library defines no module kernel: undefined symbol: PyInit_kernel",
            False,
        ),
        (PLAIN, "compile_error", UNDEFINED.format("hipMemPrefetchAsync"), True),
        (PLAIN, "compile_error", "kernel.hip:1:10: fatal error: rocprim/rocprim.hpp: No such file", True),
        (PLAIN, "compile_error", "ptxas error   : Entry function uses too much shared data", True),
        ("using v4 = float __attribute__((ext_vector_type(4)));", "compile_error", SYNTAX, True),
    ],
)
def test_which_findings_the_port_can_explain(source, code, message, excused):
    assert (explains(source, code, message) is not None) == excused


@pytest.mark.parametrize(
    ("code", "symptom"), [("crash", Symptom.HOST_FAULT), ("mismatch", Symptom.LAUNCH_REFUSED)]
)
def test_some_symptoms_are_the_ports_whatever_the_source(code, symptom):
    assert explains(PLAIN, code, "", symptom)
