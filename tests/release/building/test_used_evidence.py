from dataclasses import replace

import pytest

import release
from release.validation.contract import EvidenceStore
from tests.release.making import build, pair, rows_by_name, tree, verdict, write_recipe


@pytest.mark.slow
@pytest.mark.parametrize(
    ("toml", "now", "then"),
    [
        ('[screening]\nredact = ["name"]', "by_lovelace", "by_lovelace"),
        ("", "relu", "/home/lovelace/relu.py"),
    ],
)
def test_a_verdict_does_not_publish_a_name_that_its_row_has_lost(tmp_path, toml, now, then):
    folder = write_recipe(tmp_path / "v1", toml, kernels=[pair("relu") | {"name": now}])
    [row] = rows_by_name(build(folder)).values()
    with EvidenceStore(folder / "evidence") as store:
        store.append(replace(verdict(row["evidence_key"]), name=then))
    out = build(folder)
    assert len(release.show(out, row["id"]).evidence) == 1
    assert not [name for name, content in tree(out).items() if b"lovelace" in content]
