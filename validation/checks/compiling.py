"""What compilers have to say: for an absent GPU, beside Triton's interpreter, and about ports."""

import re

from ..compiling.request import BuildRequest
from ..compiling.targets.compiler import kernels_of
from ..compiling.targets.names import is_amd
from ..contract import Cause, Fact, Language, Platform, Stop, Symptom
from ..conventions.base import Subject
from ..languages import cuda
from ..languages.hip import port_excuse
from ..languages.triton import may_be_for_another_gpu, uses_triton
from ..supervisor.dry_run import DryRun, dry_run
from ..supervisor.session import Session
from ..worker.messages import Reached
from .base import check

_EMULATED_ARCH = "sm_90"  # the GPU that the CPU's emulation claims to be
_FIRST_ERROR = re.compile(r"(?m)^(?:([^\s:(]+)[:(]\d)?.*?\berror\b *(?:#[\w-]+)?: *(.*)((?:\n[ \t].*)?)")
_MISSING_HEADER = re.compile(r"No such file|file not found|cannot open source file")
# What ROCm's versions differ in, what its torch would translate from CUDA, and what is stood in for.
_HIP_NAMES = re.compile(
    r"(?i)hip|roc|amd|gfx|cuda|cublas|thrust|half|bf16|bfloat|fp8|float8|complex|atomic|stream|cooperative"
    r"|\b__(?!global__|shared__|restrict__|syncthreads)\w+|\basm\b|\bC10_\w+|'u?(?:min|max)'"
)
# What architectures differ in, and the libraries that may be stood in for.
_CUDA_NAMES = re.compile(
    r"(?i)cublas|cusparse|cusolver|wmma|cluster|atomic|bfloat|fp8|\basm\b"
    r"|\b__(?!global__|device__|host__|shared__|restrict__|syncthreads)\w+"
)
_GPU_ONLY = re.compile(
    r"emulat|<<<|(?i:hip|cuda|roc|amd|wmma|half|bfloat)|\b(?:cu|CU)[A-Z_]|\b__(?!global__|device__|restrict__)\w"
)
_UNDECLARED = re.compile(r"undeclared identifier '(\w+)'|'(\w+)' was not declared")
_NO_SUCH_DTYPE = "undefined symbol: _ZNK2at10TensorBase8data_ptr"  # as for data_ptr<long long>
_BAD_SYNTAX = re.compile(r"expected '[;,)}\]]'|unterminated|missing terminating|extraneous closing")


@check(Subject.KERNEL, where=lambda backend: not backend.runs_kernels)
def for_target(session: Session) -> None:
    job, host, arch = session.job, session.device.host, session.backend.environment.device
    request = session.convention.extension(job)
    run = DryRun(reached=Reached(extensions=(request,))) if request else dry_run(job, arch, host)
    session.sandbox = run.sandbox or host.machine.sandbox
    if requests := run.reached.extensions:
        if why := next(filter(None, (session.backend.cannot_build(job, each) for each in requests)), None):
            raise Stop("unsupported", why)
        session.built.update(zip(requests, session.builds.get(requests), strict=True))
    session.kernels += run.reached.resources
    for request, build in session.built.items():
        session.kernels += kernels_of(build)
        if build.error is not None:
            session.note(blame_build(build.error, request, arch, build.ported))
    # C++ is compiled whole, however far the call got. Triton is compiled only where it is reached.
    is_whole = requests and not uses_triton(job)
    if run.finding and not (is_whole and run.finding.code == "needs_gpu"):
        session.note(run.finding)
    if not session.findings and not session.kernels:
        raise Stop("needs_gpu", "no kernel of its own was found to compile")
    session.is_complete = not session.findings
    if session.is_complete or any(fact.cause is Cause.KERNEL for fact in session.findings.values()):
        session.checks.add("compile")


@check(Subject.KERNEL, where=lambda backend: backend.interprets_triton, always=True)
def compiler_agrees(session: Session) -> None:
    """Triton's interpreter refuses some kernels that compile, and runs some that do not."""
    causes = {fact.cause for fact in session.findings.values()}
    is_open = "task" in session.checks and causes <= {Cause.UNSUPPORTED, Cause.ADVICE}
    if not is_open or not uses_triton(session.job):
        return
    fact = dry_run(session.job, _EMULATED_ARCH, session.device.host).finding
    if fact and fact.code == "compile_error":
        session.findings.pop("unsupported", None)
    if fact and fact.code in ("compile_error", "machine_fault"):
        raise Stop(fact.code, f"for {_EMULATED_ARCH}: {fact.message}")


@check(Subject.KERNEL, where=lambda backend: backend.emulates_cpp, always=True)
def allow_for_emulator(session: Session) -> None:
    """A row may swallow its build's error, and then be found out for whatever it does instead."""
    for request, build in session.built.items():
        if build.error is None or _is_plain_mistake(build.error, request):
            continue
        blamed = [code for code, fact in session.findings.items() if fact.cause is Cause.KERNEL]
        for code in (*blamed, "fails_when_smaller"):
            if session.findings.pop(code, None):
                session.note(Fact("needs_gpu", f"it may use what the emulator lacks: {build.error}"))
                session.is_complete = False


def _is_plain_mistake(error: str, request: BuildRequest) -> bool:
    """One that a GPU's compiler would refuse too: bad syntax, or a variable that was never declared."""
    if request.defect() or "defines no module" in error or _NO_SUCH_DTYPE in error:
        return True
    first, files = _FIRST_ERROR.search(error), {file.path: file.content for file in request.files}
    if not first or first[1] not in files or _GPU_ONLY.search(first[2]):
        return False
    if undeclared := _UNDECLARED.search(first[2]):
        return not re.search(rf"\b{undeclared[1] or undeclared[2]}\b\s*(?:[(<\w]|::)", files[first[1]])
    return bool(_BAD_SYNTAX.match(first[2])) and not _GPU_ONLY.search(first[3])


@check(Subject.KERNEL, always=True)
def allow_for_port(session: Session) -> None:
    for code, fact in session.findings.items():
        if fact.cause is Cause.KERNEL and (reason := _excuse_for_port(session, fact)):
            message = f"{reason}. On this GPU it gave {code}: {fact.message}"
            session.findings[code], session.is_complete = Fact("port_failure", message, fact.symptom), False


def _excuse_for_port(session: Session, fact: Fact) -> str | None:
    job, environment = session.job, session.backend.environment
    source = "\n".join(file.content for request in session.built for file in request.files)
    if any(build.ported for build in session.built.values()):
        return port_excuse(source, fact)
    if environment.platform is not Platform.GPU or not is_amd(arch := environment.arch or ""):
        return None
    if fact.symptom is Symptom.SYNTAX_ERROR or fact.code == "tampering":
        return None
    if fact.code == "compile_error" and uses_triton(job) and may_be_for_another_gpu(job, arch, fact.message):
        return "its Triton may be written for NVIDIA"
    if job.language is not Language.CUDA or any(request.is_hip for request in session.built):
        return None
    # A row may swallow its build's error, and then be found out for whatever it does instead.
    failed = (Fact("compile_error", build.error) for build in session.built.values() if build.error)
    return cuda.port_excuse(source or job.kernel_source, next(failed, fact))


def blame_build(error: str, request: BuildRequest, arch: str, ported: bool) -> Fact:
    """Whether a C++ error is the kernel's own, or may come from how a target is compiled here."""
    if request.defect():
        return Fact("compile_error", error)
    if ported:
        source = "\n".join(file.content for file in request.files)
        reason = port_excuse(source, Fact("compile_error", error))
        return Fact("port_failure", f"{reason}: {error}") if reason else Fact("compile_error", error)
    reason = _excuse_for_target(error, request, arch)
    return Fact("unsupported", f"{reason}: {error}") if reason else Fact("compile_error", error)


def _excuse_for_target(error: str, request: BuildRequest, arch: str) -> str | None:
    """Only the first error is weighed, as the rest may follow from it."""
    first = _FIRST_ERROR.search(error)
    if first and _MISSING_HEADER.search(first[2]):
        return "it includes a header that is not installed"
    if not first or first[1] not in {file.path for file in request.files}:
        return f"the error lies outside its source, and may come from the headers, flags or limits of {arch}"
    if is_amd(arch) and _HIP_NAMES.search(first[2] + first[3]):
        return "the error may come from this version of HIP, or from the stand-ins for ROCm's torch"
    if not is_amd(arch) and _CUDA_NAMES.search(first[2] + first[3]):
        return "it may be written for another architecture, or need a library that is stood in for"
    return None
