"""System calls that the standard library lacks. Each raises OSError where the kernel refuses."""

import ctypes
import errno
import fcntl
import os
import platform
import socket
import stat
import struct
from collections.abc import Iterable

_libc = ctypes.CDLL(None, use_errno=True)

NEW_MOUNTS, NEW_IPC, NEW_USER, NEW_PIDS, NEW_NETWORK = (1 << bit for bit in (17, 27, 28, 29, 30))
MOUNT_BIND, MOUNT_RECURSIVE, MOUNT_PRIVATE = (1 << bit for bit in (12, 14, 18))
PARENT_DEATH_SIGNAL, SET_SECCOMP, CHILD_SUBREAPER, NO_NEW_PRIVILEGES = 1, 22, 36, 38

# These numbers are the same on every architecture.
_IO_URING_SETUP, _MOUNT_SETATTR, _LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 425, 442, 444, 445, 446
# The audit code of the architecture, then the numbers of socket, socketpair and connect.
_SOCKET_CALLS = {"x86_64": (0xC000003E, 41, 53, 42), "aarch64": (0xC00000B7, 198, 199, 203)}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _ANSWER = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _REFUSE, _OTHER_ABI = 0x7FFF0000, 0x00050000 | errno.EACCES, 0x40000000


def call(function: str, *arguments: int | bytes | None) -> int:
    if not hasattr(_libc, function):
        raise OSError(errno.ENOSYS, f"{function} is not available")
    values = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = getattr(_libc, function)(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def memory_file(name: str) -> int:
    """conda's Python is built for a C library too old for `os.memfd_create`."""
    close_on_exec = 1
    return call("memfd_create", name.encode(), close_on_exec)


def prctl(option: int, value: int, pointer: bytes | None = None) -> None:
    call("prctl", option, value, pointer, 0, 0)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode() or None)


def set_read_only(path: str, read_only: bool) -> None:
    """Applies to every mount beneath `path`."""
    current_folder, recursive = -100, 0x8000
    change = struct.pack("4Q", read_only, not read_only, 0, 0)
    call("syscall", _MOUNT_SETATTR, current_folder, os.fsencode(path), recursive, change, len(change))


def raise_loopback() -> None:
    set_interface_flags, up = 0x8914, 1
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


def drop_capabilities() -> None:
    version_3 = 0x20080522
    call("capset", struct.pack("Ii", version_3, 0), bytes(24))


def landlock(readable: Iterable[str], writable: Iterable[str]) -> None:
    """From now on this process and its children can open nothing but these paths and what lies below."""
    abi = call("syscall", _LANDLOCK_CREATE, None, 0, 1)
    everything = (1 << {1: 13, 2: 14}.get(abi, 15)) - 1
    execute, write, read, list_folder, truncate = (1 << bit for bit in (0, 1, 2, 3, 14))
    keep_signals_and_sockets_inside = 3 if abi >= 6 else 0
    handled = struct.pack("3Q", everything, 0, keep_signals_and_sockets_inside)
    ruleset = call("syscall", _LANDLOCK_CREATE, handled, len(handled), 0)
    for paths, rights in ((readable, execute | read | list_folder), (writable, everything)):
        for path in paths:
            try:
                target = os.open(path, os.O_PATH)
            except OSError:
                continue
            is_folder = stat.S_ISDIR(os.fstat(target).st_mode)
            granted = rights if is_folder else rights & (execute | write | read | truncate)
            call("syscall", _LANDLOCK_ADD, ruleset, 1, struct.pack("=Qi", granted, target), 0)
            os.close(target)
    call("syscall", _LANDLOCK_RESTRICT, ruleset, 0)
    os.close(ruleset)


def forbid_connections() -> None:
    """A seccomp filter: no network sockets, and no connecting to local services either."""
    architecture, socket_call, pair_call, connect_call = _socket_calls()
    _filter_calls(
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, 11, architecture),
        (_LOAD, 0, 0, 0),
        (_IF_AT_LEAST, 9, 0, _OTHER_ABI),
        (_IF_EQUAL, 8, 0, _IO_URING_SETUP),
        (_IF_EQUAL, 7, 0, connect_call),
        (_IF_EQUAL, 1, 0, pair_call),
        (_IF_EQUAL, 0, 4, socket_call),
        (_LOAD, 0, 0, 16),
        (_IF_EQUAL, 0, 3, socket.AF_UNIX),
        (_LOAD, 0, 0, 24),
        # Datagrams need no connection. SOCK_RAW, which has this bit too, means the same here.
        (_IF_ANY_BIT, 1, 0, socket.SOCK_DGRAM),
        (_ANSWER, 0, 0, _ALLOW),
        (_ANSWER, 0, 0, _REFUSE),
    )


def keep_sockets_in_namespace(*, unix: bool) -> None:
    """A seccomp filter that allows `connect`, and so only the sockets that a network namespace contains.

    It does not contain Unix sockets, which reach local services by path.
    """
    architecture, socket_call, pair_call, _ = _socket_calls()
    _filter_calls(
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, 17, architecture),
        (_LOAD, 0, 0, 0),
        (_IF_AT_LEAST, 15, 0, _OTHER_ABI),
        (_IF_EQUAL, 14, 0, _IO_URING_SETUP),
        (_IF_EQUAL, 8, 0, pair_call),
        (_IF_EQUAL, 0, 11, socket_call),
        (_LOAD, 0, 0, 16),
        (_IF_EQUAL, 9, 0, socket.AF_INET),
        (_IF_EQUAL, 8, 0, socket.AF_INET6),
        (_IF_EQUAL, 7 if unix else 8, 0, socket.AF_UNIX),
        (_IF_EQUAL, 0, 7, socket.AF_NETLINK),
        (_LOAD, 0, 0, 32),
        (_IF_EQUAL, 4, 5, socket.NETLINK_ROUTE),  # lists the interfaces
        # A pair of streams cannot be connected anew; a pair of datagram sockets can send anywhere.
        (_LOAD, 0, 0, 16),
        (_IF_EQUAL, 0, 3, socket.AF_UNIX),
        (_LOAD, 0, 0, 24),
        (_IF_ANY_BIT, 1, 0, socket.SOCK_DGRAM),
        (_ANSWER, 0, 0, _ALLOW),
        (_ANSWER, 0, 0, _REFUSE),
    )


def _socket_calls() -> tuple[int, int, int, int]:
    if platform.machine() not in _SOCKET_CALLS:
        raise OSError(errno.ENOSYS, "no seccomp filter for this architecture")
    return _SOCKET_CALLS[platform.machine()]


def _filter_calls(*program: tuple[int, int, int, int]) -> None:
    """Each row: operation, rows to skip if true, rows to skip if false, operand."""
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in program))
    filter_mode = 2
    prctl(SET_SECCOMP, filter_mode, struct.pack("HP", len(program), ctypes.addressof(code)))
