"""Shapes and dtypes that the task does not declare. Failing them is information, not a fault."""

from ..contract import Cause, Coverage, Fact, Stop
from ..conventions.base import Subject
from ..supervisor.session import Session
from ..worker.messages import Question, Trial, Variation
from .base import check

_SECONDS = 10.0  # a kernel may well hang on a shape that it was not written for
_MANY_COMPILES = 32
_WHEN_LARGE = (Variation.FIRST_SIZE, Variation.FLOAT16)


@check(Subject.KERNEL)
def undeclared_cases(session: Session) -> None:
    if not session.backend.is_slow:
        session.candidate.timeout = min(session.candidate.timeout, _SECONDS)
    has_many_kernels = session.candidate.compiles >= _MANY_COMPILES
    for variation in _WHEN_LARGE if session.task.is_large else Variation:
        if result := _try(session, variation, compiles_ahead=has_many_kernels):
            session.checks.add("coverage")
            session.coverage.append(result)
    if failed := [each.case for each in session.coverage if each.kind == "shape" and not each.passed]:
        session.note(Fact("narrow_coverage", f"it fails on {failed[0]}, which the task does not declare"))


def _try(session: Session, variation: Variation, *, compiles_ahead: bool) -> Coverage | None:
    kind, question = "dtype" if variation.is_dtype else "shape", None
    if session.referee.optional_question(_trial(session, variation)) is None:
        return None
    if compiles_ahead:
        _compile_ahead(session, variation)
    try:
        if (question := _prepare(session, variation)) is None:
            return None
        attempt = session.call(question)
    except Stop as stop:
        _recover(session, stop)
        if question is None or stop.fact.cause is not Cause.KERNEL:
            return None
        return Coverage(kind, question.description, passed=False)
    return Coverage(kind, question.description, passed=not attempt.fault and not attempt.overran)


def _compile_ahead(session: Session, variation: Variation) -> None:
    """A deep network can need hundreds of new kernels. What goes wrong here says nothing about them."""
    try:
        if question := _prepare(session, variation):
            session.candidate.stage(question)
            session.candidate.compile_ahead()
    except Stop as stop:
        _recover(session, stop)


def _prepare(session: Session, variation: Variation) -> Question | None:
    session.set_up(dtype=variation.value if variation.is_dtype else None)
    session.candidate.stop_tuning()
    return session.referee.optional_question(_trial(session, variation))


def _trial(session: Session, variation: Variation) -> Trial:
    return Trial(session.task.main_case, 0, variation=variation)


def _recover(session: Session, stop: Stop) -> None:
    if stop.code not in ("runtime_error", "compile_error", "needs_gpu"):
        session.candidate.close()
