"""What a check states about itself."""

from collections.abc import Callable
from dataclasses import dataclass

from ..backends.base import Backend
from ..conventions.base import Subject
from ..supervisor.session import Session

Step = Callable[[Session], None]


@dataclass(frozen=True, slots=True)
class Check:
    """`run` records in the session what it found, and raises Stop to end the job."""

    run: Step
    subjects: tuple[Subject, ...]
    where: Callable[[Backend], bool]
    always: bool  # it also runs after another has ended the job, once the workers have gone

    def applies(self, session: Session) -> bool:
        return session.convention.subject in self.subjects and self.where(session.backend)


def check(
    *subjects: Subject,
    where: Callable[[Backend], bool] = lambda backend: backend.runs_kernels,
    always: bool = False,
) -> Callable[[Step], Check]:
    return lambda run: Check(run, subjects, where, always)
