"""What a kernel is timed against."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Protocol

from ..contract import RULES, Baseline, Cause, Convention, Fact, Job, Stop
from ..conventions import baseline_code
from ..messages import Lap, Question
from .candidate import Candidate
from .referee import Referee
from .session import Session


class Runner(Protocol):
    """Either side of a timing."""

    def retune(self) -> None: ...
    def stage(self, question: Question) -> None: ...
    def lap(self, *, queued: bool) -> Lap: ...
    def repeat(self, *, queued: bool) -> tuple[float, ...]: ...


@dataclasses.dataclass(frozen=True, slots=True)
class _Reference:
    referee: Referee
    compiled: bool

    def retune(self) -> None:
        pass

    def stage(self, question: Question) -> None:
        pass  # it was the referee that drew the inputs

    def lap(self, *, queued: bool) -> Lap:
        return self.referee.lap(queued=queued, compiled=self.compiled)

    def repeat(self, *, queued: bool) -> tuple[float, ...]:
        return self.referee.repeat(queued=queued, compiled=self.compiled)


def baseline_job(job: Job) -> Job | None:
    code = baseline_code(job)
    return dataclasses.replace(job, kernel_code=code) if code else None


@contextlib.contextmanager
def opponent_of(session: Session) -> Iterator[tuple[Baseline, Runner]]:
    referee = session.referee
    opponent: tuple[Baseline, Runner] = Baseline.EAGER, _Reference(referee, compiled=False)
    with contextlib.ExitStack() as stack:
        try:
            if job := baseline_job(session.job):
                rival = stack.enter_context(Candidate(session.bench, job, referee.exchange))
                _admit(session, rival)
                opponent = Baseline.KERNEL, rival
            elif session.job.baseline is Baseline.COMPILE:
                session.unforeseeable(session.task.timed_case)
                referee.compile_baseline()
                opponent = Baseline.COMPILE, _Reference(referee, compiled=True)
        except Stop as stop:
            if RULES[stop.fact.code].cause is Cause.MACHINE:
                raise
            if session.job.convention is Convention.SCRIPT:  # it has no eager PyTorch to fall back on
                raise Stop("task_error", f"the reference failed as the baseline: {stop}") from None
            session.note(Fact("baseline_failed", str(stop)))
        yield opponent


@contextlib.contextmanager
def sparing_the_kernel() -> Iterator[None]:
    """What goes wrong on the baseline's turn is the task's fault."""
    try:
        yield
    except Stop as stop:
        if RULES[stop.fact.code].cause is not Cause.KERNEL:
            raise
        raise Stop("task_error", f"the baseline kernel failed while it was timed: {stop}") from None


def _admit(session: Session, rival: Candidate) -> None:
    """A baseline is a row's code too: it gets a process of its own, and must be right."""
    session.set_up(rival)
    question = session.unforeseeable(session.task.timed_case)
    rival.stage(question)
    if fault := session.mark(question, rival.answer(guarded=False)).fault:
        raise Stop(fault.code, fault.message)
