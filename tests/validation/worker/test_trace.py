"""Reading a trace, on made-up activities. The caller's stream is busy with the call from 10 to 20 µs."""

import pytest

from validation.worker.candidate.trace import Activity, interpret
from validation.worker.shared.launches import Counters, Launches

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
    assert (trace.own_kernels, trace.own_share, trace.busy_ms) == (2, 0.25, 0.008)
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


@pytest.mark.parametrize(
    ("name", "is_own"),
    [
        ("add_kernel.kd", True),
        ("scale(float*, int) [clone .kd]", True),
        ("void (anonymous namespace)::scale<float>(float*) [clone .kd]", True),
        ("_Z6narrowPDF16b.kd", True),
        ("_Z5otherPDF16b.kd", False),
        ("__amd_rocclr_fillBufferAligned.kd", False),
        (f"{LIBRARY} [clone .kd]", False),
    ],
)
def test_kernels_are_known_by_the_names_that_rocm_traces(tmp_path, name, is_own):
    known = launches()
    known.kernel_names.add("add_kernel")
    (tmp_path / "library.so").write_bytes(b"\0_Z6narrowPDF16b\0")
    known.add_library(str(tmp_path / "library.so"), Counters())
    assert known.is_own(name) == is_own


COPY = "Memcpy HtoD (Host -> Device)"
BLOCKING, ASYNC = call("hipMemcpyWithStream", 11), call("hipMemcpyAsync", 11)


@pytest.mark.parametrize(
    ("activities", "expected"),
    [
        pytest.param([work(COPY, 12, 13, 0, 11), BLOCKING], [], id="blocking"),
        pytest.param([work(COPY, 2, 3, OTHER, 11), BLOCKING], [], id="blocking, on another stream"),
        pytest.param([work(COPY, 12, 13, 0, 11), ASYNC], [], id="in the caller's order"),
        pytest.param([work("CopyHostToDevice", 12, 13, 0, 11), ASYNC], [], id="under roctracer"),
        pytest.param([work(COPY, 12, 30, 0, 11), ASYNC], ["unjoined_work"], id="still running"),
        pytest.param([work(COPY, 12, 13, OTHER, 11), ASYNC], ["unjoined_work"], id="on a known stream"),
        pytest.param([work(OWN, 12, 13, 0, 11)], ["unjoined_work"], id="a kernel on queue 0"),
        pytest.param([work(OWN, 12, 13, OTHER), work(COPY, 13, 14, 0, 11), BLOCKING], [], id="as a wait"),
    ],
)
def test_copies_as_rocm_traces_them(activities, expected):
    trace = read(work(f"{OWN} [clone .kd]", 10, 11, order=5), *activities)
    assert [fact.code for fact in trace.findings] == expected
