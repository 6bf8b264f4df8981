"""A user's validation.py, beside their script, and ours never take each other's place."""

import os
import subprocess
import sys

import pytest

from tests.release.making import ROOT, pair, write_recipe

THEIRS, RAISES = "IS_THEIRS = True", "raise RuntimeError('the user\\'s validation.py was imported')"
IMPORT = "import validation; assert validation.IS_THEIRS"
ORDERS = {
    "before": (THEIRS, IMPORT, IMPORT),
    "after": (THEIRS, "", IMPORT),
    "never": (THEIRS, "", "assert 'validation' not in sys.modules"),
    "raising": (RAISES, "", "assert 'validation' not in sys.modules"),
}
BUILD = """
from release.building import workers
workers.SMALL_BYTES, workers.core_count = 0, lambda: 2
assert release.build("v1", settings=release.Settings(release.Device.NONE)).total.rows == 2
assert all(getattr(release, name) for name in release.__all__)
"""
CHECK = """
[entry] = release.check("v1/a.jsonl", settings=release.Settings(release.Device.CPU), rerun="all")
assert entry.status == "emulated", entry.findings
"""


def run_script(folder, order, work):
    theirs, first, last = ORDERS[order]
    write_recipe(folder / "v1", a=[pair("k")], b=[pair("other")])
    (folder / "validation.py").write_text(theirs)
    (folder / "train.py").write_text("\n".join(["import sys", first, "import release", work, last]))
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "train.py"], cwd=folder, env=environment, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "order",
    ["before", "raising", *(pytest.param(each, marks=pytest.mark.slow) for each in ("after", "never"))],
)
def test_a_build_with_worker_processes(tmp_path, order):
    run_script(tmp_path, order, BUILD)


@pytest.mark.slow
@pytest.mark.parametrize("order", ORDERS)
def test_a_check_on_the_cpu(tmp_path, order):
    pytest.importorskip("triton")
    run_script(tmp_path, order, CHECK)
