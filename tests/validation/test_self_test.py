"""The self-test, and the versions that the doctor vouches for."""

import dataclasses

import pytest

from tests.validation.judging import python, require_emulator
from validation import doctor, self_test
from validation.sandbox import Machine
from validation.self_test.kernels import known_kernels


@pytest.mark.compiler
def test_it_passes_here_and_reports_the_machine():
    pytest.importorskip("triton")
    require_emulator()
    done = python("-m", "release", "doctor", "--self-test")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0, done.stdout
    assert "right HIP that assumes 32 lanes cpu (gfx942, 64 lanes): rejected mismatch" in lines
    assert "right Triton cpu: emulated" in lines
    assert any(line.startswith("yes emulator") for line in lines)
    assert lines[-1].startswith("The self-test passed")


@pytest.mark.slow
def test_it_fails_when_a_verdict_is_not_the_known_one(monkeypatch):
    pytest.importorskip("triton")
    known = {each.job.name: each for each in known_kernels(64)}
    bad = dataclasses.replace(known["Triton that drops columns"], findings=())
    monkeypatch.setattr(self_test, "known_kernels", lambda lanes: [bad])
    outcomes = []
    assert not self_test.self_test(outcomes.append)
    assert {each.result for each in outcomes} == {"wrong"}
    assert "out of tolerance" in outcomes[0].detail


@pytest.mark.parametrize(
    ("torch", "triton", "untested"),
    [
        ("2.7.1+rocm6.3", "3.3.1", None),
        ("2.13.0a0+git1234", None, None),
        ("2.6.0", "3.3.0", "torch 2.6.0"),
        ("2.11.0", "3.10.0", "triton 3.10.0"),
    ],
)
def test_versions_outside_the_tested_ones_are_named(torch, triton, untested):
    found = doctor._versions(Machine("3.11", torch, triton, None, (), None))
    assert found.available == (not untested)
    assert not untested or f"not tested: {untested};" in found.detail
