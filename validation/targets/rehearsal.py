"""Calls a Python row with its kernels compiled for a target and not run."""

import dataclasses
import re
import time
from dataclasses import dataclass
from typing import Any

from ..compiling.request import BuildRequest
from ..contract import (
    RULES,
    Cause,
    Convention,
    DecodeError,
    Fact,
    Job,
    KernelResources,
    Settings,
    Stop,
    from_json,
    to_json,
)
from ..conventions import baseline_code
from ..sandbox import Child, ChildFailure, Forkserver, Limits
from .names import is_amd

_ROLE = "validation.targets.row_worker:RowWorker"
_DEFAULTS = Settings()
_COMPILE_SECONDS = 600.0  # for all of a row's kernels
_NOT_ON_TARGET = re.compile(r"(?i)not supported (?:in|on|by|for)|requires? (?:\.target|sm_?\d|NVIDIA|AMD)")
_NVIDIA_ONLY = re.compile(r"inline_asm|\bextra\.cuda|\bextra import cuda|__nv_|\bnvidia\b|TensorDescriptor")
_AMD_ONLY = re.compile(r"inline_asm|\bextra\.hip|\bextra import hip|__ocml_|amdgcn|fnuz|float8e\db\d")
_obstacles: dict[str, str | None] = {}


@dataclass(frozen=True, slots=True)
class Rehearsal:
    findings: tuple[Fact, ...] = ()
    resources: tuple[KernelResources, ...] = ()  # one for each specialisation and autotune configuration
    extensions: tuple[BuildRequest, ...] = ()  # what it asked torch to build; none was built
    sandbox: tuple[str, ...] = ()


def rehearse(job: Job, arch: str, server: Forkserver, settings: Settings = _DEFAULTS) -> Rehearsal:
    """Loads the row in a sandboxed child, and calls it on each of the task's cases.

    Every Triton launch, in every autotune configuration, is compiled for `arch` and not run.
    `server` must not be one that interprets; no GPU is used. There is at most one finding, and the only
    one that rejects is `compile_error`. With no finding, every launch that the row reached has compiled;
    `resources` is empty if it reached none.
    """
    try:
        if uses_triton(job) and (obstacle := triton_obstacle(arch, server)):
            return Rehearsal((Fact("unsupported", obstacle),))
        with _spawn(arch, server, settings) as child:
            rehearsal = dataclasses.replace(_rehearse(job, child, settings.timeout), sandbox=child.means)
    except ChildFailure as failure:
        return Rehearsal((Fact("machine_fault", failure.message),))
    findings = tuple(_fairly(fact, job, arch) for fact in rehearsal.findings[:1])
    if job.convention is Convention.SCRIPT and findings and findings[0].code == "compile_error":
        findings = (_unless_reference_fails_too(findings[0], job, arch, server, settings),)
    return dataclasses.replace(rehearsal, findings=findings)


def uses_triton(job: Job) -> bool:
    return bool(re.search(r"\b(?:import|from)\b[^\n]*\btriton\b", _source(job)))


def triton_obstacle(arch: str, server: Forkserver) -> str | None:
    """Why Triton can compile nothing for this target. Raises ChildFailure if the machine is at fault."""
    if arch not in _obstacles:
        with _spawn(arch, server, _DEFAULTS) as child:
            try:
                _Caller(child, _COMPILE_SECONDS).ask("compile_canary")
                _obstacles[arch] = None
            except (Stop, ChildFailure) as failure:
                if isinstance(failure, ChildFailure) and re.search("SIGKILL|sandbox", failure.message):
                    raise
                is_absent = "No module named 'triton" in str(failure)
                _obstacles[arch] = "triton is not installed" if is_absent else f"Triton does not know {arch}"
    return _obstacles[arch]


def _spawn(arch: str, server: Forkserver, settings: Settings) -> Child:
    hidden = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
    return server.spawn(_ROLE, Limits(settings.memory_gb), arguments={"arch": arch}, environment=hidden)


class _Caller:
    """Time spent compiling does not count against a call."""

    def __init__(self, child: Child, timeout: float) -> None:
        self._child, self._timeout = child, timeout
        self._compile_seconds = _COMPILE_SECONDS

    def ask(self, method: str, **arguments: Any) -> Any:
        child, deadline = self._child, time.monotonic() + self._timeout
        child.send({"method": method, "arguments": arguments}, self._timeout)
        while (message := child.receive(deadline - time.monotonic())).get("notice") == "compiling":
            started = time.monotonic()
            child.send({}, self._timeout)
            child.receive(self._compile_seconds)
            child.send({}, self._timeout)
            spent = time.monotonic() - started
            self._compile_seconds -= spent
            deadline += spent
        return message.get("result")


def _rehearse(job: Job, child: Child, timeout: float) -> Rehearsal:
    caller, stopped = _Caller(child, timeout), []
    try:
        try:
            for case in range(from_json(int, caller.ask("load", job=to_json(job)))):
                caller.ask("call", case=case)
        except Stop as stop:
            stopped.append(stop.fact)
        rehearsal = from_json(Rehearsal, caller.ask("report"))
    except (Stop, DecodeError) as error:
        return Rehearsal((Fact("tampering", f"it wrote to the harness's channel: {error}"),))
    except ChildFailure as failure:
        if failure.kind == "error" or "SIGKILL" in failure.message:
            raise
        why = "a call took too long" if failure.kind == "timeout" else failure.message
        return Rehearsal((Fact("needs_gpu", f"on a CPU, with its kernels compiled and not run, {why}"),))
    return dataclasses.replace(rehearsal, findings=(*stopped, *rehearsal.findings))


def _fairly(fact: Fact, job: Job, arch: str) -> Fact:
    """Nothing ran as it would on a GPU, so only a compile error is held against the row."""
    if fact.code == "compile_error":
        is_foreign = (_NVIDIA_ONLY if is_amd(arch) else _AMD_ONLY).search(_source(job))
        if "SyntaxError" not in fact.message and (is_foreign or _NOT_ON_TARGET.search(fact.message)):
            return Fact("unsupported", f"it may be written for another GPU; for {arch}: {fact.message}")
    elif fact.code not in RULES or RULES[fact.code].cause is Cause.KERNEL:
        return Fact(
            "needs_gpu", f"with its kernels compiled and not run, it gave {fact.code}: {fact.message}"
        )
    return fact


def _unless_reference_fails_too(
    fact: Fact, job: Job, arch: str, server: Forkserver, settings: Settings
) -> Fact:
    """A script's reference is Triton as well. If it does not compile, the task is for another version."""
    reference = dataclasses.replace(job, kernel_code=baseline_code(job) or "")
    if reference != job:
        codes = {each.code for each in rehearse(reference, arch, server, settings).findings}
        if not codes & {"unsupported", "machine_fault"}:
            return fact
    return Fact("unsupported", f"the task's reference does not compile here either: {fact.message}")


def _source(job: Job) -> str:
    return "\n".join([job.kernel_code, *(file.content for file in job.files)])
