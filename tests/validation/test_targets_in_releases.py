import json

import pytest

import release
from tests import corpus
from tests.release.making import H100, pair, record, rows_by_name, run, write_recipe
from validation import runner
from validation.backends import target
from validation.compiling.targets.tools import Lack, Toolchain
from validation.contract import Device, EvidenceStore, Settings

JOBS = {sample.name: sample.job for sample in corpus.load()}
WITHOUT_TORCH = "sys.modules['torch'] = None"


@pytest.mark.slow
def test_a_release_says_compiled_for_one_gpu_and_verified_on_another(tmp_path):
    pytest.importorskip("triton")
    folder, out = write_recipe(tmp_path / "v1", kernels=[pair("relu")]), tmp_path / "out"
    record(folder, "relu", H100)
    assert release.build(folder, out, settings=release.Settings(targets=("gfx942",))).judged >= 1
    row = rows_by_name(out)["relu"]
    summaries = {each["device"]: each for each in row["verdicts"]}
    assert (row["status"], summaries[H100.device]["status"]) == ("verified", "verified")
    assert summaries["gfx942"]["status"] == "compiled"
    assert summaries["gfx942"]["resources"][0]["registers"] > 0
    shown = run("show", out, "relu").stdout
    assert "Evidence from gfx942" in shown
    assert f"Evidence from {H100.device}" in shown
    assert release.build(folder, out, settings=release.Settings(targets=("gfx942",))).judged == 0


@pytest.mark.slow
def test_a_verdict_that_lacked_a_compiler_does_not_outlast_the_lack(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    job, settings = JOBS["cuda_fast_exp"], Settings(Device.NONE, ("gfx942",))
    with EvidenceStore(tmp_path) as store:
        monkeypatch.setattr(target, "find_toolchain", lambda arch: Lack("there is none", "one"))
        first = runner.run([job, JOBS["hip_swish"], JOBS["autotuned"]], store, settings)
        (lacking,) = store.verdicts(JOBS["hip_swish"].key)
        monkeypatch.setattr(target, "find_toolchain", lambda arch: Toolchain(("clang",), "clang 19", ()))
        second = runner.run([job], store, settings)
        assert JOBS["autotuned"].key not in store  # --device none executes no row
    assert (first.judged, second.judged) == (2, 1)
    assert (lacking.status(), lacking.environment.compiler) == ("unchecked", None)
    assert "there is none" in lacking.findings[0].message


def test_an_unknown_target_is_a_usage_error(tmp_path):
    folder = write_recipe(tmp_path / "v1", kernels=[pair("relu")])
    for command in (["validate", folder], ["doctor"]):
        done = run(*command, "--target", "MI300X")
        assert done.returncode == 2
        assert "did you mean gfx942?" in done.stderr


@pytest.mark.slow
def test_the_doctor_tries_each_target():
    pytest.importorskip("triton")
    done = run("doctor", "--json", "--target", "gfx942,sm_999")
    found = {each["name"]: each for each in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 0
    assert [found[name]["available"] for name in ("torch", "interpreter", "triton for gfx942")] == [True] * 3
    for name in ("triton for sm_999", "c++ for sm_999"):
        assert not found[name]["available"]
        assert found[name]["remedy"]


def test_the_doctor_works_without_torch():
    done = run("doctor", "--target", "sm_999", before=WITHOUT_TORCH)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0
    assert lines[:2] == ["torch no torch is not installed", "get: pip install torch"]
    assert any(line.startswith("sandbox") for line in lines)
