"""The run in fp64 is costly, and is made only where it fits and can matter."""

import weakref

import pytest

torch = pytest.importorskip("torch")

from validation.worker.referee.comparison import Comparison  # noqa: E402
from validation.worker.referee.reference import Expectation, Reference  # noqa: E402
from validation.worker.shared.runtime import Runtime  # noqa: E402

WEIGHT_BYTES = 256 * 256 * 4


class Device(Runtime):
    device = torch.device("cpu")

    def __init__(self, free_bytes):  # the real one would change this process for good
        self.free_bytes = free_bytes

    def has_room(self, wanted_bytes):
        return wanted_bytes < self.free_bytes


def expectation(free_bytes=1 << 30):
    def build():
        torch.manual_seed(0)
        return torch.nn.Linear(256, 256, bias=False)

    return Expectation(Reference(build, Device(free_bytes)), [torch.ones(256)])


@pytest.mark.parametrize(
    ("factor", "should_fail", "runs_in_fp64"), [(0.0, True, False), (0.0, False, True), (0.97, True, True)]
)
def test_only_an_answer_that_should_fail_and_is_far_off_goes_without(factor, should_fail, runs_in_fp64):
    expected = expectation()
    answer = {"output": factor * expected.outputs["output"]}
    assert Comparison(expected, None, should_fail=should_fail).fault(answer).code == "mismatch"
    assert ("exact" in vars(expected)) is runs_in_fp64


def test_the_weights_in_fp64_must_fit_but_only_once():
    assert expectation(free_bytes=3 * WEIGHT_BYTES).exact is None
    first = expectation(free_bytes=5 * WEIGHT_BYTES)
    assert first.exact["output"].dtype is torch.float64
    first.reference.runtime.free_bytes = WEIGHT_BYTES
    assert Expectation(first.reference, first.inputs).exact["output"].dtype is torch.float64


def test_the_model_in_fp64_makes_room_for_another():
    reference = expectation().reference
    in_fp64 = weakref.ref(reference.in_fp64)
    assert in_fp64() is reference.in_fp64
    reference.converted(torch.float16)
    assert in_fp64() is None
