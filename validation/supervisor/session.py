"""One job in progress: its workers, and what the checks have found so far."""

import contextlib
import secrets
from dataclasses import dataclass

from ..backends.base import DeviceContext
from ..contract import Coverage, Fact, Job, KernelResources, Precision, Settings, Stop, Symptom, Timing
from ..conventions import CONVENTIONS
from ..worker.messages import Answer, Guarding, Question, Setup, Smaller, TaskSummary, Trial, Weights
from .budget import Budget
from .candidate import CandidateHandle
from .referee import RefereeHandle
from .workers import Builds


@dataclass(frozen=True, slots=True)
class Attempt:
    """One call of the kernel, and what the referee found wrong with its output."""

    question: Question
    answer: Answer
    fault: Fact | None

    @property
    def overran(self) -> bool:
        return any(fact.code == "out_of_bounds" for fact in self.answer.findings)


class Session:
    task: TaskSummary  # once the referee has examined it

    def __init__(self, job: Job, device: DeviceContext, referee: RefereeHandle, builds: Builds) -> None:
        self.job, self.device, self.referee, self.builds = job, device, referee, builds
        self.convention, self.backend = CONVENTIONS[job.convention], device.backend
        self.candidate = self.new_candidate(job)
        self.budget = Budget(device)
        self.reservations = contextlib.ExitStack()  # given back once the candidate has gone

        # For the verdict
        self.is_complete = True  # until a check ends the job
        self.findings: dict[str, Fact] = {}
        self.checks: set[str] = set()  # the names in protocol.CHECKS
        self.built = self.candidate.built
        self.sandbox: tuple[str, ...] = ()  # for a job that has no use for `candidate`
        self.smaller: Smaller | None = None
        self.own_share: float | None = None
        self.timing: Timing | None = None
        self.precision: Precision | None = None
        self.replaced_operators: tuple[str, ...] | None = None
        self.library_operators: tuple[str, ...] | None = None
        self.is_ported = False
        self.coverage: list[Coverage] = []
        self.kernels: list[KernelResources] = []

        # From one check to the next
        self.setup = Setup()
        self.had_the_weights = False  # so that copying them, in the last set-up, changed nothing
        self.fault_in_eval_mode: Fact | None = None  # of a kernel that is right in training mode
        self.launching_cases: set[int] = set()  # where its own kernels have been seen
        self.always_launches = False  # on the task's own draws, and seen by the hook
        self.hook_sees_launches = False
        self.uses_blas = False  # in its trace

    @property
    def is_reduced(self) -> bool:
        return self.precision is Precision.REDUCED

    @property
    def launching_case(self) -> int:
        return max(self.launching_cases, key=lambda case: case == self.task.main_case)

    def new_candidate(self, job: Job) -> CandidateHandle:
        """Its process starts when it is first used."""
        return CandidateHandle(self.device, job, self.referee.mailbox, self.builds)

    @property
    def settings(self) -> Settings:
        return self.device.host.settings

    def reserve(self, memory_bytes: int) -> None:
        """Of the GPU's, in place of what it had."""
        self.reservations.close()
        self.reservations.enter_context(self.device.memory.reserve(memory_bytes))

    def note(self, *facts: Fact) -> None:
        """Keeps the first of each code. Judging goes on, since a recipe may choose to forgive it."""
        for fact in facts:
            self.findings.setdefault(fact.code, fact)
            if fact.code == "out_of_bounds":  # an unguarded call would corrupt the harness itself
                raise Stop.of(fact)

    def set_up(self, candidate: CandidateHandle | None = None, dtype: str | None = None) -> Weights:
        """Gives a new model of the candidate the same mode and weights as the reference."""
        candidate = candidate or self.candidate
        weights = self.referee.share_weights(candidate.instantiate(self.setup, dtype), self.setup)
        self.had_the_weights = candidate.set_weights(weights) and not weights.unmatched
        return weights

    def attempt(self, trial: Trial, guarding: Guarding = Guarding.FULL) -> Attempt:
        return self.call(self.referee.question(trial), guarding)

    def call(
        self, question: Question, guarding: Guarding = Guarding.FULL, *, suppress: bool = False
    ) -> Attempt:
        self.candidate.stage(question)
        return self.compare(
            question, self.candidate.answer(guarding, suppress=suppress), should_fail=suppress
        )

    def compare(self, question: Question, answer: Answer, *, should_fail: bool = False) -> Attempt:
        self.budget.require_time()
        self.is_ported |= answer.is_ported
        fault = self.referee.compare(answer.parcel, is_reduced=self.is_reduced, should_fail=should_fail)
        if fault:
            refusal = f"; {answer.refusal}" if answer.refusal else ""
            symptom = Symptom.LAUNCH_REFUSED if answer.refusal else fault.symptom
            fault = Fact(
                fault.code, f"{fault.message}; inputs: {question.description}{refusal}", symptom, fault.error
            )
        return Attempt(question, answer, fault)

    def tolerating(self, attempt: Attempt, code: str = "low_precision", context: str = "") -> Attempt:
        """A kernel that is only imprecise is noted as such, and from then on held to reduced precision."""
        if not attempt.fault or attempt.fault.code != "low_precision":
            return attempt
        self.note(Fact(code, context + attempt.fault.message))
        self.precision = Precision.REDUCED
        return Attempt(attempt.question, attempt.answer, None)

    def require(self, attempt: Attempt, case: int) -> None:
        """Ends the job unless the answer is right."""
        self.note(*attempt.answer.findings)
        attempt = self.tolerating(attempt)
        if attempt.fault and case in self.launching_cases and not attempt.answer.launches:
            raise Stop("replay", f"it launched nothing for new inputs, and {attempt.fault.message}")
        if attempt.fault:
            raise Stop.of(attempt.fault)
        if attempt.answer.launches:
            self.launching_cases.add(case)

    def unforeseeable(self, case: int) -> Question:
        """Inputs that no one could have computed an answer for in advance."""
        return self.referee.question(Trial(case, secrets.randbits(31)), keep=False)

    def still_launches(self, answer: Answer) -> bool:
        """The replay of a CUDA graph passes no launch hook, but shows in a trace."""
        return answer.launches > 0 or (self.backend.can_trace and self.candidate.trace().own_kernels > 0)
