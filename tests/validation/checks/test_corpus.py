"""No bad kernel is accepted and no good one is rejected."""

import pytest

from tests import corpus
from tests.validation.judging import SAMPLES, codes, has_gpu, judge
from validation.contract import Device, Language, Status

ON_CPU = [name for name, sample in SAMPLES.items() if not sample.needs_gpu]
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
    return judge_all(ON_CPU, Device.CPU)


@pytest.fixture(scope="module")
def gpu_verdicts():
    if not has_gpu():
        pytest.skip("torch finds no GPU here")
    return judge_all(list(SAMPLES), Device.GPU)


def assert_as_expected(sample, verdict, accepted):
    expected = {"good": accepted, "bad": Status.REJECTED, "faulty_task": Status.UNCHECKED}[sample.group]
    assert verdict.status() is expected, verdict.findings
    assert sample.group == "good" or codes(verdict) & sample.expect, verdict.findings


@pytest.mark.parametrize("name", ON_CPU)
def test_on_a_cpu(cpu_verdicts, name):
    assert_as_expected(SAMPLES[name], cpu_verdicts[name], Status.EMULATED)
    assert cpu_verdicts[name].timing is None


@pytest.mark.gpu
@pytest.mark.parametrize("name", SAMPLES)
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
