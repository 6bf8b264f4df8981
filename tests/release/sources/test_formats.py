from collections import Counter

import pytest

from release.sources.code.operators import infer_operators
from release.sources.reader import read_source
from tests.release.real_data import DATA, real_data
from tests.release.sources.samples import EXTENSION, FUNCTIONAL, MODULE, TRITON, codes, pair, read


def test_a_bare_pair_is_named_by_its_content(tmp_path):
    entries = read(tmp_path, pair(), pair(level_id=2, task_id="7"), pair(name="mine", id=3), pair())
    assert [(entry.name, entry.source_id) for entry in entries[1:3]] == [("L2_7_relu", "L2_7"), ("mine", "3")]
    assert entries[0].name == entries[3].name
    assert entries[0].name.startswith("relu_")
    assert (entries[0].convention, entries[0].level) == ("model", None)


@pytest.mark.parametrize(
    ("kernel", "language"),
    [
        (TRITON, "triton"),
        ("from triton import jit\n@jit\ndef k(): ...", "triton"),
        ("load_inline('a', cuda_sources='__global__ void k() {}')", "cuda"),
        ("load_inline('a', cuda_sources='#include <hip/hip_runtime.h>')", "hip"),
        ("import triton\nfrom torch.utils.cpp_extension import load_inline\nclass ModelNew: ...", "pytorch"),
    ],
)
def test_the_language_is_read_from_the_kernel(tmp_path, kernel, language):
    assert read(tmp_path, pair(custom_code=kernel))[0].language == language


def test_ai_cuda_engineer_with_and_without_the_functional_column(tmp_path):
    row = {"Op_Name": "1_ReLU", "Kernel_Name": "k", "CUDA_Code": EXTENSION, "PyTorch_Code_Module": MODULE}
    right, wrong = read(
        tmp_path,
        row | {"PyTorch_Code_Functional": FUNCTIONAL, "Correct": "True", "CUDA_Speedup_Native": 1.5},
        row | {"Correct": False, "CUDA_Speedup_Native": 0.0, "Level_ID": 3},
    )
    assert (right.name, right.language, right.convention) == ("1_ReLU/k", "cuda", "extension")
    assert (right.functional_code, right.claimed_correct, right.claimed_speedup) == (FUNCTIONAL, True, 1.5)
    assert (wrong.functional_code, wrong.claimed_correct, wrong.claimed_speedup) == (None, False, None)
    assert wrong.level == "L3"


@real_data
def test_cuda_l1():
    entries = list(read_source(DATA / "cuda-l1/h100.json", strict=True))
    assert len({entry.name for entry in entries}) == len(entries) == 250
    assert Counter(entry.level for entry in entries) == {"L1": 100, "L2": 100, "L3": 50}
    empty = [entry for entry in entries if codes(entry) == ["no_kernel"]]
    assert (len(empty), sum(entry.claimed_speedup is not None for entry in empty)) == (40, 17)
    assert all(infer_operators(entry.reference_code) for entry in entries)
    assert entries[120].name == "L2_21_conv2d_add_mul_sigmoid"


@real_data
def test_ai_cuda_engineer():
    entries = list(read_source(DATA / "ai-cuda-engineer/subset.jsonl", strict=True))
    claims = Counter((entry.claimed_correct, entry.claimed_speedup is not None) for entry in entries)
    assert claims == {(True, True): 78, (False, False): 24}
    operators = Counter(infer_operators(entry.reference_code) for entry in entries)
    assert operators == {("matmul",): 34, ("conv2d", "relu", "add"): 34, ("linear", "relu"): 34}


@pytest.mark.parametrize(
    ("decorator", "language"),
    [
        ("@cute.kernel", "cute"),
        ("@ct.kernel", "cutile"),
        ("@flyc.kernel", "flydsl"),
        ("@helion.kernel(static_shapes=True)", "helion"),
        ("@T.prim_func", "tilelang"),
        ("@tilelang.jit(out_idx=[1])", "tilelang"),
        ("# not @cute.kernel\n@triton.jit", "triton"),
    ],
)
def test_languages_in_python_are_known_by_their_decorators(tmp_path, decorator, language):
    kernel = f"import triton\n\n{decorator}\ndef k(): ...\n"
    answer = f"Here:\n```python\n{kernel}```\nTry it:\n```python\nimport k\nk.k()\n```"
    (entry,) = read(tmp_path, pair(custom_code=answer))
    assert (entry.language, entry.kernel_code) == (language, kernel)
