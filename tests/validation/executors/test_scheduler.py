"""The order of work, from the runner down. Scripted checks stand in for GPUs."""

import contextlib
import dataclasses
import gc
import threading
import weakref
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from tests.validation.judging import Recorder
from tests.validation.processes import PATIENCE, SAMPLES, raising
from validation import checks, runner
from validation.backends.base import Backend, DeviceContext
from validation.checks.base import check
from validation.compiling.request import Build, BuildRequest
from validation.contract import EvidenceStore, Platform, Settings, Stop, Symptom
from validation.conventions.base import Subject
from validation.executors import scheduler
from validation.sandbox import Machine


@pytest.fixture
def schedule(monkeypatch, tmp_path):
    def run(script, jobs, workers=4, gpus=1, builder=None):
        class Scripted(Backend):
            platform = Platform.GPU

            def open(self, host):
                host.hold(contextlib.closing(SimpleNamespace(close=run.closed.set)))
                return [DeviceContext(self, host, builder, {"number": n}) for n in range(gpus)]

        @check(Subject.KERNEL)
        def scripted(session):
            outcome = script(session, session.job)
            raise outcome if isinstance(outcome, Stop) else Stop(outcome, "")

        backend = Scripted("a GPU", None, Machine("3", "2", None, None, (), None))
        monkeypatch.setattr("validation.executors.local.find_backends", lambda host: [backend])
        monkeypatch.setattr(checks, "_TABLE", [scripted])
        recorder = Recorder()
        recorder.judged = run.verdicts.append
        with EvidenceStore(tmp_path) as store:
            runner.run(jobs, store, Settings(workers=workers), progress=recorder)
        return {verdict.name: verdict.findings[0].code for verdict in run.verdicts}

    run.verdicts, run.closed = [], threading.Event()
    return run


def jobs(count):
    """Each has a task of its own, and so a group."""
    return (dataclasses.replace(raising(str(n)), reference_code=str(n)) for n in range(count))


def test_doubtful_jobs_are_rerun_alone_and_do_not_pile_up(schedule):
    running, waiting, most_waiting = set(), set(), [0]

    def judge(session, job):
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

    assert schedule(judge, jobs(1500)) == dict.fromkeys(map(str, range(1500)), "mismatch")
    assert len(schedule.verdicts) == 1500
    assert max(most_waiting) <= scheduler._MOST_HELD + 4


def test_the_reason_for_a_second_run_is_logged(schedule, caplog):
    with caplog.at_level("DEBUG", scheduler.__name__):
        schedule(lambda _, job: "resource_limit" if job.name == "1" else "mismatch", jobs(3))
    [message] = caplog.messages
    assert message.startswith("1 is to be run again alone") and "resource_limit" in message


def test_a_doubtful_job_does_not_wait_for_others_for_ever(schedule, monkeypatch):
    monkeypatch.setattr(scheduler, "_LONGEST_HOLD_SECONDS", 0)
    codes = schedule(lambda _, job: "timeout" if job.name == "0" else "mismatch", jobs(2000))
    assert codes["0"] == "timeout" and list(codes).index("0") < 1000


def test_every_gpu_gets_its_share_of_the_workers(schedule):
    together, used = threading.Barrier(6, timeout=PATIENCE), []

    def judge(session, job):
        used.append(session.device.variables["number"])
        together.wait()
        return "mismatch"

    schedule(judge, jobs(6), workers=6, gpus=3)
    assert sorted(used) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(("symptom", "runs"), [(None, 1), (Symptom.NEIGHBOUR, 2), (Symptom.NO_ANSWER, 2)])
def test_doubt_goes_by_the_symptom_and_not_by_the_words(schedule, symptom, runs):
    calls = []

    def judge(session, job):
        calls.append(job)
        return Stop("crash", "SIGKILL, launch failure, no answer within", symptom)

    assert (schedule(judge, jobs(1)), len(calls)) == ({"0": "crash"}, runs)


def test_jobs_are_read_as_needed_and_let_go_when_done(schedule):
    futures, alive, most_alive = [], weakref.WeakSet(), [0]

    def submit(requests):
        for _ in requests:
            futures.append(Future())
            futures[-1].set_result(Build())
        return futures[len(futures) - len(requests) :]

    def judge(session, job):
        alive.add(job)
        most_alive.append(len(futures) - len(schedule.verdicts))
        return "mismatch"

    hip = SAMPLES["hip_swish"]
    stream = (dataclasses.replace(hip, name=str(n), reference_code=str(n)) for n in range(4000))
    assert len(schedule(judge, stream, builder=SimpleNamespace(submit=submit))) == 4000
    gc.collect()
    assert len(futures) == 4000 and not alive
    assert max(most_alive) <= 2 * runner._LEAST_AHEAD


def slow_builder(outcome):
    """Each build ends a moment after it is asked for."""

    def submit(requests):
        futures = [Future() for _ in requests]
        for future in futures:
            settle = future.set_exception if isinstance(outcome, Stop) else future.set_result
            threading.Timer(0.05, settle, [outcome]).start()
        builder.asked += len(futures)
        return futures

    builder = SimpleNamespace(submit=submit, asked=0)
    return builder


def asking_for_a_build(session, job):
    session.builds.get([BuildRequest(())])
    return "mismatch"


@pytest.mark.parametrize("code", ["machine_fault", "unsupported"])
def test_a_build_that_cannot_be_done_gives_its_own_reason(schedule, code):
    builder = slow_builder(Stop(code, "why"))
    assert schedule(asking_for_a_build, jobs(1), builder=builder) == {"0": code}
    assert builder.asked <= 2 and schedule.verdicts[0].findings[0].message == "why"


def test_a_job_cannot_wait_for_builds_for_ever(schedule):
    assert schedule(asking_for_a_build, jobs(1), builder=slow_builder(Build())) == {"0": "unsupported"}


def test_what_dies_as_the_run_is_torn_down_gets_no_verdict(schedule):
    started = threading.Event()

    def judge(session, job):
        if job.name == "0":
            started.wait(PATIENCE)
            raise KeyboardInterrupt
        started.set()
        schedule.closed.wait(PATIENCE)
        return "crash"

    with pytest.raises(KeyboardInterrupt):
        schedule(judge, jobs(10))
    assert schedule.verdicts == []
