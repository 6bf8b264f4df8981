from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from validation.backends.sharing import Lease
from validation.checks.honesty import check_trace
from validation.worker.messages import Trace


@pytest.mark.parametrize(
    ("share", "busy_ms", "expected"), [(0.05, 2.1, 0.05), (0.05, 6.0, 0.8), (1.0, 6.0, 1.0)]
)
def test_a_share_is_traced_again_alone_if_other_rows_may_have_distorted_it(share, busy_ms, expected):
    session = MagicMock(timing=SimpleNamespace(kernel_ms=2.0), device=SimpleNamespace(lease=Lease()))
    session.candidate.trace.side_effect = [
        Trace(1, share, False, (), busy_ms=busy_ms),
        Trace(1, 0.8, False, ()),
    ]
    check_trace(session)
    assert session.own_share == expected
