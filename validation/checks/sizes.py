"""A task that is run smaller than it was published can pass a kernel. Only the published size rejects."""

from ..contract import Cause, Fact, Job, Stop
from ..conventions.base import Subject
from ..languages import LANGUAGES
from ..languages.pytorch import surely_has_no_kernel
from ..supervisor.session import Session
from ..worker.messages import Smaller
from .base import check

_AT_ANY_SIZE = {"missing_entry_point", "tampering"}
# These show without a reference, and mostly in a call's first few blocks.
_SELF_EVIDENT = {"compile_error", "runtime_error", "out_of_bounds", "shared_race", "divergent_barrier"}
_SHARE_OF_MEMORY = 0.25  # that the published inputs and outputs may take


@check(Subject.KERNEL, where=lambda backend: bool(backend.work_limits), always=True)
def allow_for_size(session: Session) -> None:
    """A kernel may be written for the one published shape, or take another path at any other."""
    if not session.smaller or not session.smaller.changes:
        return
    certain = _AT_ANY_SIZE | ({"no_launch"} if _defines_no_kernel(session.job) else set())
    if confirmed := _recurs_as_published(session, session.smaller):
        session.findings[confirmed.code] = confirmed
        certain.add(confirmed.code)
    for code, fact in list(session.findings.items()):
        if fact.cause in (Cause.KERNEL, Cause.TASK) and code not in certain:
            del session.findings[code]
            session.is_complete = False
            if not confirmed:
                message = f"with {session.smaller}, it gave {code}: {fact.message}"
                session.note(Fact("fails_when_smaller", message))


def _recurs_as_published(session: Session, smaller: Smaller) -> Fact | None:
    sought = _SELF_EVIDENT | ({"unwritten_output"} if "unwritten_shared" in session.findings else set())
    if not (sought := sought & session.findings.keys()):
        return None
    try:
        with session.new_candidate(session.job) as candidate:
            candidate.instantiate(session.setup)
            if smaller.published_bytes <= _SHARE_OF_MEMORY * session.settings.memory_gb * 2**30:
                candidate.search_for_fault(smaller.cases[0])
    except Stop as stop:
        if stop.code == "machine_fault":
            raise
        if stop.code in sought:
            return Fact(stop.code, f"at the published size, {stop.message}", stop.symptom)
    return None


def _defines_no_kernel(job: Job) -> bool:
    is_cpp = LANGUAGES[job.language].is_cpp
    return "__global__" not in job.kernel_source if is_cpp else surely_has_no_kernel(job)
