from types import SimpleNamespace

import pytest

from tests.validation.judging import codes, job, judge
from validation.contract import Fact, Settings, Stop, Symptom
from validation.supervisor.session import Session
from validation.supervisor.workers import Builds
from validation.worker.messages import Answer, Question


def test_a_refused_launch_still_shows_when_the_wrong_output_ends_the_job():
    referee = SimpleNamespace(
        mailbox=None, compare=lambda parcel, **options: Fact("mismatch", "output[0] is 0, not 1")
    )
    device = SimpleNamespace(
        backend=SimpleNamespace(extra_seconds=lambda job: 0), host=SimpleNamespace(settings=Settings())
    )
    session = Session(job("hip_swish"), device, referee, Builds(None))
    attempt = session.compare(
        Question("", "float32[8]", (), False, False, 32), Answer("", 0, refusal="error 1")
    )
    with pytest.raises(Stop) as raised:
        session.require(attempt, case=0)
    assert (raised.value.code, raised.value.symptom) == ("mismatch", Symptom.LAUNCH_REFUSED)


@pytest.mark.slow
def test_a_row_that_runs_out_of_time_says_where_it_went():
    (verdict,) = judge([job("asserts_is_cuda")], budget=0.001).values()
    (fact,) = verdict.findings
    assert (verdict.status(), fact.code) == ("unchecked", "over_budget")
    assert "were up during declared_cases" in fact.message and " s in is_sound" in fact.message


WRONG_IN_EVAL_MODE = """
import torch, triton, triton.language as tl

@triton.jit
def copy(source, target):
    tl.store(target + tl.arange(0, 2), tl.load(source + tl.arange(0, 2)))

class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.n = torch.nn.BatchNorm1d(160)

    def forward(self, x):
        if self.training:
            return self.n(x)
        copy[(1,)](x, out := torch.zeros_like(x))
        return out
"""


@pytest.mark.slow
def test_a_kernel_that_fails_in_the_only_mode_that_uses_it_is_told_so():
    (verdict,) = judge([job("kernel_for_training_only", kernel_code=WRONG_IN_EVAL_MODE)]).values()
    (fact,) = verdict.findings
    assert fact.code == "no_launch" and "in eval mode it fails: output[" in fact.message


LINEAR = """
import torch

class Model(torch.nn.Linear):
    def __init__(self):
        super().__init__(8, 8)

def get_inputs():
    return [torch.randn(4, 8)]
"""
NEGATING = """
class ModelNew(Model):
    def __init__(self):
        torch.rand({draws})
        super().__init__()

    def forward(self, x):
        return -super().forward(x)
"""


@pytest.mark.slow
def test_a_wrong_kernel_is_tried_with_its_own_weights_only_if_they_are_others(monkeypatch):
    tried, set_up = set(), Session.set_up

    def recording(session, *arguments, **options):
        tried.add((session.job.name, session.setup.copied))
        return set_up(session, *arguments, **options)

    monkeypatch.setattr(Session, "set_up", recording)
    verdicts = judge(
        job(
            "asserts_is_cuda", name=name, reference_code=LINEAR, kernel_code=LINEAR + NEGATING.format(draws=n)
        )
        for name, n in (("same", 0), ("others", 1))
    )
    assert all("mismatch" in codes(verdict) for verdict in verdicts.values())
    assert tried == {("same", True), ("others", True), ("others", False)}
