import re

import pytest

from benchmarks.contamination import renamed
from release.building.curation.normalise import code_tokens, computation_tokens
from tests.release.making import ROOT

PYTHON = """
import torch

class Model(torch.nn.Module):
    def __init__(self, dim, low=0.0):
        self.dim, self.low = (dim, low)

    def first(self, x):
        return x.exp()

    def second(self, x):
        return x.log()

    def forward(self, x, y):
        total = 0
        for step in range(3):
            total = total + x.sum(dim=self.dim) - y
            total = torch.clamp(total, min=self.low)
        return self.first(self.second(total))
"""
CPP = """
#include <torch/extension.h>
#define TILE 32

template <typename T>
__global__ void scale(const T* __restrict__ in, T* out, int count, float factor) {
    int row = blockIdx.x * TILE + threadIdx.x, lane = row % 4;
    float low, high, x;
    if (row < count) out[row] = expf(in[row]) * M_PI - factor;
}
"""
INLINE = f'import torch\nsource = """{CPP}"""\n'
CPP_NAMES = "TILE T scale in out count factor row lane low high"


def digest(source):
    return code_tokens(source).digest()


def with_other_names(source, names):
    return re.sub(rf"\b({'|'.join(names.split())})\b", r"my_\1", source)


@pytest.mark.parametrize(
    ("source", "copy"),
    [
        (PYTHON, renamed(PYTHON)),
        (PYTHON, PYTHON.replace("    ", "  ").replace("\n", "\r\n")),
        (PYTHON, PYTHON.replace("total = 0", '"""Sums."""\n\n        total=0  # it\'s a start')),
        (PYTHON, PYTHON.replace("(total, min=self.low)", "(\n    total,\n    min=self.low,\n)")),
        (CPP, with_other_names(CPP, CPP_NAMES)),
        (CPP, CPP.replace("high, x", "high, y")),
        (CPP, CPP.replace(") {", ") /* a\n*b */\n{  // it's \"c").replace(" = ", "=")),
        (INLINE, with_other_names(INLINE, f"source {CPP_NAMES}").replace(") {", ") { // c")),
    ],
)
def test_comments_layout_and_names_do_not_count(source, copy):
    assert source != copy and digest(source) == digest(copy)


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (PYTHON, "x.sum", "x.mean"),
        (PYTHON, "min=", "max="),
        (PYTHON, "range(3)", "range(4)"),
        (PYTHON, "x.sum(dim=self.dim) - y", "y.sum(dim=self.dim) - x"),
        (PYTHON, "            total = torch.clamp", "        total = torch.clamp"),
        (PYTHON, "self.first(self.second(", "self.second(self.first("),
        *((source, "expf", "logf") for source in (CPP, INLINE)),
        (CPP, "M_PI", "M_E"),
        (CPP, "threadIdx.x", "threadIdx.y"),
        (CPP, "float factor", "double factor"),
        (CPP, "row < count", "lane < count"),
        (CPP, "row < count", "row <= count"),
    ],
)
def test_what_changes_the_meaning_counts(source, old, new):
    assert digest(source) != digest(source.replace(old, new))


def test_every_sample_task_is_recognised_under_other_names_and_none_as_another():
    sources = {path.read_text() for path in (ROOT / "tests/kernels/tasks").glob("*.py")}
    digests = [digest(renamed(source, seed=1)) for source in sources]
    assert digests == [digest(renamed(source)) for source in sources]
    assert len(set(digests)) == len({renamed(source) for source in sources}) > 40


@pytest.mark.parametrize("start", ["", "import a\n"])
@pytest.mark.parametrize(
    "piece",
    ["(", ".a(", '"', "/*", "\n", " ", "for ", "def a(", "int a,", ",a", "'''", "a:", '"\\', "'\\", 'R"('],
)
def test_broken_code_is_read(start, piece):
    """A pattern that backtracks would take minutes on these."""
    assert computation_tokens(start + piece * 50_000).phrases()


def test_a_quotation_mark_in_a_character_literal_hides_no_comment():
    assert (
        code_tokens("""char c = '"'; // one""").digest() == code_tokens("""char c = '"'; // two""").digest()
    )
