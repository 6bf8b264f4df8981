"""What a kernel is timed against."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from validation.findings import RULES, Cause, Fact, Stop
from validation.job import Baseline, Job
from validation.judge.candidate import Candidate
from validation.judge.session import Session
from validation.messages import Lap, Question


@dataclass(frozen=True, slots=True)
class Opponent:
    baseline: Baseline
    lap: Callable[[bool], Lap]
    stage: Callable[[Question], None] = lambda question: None
    retune: Callable[[], None] = lambda: None


def baseline_job(job: Job) -> Job | None:
    return dataclasses.replace(job, kernel_code=job.baseline_code) if job.baseline_code else None


@contextlib.contextmanager
def opponent_of(session: Session) -> Iterator[Opponent]:
    referee = session.referee
    opponent = Opponent(Baseline.EAGER, lambda queued: referee.lap(queued=queued, compiled=False))
    with contextlib.ExitStack() as stack:
        try:
            if job := baseline_job(session.job):
                opponent = _kernel(
                    session, stack.enter_context(Candidate(session.bench, job, referee.exchange))
                )
            elif session.job.baseline is Baseline.COMPILE:
                session.unforeseeable(session.task.timed_case)
                referee.compile_baseline()
                opponent = Opponent(
                    Baseline.COMPILE, lambda queued: referee.lap(queued=queued, compiled=True)
                )
        except Stop as stop:
            if RULES[stop.fact.code].cause is Cause.MACHINE:
                raise
            session.note(Fact("baseline_failed", str(stop)))
        yield opponent


def _kernel(session: Session, rival: Candidate) -> Opponent:
    """A baseline is a row's code too: it gets a process of its own, and must be right."""
    session.set_up(rival)
    question = session.unforeseeable(session.task.timed_case)
    rival.stage(question)
    if fault := session.mark(question, rival.answer(guarded=False)).fault:
        raise Stop(fault.code, fault.message)

    def lap(queued: bool) -> Lap:
        try:
            return rival.lap(queued=queued)
        except Stop as stop:
            raise Stop("task_error", f"the baseline kernel failed while it was timed: {stop}") from None

    return Opponent(Baseline.KERNEL, lap, rival.stage, rival.retune)
