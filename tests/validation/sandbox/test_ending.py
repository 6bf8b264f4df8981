"""Every process of a tree holds one end of a pipe, so the other end tells when the last has gone."""

import json
import os
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.validation.sandbox.actor import DONE, PATIENCE, ROLE, attempt
from validation.sandbox import ChildFailure, Forkserver, Limits

# It keeps making files, which defeats a clean-up that starts before it is dead.
DAEMON = """
if not os.fork():
    os.setsid()
    if os.fork():
        os._exit(0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    link.channel.close()
    os.write(link.shared_fd, b"!")
    scratch, deadline = Path.cwd(), time.monotonic() + 300
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            (scratch / str(time.monotonic_ns() % 200)).touch()
    os._exit(0)
"""
SUPERVISOR = """
import json, signal, sys
from tests.validation.sandbox.actor import ROLE, attempt
from validation.sandbox import Forkserver, Limits
preload, descriptor, code = json.loads(sys.argv[1])
server = Forkserver(preload, with_torch=False)
child = server.spawn(ROLE, Limits(), shared_fd=descriptor)
attempt(child, code)
signal.pause()
"""


@pytest.fixture
def pipe():
    ours, theirs = os.pipe()
    with os.fdopen(ours, "rb", 0) as reader, os.fdopen(theirs, "wb", 0) as writer:
        yield reader, writer


def next_byte(reader):
    assert select.select([reader], [], [], PATIENCE)[0], "a process has survived"
    return reader.read(1)


def start_daemon(child, pipe):
    reader, writer = pipe
    writer.close()
    assert attempt(child, DAEMON) == DONE
    assert next_byte(reader) == b"!"


def test_closing_a_child_ends_its_daemons(spawn, pipe):
    child = spawn(shared_fd=pipe[1].fileno())
    start_daemon(child, pipe)
    child.pause()
    child.close()
    assert next_byte(pipe[0]) == b""
    assert not child.scratch.exists()


@pytest.mark.parametrize(("code", "timeout"), [("signal.pause()", 0.2), ("os.abort()", PATIENCE)])
def test_a_hang_or_a_crash_ends_the_daemons(spawn, pipe, code, timeout):
    child = spawn(shared_fd=pipe[1].fileno())
    start_daemon(child, pipe)
    with pytest.raises(ChildFailure):
        child.ask("attempt", timeout=timeout, code=code)
    assert next_byte(pipe[0]) == b""


def test_closing_the_server_ends_everything_before_it_returns(preload, pipe, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Forkserver(preload, with_torch=False) as server:
        child = server.spawn(ROLE, Limits(), shared_fd=pipe[1].fileno())
        start_daemon(child, pipe)
    assert list(tmp_path.iterdir()) == []
    assert next_byte(pipe[0]) == b""
    child.close()


def test_killing_the_supervisor_leaves_no_process_and_no_file(preload, pipe, tmp_path):
    reader, writer = pipe
    supervisor = subprocess.Popen(
        [sys.executable, "-c", SUPERVISOR, json.dumps([preload, writer.fileno(), DAEMON])],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        pass_fds=[writer.fileno()],
    )
    try:
        writer.close()
        assert next_byte(reader) == b"!"
        assert list(tmp_path.iterdir())
    finally:
        supervisor.kill()
        supervisor.wait()
    assert next_byte(reader) == b""
    deadline = time.monotonic() + PATIENCE
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert list(tmp_path.iterdir()) == []


def test_a_server_that_cannot_start_says_why():
    with (
        Forkserver(["no_such_module"], with_torch=False) as server,
        pytest.raises(ChildFailure, match="no_such_module"),
    ):
        server.spawn(ROLE, Limits())
