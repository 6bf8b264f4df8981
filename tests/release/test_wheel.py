"""The package as a user installs it: outside the checkout, in a new environment, without torch."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.release.hub_server import serving
from tests.release.hub_server.hub import Account
from tests.release.making import ROOT, pair, question, tree, write_rows

PLACES = {"release": "release", "validation": "validation", "schemas": "release/schemas"}

pytestmark = pytest.mark.slow  # it installs packages from an index


def call(*command, cwd=None, code=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def install(environment, *arguments):
    pip = sys.executable, "-m", "pip", "--python", environment / "bin/python"
    call(*pip, "install", "--quiet", "--no-compile", *arguments)


def shipped(folder):
    return {path: content for path, content in tree(folder).items() if "__pycache__" not in path}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted files count."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in PLACES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = "git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        call(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def environment(checkout, tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("environment"), symlinks=True)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, checkout, environment, tmp_path_factory):
    """The two share their dependencies, which take most of the time."""
    source = f"git+{checkout.as_uri()}"
    if request.param == "wheel":
        wheels = tmp_path_factory.mktemp("wheels")
        call(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", wheels, checkout)
        (source,) = wheels.iterdir()
    install(environment, source)
    yield environment
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        environment / "bin/python",
        "uninstall",
        "-y",
        "kernel-release",
    )


@pytest.fixture
def release(installed, tmp_path):
    """Runs the installed command in a folder that holds a built release."""

    def run(*arguments, code=0):
        return call(installed / "bin/release", *arguments, cwd=tmp_path, code=code)

    write_rows(tmp_path / "kernels.jsonl", [pair("relu"), pair("small", size=64)])
    write_rows(tmp_path / "questions.jsonl", [question("gemv")])
    run("init", "v0.1", "--from", "kernels.jsonl", "questions.jsonl", "--license", "MIT")
    run("build", "v0.1")
    return run


def test_every_file_of_the_tree_is_installed(installed):
    (packages,) = installed.glob("lib/*/site-packages")
    expected = {
        Path(place, path): text
        for name, place in PLACES.items()
        for path, text in shipped(ROOT / name).items()
    }
    found = {
        Path(name, path): text
        for name in ("release", "validation")
        for path, text in shipped(packages / name).items()
    }
    assert found.keys() == expected.keys() and found == expected
    assert not (packages / "torch").exists()


def test_init_and_build_work_and_running_kernels_asks_for_torch(release):
    counted = release(
        "audit", "out", "--json", "--sql", "SELECT status, count(*) AS n FROM entries GROUP BY 1"
    )
    assert json.loads(counted.stdout) == {"status": "unchecked", "n": 3}
    refused = release("build", "v0.1", "--device", "cpu", code=2)
    assert "torch is not installed" in refused.stderr and "Traceback" not in refused.stderr


@pytest.mark.parametrize("installed", ["git"], indirect=True)
def test_the_other_commands_work(release, tmp_path):
    assert "relu" in release("show", "out", "relu").stdout
    assert "relu" in release("check", "kernels.jsonl", "--json").stdout
    assert "pip install torch" in release("doctor").stdout
    release("validate", "v0.1", "--write-jobs", "jobs.jsonl")
    assert len((tmp_path / "jobs.jsonl").read_text().splitlines()) == 2
    release("audit", "out")
    release("verify", "out")
    release("diff", "out", "out")
    release("report", "out")
    release("export", "out", "--format", "verl", "--out", "verl.parquet")
    with serving() as hub:
        hub.accounts["hf_madeUp"] = Account("lab")
        (tmp_path / "token").write_text("hf_madeUp")
        os.environ.update(HF_HOME=str(tmp_path), HF_TOKEN="")  # `serving` restores them
        release("publish", "out", "--repo", "lab/kernels")
    assert "v0.1" in hub.repositories["lab/kernels"].tags
