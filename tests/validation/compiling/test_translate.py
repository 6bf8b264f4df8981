"""What of HIP and CUDA is not C++."""

import pytest

from tests.validation.judging import SAMPLES
from validation.compiling.emulator.translate import translate


@pytest.mark.parametrize(
    ("launch", "expected"),
    [
        ("k<<<g, b>>>(x);", "emulator::configure(g, b), k(x);"),
        (
            "ns::k<T, (N > 2)> <<<(n >> 8), 256>>> (x);",
            "emulator::configure((n >> 8), 256), ns::k<T, (N > 2)>  (x);",
        ),
        ("if (n) k << <g, b>> >(x);", "if (n) emulator::configure(g, b), k (x);"),
        ("(*table[i])<<<g, b>>>(x);", "emulator::configure(g, b), (*table[i])(x);"),
    ],
)
def test_a_launch_becomes_a_call(launch, expected):
    assert translate(launch) == expected


@pytest.mark.parametrize(
    "text",
    [
        '// k<<<1, 1>>>(x); __shared__ int a;\nputs("x.is_cuda() __global__ void k() {");',
        "std::vector<std::vector<std::vector<int>>> nested(3);",
        "if (!x.device().is_hip()) return x;",  # false under ROCm too
    ],
)
def test_what_only_looks_like_it_is_left_alone(text):
    assert translate(text) == text


def test_every_line_keeps_its_number():
    spread = '#define GO(x) \\\n  k<<<g, \\\n b>>>(x)\n__shared__ float\n a[4],\n b[2];\nasm("mov"\n);\nlast'
    sources = [spread, *(each.job.kernel_code for each in SAMPLES.values() if each.is_cpp)]
    for source in sources:
        before, after = source.splitlines(), translate(source).splitlines()
        assert (len(after), after[-1]) == (len(before), before[-1])
