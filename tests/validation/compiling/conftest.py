import shutil

import pytest

from validation.sandbox import Forkserver
from validation.sandbox.machine import probe


@pytest.fixture(scope="module")
def server():
    pytest.importorskip("torch")
    if not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")
    with Forkserver() as started:
        yield started


@pytest.fixture(scope="module")
def machine(server):
    return probe(server)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
