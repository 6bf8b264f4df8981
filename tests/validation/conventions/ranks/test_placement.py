"""Which world a machine with GPUs chooses. A machine that only claims them stands in for one."""

import dataclasses
import threading

import pytest

from tests.validation.conventions.ranks.problems import job
from validation.backends import choose
from validation.backends.cpu import CpuBackend
from validation.backends.gpu import GpuBackend
from validation.backends.sharing import Use
from validation.checks.ranks import slowest
from validation.contract import Platform, Stop
from validation.conventions.ranks import Call
from validation.sandbox.machine import Gpu
from validation.supervisor.ranks import ReferenceRanks
from validation.worker.messages import Lap


def with_gpus(host, count):
    gpus = tuple(Gpu("a GPU", "sm_90", f"claimed{number}") for number in range(count))
    return GpuBackend(dataclasses.replace(host.machine, gpus=gpus), None)


@pytest.mark.parametrize(("gpus", "platform"), [(1, Platform.CPU), (2, Platform.GPU)])
def test_too_few_gpus_mean_gloo(host, gpus, platform):
    assert choose([with_gpus(host, gpus), CpuBackend.find(host)], job("bare")).platform is platform


def test_enough_gpus_mean_nccl_under_all_their_leases(host, judge, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
    backend, seen = with_gpus(host, 3), []

    def observe(session, devices, world, trials):
        held = [each.lease._held.get(threading.get_ident()) for each in host.devices(backend)]
        seen.extend([str(world), ReferenceRanks(devices, world, session.job, 0)._variables, held])

    monkeypatch.setattr("validation.checks.ranks._run", observe)
    judge(job("bare", m=1024), backend)
    assert seen == [
        "2 ranks on nccl at 1024x64 bfloat16",
        {"CUDA_VISIBLE_DEVICES": "4,5"},
        [Use.READING, Use.READING, None],
    ]


def test_a_call_lasts_as_long_as_its_slowest_rank():
    calls = [Call((), Lap(milliseconds, 0.1, 1.0)) for milliseconds in (2.0, 7.0, 3.0)]
    assert slowest(calls).lap.milliseconds == 7.0
    with pytest.raises(Stop, match="impossible_time"):
        slowest([*calls, Call(())])
