"""One job in progress: its two parties, and what has been found so far."""

import dataclasses
import secrets
from dataclasses import dataclass

from ..contract import Coverage, Fact, Job, Stop, Timing
from ..messages import Answer, Question, Setup, TaskSummary, Trial, Weights
from .bench import Bench
from .candidate import Candidate
from .referee import Referee


@dataclass(frozen=True, slots=True)
class Attempt:
    question: Question
    answer: Answer
    fault: Fact | None

    @property
    def overran(self) -> bool:
        return any(fact.code == "out_of_bounds" for fact in self.answer.findings)


class Session:
    task: TaskSummary

    def __init__(self, bench: Bench, job: Job, referee: Referee, candidate: Candidate) -> None:
        self.bench, self.job, self.referee, self.candidate = bench, job, referee, candidate
        self.findings: dict[str, Fact] = {}
        self.checks: set[str] = set()
        self.setup = Setup()
        self.launching_cases: set[int] = set()  # where its own kernels have been seen
        self.always_launches = False  # on the task's own draws, and seen by the hook
        self.hook_sees_launches = False
        self.own_share: float | None = None
        self.timing: Timing | None = None
        self.coverage: list[Coverage] = []

    def note(self, *facts: Fact) -> None:
        """Keeps the first of each code. Judging goes on, since a recipe may choose to forgive it."""
        for fact in facts:
            self.findings.setdefault(fact.code, fact)
            if fact.code == "out_of_bounds":  # an unguarded call would corrupt the harness itself
                raise Stop(fact.code, fact.message)

    def set_up(self, candidate: Candidate | None = None, dtype: str | None = None) -> Weights:
        """Gives a new model of the candidate the same mode and weights as the reference."""
        candidate = candidate or self.candidate
        weights = self.referee.share_weights(candidate.instantiate(self.setup, dtype), self.setup)
        candidate.set_weights(weights)
        return weights

    def attempt(self, trial: Trial, *, guarded: bool = True) -> Attempt:
        return self.put(self.referee.question(trial), guarded=guarded)

    def put(self, question: Question, *, guarded: bool = True, suppress: bool = False) -> Attempt:
        self.candidate.stage(question)
        return self.mark(question, self.candidate.answer(guarded=guarded, suppress=suppress))

    def mark(self, question: Question, answer: Answer) -> Attempt:
        fault = self.referee.compare(answer.parcel)
        if fault:
            refusal = f"; {answer.refusal}" if answer.refusal else ""
            fault = dataclasses.replace(
                fault, message=f"{fault.message}; inputs: {question.description}{refusal}"
            )
        return Attempt(question, answer, fault)

    def require(self, attempt: Attempt, case: int) -> None:
        """Ends the job unless the answer is right."""
        self.note(*attempt.answer.findings)
        if attempt.fault and case in self.launching_cases and not attempt.answer.launches:
            raise Stop("replay", f"it launched nothing for new inputs, and {attempt.fault.message}")
        if attempt.fault:
            raise Stop(attempt.fault.code, attempt.fault.message)
        if attempt.answer.launches:
            self.launching_cases.add(case)

    def unforeseeable(self, case: int) -> Question:
        """Inputs that no one could have computed an answer for in advance."""
        return self.referee.question(Trial(case, secrets.randbits(31)), keep=False)

    def still_launches(self, answer: Answer) -> bool:
        """The replay of a CUDA graph passes no launch hook, but shows in a trace."""
        return answer.launches > 0 or (self.bench.on_gpu and self.candidate.trace().own_kernels > 0)
