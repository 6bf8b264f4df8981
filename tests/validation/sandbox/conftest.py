"""Every test runs twice: with all that this machine has, and with namespaces refused."""

import contextlib

import pytest

from tests.validation.sandbox.actor import ROLE
from validation.sandbox import Forkserver, Limits
from validation.sandbox.machine import NAMESPACES, SECCOMP


@pytest.fixture(scope="session")
def best_means():
    with (
        Forkserver(["tests.validation.sandbox.actor"], with_torch=False) as server,
        server.spawn(ROLE, Limits()) as child,
    ):
        return set(child.means)


@pytest.fixture(params=["all means", "no namespaces"])
def preload(request, best_means):
    if request.param == "all means":
        return ["tests.validation.sandbox.actor"]
    if not {NAMESPACES, SECCOMP} <= best_means:
        pytest.skip("this machine has no namespaces to refuse, or no seccomp to refuse them with")
    return ["tests.validation.sandbox.actor", "tests.validation.sandbox.no_namespaces"]


@pytest.fixture
def spawn(preload):
    """The server starts with the first child, so a test can arrange the environment before."""
    with contextlib.ExitStack() as stack:
        servers = []

        def start(limits=None, *, needs=(), **options):
            if not servers:
                servers.append(stack.enter_context(Forkserver(preload, with_torch=False)))
            child = stack.enter_context(servers[0].spawn(ROLE, limits or Limits(), **options))
            if needs and not set(needs) & set(child.means):
                pytest.skip(f"needs {' or '.join(needs)}")
            return child

        yield start
