"""Judges known kernels on this machine's devices, and says where a verdict is not the known one."""

import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from ..compiling.targets.names import lanes_of
from ..contract import Device, Platform, Settings, Status, Verdict
from ..doctor import doctor
from ..service import Service
from .kernels import HIP, Known, known_kernels

_LACKS = ("unsupported", "needs_gpu")


class Result(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    NOT_RUN = "not run"  # the machine lacks something


@dataclass(frozen=True, slots=True)
class Outcome:
    device: str
    kernel: str
    result: Result
    detail: str


def self_test(show: Callable[[Outcome], None]) -> bool:
    """Shows each outcome as it comes. True if something was run, and nothing was wrong."""
    results = set()
    for device in (Device.GPU, Device.CPU):
        for outcome in _outcomes(device):
            results.add(outcome.result)
            show(outcome)
    return Result.RIGHT in results and Result.WRONG not in results


def report(say: Callable[[str], None]) -> bool:
    """The self-test with all that a bug report needs to know of the machine, and without the user's name."""
    started = time.monotonic()

    def row(*cells: str) -> None:
        *columns, last = cells
        text = "  ".join([*(cell.ljust(width) for cell, width in zip(columns, (7, 38), strict=True)), last])
        say(" ".join(text.replace(f"{Path.home()}/", "~/").splitlines()))

    say(f"Python {platform.python_version()} on {platform.platform()}")
    for each in doctor():
        row("yes" if each.available else "no", each.name, each.detail)
    say("")
    passed = self_test(lambda each: row(each.result, each.kernel, f"{each.device}: {each.detail}"))
    say(f"\nThe self-test {'passed' if passed else 'FAILED'}, in {time.monotonic() - started:.0f} s.")
    return passed


def _outcomes(device: Device) -> Iterator[Outcome]:
    with Service(Settings(device)) as service:
        if service.why_not() or (device is Device.GPU and not service.executor.has_gpu):
            return
        arch = service.executor.environments(HIP.job, None)[0].arch
        every = known_kernels(lanes_of(arch) if arch else 0)
        known = [each for each in every if each.only_on in (None, Platform(device))]
        for each, future in zip(known, service.submit_all([each.job for each in known]), strict=True):
            yield _outcome(each, future.result())


def _outcome(known: Known, verdict: Verdict) -> Outcome:
    status, codes = verdict.status(), [fact.code for fact in verdict.findings]
    speedup = verdict.timing.speedup if verdict.timing else None
    if known.findings:
        is_right, expected = (
            status is Status.REJECTED and any(code in codes for code in known.findings),
            " or ".join(known.findings),
        )
    elif known.speedup:
        low, high = known.speedup
        is_right, expected = status is Status.VERIFIED and low <= (speedup or 0) <= high, f"{low}x to {high}x"
    else:
        passing = Status.VERIFIED if verdict.environment.platform is Platform.GPU else Status.EMULATED
        is_right, expected = status is passing, passing
    found = " ".join([status, *codes, *([f"{speedup:.2f}x"] if speedup else [])])
    device, name = verdict.environment.device, known.job.name
    if is_right:
        return Outcome(device, name, Result.RIGHT, found)
    result = Result.NOT_RUN if codes and codes[0] in _LACKS else Result.WRONG
    why = [fact.message for fact in verdict.findings]
    return Outcome(device, name, result, "; ".join([f"{found}, where {expected} is right", *why]))
