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
_SHARE_OF_MEMORY = 0.5  # that a published case's inputs and outputs may take


@check(Subject.KERNEL, where=lambda backend: bool(backend.work_limits), always=True)
def allow_for_size(session: Session) -> None:
    """A kernel may be written for the one published shape, or take another path at any other."""
    if not (smaller := session.smaller):
        return
    faults = {code for code, fact in session.findings.items() if fact.cause in (Cause.KERNEL, Cause.TASK)}
    if smaller.changes:
        doubtful = faults - _AT_ANY_SIZE
    else:  # its cases are published ones, but many kernels leave the small ones to PyTorch
        doubtful = set() if session.launching_cases else faults & {"no_launch"}
    if "no_launch" in doubtful and _defines_no_kernel(session.job):
        doubtful.remove("no_launch")
    confirmed = _recurs_as_published(session, smaller, doubtful)
    for code in filter(doubtful.__contains__, list(session.findings)):
        fact, session.is_complete = session.findings.pop(code), False
        if not confirmed:
            session.note(Fact("fails_when_smaller", f"with {smaller}, it gave {code}: {fact.message}"))
    if confirmed:
        session.findings[confirmed.code] = confirmed


def _recurs_as_published(session: Session, smaller: Smaller, codes: set[str]) -> Fact | None:
    sought = codes & (
        _SELF_EVIDENT | {"unwritten_output"} if "unwritten_shared" in session.findings else _SELF_EVIDENT
    )
    if not sought and "no_launch" not in codes:
        return None
    room, case = _SHARE_OF_MEMORY * session.settings.memory_gb * 2**30, smaller.cases[0]
    try:
        with session.new_candidate(session.job) as candidate:
            candidate.instantiate(session.setup)
            if sought and smaller.published_bytes[case] <= room:
                candidate.search_for_fault(case)
            elif max(smaller.published_bytes) <= room and not candidate.ever_launches(
                len(smaller.published_bytes)
            ):
                return Fact(
                    "no_launch", "at the published size, it launches no kernel that the entry defines"
                )
    except Stop as stop:
        if stop.code == "machine_fault":
            raise
        if stop.code in sought:
            return Fact(stop.code, f"at the published size, {stop.message}", stop.symptom)
    return None


def _defines_no_kernel(job: Job) -> bool:
    is_cpp = LANGUAGES[job.language].is_cpp
    return "__global__" not in job.kernel_source if is_cpp else surely_has_no_kernel(job)
