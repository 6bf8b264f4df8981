"""What a Python process costs, together with all that it starts. Needs Linux's /proc."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the resident sizes added up, so shared libraries count once for each process

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} CPU s {self.peak_mb:6.0f} MB at most"


def cost_of(arguments: Sequence[object], **options: Any) -> Cost:
    """`options` are those of subprocess.Popen."""
    started, command, peak = time.monotonic(), [sys.executable, *map(str, arguments)], 0
    child = subprocess.Popen(command, **options)
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        peak = max(peak, _resident_bytes(child.pid))
        time.sleep(_SAMPLE_SECONDS)
    _, status, usage = ended
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    peak = max(peak, usage.ru_maxrss * 1024)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak / 1e6)


def _resident_bytes(pid: int) -> int:
    with suppress(ProcessLookupError, FileNotFoundError):  # it has just ended
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for each in lists for child in each.read_text().split()]
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(_resident_bytes, children))
    return 0
