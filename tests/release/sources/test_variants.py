import shutil

import pytest

import release
from release.sources.reader import read_source, read_subset
from release.sources.recipe.loading import load_recipe
from tests.release.sources.samples import EXTENSION, MODULE, codes, item, lines, record, write

A, B, C, D = (f"// {name}\n{EXTENSION}" for name in "abcd")
OTHER = MODULE.replace("relu", "tanh")
VARIANTS = {"7_Model/a.hip": A + "\n", "7_Model/b.hip": B, "8_Model/c.hip": C, "9_Lost/d.hip": D}


def archive(folder):
    for name, content in VARIANTS.items():
        write(folder, content, f"packed/hip_opt/{name}")
    return shutil.make_archive(folder / "v0.1/hip_opt", "tar", folder / "packed")


def records(folder, **first):
    claims = {"split": "test", "verified_status": "pass"}
    inline = record(extra=claims, **({"answer_code": [item(A)]} | first))
    listed = [item(None, path="hip_opt/8_Model/c.hip")]
    packed = record(extra=claims, question_code=[item(OTHER, version="module")], answer_code=listed)
    return write(folder, lines(inline, packed))


@pytest.mark.parametrize("first", [{}, {"id": "gpumode_7"}, {"name": "7_Model"}])
def test_each_variant_comes_once_and_has_its_task(tmp_path, first):
    release.init(tmp_path / "v1", [archive(tmp_path), records(tmp_path, **first)])
    recipe = load_recipe(tmp_path / "v1")
    [subset] = recipe.subsets
    entries = list(read_subset(recipe, subset))
    assert [(e.kernel_code, e.reference_code, e.split, e.claimed_correct, codes(e)) for e in entries] == [
        (A, MODULE, "test", True, ["also_shipped"]),
        (B, MODULE, "test", None, []),
        (C, OTHER, "test", None, []),
        (D, None, "train", None, ["task_missing"]),
    ]
    assert "7_Model/a in hip_opt.tar" in entries[0].findings[0].message


def test_a_record_without_a_shared_variant_is_found_by_its_id(tmp_path):
    archive(tmp_path)
    records(tmp_path / "v0.1", id=7, answer_code=[item(EXTENSION)])
    kernels = [
        entry.kernel_code for entry in read_source(tmp_path / "v0.1") if entry.reference_code == MODULE
    ]
    assert kernels == [EXTENSION, A + "\n", B]


def test_a_tree_reads_the_archive_in_it_and_merges_too(tmp_path):
    archive(tmp_path)
    write(tmp_path, MODULE, "v0.1/pytorch_code_module/py_7_Model.py")
    shutil.rmtree(tmp_path / "packed")
    assert [entry.reference_code for entry in read_source(tmp_path / "v0.1")] == [MODULE, MODULE, None, None]
    records(tmp_path)
    assert [entry.kernel_code for entry in read_source(tmp_path)] == [A, B, C, D]


def test_a_record_that_the_archive_has_no_variant_for_is_not_lost(tmp_path):
    archive(tmp_path)
    full = record(name="7_Model", answer_code=[item(A), item(B)])
    write(tmp_path, lines(record(name="7_Model", answer_code=[]), full), "v0.1/records.json")
    empty = [entry for entry in read_source(tmp_path / "v0.1") if entry.kernel_code is None]
    assert [(entry.source_row, codes(entry)) for entry in empty] == [(1, ["no_kernel"])]
