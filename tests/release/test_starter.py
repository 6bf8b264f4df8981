"""The committed starter release, as a machine with no GPU builds it."""

import json
from pathlib import Path

import datasets
import pytest

import release
from release.validation.contract import Device, Settings

STARTER = Path(__file__).parents[2] / "v0.2"
SUBSETS = sorted(source.stem for source in (STARTER / "sources").glob("*.json"))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter") / "out"
    release.build(STARTER, folder, settings=Settings(Device.NONE))
    return folder


def test_every_kernel_has_evidence_from_a_gpu_and_only_the_faulty_ones_are_rejected(out):
    kernels = list(release.query(out, "SELECT * FROM entries WHERE kind = 'kernel'"))
    assert len(kernels) >= 60
    for kernel in kernels:
        is_faulty = "known_fault" in kernel["extra"]
        assert kernel["status"] == ("rejected" if is_faulty else "verified"), kernel["name"]
        assert "H100" in kernel["device"]
        assert (kernel["speedup"] is None) == is_faulty
        assert "old_protocol" not in [finding["code"] for finding in kernel["findings"]]


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("subset", SUBSETS)
def test_datasets_duckdb_and_the_statistics_agree(out, subset, streaming, tmp_path):
    splits = datasets.load_dataset(str(out), subset, streaming=streaming, cache_dir=str(tmp_path))
    (statistics,) = out.rglob(f"{subset}_statistics.json")
    (counted,) = release.query(out, f"SELECT count(*) AS n FROM entries WHERE subset = '{subset}'")
    assert sum(1 for split in splits.values() for _ in split) == counted["n"] > 0
    assert json.loads(statistics.read_text())["rows"] == counted["n"]
