import dataclasses

import pytest

from tests.validation.judging import PATIENCE
from validation import checks
from validation.backends.base import Host
from validation.backends.cpu import CpuBackend
from validation.contract import Device, Settings
from validation.sandbox.machine import NAMESPACES
from validation.supervisor.referee import RefereeHandle
from validation.supervisor.session import Session
from validation.supervisor.workers import Builds


@pytest.fixture(scope="session")
def host():
    with Host(Settings(Device.CPU, timeout=PATIENCE, memory_gb=4), print) as host:
        if NAMESPACES not in host.machine.sandbox:
            pytest.skip("ranks need a network namespace")
        yield host


@pytest.fixture
def judge(host, monkeypatch):
    """Every test shares one warm parent, whatever its settings."""

    def run(job, backend=None, **settings):
        monkeypatch.setattr(host, "settings", dataclasses.replace(host.settings, **settings))
        device = host.devices(backend or CpuBackend.find(host))[0]
        with RefereeHandle(device, job) as referee:
            return checks.judge(Session(job, device, referee, Builds(None)))

    return run
