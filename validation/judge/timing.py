"""Kernel and baseline take turns, alone on the GPU, on new values every round."""

import time
from contextlib import AbstractContextManager, nullcontext

from ..contract import Stop
from ..contract.protocol import HEAD_START_MS, MAX_ROUNDS, MIN_ROUNDS, TIMING_BUDGET_SECONDS
from ..messages import Answer, Question
from .baselines import Runner, opponent_of, sparing_the_kernel
from .honesty import check_trace
from .rounds import Reading, Round, are_steady, check_plausible, summarise
from .session import Session

_CPU_ROUNDS = 3


class _WrongWhenTimed(Stop):
    pass


def check_timing(session: Session) -> None:
    """The trace comes after the timing, because a profiler slows its process down for good."""
    session.checks.add("repeats")
    if not session.bench.on_gpu:
        for _ in range(_CPU_ROUNDS):
            question = session.unforeseeable(session.task.timed_case)
            session.candidate.stage(question)
            _check_answer(session, question, session.candidate.answer(guarded=False))
        return
    with opponent_of(session) as (baseline, opponent):
        try:
            session.timing = summarise(_measure(session, opponent, queued=True), baseline, queued=True)
        except _WrongWhenTimed:
            if not check_trace(session).uses_other_streams:
                raise
        else:
            check_trace(session)
        # Work that does not wait for the caller's stream races with the head start, or hides behind it.
        if session.timing is None or session.findings.keys() & {"stream_unordered", "unjoined_work"}:
            session.timing = summarise(_measure(session, opponent, queued=False), baseline, queued=False)
    session.checks.add("timing")


def _measure(session: Session, opponent: Runner, *, queued: bool) -> list[Round]:
    _play(session, opponent, queued, 0, nullcontext())  # loads the timer before others have to wait
    # Tuning then happens in the first lap's warming call, which is not timed.
    session.candidate.retune()
    opponent.retune()
    rounds: list[Round] = []
    with session.bench.lease.timing() as turn:
        while len(rounds) < MIN_ROUNDS or not (
            len(rounds) >= MAX_ROUNDS or turn.seconds > TIMING_BUDGET_SECONDS or are_steady(rounds)
        ):
            rounds.append(_play(session, opponent, queued, len(rounds), turn.alone()))
    check_plausible(rounds)
    return rounds


def _play(
    session: Session, opponent: Runner, queued: bool, number: int, alone: AbstractContextManager[None]
) -> Round:
    candidate, question = session.candidate, session.unforeseeable(session.task.timed_case)

    def time_baseline() -> Reading:
        with candidate.paused(), sparing_the_kernel():
            return _read(opponent, queued)

    candidate.stage(question)
    with sparing_the_kernel():
        opponent.stage(question)
    with alone:
        if number % 2:
            baseline, kernel = time_baseline(), _read(candidate, queued)
        else:
            kernel, baseline = _read(candidate, queued), time_baseline()
    _check_answer(session, question, candidate.collect())
    return Round(question, kernel, baseline)


def _read(runner: Runner, queued: bool) -> Reading:
    started = time.perf_counter()
    lap = runner.lap(queued=queued)
    outside_ms = (time.perf_counter() - started) * 1e3
    return Reading(lap, outside_ms, runner.repeat(queued=queued) if lap.milliseconds < HEAD_START_MS else ())


def _check_answer(session: Session, question: Question, answer: Answer) -> None:
    session.note(*answer.findings)
    if fault := session.mark(question, answer).fault:
        raise _WrongWhenTimed("timed_mismatch", f"on a repeated call, {fault.message}")
    if session.hook_sees_launches and not answer.launches:
        raise Stop("timed_mismatch", "it stopped launching its kernels during the repeated calls")
