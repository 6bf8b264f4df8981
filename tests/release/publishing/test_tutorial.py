"""The manual's walk-through, run as it is written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CLONE = Path(__file__).parents[3]


@pytest.mark.slow
def test_the_tutorial_ends_with_two_tags(hub, tmp_path):
    page = (CLONE / "docs/tutorial.md").read_text()
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    script = f'release() {{ "{sys.executable}" -m release "$@"; }}\n{commands}'
    variables = os.environ | {"CLONE": str(CLONE)}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "16 verified, 3 rejected" in done.stdout
    assert "17 verified, 2 rejected" in done.stdout
    assert set(hub.repositories["lab/kernels"].tags) == {"v1.0", "v1.1"}
    assert (tmp_path / "sft.jsonl").stat().st_size
