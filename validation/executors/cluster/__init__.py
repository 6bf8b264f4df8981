"""Judges on a Ray cluster. Only this package imports Ray, and only when a run asks for it."""

import contextlib
import logging
import shutil
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import ray

from ...backends import choose
from ...compiling.targets.names import parse_targets
from ...contract import Environment, Job, Settings, SetupError
from .. import Ticket
from .dispatch import Dispatch
from .nodes import Placement, place_runs, place_target, survey

_CONNECT_SECONDS = 10.0


class ClusterExecutor:
    obstacle = None

    def __init__(self, settings: Settings, note: Callable[[str], None]) -> None:
        assert settings.ray
        self._settings, self._note = settings, note
        self._dispatches: dict[str | None, Dispatch] = {}
        self._lock = threading.Lock()
        with contextlib.ExitStack() as stack:
            stack.enter_context(connected(settings.ray))
            if not (nodes := survey(settings, note)):
                raise SetupError(f"--ray {settings.ray}: no node of the cluster can run kernels")
            self._stack = stack.pop_all()
        runs = place_runs(nodes, settings.workers)
        self._placements: dict[str | None, list[Placement]] = {None: runs}
        for arch in parse_targets(settings.targets):
            self._placements[arch] = place_target(nodes, arch, settings.workers)
        self.has_gpu, self.workers = runs[0].has_gpu, sum(each.workers for each in runs)

    def environments(self, job: Job, target: str | None) -> list[Environment]:
        if target not in self._placements:
            raise SetupError(
                f"--ray: the nodes were not asked about {target}; name it in the settings' targets"
            )
        abilities = (each.node.abilities for each in self._placements[target])
        distinct = {each.environment(target): each.backends[target] for each in abilities}
        return [backend.environment for backends in distinct.values() if (backend := choose(backends, job))]

    def submit(self, groups: Sequence[list[Ticket]], target: str | None) -> None:
        with self._lock:
            if target not in self._dispatches:
                self._dispatches[target] = Dispatch(self._placements[target], self._settings, self._note)
                self._stack.callback(self._dispatches[target].close)
        self._dispatches[target].submit(groups)

    def close(self) -> None:
        self._stack.close()


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    if ray.is_initialized():  # as in a trainer; its job cannot be given our code, so the nodes must have it
        if address != "auto":
            raise SetupError("--ray: this process has already joined a cluster; say auto to use that one")
        yield
        return
    if address != "auto":
        _knock(address)
    with tempfile.TemporaryDirectory() as folder:
        runtime = {
            "py_modules": [_copy_package(Path(folder))],
            # The task that describes a node reserves no GPU, and must still see them.
            "env_vars": {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"},
        }
        try:
            ray.init(address, runtime_env=runtime, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, RuntimeError, ValueError) as error:
            raise SetupError(f"--ray {address}: cannot join the cluster: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _copy_package(folder: Path) -> str:
    """Nodes get this very copy, under the name that it has here, so they all judge by one protocol."""
    names = __name__.split(".")[:-2]
    shutil.copytree(
        Path(__file__).parents[2], folder.joinpath(*names), ignore=shutil.ignore_patterns("__pycache__")
    )
    (folder / names[0] / "__init__.py").touch()
    return str(folder / names[0])


def _knock(address: str) -> None:
    """Ray would keep trying a wrong address for many minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise SetupError(f"--ray: expected HOST:PORT or auto, found {address!r:.80}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise SetupError(f"--ray {address}: no cluster answers there: {error}") from None
