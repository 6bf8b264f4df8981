import gzip
import shutil

import pytest

import release
from release.model.errors import InputError
from tests.release.making import (
    CPU,
    H200,
    build,
    codes,
    pair,
    question,
    record,
    rows_by_name,
    tree,
    write_recipe,
)
from tests.release.sources.packing import as_tar
from tests.release.sources.samples import record as amd_record
from tests.release.sources.samples import write

POLICY = """license = "mit"
[validation]
primary_device = "H200"
tolerance = { rtol = 0.01, atol = 0 }
[severities]
input_mutated = "warning"
[[overrules]]
entry = "withdrawn"
status = "rejected"
reason = 'It is "ours".'
"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    kernels = [
        pair(name, note=name) for name in ("fast", "wrong", "in-place", "withdrawn", "waiting", "waiting")
    ]
    tested = amd_record(name="held-out", extra={"split": "test"})
    folder = write_recipe(
        tmp_path_factory.mktemp("first") / "v1",
        POLICY,
        kernels=[*kernels, pair("hollow", custom_code=None), pair("broken", ref_code=7)],
        records=[tested, tested, question("gemv")],
    )
    record(folder, "fast", speedup=4.0)
    record(folder, "fast", H200, speedup=8.0)
    record(folder, "fast", CPU)
    record(folder, "in-place", codes=["input_mutated"])
    for name in ("wrong", "held-out"):
        record(folder, name, codes=["mismatch"])
    return build(folder)


def rows(out):
    return list(release.query(out, "SELECT * EXCLUDE (release_version) FROM entries ORDER BY id"))


@pytest.mark.parametrize("packed", [False, True])
def test_a_release_rebuilds_to_the_same_rows_without_a_run(first, tmp_path, packed):
    source = write(tmp_path, gzip.compress(as_tar(tree(first)))) if packed else first
    again = build(release.init(tmp_path / "v2", [source]).parent)
    assert rows(again) == rows(first)
    assert (len(rows(again)), rows_by_name(again)["fast"]["speedup"]) == (11, 8.0)
    assert tree(again / "v2/evidence") == tree(first / "v1/evidence")


def test_columns_are_derived_from_evidence_and_not_copied(first, tmp_path):
    folder = release.init(tmp_path / "v2", [first]).parent
    shutil.rmtree(folder / "evidence")
    found = rows_by_name(build(folder))
    assert (found["fast"]["status"], found["fast"]["speedup"], found["fast"]["device"]) == (
        "unchecked",
        None,
        None,
    )
    held_out = [(row["split"], codes(row)) for row in rows(tmp_path / "out") if row["name"] == "held-out"]
    assert sorted(held_out) == [("test", ["duplicate", "not_run"]), ("test", ["not_run"])]
    assert (found["hollow"]["split"], codes(found["hollow"])) == ("rejected", ["no_kernel"])


def test_one_subset_can_be_taken_under_another_name(first, tmp_path):
    text = f'format = 1\nversion = "v2"\n[[subsets]]\nname = "mine"\nsources = ["{first}"]\n'
    folder = write(tmp_path, text, "v2/release.toml").parent
    with pytest.raises(InputError, match="has no subset 'mine'; name one as `from_subset`"):
        build(folder)
    write(folder, text + 'from_subset = "kernels"\ndrop = ["note"]', "release.toml")
    fast = rows_by_name(build(folder))["fast"]
    assert (fast["subset"], fast["source"], fast["extra"]) == ("mine", "kernels.jsonl", None)


@pytest.mark.parametrize("file", ["evidence/verdicts.jsonl", "kernels/data/train-00000-of-00001.parquet"])
def test_a_changed_file_is_refused(first, tmp_path, file):
    changed = shutil.copytree(first, tmp_path / "copy") / "v1" / file
    changed.write_bytes(changed.read_bytes()[:-1])
    with pytest.raises(InputError, match="differs from its hash"):
        build(release.init(tmp_path / "v2", [tmp_path / "copy"]).parent)
