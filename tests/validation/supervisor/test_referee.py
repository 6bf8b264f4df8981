import pytest

from tests.validation.judging import job
from validation.backends import find_backends
from validation.backends.base import Host
from validation.contract import Device, Settings
from validation.supervisor.referee import RefereeHandle
from validation.worker.messages import Trial

GROWS_WITH_EACH_DRAW = """
import itertools, torch

sizes = itertools.count(8)

class Model(torch.nn.Module):
    def forward(self, x, unused):
        return x.tanh()

def get_inputs():
    return [torch.randn(8), torch.randn(next(sizes))]
"""


@pytest.fixture(scope="module")
def device():
    pytest.importorskip("torch")
    with Host(Settings(Device.CPU), print) as host:
        yield host.devices(find_backends(host)[0])[0]


def test_a_tasks_weights_are_claimed_before_they_are_made(device):
    with RefereeHandle(device, job("packs_large_weights")) as referee:
        guess = referee.memory_bytes()
        assert guess == pytest.approx(referee.examine().memory_bytes, rel=0.05)
    assert guess > 4096 * 4096 * 4


def test_a_question_that_is_not_kept_is_worked_out_once_until_another_comes(device):
    with RefereeHandle(device, job("asserts_is_cuda", reference_code=GROWS_WITH_EACH_DRAW)) as referee:
        referee.examine()
        first, again, _, later = (
            referee.question(Trial(0, seed), keep=False).description for seed in (5, 5, 6, 5)
        )
    assert first == again != later
