"""Reading a trace, on made-up activities. The caller's stream is busy with the call from 10 to 20 µs."""

import pytest

from validation.worker.candidate.trace import Activity, interpret
from validation.worker.shared.launches import Launches

CALLER, OTHER = 7, 13
OWN, LIBRARY = "scale(float*, int)", "void at::native::vectorized_elementwise_kernel<4>(int)"


def work(name, start, end, stream=CALLER, order=10):
    return Activity(name, start * 1000, end * 1000, stream, order)


def call(name, order):
    return Activity(name, 0, 1, None, order)


OPENING, CLOSING = work("spin_kernel(long)", 0, 10, order=1), work("spin_kernel(long)", 20, 21, order=90)
WAIT = call("cudaStreamWaitEvent", 11)


def launches(source="", count=1):
    made = Launches("__global__ void scale(float* x, int n) {}\n" + source)
    made.triton.launches = count
    return made


def read(*activities, **options):
    return interpret([CLOSING, *activities, OPENING, call("cudaDeviceSynchronize", 91)], launches(**options))


def test_the_share_counts_own_kernels_and_no_markers():
    trace = read(work(OWN, 10, 11), work(LIBRARY, 11, 17, order=11), work(OWN, 18, 19, order=12))
    assert (trace.own_kernels, trace.own_share) == (2, 0.25)
    assert (trace.uses_other_streams, trace.findings) == (False, ())


def test_a_call_that_does_nothing_has_no_share():
    trace = read(count=0)
    assert (trace.own_kernels, trace.own_share) == (0, 0)


@pytest.mark.parametrize(
    "activities",
    [[], [OPENING, work(OWN, 10, 11)], [work(OWN, 10, 11), CLOSING], [OPENING, CLOSING]],
    ids=["everything", "closing marker", "opening marker", "the launch"],
)
def test_dropped_events_give_no_trace(activities):
    assert interpret(activities, launches()) is None


@pytest.mark.parametrize(
    ("start", "end", "calls", "source", "expected"),
    [
        pytest.param(11, 19, [WAIT], "", [], id="joined"),
        pytest.param(11, 30, [], "", ["unjoined_work"], id="still running"),
        pytest.param(11, 30, [WAIT], "", ["unjoined_work"], id="waited for something else"),
        pytest.param(11, 12, [], "", ["unjoined_work"], id="ended in time by luck"),
        pytest.param(11, 12, [call("cudaStreamWaitEvent", 9)], "", ["unjoined_work"], id="waited too early"),
        pytest.param(2, 3, [WAIT], "", ["stream_unordered"], id="started early"),
        pytest.param(11, 19, [call("cudaGraphLaunch", 10)], "", [], id="branch of a graph"),
        pytest.param(11, 19, [], "cudaStreamCreate(&s);", [], id="blocking stream"),
        pytest.param(2, 3, [], "cudaStreamCreate(&s);", ["unjoined_work"], id="not blocking after all"),
    ],
)
def test_work_on_another_stream(start, end, calls, source, expected):
    trace = read(work(OWN, start, end, OTHER), *calls, source=source)
    assert trace.uses_other_streams
    assert [fact.code for fact in trace.findings] == expected
