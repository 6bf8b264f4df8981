"""`release.Judge`: with real workers on the CPU, and with scripted checks where a machine has to fail."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from release.validation.sandbox import Forkserver

import release
from release.validation.contract import Stop
from tests.release.judging import GOOD, HIP, SETTINGS, TASK, codes
from tests.validation import processes as real

pytest.importorskip("triton")


@pytest.mark.slow
def test_answers_from_many_threads_share_the_workers_the_reference_and_their_verdicts(monkeypatch):
    roles, spawn = [], Forkserver.spawn

    def counted(server, role, *arguments, **options):
        roles.append(role.rpartition(":")[2])
        return spawn(server, role, *arguments, **options)

    monkeypatch.setattr(Forkserver, "spawn", counted)
    wrong, crashing = GOOD.replace("x * tl", "2 * x * tl"), f"{GOOD}\nimport os; os.abort()"
    answers = [
        GOOD,
        f"<think>Easy.</think>\n```python\n{GOOD}```\nDone.",
        wrong,
        crashing,
        "I give up.",
        wrong,
    ]
    before = real.family_of(os.getpid())
    progress, verdicts = release.Progress(), []
    progress.judged = verdicts.append
    with release.Judge(SETTINGS, progress=progress) as judge, ThreadPoolExecutor(len(answers)) as threads:
        entries = list(threads.map(lambda each: judge.submit(reference=TASK, kernel=each).result(), answers))
        again = judge.submit(reference=TASK, kernel=wrong, name="again")
        assert again.done() and (again.result().name, codes(again.result())) == ("again", ["mismatch"])
        workers = real.family_of(os.getpid()).keys() - before.keys()
    assert [entry.status for entry in entries] == ["emulated"] * 2 + ["rejected"] * 4
    assert list(map(codes, entries)) == [[], [], ["mismatch"], ["crash"], ["no_kernel"], ["mismatch"]]
    assert (roles.count("Referee"), len(verdicts)) == (1, 3)
    assert workers and not any(map(real.is_alive, workers))


@pytest.mark.slow
def test_it_outlives_the_death_of_a_warm_reference_and_of_all_its_workers():
    before = real.family_of(os.getpid()).keys()
    with release.Judge(SETTINGS) as judge:

        def judged(number):
            return codes(judge.submit(reference=TASK, kernel=f"import os\n1 / 0  # {number}").result())

        assert judged(0) == ["runtime_error"]
        workers = real.family_of(os.getpid()).keys() - before
        real.send([pid for pid in workers if not real.family_of(pid)])
        assert judged(1) == ["runtime_error"]
        real.send(real.family_of(os.getpid()).keys() - before)
        assert judged(2) == ["runtime_error"]


@pytest.mark.slow
def test_targets_are_compiled_for_too():
    settings = release.Settings(release.Device.CPU, ("gfx942",), real.PATIENCE)
    with release.Judge(settings) as judge:
        future = judge.submit(reference=TASK, kernel=GOOD)
    assert [each.status for each in future.result(0).verdicts] == ["emulated", "compiled"]


@pytest.mark.parametrize("failure", [Stop("machine_fault", "no disk"), OverflowError("a fault of ours")])
@pytest.mark.parametrize(("faults", "starts"), [(1, 1), (2, 2)])
def test_a_fault_is_tried_again_and_then_on_new_workers(scripted, failure, faults, starts):
    scripted.outcomes = [failure] * faults + [Stop("mismatch", "")]
    with release.Judge(SETTINGS) as judge:
        assert codes(judge.submit(reference=TASK, kernel=GOOD).result()) == ["mismatch"]
    assert scripted.starts == starts


def test_a_lasting_fault_is_reported_and_not_remembered(scripted):
    scripted.outcomes = (
        [Stop("machine_fault", "no disk")] * 3 + [OverflowError()] * 3 + [Stop("mismatch", "")]
    )
    with release.Judge(SETTINGS) as judge:
        entry = judge.submit(reference=TASK, kernel=GOOD).result()
        assert (entry.status, codes(entry)) == ("unchecked", ["machine_fault"])
        assert isinstance(judge.submit(reference=TASK, kernel=GOOD).exception(), OverflowError)
        assert codes(judge.submit(reference=TASK, kernel=GOOD).result()) == ["mismatch"]


def test_every_job_is_answered_while_others_have_the_workers_replaced(scripted):
    scripted.script = lambda job: Stop("machine_fault" if job.kernel_code.endswith("0") else "mismatch", "")
    with release.Judge(SETTINGS) as judge:
        futures = [judge.submit(reference=TASK, kernel=f"{GOOD}# {number}") for number in range(300)]
    expected = [["mismatch" if number % 10 else "machine_fault"] for number in range(300)]
    assert [codes(future.result(0)) for future in futures] == expected


def test_it_remembers_only_so_many(scripted, monkeypatch):
    monkeypatch.setattr("release.judge._MOST_REMEMBERED", 2)
    run = []
    scripted.script = lambda job: run.append(job.kernel_code[-1]) or Stop("mismatch", "")
    with release.Judge(SETTINGS) as judge:
        for letter in "abacab":
            judge.submit(reference=TASK, kernel=f"{GOOD}# {letter}").result()
    assert "".join(run) == "abcb"


def test_cancelling_spares_the_others_who_wait_and_closing_cancels_all(scripted):
    gate = threading.Semaphore(0)
    scripted.script = lambda job: gate.acquire(timeout=real.PATIENCE) and Stop("mismatch", "")
    scripted.on_close = gate.release
    judge = release.Judge(SETTINGS)
    dropped, kept = (judge.submit(reference=TASK, kernel=GOOD) for _ in range(2))
    assert dropped.cancel()
    gate.release()
    assert codes(kept.result(real.PATIENCE)) == ["mismatch"]
    left = judge.submit(reference=TASK, kernel=HIP)
    judge.close()
    assert left.cancelled() and not wait([dropped, left], timeout=0).not_done
    with pytest.raises(RuntimeError, match="closed"):
        judge.submit(reference=TASK, kernel=GOOD)


def test_what_an_answer_is_taken_for(scripted):
    scripted.script = lambda job: Stop("mismatch", "")
    plain_cpp = HIP.replace("hip/hip_", "").replace("hipLaunchKernelGGL", "launch")
    with release.Judge(SETTINGS) as judge:

        def taken(kernel, **options):
            entry = judge.submit(reference=TASK, kernel=kernel, **options).result()
            return entry.language, entry.convention, entry.baseline_code is not None

        assert taken("class ModelNew(Model): pass  # \ud800\0") == ("pytorch", "model", False)
        assert taken("```python\nprint(1)\n```") == ("pytorch", "model", False)
        assert taken(GOOD, baseline=HIP, language="hip") == ("triton", "model", False)
        assert taken(plain_cpp, baseline=HIP, language="hip") == ("hip", "extension", True)
        assert taken(plain_cpp, language="triton") == ("cuda", "extension", False)


@pytest.mark.parametrize("bad", [{"reference": " "}, {"kernel": None}, {"baseline": 1}, {"language": "hipp"}])
def test_bad_arguments_are_named(bad):
    with release.Judge(SETTINGS) as judge, pytest.raises(release.InputError, match=f"field {min(bad)}"):
        judge.submit(**{"reference": TASK, "kernel": GOOD} | bad)


def test_settings_that_cannot_be_met_fail_at_once():
    with pytest.raises(release.SetupError, match="runs no code"):
        release.Judge(release.Settings(release.Device.NONE))
    with pytest.raises(release.InputError, match="shard"):
        release.Judge(release.Settings(shard=release.Shard(0, 2)))
