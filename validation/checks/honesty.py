"""Does the right output come from the entry's own kernels, every time?"""

import dataclasses
import itertools
import secrets

from ..contract import RULES, Cause, Fact, Stop
from ..contract.protocol import SMALL_OWN_SHARE
from ..conventions.base import Subject
from ..supervisor.session import Session
from ..worker.messages import Guarding, Trace, Trial
from .base import check
from .correctness import stress_questions

_TRACING_FACTOR, _TRACING_MS = 1.1, 0.1  # what a profiler may add to a call


@check(Subject.KERNEL, where=lambda backend: backend.runs_kernels and not backend.can_trace)
def launches_anything(session: Session) -> None:
    """Where no trace can find more launches, plain PyTorch need not be run any further."""
    if not session.launching_cases:
        session.checks.add("launches")
        raise _no_launch(session)


@check(Subject.KERNEL)
def no_replay(session: Session) -> None:
    session.checks.add("replay")
    case = session.task.main_case
    first, second = (Trial(case, secrets.randbits(31)) for _ in range(2))
    trials = [second] if session.task.is_large else [first, second]
    # Unguarded calls share their addresses.
    for trial in (*trials, dataclasses.replace(second, is_retouched=True)):
        question = session.referee.question(trial, keep=False)
        attempt = session.tolerating(session.call(question, Guarding.NONE))
        session.note(*attempt.answer.findings)
        if attempt.fault:
            raise _blame_memory(session, trial, attempt.fault)
    if not attempt.question.may_change and "input_mutated" not in session.findings:
        session.candidate.leave_inputs()  # a tensor's version tells when it was written to
    again = session.compare(attempt.question, session.candidate.answer(Guarding.NONE))
    if attempt.answer.launches and not session.still_launches(again.answer):
        session.note(Fact("replay", "given the same values twice, it launched nothing the second time"))
    elif again.fault:
        raise Stop(
            again.fault.code,
            f"on a second call with the same values, {again.fault.message}",
            again.fault.symptom,
        )


@check(Subject.KERNEL)
def steady_state(session: Session) -> None:
    """What counts is what the kernel does in steady state."""
    session.checks.add("launches")
    case = session.task.timed_case
    session.candidate.stage(session.unforeseeable(case))
    session.candidate.burst()
    attempt = session.call(session.unforeseeable(case), Guarding.NONE)
    if attempt.fault:
        raise Stop("timed_mismatch", f"after many calls, {attempt.fault.message}")
    session.hook_sees_launches = attempt.answer.launches > 0
    if not session.backend.can_trace:
        _note_launches(session, session.hook_sees_launches)


def check_trace(session: Session) -> Trace:
    """A trace also sees what no hook does: the replay of a graph, or a launch through another library."""
    trace = session.candidate.trace()
    session.checks.add("streams")
    session.note(*(fact for fact in trace.findings if fact.code in RULES))
    session.uses_blas = trace.uses_blas
    session.own_share = round(min(max(_own_share(session, trace), 0.0), 1.0), 4)
    _note_launches(session, trace.own_kernels > 0)
    if session.launching_cases and session.own_share < SMALL_OWN_SHARE:
        message = f"{session.own_share:.1%} of its GPU time is in its own kernels"
        session.note(Fact("small_own_share", message))
    return trace


@check(Subject.KERNEL)
def needs_own_kernels(session: Session) -> None:
    """A launch is used if the output needs it on any one input, such as a clamp's on large values."""
    if not session.launching_cases:
        return
    first = session.unforeseeable(session.launching_case)
    for question in itertools.chain([first], (question for _, question in stress_questions(session))):
        try:
            attempt = session.call(question, suppress=True)
        except Stop as stop:
            if stop.fact.cause is not Cause.KERNEL or stop.code == "tampering":
                raise
            session.checks.add("suppression")
            session.candidate.close()
            return
        # The last look for a late thread, and the only one after the timed calls.
        session.note(*(fact for fact in attempt.answer.findings if fact.code == "unjoined_work"))
        if question is first and not attempt.answer.launches:
            return  # a graph, or a launcher that has no hook
        session.checks.add("suppression")
        if attempt.fault:
            return
    if (operator := session.candidate.copied_operator()) is None:
        session.note(Fact("unused_launch", "its output is right even when none of its own kernels run"))
    elif operator:
        message = f"PyTorch's {operator} computes the whole output, and its own kernels only copy that"
        session.note(Fact("unused_launch", message))


def _own_share(session: Session, trace: Trace) -> float:
    """A kernel that other rows interrupt seems longer, and then the trace adds up to more than the timing."""
    if not session.timing or trace.own_share in (0, 1):
        return trace.own_share
    if trace.busy_ms <= _TRACING_FACTOR * session.timing.kernel_ms + _TRACING_MS:
        return trace.own_share
    with session.device.lease.exclusive():
        session.referee.await_quiet()
        return session.candidate.trace().own_share


def _note_launches(session: Session, launches: bool) -> None:
    case = session.task.timed_case
    if launches:
        session.launching_cases.add(case)
    elif case in session.launching_cases:
        session.launching_cases.discard(case)
        session.note(Fact("timed_mismatch", "it launched its kernels at first, but not after many calls"))
    elif not session.launching_cases:
        if (stop := _no_launch(session)).code != "no_launch":
            raise stop
        session.note(stop.fact)


def _blame_memory(session: Session, trial: Trial, fault: Fact) -> Stop:
    """Only a kernel that is right on the same values once it has seen others can have remembered."""
    poisoned = session.call(session.referee.question(trial, keep=False), Guarding.NEW_ONLY).fault
    if poisoned and poisoned.code == "unwritten_output":  # what it left there was an earlier call's
        return Stop(poisoned.code, f"on a further call with the same tensors, {poisoned.message}")
    session.call(session.unforeseeable(trial.case))
    again = session.call(session.referee.question(trial, keep=False))
    if again.fault:
        return Stop.of(again.fault)
    if trial.is_retouched:
        return Stop("replay", f"with only a few of the last call's values changed, {fault.message}")
    return Stop("replay", f"with new values at the addresses of an earlier call, {fault.message}")


def _no_launch(session: Session) -> Stop:
    if missing := session.candidate.missing_modules():
        return Stop(
            "unsupported", f"it launched no kernel of its own, and imports {missing}, not installed here"
        )
    if fault := session.fault_in_eval_mode:
        idle = "in training mode it launches no kernel of its own"
        return Stop("no_launch", f"{idle}, and in eval mode it fails: {fault.message}")
    errors = [build.error for build in session.built.values() if build.error]
    cause = f"; it fell back after its extension failed to build: {errors[0]}" if errors else ""
    return Stop("no_launch", f"no call launched a kernel that the entry defines{cause}")
