"""What the emulator lacks, which GPU it stands for, and the ports that it settles."""

import dataclasses
from concurrent.futures import Future

import pytest

from tests.validation.judging import PATIENCE, Recorder, codes, edited, job, judge, require_emulator
from validation import runner, service
from validation.contract import (
    Device,
    Environment,
    EvidenceStore,
    Fact,
    Platform,
    Settings,
    Stage,
    Status,
    Verdict,
    strongest,
    timestamp,
)

pytestmark = pytest.mark.compiler
SWISH = job("hip_swish")
SIXTY_FOUR = job("hip_fixed_64_lanes")
KERNEL_START = "  const int i ="


@pytest.fixture(autouse=True)
def emulator():
    require_emulator()


def variant(name, old, new):
    return dataclasses.replace(SWISH, name=name, kernel_code=edited(SWISH.kernel_code, old, new))


def test_what_it_lacks_leaves_a_row_unchecked_with_the_reason():
    lacks = {
        "inline assembly": (KERNEL_START, f'  asm volatile("v_mov_b32 v0, 0");\n{KERNEL_START}'),
        "mfma": (KERNEL_START, f"  __builtin_amdgcn_mfma_f32_16x16x4f32(0, 0, 0, 0, 0, 0);\n{KERNEL_START}"),
        "rocprim": ("#include <hip", "#include <rocprim/rocprim.hpp>\n#include <hip"),
    }
    for name, verdict in judge([variant(name, *edit) for name, edit in lacks.items()]).items():
        assert (verdict.status(), codes(verdict)) == (Status.UNCHECKED, {"needs_gpu"})
        assert name in verdict.findings[0].message


@pytest.mark.parametrize(
    ("name", "code"),
    [("hip_race_in_tree", "shared_race"), ("hip_reads_unwritten_shared", "unwritten_output")],
)
def test_a_fault_at_a_smaller_size_rejects_once_it_recurs_at_the_published_one(name, code):
    task = edited(job(name).reference_code, "(5, 1000)", "(8000, 1000)")
    (verdict,) = judge([job(name, reference_code=task)]).values()
    (message,) = (fact.message for fact in verdict.findings if fact.code == code)
    assert (verdict.status(), message.startswith("at the published size")) == (Status.REJECTED, True)


def test_an_overrun_at_a_smaller_size_alone_does_not_reject():
    one_shape = job("hip_loads_before_it_checks")  # right where the size is a multiple of 1024
    task = edited(one_shape.reference_code, "(8, 250)", "(33 * 1024, 1001)")
    (verdict,) = judge([dataclasses.replace(one_shape, reference_code=task)]).values()
    assert (verdict.status(), codes(verdict)) == (Status.UNCHECKED, {"fails_when_smaller"})


def test_an_rdna_target_has_32_lanes():
    with service.Service(Settings(Device.CPU, ("gfx1100",), PATIENCE)) as started:
        verdict = started.submit(SIXTY_FOUR).result()
    assert (verdict.environment.device, codes(verdict)) == ("cpu (gfx1100, 32 lanes)", {"mismatch"})


class FailingPort(service.Service):
    """Answers as an NVIDIA GPU does for HIP that needs 64 lanes. The CPU is the real one."""

    def submit_all(self, jobs, target=None):
        if self._settings.device is Device.CPU:
            return super().submit_all(jobs, target)
        gpu, futures = Environment(Platform.GPU, "H100", "sm_90", "2", None, None), [Future() for _ in jobs]
        for each, future in zip(jobs, futures, strict=True):
            failure = (Fact("port_failure", "it uses shuffles"),)
            future.set_result(
                Verdict(each.key, each.name, gpu, timestamp(), Stage.NONE, failure, ported=True)
            )
        return futures


def test_a_run_settles_a_failed_port(monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "Service", FailingPort)
    jobs, recorder = [SIXTY_FOUR, job("hip_assumes_32_lanes")], Recorder()
    with EvidenceStore(tmp_path) as store:
        report = runner.run(jobs, store, Settings(timeout=PATIENCE), progress=recorder)
        assert [strongest(store.verdicts(each.key)).status() for each in jobs] == ["emulated", "rejected"]
    assert report.judged == recorder.total == 4


def test_a_warm_judge_settles_one_too(monkeypatch):
    monkeypatch.setattr(service, "Service", FailingPort)
    lasting = service.LastingService(Settings(timeout=PATIENCE), print)
    try:
        assert [each.status() for each in lasting.verdicts(SIXTY_FOUR)] == ["unchecked", "emulated"]
    finally:
        lasting.close()
