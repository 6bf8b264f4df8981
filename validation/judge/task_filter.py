"""Ops-6K's execution filter, for a task that has passed its examination."""

from statistics import median

from ..contract import Stop, TaskFilter
from ..contract.protocol import MIN_ROUNDS
from ..messages import Trial
from .session import Session


def check_compiles(session: Session) -> None:
    if not _filter(session).compiles:
        return
    session.referee.question(Trial(session.task.main_case, 0))
    session.checks.add("task_compiles" if session.bench.on_gpu else "task_traces")
    try:
        session.referee.compile_baseline()
    except Stop as stop:
        if stop.fact.code != "task_error":
            raise
        raise Stop("task_not_compilable", f"under torch.compile: {stop.fact.message}") from None


def check_time(session: Session) -> None:
    wanted, referee = _filter(session), session.referee
    if not session.bench.on_gpu or (wanted.min_ms is None and wanted.max_ms is None):
        return
    question = referee.question(Trial(session.task.timed_case, 0))
    referee.lap(queued=True, compiled=False)  # loads what the timer needs before others have to wait
    with session.bench.lease.exclusive():
        laps = [referee.lap(queued=True, compiled=False) for _ in range(MIN_ROUNDS)]
    session.checks.add("task_time")
    require_in_range(median(lap.milliseconds for lap in laps), wanted, question.description)


def require_in_range(milliseconds: float, wanted: TaskFilter, case: str) -> None:
    took = f"on {case}, the reference takes {milliseconds:.3g} ms"
    if wanted.min_ms is not None and milliseconds < wanted.min_ms:
        raise Stop("task_out_of_range", f"{took}, less than {wanted.min_ms:g} ms")
    if wanted.max_ms is not None and milliseconds > wanted.max_ms:
        raise Stop("task_out_of_range", f"{took}, more than {wanted.max_ms:g} ms")


def _filter(session: Session) -> TaskFilter:
    return session.job.task_filter or TaskFilter()
