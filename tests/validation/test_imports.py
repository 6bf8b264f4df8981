"""What each side may depend on."""

import ast
import pkgutil
import re
import sys

import pytest

from tests.validation.judging import PATIENCE, ROOT, job, python
from validation.contract import to_line

LIST_LOADED = "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})"


def imported_by(package, without=None):
    names = set()
    for path in (ROOT / package).rglob("*.py"):
        if path.parent.name == without:
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def loaded_by(code, *arguments):
    result = python("-c", f"import sys\nbefore = set(sys.modules)\n{code}\n{LIST_LOADED}", *arguments)
    assert result.returncode == 0, result.stderr
    loaded = set(result.stdout.splitlines()[-1].split()) - sys.stdlib_module_names
    return {name for name in loaded if not name.startswith("_sysconfigdata")}  # Python's own, but unlisted


def test_validation_needs_only_torch_triton_and_ninja():
    needed = imported_by("validation", without="cluster")
    assert {"torch"} <= needed <= {"torch", "triton", "ninja"}
    assert imported_by("validation") - needed == {"ray"}


def test_the_supervisor_judges_with_the_standard_library_alone(tmp_path):
    (tmp_path / "jobs").write_text(to_line(job("swish_plain")))
    options = ["--evidence", tmp_path / "evidence", "--device", "cpu", "--timeout", PATIENCE]
    code = "from validation.__main__ import main\nassert main() == 0"
    assert loaded_by(code, tmp_path / "jobs", *options) == {"validation"}
    assert list((tmp_path / "evidence").iterdir())


def test_release_never_imports_torch():
    assert not imported_by("release") & {"torch", "triton", "validation"}
    pytest.importorskip("typer")
    code = (
        "import importlib, pkgutil, release\n"
        "for module in pkgutil.walk_packages(release.__path__, 'release.'):\n"
        "    module.name.endswith('__main__') or importlib.import_module(module.name)"
    )
    assert loaded_by(code) & {"typer", "torch", "triton"} == {"typer"}


def test_every_name_of_worker_code_is_there():
    """mypy does not follow these strings."""
    pytest.importorskip("torch")
    text = "".join(path.read_text() for path in (ROOT / "validation").rglob("*.py"))
    names = set(re.findall(r'"(validation\.[\w.]+:\w+)"', text))
    assert len(names) > 15 and all(map(pkgutil.resolve_name, names))


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_on_windows_the_judge_says_why_it_runs_nothing(tmp_path, device):
    (tmp_path / "jobs").write_text(to_line(job("swish_plain")))
    as_windows = (
        "import os, runpy, shutil, subprocess, sys, tempfile\n"
        "sys.modules.update(fcntl=None, resource=None); sys.platform = 'win32'\n"
        "del os.pread, os.fork, os.memfd_create, os.sched_getaffinity\n"
        "runpy.run_module('validation', run_name='__main__')"
    )
    done = python("-c", as_windows, tmp_path / "jobs", "--evidence", tmp_path, "--device", device)
    assert done.returncode == 2 and done.stderr.strip().endswith("running kernels needs Linux")
