"""A group's loopback leads nowhere but to itself. Every listener outside it is one that a test started."""

import socket
import uuid
from types import SimpleNamespace

import pytest

from tests.validation.conventions.ranks.problems import job
from tests.validation.sandbox.actor import DONE, ROLE, attempt, evaluate
from tests.validation.sandbox.test_network import UNIX_WAYS, WAYS, assert_unreachable
from validation.backends.base import DeviceContext
from validation.backends.cpu import CpuBackend
from validation.contract import Problem, Settings, Stop
from validation.conventions.ranks import Collectives, World
from validation.sandbox import Forkserver, Limits, Network
from validation.sandbox.machine import LOOPBACK, NAMESPACES, SECCOMP, gaps
from validation.supervisor.ranks import ReferenceRanks

LISTEN = "server = socket.create_server(('127.0.0.1', 0))"


@pytest.fixture(scope="module")
def server():
    with Forkserver(["tests.validation.sandbox.actor"], with_torch=False) as server:
        with server.spawn(ROLE, Limits()) as child:
            if not {NAMESPACES, SECCOMP} <= set(child.means):
                pytest.skip("needs namespaces and seccomp")
        yield server


@pytest.fixture
def child(server):
    with server.spawn(ROLE, Limits(), network=Network.LOOPBACK) as child:
        yield child


def test_a_group_reaches_its_own_ports_and_no_other_groups(server, child):
    assert attempt(child, LISTEN) == DONE
    connect = f"socket.create_connection(('127.0.0.1', {evaluate(child, 'server.getsockname()[1]')}))"
    assert attempt(child, connect) == DONE
    with server.spawn(ROLE, Limits(), network=Network.LOOPBACK) as other:
        assert attempt(other, connect) == "ECONNREFUSED"
    assert LOOPBACK in child.means


def test_a_child_that_does_not_ask_has_no_loopback(server):
    with server.spawn(ROLE, Limits()) as child:
        assert attempt(child, LISTEN) == "EACCES"
        assert LOOPBACK not in child.means


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("network", [Network.LOOPBACK, Network.LOOPBACK_AND_UNIX])
def test_nothing_arrives_on_the_hosts_loopback(server, network, way):
    kind, template = WAYS[way]
    with server.spawn(ROLE, Limits(), network=network) as child, socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        outcome = attempt(child, template.format(family=int(socket.AF_INET), address=listener.getsockname()))
        assert outcome == ("ECONNREFUSED" if kind == socket.SOCK_STREAM else DONE)
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == socket.SOCK_STREAM else listener.recv(1)


@pytest.mark.parametrize("way", UNIX_WAYS)
def test_a_unix_socket_cannot_be_reached(child, tmp_path_factory, way):
    assert_unreachable(child, socket.AF_UNIX, str(tmp_path_factory.mktemp("s") / "s"), *UNIX_WAYS[way])


def test_allowing_unix_sockets_is_recorded_as_a_gap(server):
    with server.spawn(ROLE, Limits(), network=Network.LOOPBACK_AND_UNIX) as child:
        assert attempt(child, f"socket.socket(socket.AF_UNIX).bind('\\0{uuid.uuid4()}')") == DONE
        assert "reach local services" in gaps(child.means)


def test_without_namespaces_ranks_are_unsupported_and_the_network_stays_shut(server):
    with Forkserver(
        ["tests.validation.sandbox.actor", "tests.validation.sandbox.no_namespaces"], with_torch=False
    ) as confined:
        with confined.spawn(ROLE, Limits(), network=Network.LOOPBACK) as child:
            assert attempt(child, LISTEN) == "EACCES"
        machine = SimpleNamespace(settings=Settings(), server=lambda **_: confined)
        device, world = DeviceContext(CpuBackend, machine), World.declared(Problem(1), Collectives.GLOO)
        with (
            ReferenceRanks([device], world, job("bare"), None) as ranks,
            pytest.raises(Stop, match=r"unsupported: .* namespace"),
        ):
            ranks.start()


def test_forked_ranks_can_name_their_threads_and_touch_nothing_else_in_proc(server):
    """CUDA does not start where they cannot."""
    naming = "import os; open(f'/proc/self/task/{os.getpid()}/comm', 'w').write('x')"
    with server.spawn(ROLE, Limits(), network=Network.LOOPBACK_AND_UNIX) as child:
        assert evaluate(child, f"subprocess.run([sys.executable, '-c', {naming!r}]).returncode") == 0
        assert attempt(child, "open('/proc/sys/kernel/hostname', 'r+')") == "EROFS"
