"""Tasks that were sized for a GPU, on a CPU."""

import dataclasses

import pytest

from tests.validation.judging import codes, edited, job, judge
from validation.backends.cpu import CpuBackend
from validation.contract import Status
from validation.languages import detect_language

pytest.importorskip("triton")
pytestmark = pytest.mark.slow

TASK = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(x)

batch_size, dim = 4096, 384 * 1024

def get_inputs():
    return [torch.randn(batch_size, dim)]

def get_init_inputs():
    return []
"""
MIDDLING = edited(TASK, "4096,", "64,")  # too large for the interpreter's checks, but it fits in memory
CASES = edited(
    TASK, "return [torch.randn(batch_size, dim)]", "yield from ([torch.randn(n, 500)] for n in (2, 10**7, 3))"
)
FITTING_CASES = edited(CASES, "10**7", "10**4")
BY_TORCH = "return x * x.sigmoid()"
KERNEL = edited(job("swish_plain").kernel_code, "1024", "65536")
WRONG = edited(KERNEL, "x * tl.sigmoid(x)", "x")
PLAIN_TORCH = (
    "import torch\nclass ModelNew(torch.nn.Module):\n    def forward(self, x): return x * x.sigmoid()"
)
ROWS = {
    "right": (TASK, KERNEL),
    "one shape": (
        MIDDLING,
        edited(KERNEL, "        out = ", "        assert x.shape == (64, 393216)\n        out = "),
    ),
    "typo": (MIDDLING, edited(KERNEL, "torch.empty_like", "torch.empty_lik")),
    "no kernel": (TASK, PLAIN_TORCH),
    "large cases only": (
        FITTING_CASES,
        edited(KERNEL, "        out = ", f"        if len(x) < 99: {BY_TORCH}\n        out = "),
    ),
    "never launched": (
        FITTING_CASES,
        edited(KERNEL, "        out = ", f"        {BY_TORCH}\n        out = "),
    ),
    "tail": (
        edited(TASK, "4096, 384 * 1024", "4095, 100_001"),
        edited(KERNEL, "offsets < n", "offsets < n // 4 * 4"),
    ),
    "some cases": (CASES, KERNEL),
    "wrong on a case": (CASES, WRONG),
}


@pytest.fixture(scope="module")
def verdicts():
    jobs = [
        job("swish_plain", name=name, reference_code=task, kernel_code=code)
        for name, (task, code) in ROWS.items()
    ]
    jobs = [
        dataclasses.replace(each, language=detect_language(each.kernel_code, each.convention))
        for each in jobs
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CpuBackend, "work_limits", (2**16, 2**19, 2**21))  # the usual ones take minutes
        return judge(jobs, memory_gb=4)


def test_a_task_of_6_gb_is_run_smaller_and_the_verdict_says_how(verdicts):
    verdict = verdicts["right"]
    assert verdict.status() is Status.EMULATED
    assert "for 4096" in verdict.smaller
    assert "for 393216" in verdict.smaller


def test_a_kernel_for_the_published_shape_is_not_rejected_at_another(verdicts):
    assert (verdicts["one shape"].status(), codes(verdicts["one shape"])) == (
        Status.UNCHECKED,
        {"fails_when_smaller"},
    )


def test_an_error_that_recurs_at_the_published_size_rejects(verdicts):
    (fact,) = verdicts["typo"].findings
    assert (verdicts["typo"].status(), fact.code) == (Status.REJECTED, "runtime_error")
    assert fact.message.startswith("at the published size")


def test_having_no_kernel_rejects_at_any_size(verdicts):
    assert codes(verdicts["no kernel"]) == {"no_launch"}


def test_small_cases_are_kept_as_published_and_can_reject(verdicts):
    assert (verdicts["some cases"].status(), verdicts["some cases"].smaller) == (
        Status.EMULATED,
        "2 of 3 cases",
    )
    assert codes(verdicts["wrong on a case"]) == {"mismatch"}


def test_launching_nothing_rejects_only_if_that_holds_for_every_published_case(verdicts):
    assert verdicts["large cases only"].status() is not Status.REJECTED
    assert verdicts["never launched"].status() is Status.REJECTED
    assert verdicts["never launched"].findings[-1].message.startswith("at the published size")


def test_an_odd_size_stays_odd(verdicts):
    assert "unwritten_output" in verdicts["tail"].findings[0].message
