import signal

import pytest

from tests.validation import processes as real

pytest.importorskip("triton")


def ctrl_c(run):
    real.send([-run.pid], signal.SIGINT)


def kill_9(run):
    run.kill()


def scancel(run):
    """Every process gets the signal. The row's goes first, twice over, and the run sees it go."""
    for _ in range(2):
        rows = real.until(lambda: real.waiting_rows(run.pid))
        real.send(rows, signal.SIGTERM)
        real.until(lambda rows=rows: not any(map(real.is_alive, rows)))
    run.terminate()


@pytest.mark.slow
def test_an_interrupted_run_keeps_its_verdicts_leaves_nothing_and_resumes(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    jobs, expected = [], {}
    for end, status in ((ctrl_c, 130), (kill_9, -signal.SIGKILL), (scancel, -signal.SIGTERM)):
        jobs.append(real.raising(end.__name__))
        expected[end.__name__] = [["runtime_error"]]
        command = real.command(tmp_path, [*jobs, real.waiting("caught")], "--device", "cpu", "--workers", 1)
        with real.started(command, TMPDIR=str(temporary)) as run:
            real.until(lambda run=run: real.waiting_rows(run.pid))
            family = real.family_of(run.pid)
            end(run)
            assert run.wait(real.PATIENCE) == status
        real.until(lambda family=family: not any(map(real.is_alive, family)))
        assert real.stored(tmp_path, [*jobs, real.waiting("caught")]) == expected
        assert not list(temporary.glob("kernel-release*"))

    with real.started(command) as run:
        assert "3 reused" in real.release_rows_until_over(run, run.pid)
    assert real.stored(tmp_path, [real.waiting("caught")]) == {"caught": [["runtime_error"]]}
