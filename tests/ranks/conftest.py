import dataclasses
from types import SimpleNamespace

import pytest

from tests.judge.judging import PATIENCE
from validation.contract import Device, Settings
from validation.ranks.procedure import judge_ranks
from validation.sandbox.confine import NAMESPACES
from validation.workshop import Workshop


@pytest.fixture(scope="session")
def workshop():
    with Workshop(Settings(Device.CPU, timeout=PATIENCE, memory_gb=4), print) as workshop:
        if NAMESPACES not in workshop.machine.sandbox:
            pytest.skip("ranks need a network namespace")
        yield workshop


@pytest.fixture
def judge(workshop):
    """Every test shares one warm parent, whatever its settings."""

    def run(job, **settings):
        (bench,) = workshop.benches
        bench = dataclasses.replace(bench, settings=dataclasses.replace(bench.settings, **settings))
        return judge_ranks(SimpleNamespace(benches=[bench], server=workshop.server), job)

    return run
