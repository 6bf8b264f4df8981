"""A new source format, language, convention, backend and check each take one module and one line.

The modules and the lines are those that the contributing page shows. They are added to a copy of the source.
"""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.validation.judging import PATIENCE, ROOT, edited, job

PAGE = (ROOT / "docs" / "contributing.md").read_text()
MODULES = dict(re.findall(r"```python\n# (\S+\.py)\n(.*?)```", PAGE, re.DOTALL))
LINES = re.findall(r"```diff\n--- (\S+\.py)\n (.*)\n\+(.*)\n```", PAGE)
PLAIN = job("swish_plain")
KERNEL = PLAIN.kernel_code.partition("class ModelNew")[0]
FUNCTION = """
def solve(x):
    out = torch.empty_like(x)
    swish_kernel[(triton.cdiv(x.numel(), 1024),)](x, out, x.numel(), 1024)
    return out
"""


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    pytest.importorskip("triton")
    copy = tmp_path_factory.mktemp("source")
    for folder in ("release", "validation", "schemas"):
        shutil.copytree(ROOT / folder, copy / folder)
    assert len(MODULES) == len(LINES) == 5
    for path, code in MODULES.items():
        (copy / path).write_text(code)
    for path, above, line in LINES:
        (copy / path).write_text(edited((copy / path).read_text(), f"{above}\n", f"{above}\n{line}\n"))
    rows = {
        "plain": {"kernel_code": PLAIN.kernel_code},
        "language": {"kernel_code": "import toylang\nclass ModelNew: pass"},
        "convention": {"kernel_code": KERNEL + FUNCTION, "convention": "solve", "language": "triton"},
        "check": {"kernel_code": f"{PLAIN.kernel_code}\n# {'long ' * 30_000}"},
    }
    lines = (
        json.dumps({"name": name, "reference_code": PLAIN.reference_code, **row})
        for name, row in rows.items()
    )
    (copy / "rows.jsonl").write_text("\n".join(lines))
    attempts = {
        "title": "format",
        "problem": PLAIN.reference_code,
        "attempts": [{"code": KERNEL, "score": 2}],
    }
    (copy / "contest.jsonl").write_text(json.dumps(attempts))
    command = [sys.executable, "-m", "release"]
    for arguments in (
        ["init", "v1", "--from", "rows.jsonl", "contest.jsonl"],
        ["build", "v1", "--device", "cpu"],
        ["verify", "out"],
    ):
        done = subprocess.run(
            [*command, *arguments], cwd=copy, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, done.stderr
    audit = ["audit", "out", "--json", "--sql", "SELECT * FROM entries"]
    printed = subprocess.check_output([*command, *audit], cwd=copy, text=True)
    return {entry["name"]: entry for entry in map(json.loads, printed.splitlines())}


def test_a_source_format(entries):
    assert (entries["format"]["kernel_code"], entries["format"]["claimed_speedup"]) == (KERNEL, 2)


def test_a_language(entries):
    assert (entries["language"]["language"], entries["plain"]["language"]) == ("toy", "triton")


def test_a_convention(entries):
    assert (entries["convention"]["convention"], entries["convention"]["status"]) == ("solve", "emulated")


def test_a_backend(entries):
    assert (entries["convention"]["device"], entries["plain"]["device"]) == ("cpu for functions", "cpu")


def test_a_check(entries):
    assert [finding["code"] for finding in entries["check"]["findings"]] == ["resource_limit"]
    assert (entries["check"]["status"], entries["plain"]["status"]) == ("rejected", "emulated")
