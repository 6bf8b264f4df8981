"""Calls a Python row with its kernels compiled for a target and not run."""

import functools
from dataclasses import dataclass, field

from ..backends.base import Host
from ..backends.target import Target
from ..contract import Cause, Fact, Job, Stop, Symptom
from ..conventions import CONVENTIONS
from ..languages.triton import may_be_for_another_gpu, uses_triton
from ..sandbox import NO_GPUS, Child, ChildFailure, Ending, Limits
from ..sandbox.child import Notices
from ..worker.messages import Reached
from .workers import CompileClock, assignment, untrusted

_CANARY_SECONDS = 600.0
_NO_LINKER = "this Triton needs ld.lld to compile for AMD; set TRITON_HIP_LLD_PATH"

_obstacles: dict[str, str | None] = {}


@dataclass(frozen=True, slots=True)
class DryRun:
    finding: Fact | None = None
    reached: Reached = field(default_factory=Reached)
    sandbox: tuple[str, ...] = ()


def dry_run(job: Job, arch: str, host: Host) -> DryRun:
    """Loads the row in a sandboxed child, and calls it on each of the task's cases. No GPU is used.

    Every Triton launch, in every autotune configuration, is compiled for `arch`. The only finding that
    rejects is `compile_error`. With no finding, every launch that the row reached has compiled.
    """
    try:
        if uses_triton(job) and (obstacle := triton_obstacle(arch, host)):
            return DryRun(Fact("unsupported", obstacle))
        with _spawn(arch, host, f"{job.kernel_source}\n{job.reference_code}") as child:
            finding, reached = _call_row(job, child, host.settings.timeout)
    except ChildFailure as failure:
        return DryRun(Fact("machine_fault", failure.message))
    return DryRun(finding and _excused(finding, job, arch, host), reached, child.means)


def triton_obstacle(arch: str, host: Host) -> str | None:
    """Why Triton can compile nothing for this target. Raises ChildFailure if the machine is at fault."""
    if not host.machine.triton:
        return "triton is not installed"
    if arch not in _obstacles:
        with _spawn(arch, host) as child:
            try:
                child.ask("compile_canary", timeout=_CANARY_SECONDS, notices=_notices(child))
                _obstacles[arch] = None
            except (Stop, ChildFailure) as failure:
                if isinstance(failure, ChildFailure) and _is_machines_doing(failure):
                    raise
                lacks_linker = "ld.lld" in failure.message  # Triton has had its own since 3.5
                _obstacles[arch] = _NO_LINKER if lacks_linker else f"Triton does not know {arch}"
    return _obstacles[arch]


def _spawn(arch: str, host: Host, source: str = "") -> Child:
    return host.server(interpret=False).spawn(
        "validation.worker.candidate.dry_run:DryRunner",
        Limits(host.settings.memory_gb),
        arguments={"arch": arch, "runtime": Target.runtime, "source": source},
        environment=NO_GPUS,
    )


def _notices(child: Child) -> Notices:
    clock = CompileClock()
    return {"compiling": lambda notice: clock.await_compile(child)}


def _call_row(job: Job, child: Child, timeout: float) -> tuple[Fact | None, Reached]:
    ask, finding = functools.partial(child.ask, timeout=timeout, notices=_notices(child)), None
    try:
        try:
            for case in range(
                untrusted(int, ask("load", assignment=assignment(job, Target.runtime, timeout)))
            ):
                ask("call", case=case)
            ask("raise_swallowed")
        except Stop as stop:
            finding = stop.fact
        return finding, untrusted(Reached, ask("report"))
    except Stop as stop:
        return Fact("tampering", stop.message), Reached()
    except ChildFailure as failure:
        if _is_machines_doing(failure):
            raise
        why = "a call took too long" if failure.ending is Ending.TIMEOUT else failure.message
        return Fact("needs_gpu", f"on a CPU, with its kernels compiled and not run, {why}"), Reached()


def _is_machines_doing(failure: ChildFailure) -> bool:
    return failure.ending is Ending.HARNESS_ERROR or failure.symptom is Symptom.KILLED


def _excused(fact: Fact, job: Job, arch: str, host: Host) -> Fact:
    """Nothing ran as it would on a GPU, so only a compile error can count against the row."""
    if fact.cause is not Cause.KERNEL:
        return fact
    if fact.code != "compile_error":
        return Fact(
            "needs_gpu", f"with its kernels compiled and not run, it gave {fact.code}: {fact.message}"
        )
    if fact.symptom is not Symptom.SYNTAX_ERROR and may_be_for_another_gpu(job, arch, fact.message):
        return Fact("unsupported", f"it may be written for another GPU; for {arch}: {fact.message}")
    if CONVENTIONS[job.convention].reference_is_kernel and _reference_fails_too(job, arch, host):
        return Fact("unsupported", f"the task's reference does not compile here either: {fact.message}")
    return fact


def _reference_fails_too(job: Job, arch: str, host: Host) -> bool:
    """Then the task is for another version of Triton."""
    if (reference := CONVENTIONS[job.convention].baseline(job)) == job:
        return True
    finding = reference and dry_run(reference, arch, host).finding
    return bool(finding and finding.code in ("unsupported", "machine_fault"))
