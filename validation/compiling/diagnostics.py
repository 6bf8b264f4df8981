"""From a build's log to the few lines that a row's author needs."""

import re

from ..contract import Stop
from .request import BuildRequest

_MAX_LINES, _MAX_WIDTH = 24, 240
_NOISE = re.compile(r"\[\d+/\d+\] |FAILED: |ninja: build stopped|ninja: no work|\S*(?:c\+\+|cc)\S* .* -o \S+")
_ERROR = re.compile(
    r"\berror\b(?: #[\w-]+)? *:|\bfatal *:|^ImportError|undefined reference"
    r"|multiple definition|cannot find -l",
    re.IGNORECASE,
)
_ORIGIN = re.compile(r"required from here|In file included from|^\s+from \S+:\d+[,:]$|in expansion of macro")
_OTHER = re.compile(r"\b(?:warning|note|remark)\b(?: #[\w-]+)? *:", re.IGNORECASE)
_MACHINE_FAULT = re.compile(
    r"No space left on device|Disk quota exceeded|Input/output error|Killed signal terminated program"
    r"|died due to signal (?:9|15)|^Killed$|Cannot allocate memory|virtual memory exhausted|out of memory"
    r"|Resource temporarily unavailable|Too many open files|interrupted by user|\[code=(?:137|143)\]",
    re.MULTILINE,
)
_MISSING_TOOL = re.compile(
    r"\b(?:nvcc|hipcc|cicc|ptxas|cudafe\+\+): (?:command )?not found|unsupported (?:GNU|clang) version"
    r"|Python\.h: No such file|cannot open shared object file|cannot execute 'cc1plus'"
    r"|cannot find -l(?:cudart|cuda|amdhip64|c10_cuda)\b"
)


def machine_problem(log: str, request: BuildRequest) -> Stop | None:
    """The fault, if it is not the source's. Words that the log only quotes from the source do not count."""
    for code, pattern in (("machine_fault", _MACHINE_FAULT), ("unsupported", _MISSING_TOOL)):
        for match in pattern.finditer(log):
            if not any(match[0] in file.content for file in request.files):
                return Stop(code, f"the compiler could not run: {match[0]}")
    return None


def complaints(log: str) -> list[str]:
    """Errors, with the lines that quote their source and say where it was used. No warnings."""
    kept: list[str] = []
    origin: list[str] = []
    in_error = False
    for line in log.splitlines():
        if not line.strip() or _NOISE.match(line):
            continue
        if _ORIGIN.search(line):
            (kept if in_error and "macro" in line else origin).append(line)
        elif line[0].isspace():
            kept += [line] if in_error else []
        else:
            in_error = bool(_ERROR.search(line))
            kept += [*origin[-1:], line] if in_error else []
            origin = [] if in_error or _OTHER.search(line) else origin
    return kept


def summary(log: str, scratch: str) -> str:
    lines = complaints(log) or [line for line in log.splitlines() if not _NOISE.match(line)][-_MAX_LINES:]
    shown = [
        _without_paths(line[: _MAX_WIDTH * 8], scratch)[:_MAX_WIDTH].rstrip() for line in lines[:_MAX_LINES]
    ]
    more = [f"... and {len(lines) - _MAX_LINES} more lines"] if len(lines) > _MAX_LINES else []
    return "\n".join(shown + more).strip() or "the compiler failed without a message"


def _without_paths(line: str, scratch: str) -> str:
    line = re.sub(rf"{re.escape(scratch)}/(?:src/|build/)?(?:\./)?", "", line)
    line = re.sub(r"(?<![\w.)\]*/<])/(?:[^\s/:'\"()]+/)*(?:include|hip_compat)/", "", line)
    line = re.sub(r"(?<![\w.)\]*/<])/(?:[^\s/:'\"()]+/)+", "", line)
    return re.sub(r"tmpxft_[0-9a-f]+_[0-9a-f]+-\d+_", "", line).rstrip()
