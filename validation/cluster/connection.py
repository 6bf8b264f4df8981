"""Joins a cluster for the length of a run."""

import contextlib
import logging
import socket
from collections.abc import Iterator
from pathlib import Path

import ray

from ..contract import SetupError

_CONNECT_SECONDS = 10.0
_RUNTIME = {
    # Nodes get this very copy of the package, so they all judge by one protocol.
    "py_modules": [str(Path(__file__).parents[1])],
    "excludes": ["__pycache__"],
    # The task that describes a node reserves no GPU, and must still see them.
    "env_vars": {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"},
}


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    if ray.is_initialized():
        raise SetupError("--ray: this process has already joined a cluster; call ray.shutdown() first")
    if address != "auto":
        _knock(address)
    try:
        ray.init(address, runtime_env=dict(_RUNTIME), log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        raise SetupError(f"--ray {address}: cannot join the cluster: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray would keep trying a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise SetupError(f"--ray: expected HOST:PORT or auto, found {address!r:.80}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise SetupError(f"--ray {address}: no cluster answers there: {error}") from None
