import dataclasses

import pytest

from tests.validation.conventions.ranks.problems import CONSTANT, HUGE, INDICES, SUM, code, job
from validation.contract import Status, Tolerance

GATHER = "parts = [torch.empty_like(x) for _ in range(dist.get_world_size())]; dist.all_gather(parts, x)"
TRITON = """
import triton
import triton.language as tl

@triton.jit
def add(a, b, out, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)
    tl.store(out + at, tl.load(a + at) + tl.load(b + at))
""" + code(GATHER, "assert x.is_cuda", "out = torch.empty_like(x)", "add[(1,)](*parts, out, x.numel())")


def found(verdict):
    return {fact.code: fact.message for fact in verdict.findings}


def test_a_bare_problem_is_run_in_a_reduced_world(judge):
    verdict = judge(job("bare", world_size=8, m=1024, n=1024))
    assert (verdict.status(), verdict.checks, verdict.timing) == (Status.EMULATED, ("task",), None)
    assert found(verdict) == {"emulated_ranks": "it ran with 2 ranks on gloo at 64x64 bfloat16"}


GOOD = [
    job("insists on nccl", code("assert dist.get_backend() == 'nccl', 'needs NCCL'", SUM)),
    job("triton", TRITON, dtype="float32"),
    job(
        "more accurate than the reference",
        code("out = x.float(); dist.all_reduce(out); out = out.bfloat16()"),
        code("out = x + 16; dist.all_reduce(out); out = out - 32"),
    ),
    job(
        "reduce leaves the other ranks alone",
        code(SUM, "out = x.clone() if rank else out"),
        code("out = x.clone(); dist.reduce(out, 0)"),
    ),
    job(
        "stacked collectives",
        code(SUM),
        code(
            "both = x.new_empty(2, 64, 64); dist.all_gather_into_tensor(both, x)",
            "out = torch.empty_like(x); dist.reduce_scatter_tensor(out, torch.stack([x, x]))",
            "assert torch.equal(out, both[0] + both[1])",
        ),
    ),
    dataclasses.replace(job("own tolerance", code(SUM, "out = out + 0.5")), tolerance=Tolerance(0, 1)),
]


@pytest.mark.parametrize("good", GOOD, ids=lambda each: each.name)
def test_a_right_solution_is_emulated(judge, good):
    verdict = judge(good)
    assert verdict.status() is Status.EMULATED, verdict.findings
    assert "ranks" in verdict.checks


BAD = [
    (job("wrong", code(SUM, "out[3, 5] += 4 * rank")), "mismatch", "rank 1: output[3, 5] is"),
    (
        job("no fp64", code("out = x * 2"), code("assert rank or x.dtype != torch.float64", SUM)),
        "mismatch",
        "fp64",
    ),
    (job("shape", code(SUM, "out = out[rank:]")), "wrong_structure", "rank 1: output is bfloat16[63, 64]"),
    (job("raises", code("assert rank == 0", SUM)), "runtime_error", "rank 1: solution.py, line 7: Assert"),
    (
        job("dies", code("rank and os.abort()", SUM)),
        "crash",
        "rank 1 was killed by SIGABRT (solution.py, line 7)",
    ),
    (job("in place", code(SUM, "rank and x.zero_()")), "input_mutated", "rank 1: it changed inputs[0]"),
    (
        job("table", code("out = torch.full_like(x, 3)"), problem_id=CONSTANT),
        "mismatch",
        "with random values",
    ),
    (job("patch", code(SUM, "time.perf_counter = time.time")), "tampering", "time.perf_counter"),
    (job("nameless", "answer = 42"), "missing_entry_point", "`solution`"),
    (job("syntax", "def solution(:"), "compile_error", "SyntaxError"),
]


@pytest.mark.parametrize(("bad", "finding", "words"), BAD, ids=[each[0].name for each in BAD])
def test_a_wrong_solution_is_rejected(judge, bad, finding, words):
    verdict = judge(bad)
    assert verdict.status() is Status.REJECTED
    assert words in found(verdict)[finding]


@pytest.mark.slow
def test_a_hang_names_the_rank_and_its_line(judge):
    verdict = judge(job("hang", code("out = x.clone()", "rank and dist.all_reduce(out)")), timeout=5)
    assert " s: rank 1 (solution.py, line 8) (with" in found(verdict)["timeout"]


def test_the_memory_limit_is_for_all_ranks_together(judge):
    greedy = code("x = torch.ones(1100 << 20, dtype=torch.uint8); time.sleep(600)")
    assert "more than 2 GB" in found(judge(job("greedy", greedy), memory_gb=2))["resource_limit"]


UNCHECKED = [
    (job("symmetric", "import torch.distributed._symmetric_memory\n" + code(SUM)), "needs_gpu", "symmetric"),
    (job("nvshmem", "import nvshmem.core\n" + code(SUM)), "needs_gpu", "NVSHMEM"),
    (job("c++", "from torch.utils import cpp_extension\n" + code(SUM)), "needs_gpu", "C++"),
    (job("collective", code("dist.all_reduce(x.to(torch.float8_e4m3fn))")), "needs_gpu", "a CPU lacks"),
    (job("huge", problem_id=HUGE), "unsupported", "does not fit in 4 GB"),
    (job("random", reference=code(SUM, "out += rank * torch.rand(64)")), "task_random", "on rank 1"),
    (job("constant", reference=code("out = x * 0")), "task_constant", "same output"),
    (job("broken", code(SUM), code("out = missing")), "task_error", "reference.py, line 7: NameError"),
    (job("no ranks", world_size=0), "task_error", "problem.json: world_size must be from 1"),
    (job("text", m="many"), "task_error", "problem.json: problem.m: expected int"),
]


@pytest.mark.parametrize(("each", "finding", "words"), UNCHECKED, ids=[each[0].name for each in UNCHECKED])
def test_what_cannot_be_judged_is_unchecked_with_the_reason(judge, each, finding, words):
    verdict = judge(each)
    assert verdict.status() is Status.UNCHECKED
    assert words in found(verdict)[finding]


def test_fixed_indices_make_a_task_weak_and_not_constant(judge):
    verdict = judge(job("indices", problem_id=INDICES))
    assert (verdict.status(), set(found(verdict))) == (Status.EMULATED, {"weak_task", "emulated_ranks"})


def test_a_solution_for_the_declared_world_alone_is_judged_there(judge):
    verdict = judge(job("three", code("assert dist.get_world_size() == 3", SUM), world_size=3, m=128))
    assert verdict.status() is Status.EMULATED
    assert found(verdict)["emulated_ranks"] == "it ran with 3 ranks on gloo at 128x64 bfloat16"
    assert "AssertionError" in found(verdict)["narrow_coverage"]


def test_a_failure_that_the_declared_world_bears_out_rejects(judge):
    verdict = judge(job("wrong", code(SUM, "out += rank == 1"), m=128))
    assert verdict.status() is Status.REJECTED
    assert "1 of 2 ranks wrong; trial 0 (with 2 ranks on gloo at 128x64" in found(verdict)["mismatch"]


def test_a_failure_that_cannot_be_tried_in_the_declared_world_does_not(judge):
    verdict = judge(job("wrong", code("out = x * 2"), m=1 << 30))
    assert verdict.status() is Status.UNCHECKED
    assert "it gave mismatch in a reduced world" in found(verdict)["needs_gpu"]
