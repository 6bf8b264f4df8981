"""Is the output right: on what the task declares, and on what it implies?"""

import itertools
from collections.abc import Iterator

from ..contract import Fact, Stop, Symptom
from ..contract.protocol import SEEDS
from ..conventions.base import Subject
from ..supervisor.session import Attempt, Session
from ..worker.messages import PATTERNED, Guarding, Integers, Question, Setup, Stress, Trial, Weights
from .base import check

_VALUE_FAULTS = ("mismatch", "low_precision")
_STRESSES_OF_METHOD = (Stress.SHIFTED, *PATTERNED)  # a failure is not one of precision
_STRESSES_WHEN_LARGE = (Stress.MIXED, Stress.LARGE, Stress.SHIFTED, Stress.INTEGERS)


@check(Subject.KERNEL)
def declared_cases(session: Session) -> None:
    _first_call(session)
    session.checks |= {*session.convention.declared_checks, "integrity"}
    attempts = [_require_guarded(session, Trial(case, 1)) for case in range(session.task.cases)]
    idle = [each.question for case, each in enumerate(attempts) if case not in session.launching_cases]
    if idle and session.launching_cases:
        session.note(Fact("partial_fallback", f"on {idle[0].description}, it launches none of its kernels"))


@check(Subject.KERNEL)
def further_seeds(session: Session) -> None:
    session.checks.add("seeds")
    seeds = range(2, 3 if session.task.is_large else SEEDS + 1)
    draws = [_require_guarded(session, Trial(session.task.main_case, seed)) for seed in seeds]
    session.always_launches = all(attempt.answer.launches for attempt in draws)


@check(Subject.KERNEL)
def stressed_inputs(session: Session) -> None:
    for stress, question in stress_questions(session):
        session.checks.add("stress")
        attempt = session.call(question)
        if stress not in _STRESSES_OF_METHOD:
            attempt = session.tolerating(attempt, context=f"on inputs {stress}, ")
        session.note(*attempt.answer.findings)
        if fault := attempt.fault:
            code = "stress_mismatch" if fault.code in _VALUE_FAULTS else fault.code
            session.note(Fact(code, f"on inputs {stress}, {fault.message}", fault.symptom))
            return
        if session.always_launches and not session.still_launches(attempt.answer):
            # Other stresses can leave a kernel with nothing to do, or call for a safer path.
            code = "no_launch" if stress is Stress.MIXED else "partial_fallback"
            session.note(Fact(code, f"on inputs {stress}, it launches none of its own kernels"))


def stress_questions(session: Session) -> Iterator[tuple[Stress, Question]]:
    """Where the reference does not behave with all inputs changed, they are changed one at a time."""
    task, case = session.task, session.task.main_case
    counts = {Stress.INTEGERS: int(task.integers is not Integers.AS_DRAWN), Stress.SPARSE: task.distributions}
    stresses = _STRESSES_WHEN_LARGE if task.is_large else Stress
    for seed, stress in enumerate(stresses, SEEDS + 1):
        if not (count := counts.get(stress, task.free_inputs)):
            continue
        if question := session.referee.optional_question(Trial(case, seed, stress)):
            yield stress, question
            continue
        for only in range(count if count > 1 else 0):
            if question := session.referee.optional_question(Trial(case, seed, stress, only)):
                yield stress, question


@check(Subject.KERNEL)
def random_weights(session: Session) -> None:
    """Leaves the random weights in place if they pass, since later checks see more with them."""
    if not session.task.has_weights:
        return
    passing, faults = session.setup, []
    for copied in dict.fromkeys([passing.copied, False]):
        session.setup = Setup(passing.training, randomised=True, copied=copied)
        weights = session.set_up()
        if not (question := session.referee.optional_question(Trial(session.task.main_case, 0))):
            break
        session.checks.add("weights")
        if not (fault := session.call(question, Guarding.NONE).fault):
            if copied and weights.unmatched:
                session.note(Fact("weights_unmatched", f"no counterpart for {_listed(weights)}"))
            return
        faults.append(fault)
    if fault := min(faults, key=_error, default=None):
        session.note(Fact("weights_mismatch", f"with randomised weights, {fault.message}", fault.symptom))
    session.setup = passing
    session.set_up()


def _first_call(session: Session) -> None:
    """Finds the setup that the kernel was written for: evaluators differ, on batch norm for one."""
    task, trial = session.task, Trial(session.task.main_case, 0)
    modes: tuple[bool, ...] = (False, True) if task.has_training_mode else (False,)
    if task.needs_training_mode:
        _require_more_than_eval_mode(session, trial)
        modes = (True,)
    copies = (True, False) if task.has_weights else (True,)
    faults: dict[Setup, Fact] = {}
    right_but_idle: Setup | None = None
    for copied, training in itertools.product(copies, modes):
        if not copied and session.had_the_weights:
            break
        attempt = _attempt_in(session, Setup(training, copied=copied), trial)
        if isinstance(attempt, Fact):
            faults[session.setup] = attempt
            continue
        if attempt.fault and attempt.fault.code != "wrong_structure" and not attempt.overran:
            faults[session.setup] = attempt.fault
        elif attempt.fault or attempt.answer.launches or training == modes[-1]:
            session.fault_in_eval_mode = faults.get(Setup(False, copied=copied))
            session.require(attempt, trial.case)
            return
        else:  # its kernel may be for training alone
            right_but_idle = session.setup
        if right_but_idle and training:
            break
    # Of the attempts, the closest is the one that it was written for, and the one to report.
    session.setup = min(faults, key=lambda setup: _error(faults[setup]))
    if right_but_idle and faults[session.setup].code != "low_precision":
        session.setup = right_but_idle
    weights = session.set_up()
    is_wrong = session.setup in faults and faults[session.setup].code != "low_precision"
    if is_wrong and weights.unmatched:
        raise Stop(
            "unsupported", f"its output differs, but it has no place for the weights {_listed(weights)}"
        )
    attempt = _attempt_guarded(session, trial)  # since poison may tell why
    if not is_wrong or (attempt.fault and attempt.fault.code != "mismatch"):
        session.require(attempt, trial.case)
    if is_wrong:
        session.note(*attempt.answer.findings)
        raise Stop.of(faults[session.setup])


def _require_more_than_eval_mode(session: Session, trial: Trial) -> None:
    """A kernel that is written for eval mode can neither pass nor fail on a task that is constant there."""
    faults = []
    for training in (True, False):
        attempt = _attempt_in(session, Setup(training), trial)
        if isinstance(attempt, Fact):
            faults.append(attempt.message)
        elif attempt.fault and attempt.fault.code != "low_precision":
            faults.append(attempt.fault.message)
        elif not attempt.answer.launches:
            faults.append("it launches nothing")
        elif training:
            return
    if len(faults) == 1:
        raise Stop("task_constant", f"the task is constant in eval mode, and in training mode {faults[0]}")


def _attempt_in(session: Session, setup: Setup, trial: Trial) -> Attempt | Fact:
    """Gives the kernel's error instead, where the task has another mode that it may be written for."""
    session.setup = setup
    session.set_up()
    # On a GPU this is where kernels tune themselves and capture graphs, which guards would disturb.
    guarding = Guarding.FULL if session.backend.interprets_triton else Guarding.NONE
    try:
        return session.attempt(trial, guarding)
    except Stop as stop:
        if stop.code != "runtime_error" or not session.task.has_training_mode:
            raise
        return stop.fact


def _error(fault: Fact) -> float:
    return fault.error


def _require_guarded(session: Session, trial: Trial) -> Attempt:
    attempt = _attempt_guarded(session, trial)
    if attempt.answer.guarded:
        session.checks.add("memory")
    session.require(attempt, trial.case)
    return attempt


def _attempt_guarded(session: Session, trial: Trial) -> Attempt:
    attempt = session.attempt(trial)
    if attempt.fault and _has_nan(attempt) and attempt.answer.guarded:
        session.note(*attempt.answer.findings)
        if not _has_nan(session.attempt(trial, Guarding.ZEROS)):
            raise Stop("unwritten_output", f"with unwritten memory poisoned, {attempt.fault.message}")
        if not _has_nan(session.attempt(trial, Guarding.NONE)):
            raise Stop("out_of_bounds", f"it reads beyond a buffer: with NaN there, {attempt.fault.message}")
    return attempt


def _has_nan(attempt: Attempt) -> bool:
    return bool(attempt.fault and attempt.fault.symptom is Symptom.NAN)


def _listed(weights: Weights) -> str:
    return ", ".join(weights.unmatched[:8])
