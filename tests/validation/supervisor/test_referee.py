import pytest

from tests import corpus
from validation.backends import find_backends
from validation.backends.base import Host
from validation.contract import Device, Settings
from validation.supervisor.referee import RefereeHandle

JOBS = {sample.name: sample.job for sample in corpus.load()}


def test_a_tasks_weights_are_claimed_before_they_are_made():
    pytest.importorskip("torch")
    with Host(Settings(Device.CPU), print) as host:
        (device,) = host.devices(find_backends(host)[0])
        with RefereeHandle(device, JOBS["packs_large_weights"]) as referee:
            guess = referee.memory_bytes()
            assert guess == pytest.approx(referee.examine().memory_bytes, rel=0.05)
    assert guess > 4096 * 4096 * 4
