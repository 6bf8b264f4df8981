"""Watches one call on every stream: which kernels ran, and whether all had ended when it returned."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from ...contract import Fact
from ..messages import Trace
from ..shared.launches import Launches
from ..shared.timer import stall

_STALL_MS = 5.0  # long enough for the host to queue the whole call, profiler and all
_MARKER = "spin_kernel"
_CLOCK_SLACK_NS = 500
_BLOCKING_COPY = "hipMemcpyWithStream"  # ROCm torch's, where CUDA's copies and then synchronises
_WAITS = ("Synchronize", "WaitEvent", "Query", _BLOCKING_COPY)
_COPIES = ("Memcpy", "Copy")
_RUNTIME_CALL = re.compile(r"cu(?:da)?[A-Z]|hip[A-Z]")
_LIBRARY = re.compile(
    r"^(?:Mem(?:cpy|set)|Copy|Fill|cupy_|triton_(?:poi|red|per|tem)_)|\b(?:at|cub|thrust)::"
)
_BLAS = re.compile(
    r"cublas|cudnn|nvjet|xmma|\bcutlass::Kernel|^(?:ampere|volta|turing)_|gemv\w*<|^Cijk_|(?i:miopen)"
)


@dataclass(frozen=True, slots=True)
class Activity:
    """Work on a stream, or a call of the runtime on the host if `stream` is None."""

    name: str
    start: int
    end: int
    stream: int | None
    correlation: int
    is_torchs: bool = False  # launched from inside an operator; known only where those were recorded

    @property
    def is_unplaced(self) -> bool:
        """ROCm's profiler puts a copy whose stream it does not know on 0. NVIDIA has no stream 0."""
        return self.stream == 0 and self.name.startswith(_COPIES)


def record(call: Callable[[], Any], with_operators: bool) -> list[Activity]:
    """The call runs between two markers on the caller's stream."""
    torch.cuda.synchronize()
    with torch.autograd.profiler.profile(
        use_device="cuda", use_cpu=with_operators, use_kineto=True
    ) as profile:
        stall(_STALL_MS)
        call()
        torch.cuda.set_stream(torch.cuda.default_stream())
        stall(0)
        torch.cuda.synchronize()
    return [
        Activity(
            event.name(),
            event.start_ns(),
            event.start_ns() + event.duration_ns(),
            event.device_resource_id() if event.device_type().name == "CUDA" else None,
            event.correlation_id(),
            event.linked_correlation_id() > 0,
        )
        for event in profile.kineto_results.events()
        if event.device_type().name == "CUDA" or _RUNTIME_CALL.match(event.name())
    ]


def interpret(activities: list[Activity], launches: Launches) -> Trace | None:
    """None if the profiler dropped events."""
    work = sorted((each for each in activities if each.stream is not None), key=lambda each: each.correlation)
    markers = [each for each in work if _MARKER in each.name and each.stream == work[0].stream]
    if len(markers) < 2 or markers[0] is not work[0]:
        return None
    opening, closing = markers[0], markers[-1]
    work = [each for each in work if each is not opening and each is not closing]
    own = [
        each for each in work if launches.is_own(each.name) or (launches.has_no_hook and _is_foreign(each))
    ]
    if launches.count and not own:
        return None
    calls = [each for each in activities if each.stream is None and each.correlation < closing.correlation]
    finished = {call.correlation for call in calls if call.name == _BLOCKING_COPY}
    elsewhere = [
        each
        for each in work
        if each.stream != opening.stream
        and each.correlation not in finished
        and not (each.is_unplaced and each.end <= closing.start + _CLOCK_SLACK_NS)
    ]
    findings = _stream_findings(elsewhere, calls, opening, closing, launches.may_join_implicitly)
    uses_blas = any(_BLAS.search(each.name) for each in set(work) - set(own))
    share = _busy(own) / _busy(work) if _busy(work) else 0.0
    return Trace(len(own), share, bool(elsewhere), findings, uses_blas, _busy(work) / 1e6)


def _is_foreign(work: Activity) -> bool:
    """To torch and to the libraries, so it must be the entry's, whatever its language has named it."""
    return not (work.is_torchs or _LIBRARY.search(work.name) or _BLAS.search(work.name))


def _stream_findings(
    elsewhere: list[Activity], calls: list[Activity], opening: Activity, closing: Activity, implicit: bool
) -> tuple[Fact, ...]:
    graphs = {call.correlation for call in calls if "GraphLaunch" in call.name}
    last_wait = max((call.correlation for call in calls if any(map(call.name.count, _WAITS))), default=0)
    early = [each for each in elsewhere if each.start < opening.end - _CLOCK_SLACK_NS]
    for each in elsewhere:
        # A short kernel can end in time by luck; then the missing wait gives it away.
        is_awaited = each.correlation < last_wait or (
            each not in early and (implicit or each.correlation in graphs)
        )
        if each.end > closing.start + _CLOCK_SLACK_NS or not is_awaited:
            message = f"{each.name:.80} runs on another stream, which the caller's stream never waits for"
            return (Fact("unjoined_work", message),)
    return tuple(
        Fact("stream_unordered", f"{each.name:.80} started before the caller's earlier work had ended")
        for each in early[:1]
    )


def _busy(work: list[Activity]) -> int:
    return sum(each.end - each.start for each in work)
