import os
from pathlib import Path

import pytest

from validation.compiling.cache import Cache
from validation.compiling.request import Build
from validation.contract import SetupError


def test_the_least_recently_used_library_goes_first(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNEL_RELEASE_CACHE_GB", str(25_000 / 2**30))
    cache = Cache(tmp_path)
    for age, key in enumerate("abc"):
        library = cache.put_library(key.encode() * 10_000)
        cache.put_build(key, Build(library, "kernel"))
        os.utime(library, (age, age))
    cache.get_build("a")
    cache.trim()
    assert [key for key in "abc" if cache.get_build(key)] == ["a", "c"]


def test_a_damaged_record_is_a_miss(tmp_path):
    cache = Cache(tmp_path)
    cache.put_build("a", Build(error="no"))
    assert cache.get_build("a") == Build(error="no")
    (tmp_path / "a.json").write_text('{"error":')
    assert cache.get_build("a") is None


@pytest.mark.parametrize("limit", ["lots", "-1", "nan"])
def test_a_bad_limit_names_its_variable(tmp_path, monkeypatch, limit):
    monkeypatch.setenv("KERNEL_RELEASE_CACHE_GB", limit)
    with pytest.raises(SetupError, match="KERNEL_RELEASE_CACHE_GB"):
        Cache(tmp_path)


def test_a_long_run_trims_as_it_goes_and_spares_what_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNEL_RELEASE_CACHE_GB", str(100 / 2**30))
    cache = Cache(tmp_path)
    old, recent = (Path(cache.put_library(letter * 200)) for letter in (b"a", b"b"))
    os.utime(old, (0, 0))
    cache.put_library(b"c")
    assert (old.exists(), recent.exists()) == (False, True)
