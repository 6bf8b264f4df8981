"""Confines the calling process with every means that this machine has, and says which those were."""

import contextlib
import os
import resource
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import linux, miopen, visible
from .child import Limits, Network
from .machine import LANDLOCK, LOOPBACK, NAMESPACES, READ_ONLY_MOUNTS, SECCOMP
from .variables import PRIVATE_VARIABLES

_DEVICES = ("null", "zero", "random", "urandom", "nvidia*", "kfd", "dri", "dxg")


def adopt_orphans() -> None:
    _attempt(lambda: linux.prctl(linux.CHILD_SUBREAPER, 1))


def die_with_parent() -> None:
    _attempt(lambda: linux.prctl(linux.PARENT_DEATH_SIGNAL, signal.SIGKILL))


def enter_namespaces() -> bool:
    """Children forked after this see no other process and no network."""
    wanted = linux.NEW_PIDS | linux.NEW_NETWORK | linux.NEW_IPC
    user, group = os.getuid(), os.getgid()
    if _attempt(lambda: linux.call("unshare", wanted)):
        return True
    if not _attempt(lambda: linux.call("unshare", wanted | linux.NEW_USER)):
        return False
    # Ubuntu grants the namespace but not the mapping; files stay reachable without it.
    with contextlib.suppress(OSError):
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    return True


def confine(
    scratch: Path, readable: list[str], limits: Limits, namespaces: bool, network: Network
) -> list[str]:
    readable = [*visible.readable_paths(scratch), *readable]
    # GPU drivers name their threads through /proc, and fail to start if they cannot.
    writable = [str(scratch), "/proc/self/task", *visible.matches("/dev", _DEVICES)]
    means = [NAMESPACES] if namespaces else []
    if namespaces and _attempt(_own_mounts):
        if _attempt(lambda: linux.mount("tmpfs", "/dev/shm", "tmpfs", options="size=256m")):
            writable.append("/dev/shm")
        if _attempt(lambda: _freeze_mounts(scratch, "/dev/shm" in writable)):
            means.append(READ_ONLY_MOUNTS)
        # Ranks on GPUs are forked after this, so theirs are not the threads under /proc/self.
        if network is Network.LOOPBACK_AND_UNIX and _attempt(_freeze_proc_but_for_processes):
            writable.append("/proc")
    _move_into(scratch)
    os.setsid()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(limits.disk_gb * 2**30),) * 2)
    _attempt(lambda: linux.prctl(linux.NO_NEW_PRIVILEGES, 1))
    if _attempt(lambda: linux.landlock(readable, writable)):
        means.append(LANDLOCK)
    means += _restrict_sockets(network if namespaces else Network.NONE)
    _attempt(linux.drop_capabilities)
    return means


def _restrict_sockets(network: Network) -> list[str]:
    if network is Network.NONE or not _attempt(linux.raise_loopback):
        return [SECCOMP] if _attempt(linux.forbid_connections) else []
    unix = network is Network.LOOPBACK_AND_UNIX
    is_filtered = _attempt(lambda: linux.keep_sockets_in_namespace(unix=unix))
    # As a means, seccomp stands for local services being out of reach.
    return [SECCOMP, LOOPBACK] if is_filtered and not unix else [LOOPBACK]


def _attempt(step: Callable[[], object]) -> bool:
    try:
        step()
    except OSError:
        return False
    return True


def _own_mounts() -> None:
    linux.call("unshare", linux.NEW_MOUNTS)
    linux.mount("none", "/", flags=linux.MOUNT_RECURSIVE | linux.MOUNT_PRIVATE)
    _attempt(lambda: linux.mount("proc", "/proc", "proc"))


def _freeze_mounts(scratch: Path, own_shared_memory: bool) -> None:
    """Landlock does not govern chmod or utime; a read-only mount does."""
    linux.mount(str(scratch), str(scratch), flags=linux.MOUNT_BIND)
    linux.set_read_only("/", True)
    linux.set_read_only(str(scratch), False)
    for path in ("/proc", "/dev/shm") if own_shared_memory else ("/proc",):
        linux.set_read_only(path, False)


def _freeze_proc_but_for_processes() -> None:
    if Path("/proc/self").readlink().name != str(os.getpid()):
        raise OSError("/proc shows processes outside the sandbox")
    for entry in Path("/proc").iterdir():
        if not entry.name.isdigit() and not entry.is_symlink():
            linux.mount(str(entry), str(entry), flags=linux.MOUNT_BIND | linux.MOUNT_RECURSIVE)
            linux.set_read_only(str(entry), True)


def _move_into(scratch: Path) -> None:
    miopen.move_into(scratch)
    os.chdir(scratch)
    os.environ.update(HOME=str(scratch), TMPDIR=str(scratch), TRITON_CACHE_DIR=str(scratch / "triton"))
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(scratch / "inductor")
    for name in PRIVATE_VARIABLES:
        os.environ.pop(name, None)
    tempfile.tempdir = None
