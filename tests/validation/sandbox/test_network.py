import socket
import uuid

import pytest

from tests.validation.sandbox.actor import DONE, attempt, evaluate
from validation.sandbox.machine import NAMESPACES, SECCOMP

STREAM, DATAGRAM = socket.SOCK_STREAM, socket.SOCK_DGRAM
WAYS = {
    "connect": (STREAM, "socket.socket({family}, socket.SOCK_STREAM).connect({address!r})"),
    "sendto": (DATAGRAM, "socket.socket({family}, socket.SOCK_DGRAM).sendto(b'x', {address!r})"),
    "sendmsg": (DATAGRAM, "socket.socket({family}, socket.SOCK_DGRAM).sendmsg([b'x'], [], 0, {address!r})"),
}
UNIX_WAYS = WAYS | {
    "raw": (DATAGRAM, "socket.socket({family}, socket.SOCK_RAW).sendto(b'x', {address!r})"),
    "pair": (DATAGRAM, "socket.socketpair({family}, socket.SOCK_DGRAM)[0].sendto(b'x', {address!r})"),
}


def assert_unreachable(child, family, address, kind, template):
    with socket.socket(family, kind) as listener:
        listener.bind(address)
        listener.setblocking(False)
        if kind == STREAM:
            listener.listen()
        take = (lambda: listener.accept()[0].close()) if kind == STREAM else lambda: listener.recv(1)
        code = template.format(family=int(family), address=listener.getsockname())

        assert attempt(child, code) != DONE
        with pytest.raises(BlockingIOError):
            take()

        # The same code does get through from outside the sandbox.
        exec(code, {"socket": socket})
        listener.settimeout(60)
        take()


@pytest.mark.parametrize("way", WAYS)
def test_a_loopback_port_cannot_be_reached(spawn, way):
    assert_unreachable(spawn(needs=[NAMESPACES, SECCOMP]), socket.AF_INET, ("127.0.0.1", 0), *WAYS[way])


@pytest.mark.parametrize("way", UNIX_WAYS)
def test_a_unix_socket_cannot_be_reached_by_path(spawn, tmp_path_factory, way):
    path = tmp_path_factory.mktemp("s") / "s"  # an address has room for about 100 characters
    assert_unreachable(spawn(needs=[SECCOMP]), socket.AF_UNIX, str(path), *UNIX_WAYS[way])


@pytest.mark.parametrize("way", UNIX_WAYS)
def test_an_abstract_unix_socket_cannot_be_reached(spawn, way):
    child = spawn(needs=[NAMESPACES, SECCOMP])
    assert_unreachable(child, socket.AF_UNIX, f"\0{uuid.uuid4()}", *UNIX_WAYS[way])


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_SEQPACKET"])
def test_the_sockets_that_drivers_and_libraries_keep_to_themselves_work(spawn, kind):
    child = spawn()
    listen = f"s = socket.socket(socket.AF_UNIX, socket.{kind}); s.bind('\\0{uuid.uuid4()}'); s.listen()"
    assert attempt(child, listen) == DONE
    assert attempt(child, f"a, b = socket.socketpair(type=socket.{kind}); a.send(b'x')") == DONE
    assert evaluate(child, "b.recv(1).decode()") == "x"
