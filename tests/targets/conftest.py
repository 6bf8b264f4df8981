import pytest

from validation.sandbox import Forkserver


@pytest.fixture(scope="module")
def server():
    pytest.importorskip("torch")
    pytest.importorskip("triton")
    with Forkserver(["validation.workers.preload"]) as started:
        yield started
