"""The commands that run no kernel work without what only POSIX systems have."""

import hashlib
import json
import subprocess
import sys

from tests.release.hub_server import serving
from tests.release.hub_server.hub import Account
from tests.release.making import ROOT, build, pair, record, tree, write_recipe
from tests.release.sources.packing import as_tar

WITHOUT_POSIX = f"""
import ctypes, os, signal, subprocess, sys
import asyncio, multiprocessing.connection, shutil, tarfile  # these choose their means by sys.platform
sys.path.insert(0, {str(ROOT)!r})
sys.modules.update(dict.fromkeys("fcntl resource pwd grp termios pty tty".split()))
for name in '''pread pwrite fork forkpty setsid setpgid getpgid killpg getuid geteuid getgid sched_getaffinity
        sched_setaffinity wait4 mkfifo memfd_create pidfd_open sysconf statvfs O_DIRECTORY'''.split():
    vars(os).pop(name, None)
for name in "SIGKILL SIGHUP SIGPIPE SIGALRM SIGCHLD SIGUSR1 pthread_kill pthread_sigmask alarm".split():
    vars(signal).pop(name, None)

def refusing(function, is_refused, error):
    def call(*arguments, **options):
        if is_refused(*arguments, **options):
            raise error
        return function(*arguments, **options)
    return call

shutil._use_fd_functions = False
os.open = refusing(os.open, lambda path, *_, **__: os.path.isdir(path), PermissionError(13, "a folder"))
ctypes.CDLL.__init__ = refusing(ctypes.CDLL.__init__, lambda _, name, **__: name is None, TypeError())
subprocess.Popen.__init__ = refusing(
    subprocess.Popen.__init__,
    lambda *_, **options: options.keys() & {{"pass_fds", "process_group", "preexec_fn"}},
    ValueError("not supported on Windows"),
)
"""
COMMANDS = """
import json
from release.building import workers
from release.cli import app

workers.SMALL_BYTES, workers.core_count = 0, lambda: 2
for arguments in json.loads(sys.argv[1]):
    assert not app(arguments.split(), standalone_mode=False), arguments
"""
WAITING = """
import pathlib, threading
from release.store.atomic import locked

def second():
    with locked(pathlib.Path("out"), waiting.set):
        order.append("second")

waiting, order = threading.Event(), []
with locked(pathlib.Path("out"), print):
    (thread := threading.Thread(target=second)).start()
    assert waiting.wait(60)
    order.append("first")
thread.join()
assert order == ["first", "second"]
"""


def run_without_posix(script, folder, *arguments):
    command = [sys.executable, "-c", WITHOUT_POSIX + script, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


def test_the_commands_that_run_no_kernel(tmp_path, monkeypatch):
    cited = {"question": "What is here?", "answer": "A name.", "library": "rocBLAS"}
    cited |= {"file": "library/include/rocblas.h", "sha256": hashlib.sha256(b"// gemv").hexdigest()}
    folder = write_recipe(tmp_path / "v1", "[splits]\ntest = 0.01", a=[pair("k", level=1)], b=[cited])
    record(folder, "k")
    (header := tmp_path / "rocBLAS/library/include/rocblas.h").parent.mkdir(parents=True)
    header.write_text("// gemv\n")
    (tmp_path / "rows.tar").write_bytes(as_tar({"rows.jsonl": (folder / "a.jsonl").read_bytes()}))
    commands = [
        "init v2 --from rows.tar",
        "build v2 --device none --out other",
        *["build v1 --device none"] * 2,
        "validate v1 --write-jobs jobs.jsonl",
        "check rows.tar --device none",
        *("show out k", "audit out", "verify out", "diff out other", "report out", "ground out rocBLAS"),
        "export out --format verl --out verl.parquet",
        *["export out --format kernelbench --out tasks"] * 2,
        "publish out --repo lab/kernels",
    ]
    with serving() as hub:
        hub.accounts["hf_madeUp"] = Account("lab")
        with monkeypatch.context() as patch:
            patch.setenv("HF_TOKEN", "hf_madeUp")
            run_without_posix(COMMANDS, tmp_path, json.dumps(commands))
    assert "v1" in hub.repositories["lab/kernels"].tags
    (tmp_path / "out/.published-v1.json").unlink()
    assert tree(tmp_path / "out") == tree(build(folder, tmp_path / "posix"))


def test_a_second_build_waits_for_the_first(tmp_path):
    run_without_posix(WAITING, tmp_path)
    assert not tree(tmp_path / "out")


def test_the_default_device_and_the_doctor_say_that_kernels_need_linux(tmp_path):
    write_recipe(tmp_path / "v1", kernels=[pair("relu")])
    script = """
import contextlib, io, sysconfig, types
from release.cli import app
from release.validation import doctor
from release.validation.backends import base

doctor.sys = base.sys = types.SimpleNamespace(platform="win32")
for arguments in (["build", "v1"], ["doctor", "--target", "sm_999"]):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert not app(arguments, standalone_mode=False)
    assert "running kernels needs Linux" in printed.getvalue(), printed.getvalue()
"""
    run_without_posix(script, tmp_path)
