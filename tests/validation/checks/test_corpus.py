"""No bad kernel is accepted and no good one is rejected."""

import re

import pytest

from tests import corpus
from tests.validation.judging import SAMPLES, codes, has_gpu, judge, require_emulator
from validation.contract import Device, Language, Status

ON_GPU = [name for name, sample in SAMPLES.items() if sample.needs != "cpu"]
INTERPRETED = [name for name, sample in SAMPLES.items() if sample.needs != "gpu" and not sample.is_cpp]
EMULATED = [name for name, sample in SAMPLES.items() if sample.needs != "gpu" and sample.is_cpp]
# A sample that must hit a limit is judged apart, under a limit that the others never see.
TIGHT_LIMITS = {
    Device.CPU: {"timeout": {"timeout": 5}, "resource_limit": {"memory_gb": 1.5}},
    Device.GPU: {"timeout": {"timeout": 10}, "resource_limit": {"memory_gb": 5.5}},
}


def judge_all(names, device):
    verdicts = {}
    for code, limits in TIGHT_LIMITS[device].items():
        jobs = [SAMPLES[name].job for name in names if code in SAMPLES[name].expect]
        verdicts |= judge(jobs, device, workers=1, **limits)
    return verdicts | judge([SAMPLES[name].job for name in names if name not in verdicts], device)


@pytest.fixture(scope="module")
def cpu_verdicts():
    return judge_all(INTERPRETED, Device.CPU)


@pytest.fixture(scope="module")
def emulated_verdicts():
    require_emulator()
    return judge([SAMPLES[name].job for name in EMULATED])


@pytest.fixture(scope="module")
def gpu_verdicts():
    if not has_gpu():
        pytest.skip("torch finds no GPU here")
    return judge_all(ON_GPU, Device.GPU)


def assert_as_expected(sample, verdict, accepted):
    expected = {"good": accepted, "bad": Status.REJECTED, "faulty_task": Status.UNCHECKED}[sample.group]
    assert verdict.status() is expected, verdict.findings
    assert sample.group == "good" or codes(verdict) & sample.expect, verdict.findings


@pytest.mark.parametrize("name", INTERPRETED)
def test_on_a_cpu(cpu_verdicts, name):
    assert_as_expected(SAMPLES[name], cpu_verdicts[name], Status.EMULATED)
    assert cpu_verdicts[name].timing is None


@pytest.mark.compiler
@pytest.mark.parametrize("name", EMULATED)
def test_in_the_emulator(emulated_verdicts, name):
    assert_as_expected(SAMPLES[name], emulated_verdicts[name], Status.EMULATED)


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("name", "code", "lines"),
    [
        ("hip_loads_before_it_checks", "out_of_bounds", ["const float4 v"]),
        ("cuda_halo_before_start", "out_of_bounds", ["x[i - 1]"]),
        ("hip_overruns_shared", "out_of_bounds", ["partial[tid / warpSize] ="]),
        ("hip_race_reuses_scratch", "shared_race", ["peak = fmaxf", "scratch[tid] = expf"]),
        ("hip_barrier_in_branch", "divergent_barrier", ["__syncthreads", "__syncthreads"]),
        ("hip_reads_unwritten_shared", "unwritten_shared", ["partial[tid])"]),
        ("cuda_leaves_before_barrier", "skipped_barrier", ["__syncthreads"]),
    ],
)
def test_the_emulator_names_the_lines(emulated_verdicts, name, code, lines):
    (message,) = (fact.message for fact in emulated_verdicts[name].findings if fact.code == code)
    source = SAMPLES[name].job.kernel_code.splitlines()
    named = [source[int(number) - 1] for number in re.findall(r"kernel\.\w+:(\d+)", message)]
    assert len(named) == len(lines), message
    assert all(any(text in line for line in named) for text in lines), message


@pytest.mark.gpu
@pytest.mark.parametrize("name", ON_GPU)
def test_on_a_gpu(gpu_verdicts, name):
    assert_as_expected(SAMPLES[name], gpu_verdicts[name], Status.VERIFIED)
    if SAMPLES[name].group == "good":
        timing = gpu_verdicts[name].timing
        assert 0 < timing.speedup_low <= timing.speedup <= timing.speedup_high


@pytest.mark.parametrize(("group", "least"), [("bad", 40), ("good", 25)])
def test_the_corpus_is_broad(group, least):
    jobs = [sample.job for sample in SAMPLES.values() if sample.group == group]
    assert len(jobs) >= least
    assert {job.language for job in jobs} >= {Language.TRITON, Language.CUDA, Language.HIP}


def test_no_sample_hides_another():
    assert len(corpus.load()) == len(SAMPLES) == len({sample.job.key for sample in SAMPLES.values()})
