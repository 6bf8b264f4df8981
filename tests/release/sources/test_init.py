import re
from pathlib import Path

import pytest

from release.model.errors import InputError
from release.sources.reader import read_subset
from release.sources.recipe.init import write_recipe
from release.sources.recipe.loading import load_recipe
from tests.release.sources.samples import lines, pair, record, write


def test_each_source_becomes_a_subset_that_reads(tmp_path):
    names = ["a/train.json", "b/train.json", "evidence.json", 'Odd "name"\n\\ 😀.json', "c/数据.json"]
    sources = [write(tmp_path, lines(pair()), name) for name in names]
    sources.append(write(tmp_path, lines(record()), "0.10/sources/hip.json"))
    recipe = load_recipe(write_recipe(tmp_path / "0.10", sources, "MIT").parent)
    assert (recipe.version, recipe.license) == ("0.10", "mit")
    assert [s.name for s in recipe.subsets] == [
        "a",
        "b",
        "evidence-2",
        "odd-name",
        "c",
        "hip",
    ]
    assert [subset.format for subset in recipe.subsets] == ["kernelbench-pairs"] * 5 + ["amd"]
    assert [len(list(read_subset(recipe, subset))) for subset in recipe.subsets] == [1] * 6
    assert recipe.subsets[-1].sources == (Path("sources/hip.json"),)


def test_a_relative_source_is_written_relative_to_the_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, lines(pair()))
    recipe = load_recipe(write_recipe(Path("all/my release"), [Path("rows.json")], None).parent)
    assert (recipe.version, recipe.license) == ("my-release", None)
    assert recipe.subsets[0].sources == (Path("../../rows.json"),)


def test_the_commented_settings_are_valid_once_uncommented(tmp_path):
    file = write_recipe(tmp_path / "v1", [write(tmp_path, lines(pair()))], None)
    file.write_text(re.sub(r"^# (?=\w+ = |\[)", "", file.read_text(), flags=re.M))
    recipe = load_recipe(file.parent)
    assert (recipe.license, len(recipe.overrules), recipe.subsets[0].tolerance.atol) == ("mit", 1, 1e-3)
    assert all([recipe.splits, recipe.benchmarks, recipe.screening.anonymous, recipe.gates.counts])


def test_an_existing_recipe_is_left_alone(tmp_path):
    file = write(tmp_path, "mine", "release.toml")
    with pytest.raises(InputError, match="already exists"):
        write_recipe(tmp_path, [write(tmp_path, lines(pair()))], None)
    assert file.read_text() == "mine"


@pytest.mark.parametrize(("row", "license"), [("[1]", None), (pair(), 'mit"\nx = "')])
def test_nothing_is_written_for_bad_input(tmp_path, row, license):
    with pytest.raises(InputError):
        write_recipe(tmp_path / "v1", [write(tmp_path, lines(row))], license)
    assert not (tmp_path / "v1").exists()
