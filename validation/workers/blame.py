"""Turns an exception from a row's code into a finding: whose fault it is, and where it happened."""

import contextlib
import errno
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from ..contract import Stop
from .runtime import Runtime

_MESSAGE_CHARACTERS = 900
_MACHINE_TROUBLE = re.compile(
    r"busy or unavailable|uncorrectable|ECC error|initialization error|driver.*(mismatch|insufficient)"
    r"|_ALLOC_FAILED|_NOT_INITIALIZED|No space left|no CUDA-capable device"
)
_GPU_FAULT = re.compile(
    r"illegal (memory access|instruction)|misaligned address|device-side assert|launch failure"
)
_GPU_ONLY = re.compile(
    r"NVIDIA driver|not compiled with CUDA|'(CPU|CUDA)' backend|not implemented for|libcuda|CUDA build"
)
_REMOVED_FEATURE = re.compile(r"ha(?:s|ve) been removed")  # it was right for the version it was written for
_SANDBOX_REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENETUNREACH)


@contextlib.contextmanager
def blaming(default: str, runtime: Runtime) -> Iterator[None]:
    """Runs a row's code. Whatever it raises becomes a Stop, with `default` where nothing else explains it."""
    try:
        with runtime.running_row():
            yield
    except Stop:
        raise
    except SystemExit as leaving:
        code = "crash" if default == "runtime_error" else default
        raise Stop(code, f"it called exit({leaving.code!r})") from None
    except BaseException as error:
        if runtime.emulation and runtime.emulation.refused:
            raise Stop("needs_gpu", runtime.emulation.refused) from None
        raise Stop(_code_for(error, default, runtime), explain(error)) from None


def explain(error: BaseException) -> str:
    scratch = f"{Path.cwd()}/"
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(scratch)]
    place = f"{own[-1].filename}, line {own[-1].lineno}: " if own else ""
    cause = error.__cause__ if type(error).__name__ == "CompilationError" else None
    text = re.split(r"\n(?:Search for `|CUDA kernel errors might|Exception raised from)", str(error))[0]
    text = f"{place}{type(error).__name__}: {text}" + (f"\n{cause}" if cause else "")
    # Evidence is published, so it holds no path of this machine.
    text = re.sub(r"/\S*/(?:site|dist)-packages/", "", text.replace(scratch, "")).replace(sys.prefix, "")
    half = _MESSAGE_CHARACTERS // 2
    return text if len(text) <= _MESSAGE_CHARACTERS else f"{text[:half]} ... {text[-half:]}"


def _is_compile_error(error: BaseException) -> bool:
    names = {kind.__name__ for kind in type(error).__mro__}
    return bool(names & {"CompilationError", "PTXASError"}) or "PassManager::run failed" in str(error)


def _code_for(error: BaseException, default: str, runtime: Runtime) -> str:
    is_kernel, text = default == "runtime_error", str(error)
    if isinstance(error, MemoryError) or "allocate memory" in text:
        return "resource_limit" if is_kernel else "machine_fault"
    if "out of memory" in text:
        return "resource_limit" if is_kernel and _asks_too_much(text) else "machine_fault"
    if _MACHINE_TROUBLE.search(text):
        return "machine_fault"
    if isinstance(error, ImportError) or type(error).__name__ == "OutOfResources":
        return "unsupported"
    if _REMOVED_FEATURE.search(f"{text} {error.__cause__}"):
        return "unsupported"
    if isinstance(error, OSError) and error.errno in _SANDBOX_REFUSALS:
        return "unsupported"
    if not runtime.on_gpu and _GPU_ONLY.search(text):
        return "needs_gpu"
    if is_kernel and (isinstance(error, SyntaxError) or _is_compile_error(error)):
        return "compile_error"
    return "crash" if is_kernel and _GPU_FAULT.search(text) else default


def _asks_too_much(complaint: str) -> bool:
    """Only a request that the empty GPU could not meet is surely the kernel's own fault."""
    sizes = re.search(r"allocate ([\d.]+) GiB.*capacity of ([\d.]+) GiB", complaint)
    return bool(sizes and float(sizes[1]) > float(sizes[2]))
