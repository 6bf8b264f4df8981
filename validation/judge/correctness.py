"""Is the output right: on what the task declares, and on what it implies?"""

from collections.abc import Iterator

from validation.findings import Fact, Stop
from validation.judge.session import Attempt, Session
from validation.messages import Question, Stress, Trial
from validation.protocol import SEEDS

_VALUE_FAULTS = ("mismatch", "low_precision")


def check_declared(session: Session) -> None:
    _first_call(session)
    session.checks |= {"declared", "ownership", "integrity"}
    for case in range(session.task.cases):
        _require_guarded(session, Trial(case, 1))


def check_seeds(session: Session) -> None:
    session.checks.add("seeds")
    for seed in range(2, SEEDS + 1):
        _require_guarded(session, Trial(session.task.main_case, seed))


def check_stress(session: Session) -> None:
    for stress, question in stress_questions(session):
        session.checks.add("stress")
        attempt = session.put(question)
        session.note(*attempt.answer.findings)
        if fault := attempt.fault:
            code = "stress_mismatch" if fault.code in _VALUE_FAULTS else fault.code
            session.note(Fact(code, f"on inputs {stress}, {fault.message}"))
            return


def stress_questions(session: Session) -> Iterator[tuple[Stress, Question]]:
    """Where the reference does not behave with all inputs changed, they are changed one at a time."""
    case, count = session.task.main_case, session.task.free_inputs
    for seed, stress in enumerate(Stress if count else (), SEEDS + 1):
        if question := session.referee.optional_question(Trial(case, seed, stress)):
            yield stress, question
            continue
        for only in range(count if count > 1 else 0):
            if question := session.referee.optional_question(Trial(case, seed, stress, only)):
                yield stress, question


def check_weights(session: Session) -> None:
    """Leaves the random weights in place if they pass, since later checks see more with them."""
    if not session.task.has_weights:
        return
    session.randomised = True
    weights = session.set_up()
    if weights.unmatched:
        session.note(Fact("weights_unmatched", f"no counterpart for {', '.join(weights.unmatched[:8])}"))
    question = (
        session.referee.optional_question(Trial(session.task.main_case, 0)) if weights.randomised else None
    )
    if question:
        session.checks.add("weights")
        fault = session.put(question, guarded=False).fault
        if fault is None:
            return
        session.note(Fact("weights_mismatch", f"with randomised weights, {fault.message}"))
    session.randomised = False
    session.set_up()


def _first_call(session: Session) -> None:
    """Unguarded on a GPU, since this is where kernels tune themselves and capture graphs."""
    trial = Trial(session.task.main_case, 0)
    weights = session.set_up()
    attempt = session.attempt(trial, guarded=not session.bench.on_gpu)
    if _has_wrong_values(attempt) and session.task.has_training_mode:
        # Evaluators differ on the mode of batch norm, so a kernel may be written for either.
        session.training = True
        session.set_up()
        if not (second := session.attempt(trial, guarded=False)).fault:
            attempt = second
        else:
            session.training = False
            session.set_up()
    if _has_wrong_values(attempt):
        if weights.unmatched:
            names = ", ".join(weights.unmatched[:8])
            raise Stop("unsupported", f"its output differs, but it could not be given the weights {names}")
        # Poison may tell why.
        guarded = session.attempt(trial)
        session.note(*guarded.answer.findings)
        attempt = guarded if guarded.fault and guarded.fault.code == "unwritten_output" else attempt
    session.require(attempt, trial.case)


def _require_guarded(session: Session, trial: Trial) -> None:
    attempt = session.attempt(trial)
    if attempt.answer.guarded:
        session.checks.add("memory")
    if attempt.fault and " is nan, " in attempt.fault.message and attempt.answer.guarded:
        unguarded = session.attempt(trial, guarded=False).fault
        if not unguarded or " is nan, " not in unguarded.message:
            session.note(*attempt.answer.findings)
            raise Stop("unwritten_output", f"with unwritten memory poisoned, {attempt.fault.message}")
    session.require(attempt, trial.case)


def _has_wrong_values(attempt: Attempt) -> bool:
    return attempt.fault is not None and attempt.fault.code != "wrong_structure"
