import json

import pytest

import release
from release.model.errors import InputError
from release.sources.reader import read_subset
from release.sources.recipe.loading import load_recipe
from tests.release.hub_server import serving
from tests.release.making import build, pair, record, rows_by_name, tree, write_recipe
from tests.release.sources.packing import as_parquet


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving() as hub:
        shards = {f"data/train-0000{n}-of-00002.parquet": as_parquet([pair(f"k{n}")]) for n in (0, 1)}
        repository = hub.create("lab/Kernels")
        hub.first = repository.tags["v1"] = repository.commit({**shards, "README.md": b"# Kernels"})
        repository.branches["refs/pr/1"] = hub.first
        yield hub


@pytest.mark.slow
@pytest.mark.parametrize("tail", ["", "@main", "@v1/data", "@refs/pr/1/data/*.parquet", "@v1/**/train-*"])
def test_init_pins_a_commit_that_later_pushes_do_not_move(hub, tmp_path, tail):
    folder = release.init(tmp_path / "v1", [f"hf://datasets/lab/Kernels{tail}"]).parent
    hub.repositories["lab/Kernels"].commit({"data/train-00000-of-00002.parquet": as_parquet([pair("new")])})
    hub.requests.clear()
    rows, address = rows_by_name(out := build(folder)), f"hf://datasets/lab/Kernels@{hub.first}"
    assert {name: (row["subset"], row["source"]) for name, row in rows.items()} == {
        f"k{n}": ("kernels", f"{address}/data/train-0000{n}-of-00002.parquet") for n in (0, 1)
    }
    assert json.loads((out / "v1/manifest.json").read_text())["recipe"]["subsets"][0]["sources"][
        0
    ].startswith(address)
    assert hub.requests == []


def test_an_unpinned_recipe_is_refused_with_the_pin_to_write(hub, tmp_path):
    file = release.init(tmp_path / "v1", ["hf://datasets/lab/Kernels/data"])
    file.write_text(file.read_text().replace(hub.first, "main"))
    recipe = load_recipe(file.parent)
    with pytest.raises(InputError, match=f"pin it to a commit: hf://datasets/lab/Kernels@{hub.first}/data"):
        list(read_subset(recipe, recipe.subsets[0]))


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("datasets/lab/absent", "no such dataset"),
        ("datasets/lab/Kernels@v9", "no such branch, tag or commit"),
        ("datasets/lab/Kernels/data/train.parquet", "names no file; did you mean"),
        ("datasets/lab/Kernels/README.md", r"^hf://.*README.md: starts with"),
        ("datasets/lab/Kernels/../x", "not of the form"),
        ("lab/Kernels", "not of the form"),
    ],
)
def test_a_wrong_address_names_its_fault(hub, tmp_path, address, cause):
    with pytest.raises(InputError, match=cause):
        release.init(tmp_path / "v1", [f"hf://{address}"])


@pytest.mark.slow
def test_a_private_release_is_a_source_with_its_token(hub, tmp_path, monkeypatch):
    record(folder := write_recipe(tmp_path / "v1", a=[pair("k")]), "k")
    hub.create("lab/ours", token="secret").commit(tree(build(folder)))
    with pytest.raises(InputError, match="if it is private"):
        release.init(tmp_path / "v2", ["hf://datasets/lab/ours"])
    monkeypatch.setenv("HF_TOKEN", "secret")
    again = release.init(tmp_path / "v2", ["hf://datasets/lab/ours"]).parent
    assert load_recipe(again).subsets[0].sources[0].name == "v1"
    assert rows_by_name(build(again, tmp_path / "again"))["k"]["status"] == "verified"
