import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

import release
from release.cli import app
from release.sources.reader import read_source
from tests.release.sources.samples import lines, write

HEADER = r"""
/*! \brief Which triangle of a matrix is read. */
typedef enum rocblas_half_
{
    rocblas_top = 1, // Above the diagonal.
    rocblas_bottom = 2, /**< Below it. */
} rocblas_half;

/*! @{
    \brief <b> BLAS Level 1 API </b>
    \details
    scal multiplies a vector of \f$n\f$ numbers by a factor:

        x := a * x

    @param[in]
    n     [int]
          the length.
    @param[inout]
    x     device pointer to the vector.
    ******************/
ROCBLAS_EXPORT int rocblas_sscal(int n,
                                 float* x);
ROCBLAS_EXPORT int rocblas_dscal(int n, double* x);
//! @}

/*! @{
    \brief scal_batched multiplies many vectors by a factor.
    @param[in]
    n     [int]
          the length.
    @param[inout]
    x     device array of pointers to each x_i.
    @param[in]
    count [int] how many.
    ******************/
ROCBLAS_EXPORT int rocblas_sscal_batched(int n, float** x, int count);
//! @}
"""
HELPER = """\
// Gives the index of the calling thread within the whole grid.
__device__ int place()
{
    int block = blockIdx.x;
    int first = block * blockDim.x;
    return first + threadIdx.x;
}

__device__ int unexplained(int a)
{
    a += 1;
    a *= 3;
    return a;
}
"""
KERNEL = """\
template <int NB>
ROCBLAS_KERNEL(NB)
scal_kernel(int n, float* __restrict__ x)
{
#if WIDE
    if(place() < n) {
#else
    if(threadIdx.x < n) {
#endif
        x[place()] *= 2;
    }
}"""
LAUNCH = """

void launcher(int n, float* x)
{
    int blocks = n / 64;
    dim3 grid(blocks);
    ROCBLAS_LAUNCH_KERNEL((scal_kernel<64>), grid, 64, 0, 0, n, x);
}
"""
KERNEL_FILE = "library/src/rocblas_scal.hpp"


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "blas"
    write(root, "Permission is hereby granted, free of charge", "LICENSE.md")
    write(root, HEADER, "library/include/rocblas.h")
    write(root, HELPER, "library/src/helpers.hpp")
    write(root, "// Copyright (C) 2020 Somebody\n" + KERNEL + LAUNCH, KERNEL_FILE)
    git = ["git", "-C", root, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in ["init"], ["commit", "--allow-empty", "--no-gpg-sign", "-m", "first"]:
        subprocess.run([*git, *step], check=True, capture_output=True)
    return root


def built(source, tmp_path):
    release.init(tmp_path / "v1", [source])
    release.build(tmp_path / "v1", tmp_path / "out", settings=release.Settings(device=release.Device.NONE))
    return tmp_path / "out"


def test_the_api_becomes_explanations(checkout):
    entries = {entry.name: entry for entry in read_source(checkout)}
    assert entries["rocblas_scal"].answer == (
        "scal multiplies a vector of $n$ numbers by a factor:\n\n```\nx := a * x\n```\n\n"
        "```cpp\nint rocblas_sscal(int n, float* x);\n```\n\n"
        "Also declared: `rocblas_dscal`.\n\nArguments:\n\n"
        "- `n` (in): `int`. the length.\n- `x` (in, out): device pointer to the vector."
    )
    batched = entries["rocblas_scal_batched"].answer
    assert ("`count`" in batched, "each x_i" in batched, "the length" in batched) == (True, True, False)
    assert entries["rocblas_half"].answer.endswith(
        "= 1`: Above the diagonal.\n- `rocblas_bottom = 2`: Below it."
    )


def test_a_kernels_question_says_what_is_needed_to_write_it(checkout):
    entries = {entry.name: entry for entry in read_source(checkout)}
    kernel = entries["scal_kernel"]
    assert kernel.answer == f"```cpp\n{KERNEL}\n```"
    for needed in "x := a * x", "int blocks = n / 64;\ndim3 grid(blocks);", "__device__ int place();":
        assert needed in kernel.question
    assert (kernel.grounding.file, kernel.grounding.first_line, kernel.grounding.last_line) == (
        KERNEL_FILE,
        2,
        13,
    )
    assert (len(kernel.grounding.revision), kernel.license, kernel.operators) == (40, "mit", ("scal",))
    assert "Somebody" in kernel.extra
    assert "unexplained" not in entries


def test_levels_follow_dependencies_and_grounding_notices_an_edit(checkout, tmp_path):
    out = built(checkout, tmp_path)
    levels = {row["name"]: row["level"] for row in release.query(out, "SELECT name, level FROM entries")}
    assert [levels[name] for name in ("place", "rocblas_scal_batched", "scal_kernel")] == ["L1", "L2", "L3"]
    assert CliRunner().invoke(app, ["ground", str(out), str(checkout)]).exit_code == 0
    write(checkout, (checkout / KERNEL_FILE).read_text().replace("*= 2", "*= 3"), KERNEL_FILE)
    differing = {each.name: each.difference for each in release.ground(out, checkout) if each.difference}
    assert differing == {"scal_kernel": "the cited lines have changed"}
    assert CliRunner().invoke(app, ["ground", str(out), str(checkout)]).exit_code == 1


def test_entries_from_elsewhere_are_checked_too(checkout, tmp_path):
    at = next(entry.grounding for entry in read_source(checkout) if entry.name == "scal_kernel")
    row = {
        "question": "?",
        "answer": "!",
        "library": "rocblas",
        "operator": "scal",
        "revision": at.revision[:8],
    }
    row |= {"file": KERNEL_FILE, "first_line": 2, "last_line": 13}
    faults = {
        "cites the revision": {"revision": "0" * 40},
        "cites line 99": {"last_line": 99},
        "lacks its file": {"file": "../rows.json"},
        "mention gemv": {"operator": "gemv"},
        "its code is not in": {"sha256": at.sha256, "answer": "```cpp\nint other;\n```"},
    }
    rows = [row | {"name": "sound"}, *(row | change | {"name": name} for name, change in faults.items())]
    sound, *faulty = release.ground(built(write(tmp_path, lines(*rows)), tmp_path), checkout)
    assert sound.difference is None
    assert [each.name for each in faulty if each.name in each.difference] == list(faults)


def test_a_link_out_of_the_checkout_is_not_read(checkout, tmp_path):
    (checkout / "library/src/helpers.hpp").rename(tmp_path / "private.hpp")
    (checkout / "library/src/helpers.hpp").symlink_to(tmp_path / "private.hpp")
    assert "place" not in {entry.name for entry in read_source(checkout)}


@pytest.mark.parametrize(("library", "license"), [("rocBLAS", "mit"), ("rocSOLVER", "bsd-2-clause")])
def test_real_checkouts(library, license):
    if not (trees := os.environ.get("KERNEL_RELEASE_TREES")):
        pytest.skip("KERNEL_RELEASE_TREES does not name a folder of source trees")
    entries = list(read_source(Path(trees) / library, strict=True))
    kinds = Counter(entry.qa_kind for entry in entries)
    assert kinds["kernel_impl"] > 100 < kinds["qa_explanation"]
    assert len({entry.question for entry in entries}) == len(entries) > 300
    assert {entry.license for entry in entries} == {license}
    assert [entry.name for entry in entries if "@param" in entry.answer or "\\brief" in entry.question] == []
