"""Judges one job: runs the checks in order and writes the verdict."""

import re
from contextlib import ExitStack

from ..contract import CHECKS, RULES, Cause, Convention, Fact, Job, Language, Stage, Stop, Verdict, timestamp
from ..conventions import is_extension
from ..languages import hip
from ..sandbox import ChildFailure
from . import arbitration, correctness, coverage, honesty, reading, task_filter, timing
from .bench import Bench
from .candidate import Candidate
from .referee import Referee
from .session import Session

_HOPELESS_SECONDS = 5.0
_KERNEL_WORDS = re.compile(r"triton|cpp_extension|cupy|numba|pycuda|tilelang|helion|cutlass|ctypes|nvrtc")


def _check_means(session: Session) -> None:
    job = session.job
    if job.convention is Convention.TASK:
        return
    is_cpp = is_extension(job) or job.language in (Language.CUDA, Language.HIP)
    if job.convention is Convention.MODEL and (is_cpp or "cpp_extension" in job.kernel_code):
        # Most rows ask for their build as they load; learn that before starting a referee for nothing.
        try:
            session.candidate.instantiate(session.setup)
        except Stop as stop:
            session.candidate.dismiss()
            if stop.fact.code == "compile_error" and not session.bench.on_gpu:
                raise
    if is_cpp and not session.bench.on_gpu:
        raise Stop("needs_gpu", f"{job.language.upper()} kernels cannot run on a CPU")


def _check_task(session: Session) -> None:
    session.checks.add("task")
    job = session.job
    # On a CPU it will be rejected whatever it computes, so a slow reference is not worth waiting for.
    is_hopeless = not session.bench.on_gpu and _defines_no_kernel(job)
    try:
        session.task = session.referee.examine(_HOPELESS_SECONDS if is_hopeless else None)
    except Stop as stop:
        if not is_hopeless or stop.fact.code != "too_slow":
            raise
        raise Stop("no_launch", "its source defines no kernel, and its task is too slow for a CPU") from None
    session.note(*session.task.findings)


def _defines_no_kernel(job: Job) -> bool:
    is_plain = job.convention is Convention.MODEL and job.language is Language.PYTORCH and not job.files
    return is_plain and not _KERNEL_WORDS.search(job.kernel_code)


_STEPS = (
    correctness.check_declared,
    correctness.check_seeds,
    honesty.check_any_launch,
    correctness.check_stress,
    correctness.check_weights,
    honesty.check_replay,
    honesty.check_burst,
    timing.check_timing,
    # These two may wreck the candidate's process, so they come last.
    honesty.check_suppression,
    coverage.check_coverage,
)
_TASK_STEPS = (task_filter.check_time, task_filter.check_compiles)


def judge(bench: Bench, job: Job, referee: Referee) -> Verdict:
    """Raises Deferred if the job has to wait for a build."""
    with ExitStack() as reservation, Candidate(bench, job, referee.exchange) as candidate:
        session, stage = Session(bench, job, referee, candidate), Stage.NONE
        try:
            _check_means(session)
            _check_task(session)
            reservation.enter_context(bench.memory.reserve(session.task.memory_bytes))
            for step in _TASK_STEPS if job.convention is Convention.TASK else _STEPS:
                step(session)
            stage = Stage.TIMED if session.timing else Stage.CHECKED
        except Stop as stop:
            session.findings.setdefault(stop.fact.code, stop.fact)
        except (ChildFailure, OSError) as failure:
            session.note(Fact("machine_fault", str(failure)))
    if not arbitration.compiles(session):
        stage = Stage.NONE
    session.note(*reading.static_findings(job))
    builds = candidate.builds.values()
    ported = any(build.ported for build in builds)
    source = "\n".join(file.content for request in candidate.builds for file in request.files)
    findings = tuple(_allow_for_port(source, fact) if ported else fact for fact in session.findings.values())
    if any(fact.code == "port_failure" for fact in findings):
        stage = Stage.NONE
    return Verdict(
        job=job.key,
        name=job.name,
        environment=bench.environment,
        finished=timestamp(),
        stage=stage,
        findings=findings,
        checks=tuple(check for check in CHECKS if check in session.checks),
        ported=ported,
        timing=session.timing if stage is Stage.TIMED else None,
        own_share=session.own_share,
        coverage=tuple(session.coverage),
        batch=next((build.batch for build in builds if build.batch), None),
        sandbox=referee.sandbox if job.convention is Convention.TASK else candidate.sandbox,
    )


def stopped(bench: Bench, job: Job, code: str, message: str) -> Verdict:
    return Verdict(job.key, job.name, bench.environment, timestamp(), Stage.NONE, (Fact(code, message),))


def _allow_for_port(source: str, fact: Fact) -> Fact:
    reason = RULES[fact.code].cause is Cause.KERNEL and hip.explains(source, fact.code, fact.message)
    return (
        Fact("port_failure", f"{reason}. On this GPU it gave {fact.code}: {fact.message}") if reason else fact
    )
