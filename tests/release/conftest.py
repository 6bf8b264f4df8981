import pytest

from release.validation.contract import Baseline
from tests.release.judging import scripted  # noqa: F401 (a fixture)
from tests.release.making import CPU, GFX942, H200, build, pair, question, record, write_recipe


@pytest.fixture(scope="session")
def mixed_recipe(tmp_path_factory):
    """Every status, two GPUs, two baselines, a ported row and a subset that is all rejected. Read-only."""
    names = ["fast", "slow", "other-gpu", "ported", "compared", "emulated", "compiled", "wrong", "waiting"]
    folder = write_recipe(
        tmp_path_factory.mktemp("mixed") / "v0.2",
        'license = "mit"',
        kernels=[pair(name, size=64 + number % 3, level=1 + number % 2) for number, name in enumerate(names)],
        questions=[question("gemv"), question("getrf")],
        hollow=[pair("empty", custom_code=None, score_default=3.5)],
    )
    record(folder, "fast", speedup=4.0, checks=("task", "timing"), sandbox=("landlock",), own_share=0.9)
    record(folder, "fast", CPU, checks=("task",))
    record(folder, "slow", speedup=0.25, checks=("task", "timing"), sandbox=("landlock",))
    record(folder, "other-gpu", H200, speedup=8.0)
    record(folder, "ported", speedup=16.0, ported=True)
    record(folder, "compared", speedup=32.0, baseline=Baseline.COMPILE)
    record(folder, "emulated", CPU)
    record(folder, "compiled", GFX942)
    record(folder, "wrong", codes=["mismatch"])
    return folder


@pytest.fixture(scope="session")
def mixed(mixed_recipe):
    return build(mixed_recipe)
