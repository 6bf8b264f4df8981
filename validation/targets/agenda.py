"""Which jobs each target of a run still has to compile."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, Self

from ..backlog import Backlog
from ..contract import PROTOCOL, Convention, Device, Environment, Job, Origin, Settings, Verdict
from ..conventions import is_extension
from .tools import Lack, Toolchain


class AnyTarget(Protocol):
    """On this machine or on a cluster."""

    @property
    def environment(self) -> Environment: ...
    @property
    def tools(self) -> Toolchain | Lack: ...
    def compile(self, jobs: Iterator[Job], record: Callable[[Verdict], None]) -> None: ...


class Agenda:
    """Its length is the number of verdicts to come: one for each job and target."""

    def __init__(self, targets: Sequence[AnyTarget], settings: Settings, note: Callable[[str], None]) -> None:
        self._runs_rows, self._note = settings.device is not Device.NONE, note
        self._stack = contextlib.ExitStack()
        self._backlogs = {target: self._stack.enter_context(Backlog()) for target in targets}
        self._left_out = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def __len__(self) -> int:
        return sum(map(len, self._backlogs.values()))

    def add(self, job: Job, evidence: Callable[[str], Sequence[Origin]], rerun: bool) -> bool:
        """Whether there is anything to do for this job."""
        if not self._backlogs or job.convention in (Convention.TASK, Convention.RANKS):
            return False
        if not is_extension(job) and not self._runs_rows:
            self._left_out += 1
            return False
        settled = (
            [] if rerun else [each.environment for each in evidence(job.key) if each.protocol == PROTOCOL]
        )
        due = [backlog for target, backlog in self._backlogs.items() if target.environment not in settled]
        for backlog in due:
            backlog.add(job)
        return bool(due)

    def run(self, record: Callable[[Verdict], None]) -> None:
        if self._left_out:
            self._note(
                "--device none executes no row's code, so --target compiles only C++ extension files; "
                f"Python rows left out: {self._left_out}"
            )
        for target, backlog in self._backlogs.items():
            if backlog:
                if isinstance(target.tools, Lack):
                    self._note(f"no C++ is compiled for {target.environment.arch}: {target.tools.reason}")
                target.compile(itertools.chain.from_iterable(backlog.groups(1)), record)
