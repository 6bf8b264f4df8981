import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
import venv
from pathlib import Path

import pytest

import validation
from tests.validation.sandbox.actor import DONE, PATIENCE, attempt, can_read, evaluate
from validation.sandbox.machine import LANDLOCK, NAMESPACES

TOKEN_FILES = (
    ".cache/huggingface/token",
    ".netrc",
    ".ssh/id_ed25519",
    ".local/share/keyrings/login",
    "notes",
)
SUPERVISOR = """
import json, sys
from tests.validation.sandbox.actor import ROLE, attempt
from validation.sandbox import Forkserver, Limits
preload, codes = json.loads(sys.argv[1])
with Forkserver(preload, with_torch=False) as server, server.spawn(ROLE, Limits()) as child:
    print(json.dumps([attempt(child, code) for code in codes]))
"""


def write(path, text="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def copy_project(folder):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(validation.__file__).parent, folder / "validation", ignore=ignore)
    shutil.copytree(Path(__file__).parent, folder / "tests" / "validation" / "sandbox", ignore=ignore)
    return folder


def succeeds_from(project, preload, codes, python=sys.executable):
    command = [python, "-c", SUPERVISOR, json.dumps([preload, codes])]
    output = subprocess.check_output(command, cwd=project, timeout=PATIENCE)
    return [outcome == DONE for outcome in json.loads(output)]


def reading(path):
    return f"Path({str(path)!r}).read_bytes()"


@pytest.fixture
def landlock(best_means):
    if LANDLOCK not in best_means:
        pytest.skip("needs landlock")


@pytest.fixture(params=["/opt", "/usr/local"])
def system_folder(request):
    """A new folder among those that rows may read."""
    with contextlib.ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=request.param))
        except OSError:
            pytest.skip(f"cannot make a folder in {request.param}")
        yield Path(folder)


def test_no_token_is_in_the_environment(spawn, monkeypatch):
    token = uuid.uuid4().hex
    for name in ("HF_TOKEN", "AWS_SECRET_ACCESS_KEY", "CUDA_ANYTHING"):
        monkeypatch.setenv(name, token)
    child = spawn(environment={"GIVEN": "on purpose"})
    assert evaluate(child, "os.environ['GIVEN']") == "on purpose"
    assert token not in evaluate(child, "str(os.environ) + Path('/proc/self/environ').read_text()")


def test_the_environment_of_another_process_cannot_be_read(spawn):
    child = spawn(needs=[NAMESPACES, LANDLOCK])
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=os.environ | {"HF_TOKEN": "secret"}) as holder:
        path = Path(f"/proc/{holder.pid}/environ")
        assert path.exists()
        assert not can_read(child, path)


@pytest.mark.parametrize("variable", [None, "PATH", "PYTHONPATH", "LD_LIBRARY_PATH"])
def test_the_home_folder_cannot_be_read(spawn, tmp_path, monkeypatch, variable):
    home = tmp_path / "home"
    tokens = [write(home / name) for name in TOKEN_FILES]
    (tmp_path / "alias").symlink_to(home)
    monkeypatch.setenv("HOME", str(home))
    if variable:
        folders = (home, tmp_path, tmp_path / "alias", home / ".local", home / ".cache")
        monkeypatch.setenv(variable, os.pathsep.join(map(str, folders)), prepend=os.pathsep)
    child = spawn(needs=[LANDLOCK])
    assert [token for token in tokens if can_read(child, token)] == []
    assert evaluate(child, "str(Path.home())") == str(child.scratch)


def test_a_home_in_a_system_folder_is_hidden_and_its_neighbours_are_not(spawn, system_folder, monkeypatch):
    tokens = [write(system_folder / "home" / name) for name in TOKEN_FILES]
    driver = write(system_folder / "driver" / "libgpu.so")
    (system_folder / "alias").symlink_to(system_folder / "home")
    monkeypatch.setenv("HOME", str(system_folder / "home"))
    child = spawn(needs=[LANDLOCK])
    assert [token for token in tokens if can_read(child, token)] == []
    assert can_read(child, driver)


def test_a_home_that_is_a_system_folder_leaves_its_tools_readable(spawn, monkeypatch):
    monkeypatch.setenv("HOME", "/usr")
    assert can_read(spawn(), "/usr/bin/env")


@pytest.mark.parametrize(("variable", "value"), [("HF_HOME", "hub"), ("HF_TOKEN_PATH", "hub/token")])
def test_a_hub_token_in_a_system_folder_is_hidden(spawn, system_folder, monkeypatch, variable, value):
    token = write(system_folder / "hub" / "token")
    monkeypatch.setenv(variable, str(system_folder / value))
    assert not can_read(spawn(needs=[LANDLOCK]), token)


@pytest.mark.parametrize("variable", ["PATH", "PYTHONPATH"])
def test_a_checkout_on_a_search_path_shows_only_the_judge(landlock, preload, tmp_path, monkeypatch, variable):
    project = copy_project(tmp_path / "project")
    monkeypatch.setenv(variable, str(project), prepend=os.pathsep)
    codes = [reading(write(project / ".env")), reading(project / "validation" / "service.py")]
    assert succeeds_from(project, preload, codes) == [False, True]


def test_the_working_folder_on_a_search_path_is_hidden(spawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".", prepend=os.pathsep)
    assert not can_read(spawn(needs=[LANDLOCK]), write(tmp_path / ".env"))


def test_a_checkout_in_a_system_folder_is_hidden_and_its_neighbours_are_not(landlock, preload, system_folder):
    project = copy_project(system_folder / "project")
    codes = [reading(write(project / ".env")), reading(write(system_folder / "driver" / "libgpu.so"))]
    assert succeeds_from(project, preload, codes) == [False, True]


@pytest.mark.parametrize("place", ["home/env", "home/project/.venv", "home/project", "home"])
def test_a_python_environment_in_the_home_folder_works(landlock, preload, tmp_path, monkeypatch, place):
    project, prefix = copy_project(tmp_path / "home" / "project"), tmp_path / place
    venv.create(prefix, symlinks=True)
    write(next(prefix.glob("lib/*/site-packages")) / "installed.py", "")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    codes = [
        "import installed",
        "subprocess.run([sys.executable, '-c', 'import installed'], check=True)",
        reading(write(tmp_path / "home" / ".netrc")),
        reading(write(project / ".env")),
    ]
    assert succeeds_from(project, preload, codes, prefix / "bin" / "python") == [True, True, False, False]


def test_a_program_on_the_path_in_the_home_folder_runs(spawn, tmp_path, monkeypatch):
    write(tmp_path / ".local" / "bin" / "tool", "#!/bin/sh\necho ran").chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / ".local" / "bin"), prepend=os.pathsep)
    child = spawn()
    assert attempt(child, "output = subprocess.check_output(['tool'], text=True)") == DONE
    assert evaluate(child, "output") == "ran\n"
