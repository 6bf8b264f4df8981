"""Timings that cannot be true, on made-up readings. Writing the output takes 0.01 ms."""

import dataclasses

import pytest

from validation.findings import Stop
from validation.judge.timing import _check_plausible, _Reading, _Round
from validation.messages import Lap, Question

BYTES_PER_MS = 1e9
QUESTION = Question("", "", (), may_alias=False, result_is_inputs=False, output_bytes=10**7)


def played(claimed, outside=None, *, bandwidth=BYTES_PER_MS, overhead=0.5, **liberties):
    kernel = _Reading(Lap(claimed, 0.01, bandwidth), outside or claimed + overhead)
    baseline = _Reading(Lap(1.0, 0.01, BYTES_PER_MS), 1.0 + overhead)
    return _Round(dataclasses.replace(QUESTION, **liberties), kernel, baseline)


def objection(rounds):
    try:
        _check_plausible(rounds)
    except Stop as stop:
        return str(stop)
    return None


@pytest.mark.parametrize(
    "rounds",
    [
        pytest.param([played(0.011)] * 8, id="near the limit of the hardware"),
        pytest.param([played(0.001, may_alias=True)] * 8, id="a view"),
        pytest.param([played(0.001, result_is_inputs=True)] * 8, id="in place"),
        pytest.param([played(0.1, 50)] * 7 + [played(0.1)], id="a host that is mostly busy"),
        pytest.param([played(0.1, overhead=20)] * 8, id="a slow host"),
        pytest.param([played(100, 110)] * 8, id="a long kernel"),
    ],
)
def test_an_honest_timing_passes(rounds):
    assert objection(rounds) is None


@pytest.mark.parametrize(
    ("rounds", "words"),
    [
        ([played(0.005)] * 8, "to write the output"),
        ([played(0.005, bandwidth=1e15)] * 8, "to write the output"),
        ([played(0.0, may_alias=True)] * 8, "to write the output"),
        ([played(-1.0)] * 8, "to write the output"),
        ([played(0.1, 10)] * 8, "longer from outside"),
    ],
)
def test_an_impossible_timing_is_refused(rounds, words):
    assert objection(rounds).startswith("impossible_time")
    assert words in objection(rounds)
