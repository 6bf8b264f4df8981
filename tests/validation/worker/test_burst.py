import pytest

from validation.contract.protocol import BURST_CALLS
from validation.worker.candidate import burst


@pytest.mark.parametrize(
    ("seconds", "paused_in", "expected"),
    [
        (0.001, None, BURST_CALLS),
        (0.001, 1, BURST_CALLS),
        (0.001, 7, BURST_CALLS),
        (0.03, 1, 17),
        (20, None, 1),
    ],
)
def test_only_its_own_slowness_cuts_a_burst_short(monkeypatch, seconds, paused_in, expected):
    spent = []
    monkeypatch.setattr(burst, "monotonic", lambda: sum(spent))
    burst.burst(lambda: spent.append(seconds + 3 * (len(spent) + 1 == paused_in)), lambda: None, timeout=60)
    assert len(spent) == expected
