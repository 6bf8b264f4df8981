import shutil

import pytest

from release.validation.contract import Baseline
from tests.release.making import CPU, H200, KERNEL, REFERENCE, ROOT, build, record, write_recipe


def kernel(name, size=1, **fields):
    code = {"reference_code": REFERENCE.format(size=size), "kernel_code": KERNEL.format(name=name, floor=0)}
    return {"name": name, "level": 1, **code, **fields}


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    return build(shutil.copytree(ROOT / "v0.2", tmp_path_factory.mktemp("starter") / "v0.2"))


@pytest.fixture(scope="session")
def variants(tmp_path_factory):
    """The size tells the task. Each interval reaches a tenth to either side of the speedup."""
    folder = write_recipe(
        tmp_path_factory.mktemp("variants") / "v1",
        'license = "mit"',
        kernels=[
            kernel("slow"),
            kernel("middling", reasoning="Tile it."),
            kernel("alike"),
            kernel("fast") | {"name": "fast-bare"},
            kernel("fast", reasoning="Fuse it."),
            *map(kernel, ["other-gpu", "other-baseline", "ported", "wrong"]),
            kernel("secret", instruction="hf_" + "aB3dE9fGh1JkLmN0pQr5StUv7WxYz2AbCd"),
            kernel("emulated", 2, level=2),
            kernel("tie-a", 3),
            kernel("tie-b", 3),
            kernel("exam", 4, split="test"),
            kernel("leak", 4),
            kernel("wrong-exam", 4, split="test"),
        ],
        more=[kernel("waiting", 5)],
    )
    for name, speedup in {
        "slow": 1,
        "middling": 2,
        "alike": 2.1,
        "fast": 8,
        "tie-a": 3,
        "tie-b": 3.1,
    }.items():
        record(folder, name, speedup=float(speedup))
    record(folder, "other-gpu", H200, speedup=50.0)
    record(folder, "other-baseline", speedup=60.0, baseline=Baseline.COMPILE)
    record(folder, "ported", speedup=70.0, ported=True)
    record(folder, "emulated", CPU)
    record(folder, "wrong", codes=["mismatch"])
    record(folder, "wrong-exam", codes=["mismatch"])
    return build(folder)
