"""What Python lets a caller pass, and a type checker does not stop."""

import pytest

import release
from tests.release.making import pair, write_recipe, write_rows


def test_a_device_given_as_text_is_that_device(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("relu")])
    assert release.validate(folder, settings=release.Settings(device="none")).judged == 0
    with pytest.raises(ValueError, match="nothing"):
        release.Settings(device="nothing")


def test_one_source_needs_no_list(tmp_path):
    source = write_rows(tmp_path / "mine.jsonl", [pair("relu")])
    assert release.init(tmp_path / "v1", str(source)).read_text().count("\n[[subsets]]") == 1


def test_check_on_a_recipe_names_the_right_command(tmp_path):
    with pytest.raises(release.InputError, match="release validate"):
        release.check(write_recipe(tmp_path / "v1", a=[pair("relu")]))
