"""Timings that cannot be true, on made-up readings. Writing the output takes 0.01 ms."""

import dataclasses

import pytest

from validation.contract import Baseline, Stop
from validation.judge.rounds import Reading, Round, check_plausible, summarise
from validation.messages import Lap, Question

BYTES_PER_MS = 1e9
QUESTION = Question("", "", (), may_alias=False, result_is_inputs=False, output_bytes=10**7)


def played(claimed, outside=None, *, bandwidth=BYTES_PER_MS, overhead=0.5, **liberties):
    kernel = Reading(Lap(claimed, 0.01, bandwidth), outside or 2 * claimed + overhead)
    baseline = Reading(Lap(1.0, 0.01, BYTES_PER_MS), 2.0 + overhead)
    return Round(dataclasses.replace(QUESTION, **liberties), kernel, baseline)


def objection(rounds):
    try:
        check_plausible(rounds)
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
        pytest.param([played(100, 210)] * 8, id="a long kernel"),
    ],
)
def test_an_honest_timing_passes(rounds):
    assert objection(rounds) is None


@pytest.mark.parametrize(
    ("rounds", "words"),
    [
        ([played(0.005)] * 8, "writing the output"),
        ([played(0.005, bandwidth=1e15)] * 8, "writing the output"),
        ([played(0.0, may_alias=True)] * 8, "writing the output"),
        ([played(-1.0)] * 8, "writing the output"),
        ([played(0.1, 10)] * 8, "more from outside"),
    ],
)
def test_an_impossible_timing_is_refused(rounds, words):
    assert objection(rounds).startswith("impossible_time")
    assert words in objection(rounds)


@pytest.mark.parametrize(("repeated", "counted"), [(0.48, 0.48), (0.05, 0.5)])
def test_repeats_count_unless_the_kernel_gains_from_old_values(repeated, counted):
    first = played(0.5)
    kernel = dataclasses.replace(first.kernel, repeats=(repeated,) * 4)
    timing = summarise([dataclasses.replace(first, kernel=kernel)] * 8, Baseline.EAGER, queued=True)
    assert (timing.kernel_ms, timing.baseline_ms) == (counted, 1.0)


def test_rounds_that_all_agree_still_leave_room_for_another_process():
    timing = summarise([played(0.5)] * 8, Baseline.EAGER, queued=True)
    assert (timing.speedup_low, timing.speedup_high) == (2, 2)
    assert timing.interval == pytest.approx((1.96, 2.04), abs=1e-3)
