"""A task that is run smaller than it was published can pass a kernel, but cannot reject one."""

from ..contract import Cause, Fact, Job
from ..conventions.base import Subject
from ..languages import LANGUAGES
from ..languages.pytorch import surely_has_no_kernel
from ..supervisor.session import Session
from .base import check

_AT_ANY_SIZE = ("missing_entry_point", "tampering")


@check(Subject.KERNEL, where=lambda backend: bool(backend.work_limits), always=True)
def allow_for_size(session: Session) -> None:
    """A kernel may be written for the one published shape, or take another path at any other."""
    if not session.smaller or not session.smaller.changes:
        return
    for code, fact in list(session.findings.items()):
        is_certain = code in _AT_ANY_SIZE or (code == "no_launch" and _defines_no_kernel(session.job))
        if fact.cause in (Cause.KERNEL, Cause.TASK) and not is_certain:
            del session.findings[code]
            session.note(
                Fact("fails_when_smaller", f"with {session.smaller}, it gave {code}: {fact.message}")
            )
            session.is_complete = False


def _defines_no_kernel(job: Job) -> bool:
    return (
        "__global__" not in job.kernel_source if LANGUAGES[job.language].is_cpp else surely_has_no_kernel(job)
    )
