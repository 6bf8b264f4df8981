"""Triton's interpreter refuses some kernels that compile, and runs some that do not. The compiler decides."""

import atexit
import functools
import threading

from ..contract import RULES, Cause, Fact
from ..sandbox import Forkserver
from ..targets.rehearsal import rehearse, uses_triton
from .session import Session

_TARGET = "sm_90"  # the GPU that the CPU's emulation claims to be
_starting = threading.Lock()


def compiles(session: Session) -> bool:
    """Asked only on a CPU, for a job with a sound task and no fault so far. Notes why it does not."""
    causes = {RULES[code].cause for code in session.findings}
    is_open = "task" in session.checks and causes <= {Cause.UNSUPPORTED, Cause.ADVICE}
    if session.bench.on_gpu or not is_open or not uses_triton(session.job):
        return True
    with _starting:
        server = _compiling_server()
    for fact in rehearse(session.job, _TARGET, server, session.bench.settings).findings:
        if fact.code == "compile_error":
            session.findings.pop("unsupported", None)
        if fact.code in ("compile_error", "machine_fault"):
            session.note(Fact(fact.code, f"for {_TARGET}: {fact.message}"))
            return False
    return True


@functools.cache
def _compiling_server() -> Forkserver:
    """Triton chooses between compiler and interpreter as it is imported, so the bench's server is no use."""
    server = Forkserver(["validation.workers.preload"])
    atexit.register(server.close)
    return server
