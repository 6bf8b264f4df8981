"""The judge as a service, with real children on the CPU."""

import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.validation import processes as real
from tests.validation.judging import PATIENCE, codes
from validation.contract import Convention, Device, Settings, SetupError, Status
from validation.sandbox import Forkserver
from validation.service import Service

SETTINGS = Settings(Device.CPU, timeout=PATIENCE)


@pytest.mark.slow
def test_jobs_from_many_threads_share_the_warm_parents_and_each_gets_its_own_verdict(monkeypatch):
    started, start = [], Forkserver.__init__
    monkeypatch.setattr(Forkserver, "__init__", lambda *arguments: started.append(start(*arguments)))
    jobs = [real.GOOD, *(real.raising(str(number)) for number in range(3)), real.raising("0")]
    with Service(SETTINGS) as service, ThreadPoolExecutor(len(jobs)) as threads:
        verdicts = list(threads.map(lambda job: service.submit(job).result(), jobs))
        later, compiled = service.submit(real.raising("later")), service.submit(real.GOOD, "gfx942")
        with pytest.raises(SetupError, match="cannot be compiled"):
            service.submit(dataclasses.replace(real.GOOD, convention=Convention.TASK), "gfx942").result()
    assert [verdict.job for verdict in verdicts] == [job.key for job in jobs]
    assert [verdict.status() for verdict in verdicts] == [Status.EMULATED] + [Status.REJECTED] * 4
    assert (codes(later.result(0)), compiled.result(0).status()) == ({"runtime_error"}, Status.COMPILED)
    assert len(started) == 2  # one for Triton's interpreter, and one for its compiler


@pytest.mark.slow
def test_closing_kills_what_runs_and_cancels_its_futures():
    service = Service(dataclasses.replace(SETTINGS, workers=1))
    running, dropped, queued = service.submit_all([real.waiting("a"), real.raising("b"), real.raising("c")])
    rows = real.until(lambda: real.waiting_rows(os.getpid()))
    assert dropped.cancel()
    service.close()
    assert wait([running, dropped, queued], timeout=0).not_done == set()
    assert running.cancelled() and queued.cancelled() and not any(map(real.is_alive, rows))
    with pytest.raises(RuntimeError, match="closed"):
        service.submit(real.GOOD)


def test_device_none_runs_nothing():
    with Service(Settings(Device.NONE)) as service, pytest.raises(SetupError, match="runs no code"):
        service.submit(real.GOOD)


@pytest.mark.slow
def test_a_callback_may_close_it():
    with Service(dataclasses.replace(SETTINGS, workers=1)) as service:
        first, second = service.submit_all([real.raising("a"), real.waiting("b")])
        first.add_done_callback(lambda _: service.close())
    assert first.done() and second.cancelled()
