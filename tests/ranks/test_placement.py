"""Which world a machine with GPUs chooses. Benches that only claim a GPU stand in for them."""

import dataclasses
import threading
from types import SimpleNamespace

import pytest

from tests.ranks.problems import job
from validation.contract import Platform, Status, Stop
from validation.judge.lease import Lease, Use
from validation.messages import Lap, Mode
from validation.ranks import procedure
from validation.ranks.problem import Call
from validation.ranks.timing import slowest


def with_gpus(workshop, count):
    (bench,) = workshop.benches
    environment = dataclasses.replace(bench.environment, platform=Platform.GPU, device="a GPU")
    gpu = dataclasses.replace(bench, mode=Mode.GPU, environment=environment)
    benches = [
        dataclasses.replace(gpu, variables={"CUDA_VISIBLE_DEVICES": str(4 + number)}, lease=Lease())
        for number in range(count)
    ]
    return SimpleNamespace(benches=benches, server=workshop.server)


def test_too_few_gpus_mean_gloo(workshop):
    verdict = procedure.judge_ranks(with_gpus(workshop, 1), job("bare"))
    assert (verdict.status(), verdict.environment) == (Status.EMULATED, workshop.environment)


def test_enough_gpus_mean_nccl_under_all_their_leases(workshop, monkeypatch):
    machine = with_gpus(workshop, 3)

    def observe(venue, *_):
        held = [bench.lease._held.get(threading.get_ident()) for bench in machine.benches]
        return str(venue.world), venue.variables, held

    monkeypatch.setattr(procedure, "_attempt", observe)
    assert procedure.judge_ranks(machine, job("bare", m=1024)) == (
        "2 ranks on nccl at 1024x64 bfloat16",
        {"CUDA_VISIBLE_DEVICES": "4,5"},
        [Use.READING, Use.READING, None],
    )


def test_a_call_lasts_as_long_as_its_slowest_rank():
    calls = [Call((), Lap(milliseconds, 0.1, 1.0)) for milliseconds in (2.0, 7.0, 3.0)]
    assert slowest(calls).lap.milliseconds == 7.0
    with pytest.raises(Stop, match="impossible_time"):
        slowest([*calls, Call(())])


def test_a_gloo_verdict_settles_a_job_only_where_there_are_too_few_gpus(workshop):
    on_gpu = with_gpus(workshop, 1).benches[0].environment
    assert procedure.environment_for(job("bare"), on_gpu, 1) == workshop.environment
    assert procedure.environment_for(job("bare"), on_gpu, 2) == on_gpu
