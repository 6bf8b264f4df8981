"""Many calls, for code that changes its ways once it thinks the checks are over."""

import math
from collections.abc import Callable
from time import monotonic

from ...contract.protocol import BURST_CALLS, TIMING_BUDGET_SECONDS

_SHARE_OF_TIMEOUT = 0.25  # after a first call this long, a second is not risked


def burst(call: Callable[[], object], synchronize: Callable[[], None], timeout: float) -> None:
    """The budget goes by the quickest calls, so that a pause for another row's timing cannot use it up."""
    call_seconds, timed_calls, since = math.inf, 0, monotonic()
    for calls in range(1, BURST_CALLS + 1):
        call()
        if calls.bit_count() == 1:  # keeps the queue short without a wait for every call
            synchronize()
            call_seconds = min(call_seconds, (monotonic() - since) / (calls - timed_calls))
            timed_calls, since = calls, monotonic()
        if calls * call_seconds > (TIMING_BUDGET_SECONDS if calls > 1 else _SHARE_OF_TIMEOUT * timeout):
            return
