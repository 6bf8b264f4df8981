"""Where jobs are judged: on this machine, or on a Ray cluster whose nodes each do as this machine would."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Protocol

from ..contract import Environment, Job, Verdict


@dataclass(frozen=True, slots=True)
class Ticket:
    job: Job
    future: Future[Verdict] = field(default_factory=Future)

    def settle(self, outcome: Verdict | BaseException) -> None:
        with contextlib.suppress(InvalidStateError):  # it was cancelled
            if isinstance(outcome, Verdict):
                self.future.set_result(outcome)
            else:
                self.future.set_exception(outcome)


class Executor(Protocol):
    """`target` is a GPU to compile for, or None to run."""

    @property
    def obstacle(self) -> str | None:
        """Why no code can be run there at all."""

    @property
    def has_gpu(self) -> bool: ...

    @property
    def workers(self) -> int:
        """How many jobs it has in flight."""

    def environments(self, job: Job, target: str | None) -> list[Environment]:
        """Those that the job's verdict may carry; none if no backend accepts it."""

    def submit(self, groups: Sequence[list[Ticket]], target: str | None) -> None:
        """The jobs of a group have one task, and share a referee."""

    def close(self) -> None:
        """Kills what is running, whose tickets are never settled."""
