"""The order of work. A scripted judge stands in for GPUs, which these cases would need."""

import contextlib
import dataclasses
import gc
import threading
import weakref
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from tests.release_side.making import H100
from tests.scale.processes import PATIENCE, SAMPLES, raising
from validation import scheduler
from validation.compiling.request import Build
from validation.contract import Stop
from validation.judge.candidate import Deferred
from validation.judge.procedure import stopped


@pytest.fixture
def schedule(monkeypatch):
    def run(judge, groups, workers=4, gpus=1, builder=None):
        benches = [SimpleNamespace(number=n, builder=builder, environment=H100) for n in range(gpus)]
        workshop = SimpleNamespace(workers=workers, benches=benches, close=run.closed.set)
        monkeypatch.setattr(scheduler, "Referee", lambda *_: contextlib.nullcontext())
        monkeypatch.setattr(
            scheduler, "judge", lambda bench, job, _: stopped(bench, job, judge(bench, job), "")
        )
        scheduler.Scheduler(workshop, run.verdicts.append).run(iter(groups))
        return {verdict.name: verdict.findings[0].code for verdict in run.verdicts}

    run.verdicts, run.closed = [], threading.Event()
    return run


def groups(count):
    return ([raising(str(number))] for number in range(count))


def test_doubtful_jobs_are_rerun_alone_and_do_not_pile_up(schedule):
    running, waiting, most_waiting = set(), set(), [0]

    def judge(bench, job):
        running.add(job.name)
        threading.Event().wait(0.0005)
        company = running - {job.name}
        running.remove(job.name)
        if job.name in waiting:
            waiting.remove(job.name)
            return "timeout" if company else "mismatch"
        if int(job.name) % 3:
            return "mismatch"
        waiting.add(job.name)
        most_waiting.append(len(waiting))
        return "timeout"

    assert schedule(judge, groups(1500)) == dict.fromkeys(map(str, range(1500)), "mismatch")
    assert len(schedule.verdicts) == 1500
    assert max(most_waiting) <= scheduler._MOST_HELD + 4


def test_a_doubtful_job_does_not_wait_for_others_for_ever(schedule, monkeypatch):
    monkeypatch.setattr(scheduler, "_LONGEST_HOLD_SECONDS", 0)
    codes = schedule(lambda _, job: "timeout" if job.name == "0" else "mismatch", groups(2000))
    assert codes["0"] == "timeout" and list(codes).index("0") < 1000


def test_every_gpu_gets_its_share_of_the_workers(schedule):
    together, used = threading.Barrier(6, timeout=PATIENCE), []

    def judge(bench, job):
        used.append(bench.number)
        together.wait()
        return "mismatch"

    schedule(judge, groups(6), workers=6, gpus=3)
    assert sorted(used) == [0, 0, 1, 1, 2, 2]


def test_jobs_are_read_as_needed_and_let_go_when_done(schedule):
    futures, alive, most_alive = [], weakref.WeakSet(), [0]

    def submit(requests):
        for _ in requests:
            futures.append(Future())
            futures[-1].set_result(Build())
        return futures[len(futures) - len(requests) :]

    def stream():
        for number in range(4000):
            alive.add(job := dataclasses.replace(SAMPLES["hip_swish"], name=str(number)))
            most_alive.append(len(alive))
            yield [job]

    assert len(schedule(lambda *_: "mismatch", stream(), builder=SimpleNamespace(submit=submit))) == 4000
    gc.collect()
    assert len(futures) == 4000 and not alive
    assert max(most_alive) < 2 * scheduler._GROUPS_AHEAD + 100


@pytest.mark.parametrize("code", ["machine_fault", "unsupported"])
def test_a_build_that_cannot_be_done_gives_its_own_reason(schedule, code):
    attempts = []

    def judge(bench, job):
        attempts.append(Future())
        attempts[-1].set_exception(Stop(code, "why"))
        raise Deferred(attempts[-1])

    assert schedule(judge, groups(1)) == {"0": code}
    assert len(attempts) <= 2 and schedule.verdicts[0].findings[0].message == "why"


def test_what_dies_as_the_run_is_torn_down_gets_no_verdict(schedule):
    started = threading.Event()

    def judge(bench, job):
        if job.name == "0":
            started.wait(PATIENCE)
            raise KeyboardInterrupt
        started.set()
        schedule.closed.wait(PATIENCE)
        return "crash"

    with pytest.raises(KeyboardInterrupt):
        schedule(judge, groups(10))
    assert schedule.verdicts == []
