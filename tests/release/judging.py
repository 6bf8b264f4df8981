"""Kernels for the warm judge's tests, and a machine whose verdicts they write."""

import contextlib
from types import SimpleNamespace

import pytest
from release.validation.backends.base import Backend, DeviceContext
from release.validation.checks.base import check
from release.validation.conventions.base import Subject
from release.validation.sandbox import Machine

import release
from release.validation import checks
from release.validation.contract import Platform
from tests.corpus import KERNELS

TASK, GOOD = (KERNELS / "tasks/swish.py").read_text(), (KERNELS / "good/swish_plain.py").read_text()
HIP = (KERNELS / "good/hip_swish.hip").read_text()
SETTINGS = release.Settings(release.Device.CPU, timeout=300, workers=1)


def codes(entry):
    return [finding.code for finding in entry.findings]


@pytest.fixture
def scripted(monkeypatch):
    """Each job raises the next of `outcomes`, or what `script` returns for it."""
    machine = SimpleNamespace(starts=0, outcomes=[], on_close=lambda: None)
    machine.script = lambda job: machine.outcomes.pop(0)

    class Scripted(Backend):
        platform = Platform.GPU

        def open(self, host):
            machine.starts += 1
            host.hold(contextlib.closing(SimpleNamespace(close=machine.on_close)))
            return [DeviceContext(self, host)]

    @check(Subject.KERNEL)
    def outcome(session):
        raise machine.script(session.job)

    backend = Scripted("a GPU", None, Machine("3", "2", None, None, (), None))
    monkeypatch.setattr("release.validation.executors.local.find_backends", lambda host: [backend])
    monkeypatch.setattr(checks, "_TABLE", [outcome])
    return machine
