"""Builds with the real judge, in Triton's interpreter."""

import importlib.util

import pytest

import release
from release.building.jobs import job_for
from release.sources.reader import read_subset
from release.sources.recipe.loading import load_recipe
from release.validation import runner
from tests.release.making import codes, pair, record, rows_by_name, run, tree, verdict, write_recipe

ON_CPU = release.Settings(device=release.Device.CPU)


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs torch and triton")
def test_a_kernel_runs_only_when_it_is_new_edited_or_chosen(tmp_path):
    folder, out = write_recipe(tmp_path / "v1", a=[pair("good"), pair("bad", floor=1.0)]), tmp_path / "out"
    assert release.build(folder, out, settings=ON_CPU).judged == 2
    rows, first = rows_by_name(out), tree(out)
    assert (rows["good"]["status"], rows["good"]["speedup"]) == ("emulated", None)
    assert (rows["bad"]["status"], codes(rows["bad"])) == ("rejected", ["mismatch"])

    assert release.build(folder, out, settings=ON_CPU).judged == 0
    assert tree(out) == first

    assert release.validate(folder, settings=ON_CPU, rerun="finding=mismatch").judged == 1

    write_recipe(folder, a=[pair("good"), pair("bad")])
    summary = release.build(folder, out, settings=ON_CPU)
    assert (summary.judged, summary.total.statuses["emulated"]) == (1, 2)


@pytest.mark.slow
def test_without_torch_a_build_finishes_and_says_why(tmp_path):
    folder, out = write_recipe(tmp_path / "v1", a=[pair("k")]), tmp_path / "out"
    no_torch = "sys.modules['torch'] = None"
    assert run("build", folder, "--out", out, before=no_torch).returncode == 0
    [finding] = rows_by_name(out)["k"]["findings"]
    assert finding["code"] == "not_run" and "torch" in finding["message"]
    refused = run("build", folder, "--out", out, "--device", "gpu", before=no_torch)
    assert refused.returncode == 2 and refused.stderr.startswith("error: --device gpu")


@pytest.mark.slow
def test_a_machine_fault_shows_only_where_there_is_no_evidence(tmp_path, monkeypatch):
    folder, out = write_recipe(tmp_path / "v1", a=[pair("known"), pair("new")]), tmp_path / "out"
    record(folder, "known")
    recipe = load_recipe(folder)
    keys = [job_for(entry).key for entry in read_subset(recipe, recipe.subsets[0])]
    faults = {key: verdict(key, codes=["machine_fault"]) for key in keys}
    monkeypatch.setattr(runner, "run", lambda *_, **__: runner.Report(2, 0, 1.0, faults, None))
    assert release.build(folder, out).machine_faults == 2
    rows = rows_by_name(out)
    assert (rows["known"]["status"], codes(rows["known"])) == ("verified", [])
    assert (rows["new"]["status"], codes(rows["new"])) == ("unchecked", ["machine_fault"])
    assert "machine_fault" not in (out / "v1/evidence/verdicts.jsonl").read_text()
