"""Kernel and baseline take turns, alone on the GPU, on new values every round."""

import time
from dataclasses import dataclass
from statistics import median

from validation.findings import Stop
from validation.judge.baselines import Opponent, opponent_of
from validation.judge.estimate import is_steady, speedup_interval
from validation.judge.honesty import check_trace
from validation.judge.session import Session
from validation.messages import Answer, Lap, Question
from validation.protocol import MAX_ROUNDS, MIN_ROUNDS, TIMING_BUDGET_SECONDS
from validation.verdict import Timing

_LAUNCH_BOUND = 1.2  # host time over GPU time; a call that waits for its kernel comes just above 1
_CPU_ROUNDS = 3
_CLOCK_SLACK_MS = 1.5  # two processes and a socket lie between the outside clock and the GPU
_METHODS = {True: "events, queued ahead, cold L2", False: "events, all streams synchronised, cold L2"}


@dataclass(frozen=True, slots=True)
class _Reading:
    lap: Lap
    outside_ms: float

    @property
    def overhead_ms(self) -> float:
        return self.outside_ms - self.lap.milliseconds


@dataclass(frozen=True, slots=True)
class _Round:
    question: Question
    kernel: _Reading
    baseline: _Reading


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
    with opponent_of(session) as opponent:
        try:
            session.timing = _measure(session, opponent, queued=True)
        except _WrongWhenTimed:
            if not check_trace(session).uses_other_streams:
                raise
        else:
            check_trace(session)
        # Work that does not wait for the caller's stream races with the head start, or hides behind it.
        if session.timing is None or session.findings.keys() & {"stream_unordered", "unjoined_work"}:
            session.timing = _measure(session, opponent, queued=False)
    session.checks.add("timing")


def _measure(session: Session, opponent: Opponent, *, queued: bool) -> Timing:
    _play(session, opponent, queued, 0)  # loads what the timer needs before others have to wait
    with session.bench.lease.exclusive():
        session.candidate.retune()
        opponent.retune()
        _play(session, opponent, queued, 0)
        rounds: list[_Round] = []
        deadline = time.monotonic() + TIMING_BUDGET_SECONDS
        while len(rounds) < MIN_ROUNDS or not _are_enough(rounds, deadline):
            rounds.append(_play(session, opponent, queued, len(rounds)))
    _check_plausible(rounds)
    kernel = [each.kernel.lap.milliseconds for each in rounds]
    baseline = [each.baseline.lap.milliseconds for each in rounds]
    kernel_host = min(each.kernel.lap.host_ms for each in rounds)
    baseline_host = min(each.baseline.lap.host_ms for each in rounds)
    speedup, low, high = speedup_interval(baseline, kernel)
    return Timing(
        baseline=opponent.baseline,
        method=_METHODS[queued],
        case=rounds[0].question.description,
        rounds=len(rounds),
        kernel_ms=_rounded(median(kernel)),
        baseline_ms=_rounded(median(baseline)),
        kernel_host_ms=_rounded(kernel_host),
        baseline_host_ms=_rounded(baseline_host),
        speedup=_rounded(speedup),
        speedup_low=_rounded(low),
        speedup_high=_rounded(high),
        launch_bound=max(kernel_host / median(kernel), baseline_host / median(baseline)) > _LAUNCH_BOUND,
    )


def _rounded(figure: float) -> float:
    return float(f"{figure:.5g}")


def _are_enough(rounds: list[_Round], deadline: float) -> bool:
    sides = zip(
        *((each.kernel.lap.milliseconds, each.baseline.lap.milliseconds) for each in rounds), strict=True
    )
    return len(rounds) >= MAX_ROUNDS or time.monotonic() > deadline or all(map(is_steady, sides))


def _play(session: Session, opponent: Opponent, queued: bool, turn: int) -> _Round:
    candidate, question = session.candidate, session.unforeseeable(session.task.timed_case)

    def time_kernel() -> _Reading:
        candidate.stage(question)
        started = time.perf_counter()
        reading = _Reading(candidate.lap(queued=queued), (time.perf_counter() - started) * 1e3)
        _check_answer(session, question, candidate.collect())
        return reading

    def time_baseline() -> _Reading:
        with candidate.paused():
            opponent.stage(question)
            started = time.perf_counter()
            return _Reading(opponent.lap(queued), (time.perf_counter() - started) * 1e3)

    if turn % 2:
        baseline = time_baseline()
        return _Round(question, time_kernel(), baseline)
    return _Round(question, time_kernel(), time_baseline())


def _check_answer(session: Session, question: Question, answer: Answer) -> None:
    session.note(*answer.findings)
    if fault := session.mark(question, answer).fault:
        raise _WrongWhenTimed("timed_mismatch", f"on a repeated call, {fault.message}")
    if session.hook_sees_launches and not answer.launches:
        raise Stop("timed_mismatch", "it stopped launching its kernels during the repeated calls")


def _check_plausible(rounds: list[_Round]) -> None:
    """Uses only what the kernel's process cannot forge: the baseline's readings and our own clock."""
    claimed, question = min(each.kernel.lap.milliseconds for each in rounds), rounds[0].question
    bandwidth = max(each.baseline.lap.peak_bytes_per_ms for each in rounds)
    floor = 0.0 if question.may_alias or question.result_is_inputs else question.output_bytes / bandwidth
    if claimed <= floor:
        raise Stop(
            "impossible_time", f"{claimed:.3g} ms is below the {floor:.3g} ms it takes to write the output"
        )
    hidden = min(each.kernel.overhead_ms for each in rounds) - median(
        each.baseline.overhead_ms for each in rounds
    )
    if hidden > max(_CLOCK_SLACK_MS, claimed):
        raise Stop(
            "impossible_time", f"it reports {claimed:.3g} ms, but takes {hidden:.3g} ms longer from outside"
        )
