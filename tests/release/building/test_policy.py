"""Verdicts to columns: statuses, severities and overrules."""

import pytest

import release
from release.validation.contract import PROTOCOL, Fact, Stage
from tests.release.making import CPU, H200, MI300X, build, codes, pair, record, rows_by_name, write_recipe

TIMING = ("speedup", "speedup_low", "speedup_high", "kernel_ms", "baseline_ms", "baseline", "launch_bound")


def overrule(entry, decision):
    return f'[[overrules]]\nentry = "{entry}"\n{decision}\nreason = "We read it."\n'


def judged(tmp_path, toml="", *arguments, **fields):
    folder = write_recipe(tmp_path / "v1", toml, a=[pair("k")])
    record(folder, "k", *arguments, **fields)
    return rows_by_name(build(folder))["k"]


def test_statuses_splits_and_reasons(mixed):
    rows = rows_by_name(mixed)
    expected = {
        "fast": ("verified", "train", []),
        "emulated": ("emulated", "train", []),
        "compiled": ("compiled", "train", []),
        "wrong": ("rejected", "rejected", ["mismatch"]),
        "waiting": ("unchecked", "train", ["not_run"]),
        "gemv": ("unchecked", "train", ["nothing_to_run"]),
        "empty": ("rejected", "rejected", ["no_kernel"]),
    }
    assert {
        name: (rows[name]["status"], rows[name]["split"], codes(rows[name])) for name in expected
    } == expected
    for row in rows.values():
        assert {row[column] is not None for column in TIMING} == {row["status"] == "verified"}
    assert rows["empty"]["claimed_speedup"] == 3.5


def test_a_gpu_outranks_a_cpu_and_both_are_listed(mixed):
    row = rows_by_name(mixed)["fast"]
    assert (row["speedup"], row["device"], row["own_kernel_share"]) == (4.0, "NVIDIA H100 80GB HBM3", 0.9)
    assert [(each["status"], each["speedup"]) for each in row["verdicts"]] == [
        ("emulated", None),
        ("verified", 4.0),
    ]


def test_a_run_at_a_smaller_size_says_so(tmp_path):
    row = judged(tmp_path, "", CPU, smaller="batch_size 4 for 256")
    assert (row["status"], codes(row)) == ("emulated", ["ran_smaller"])
    assert "batch_size 4 for 256" in row["findings"][0]["message"]


@pytest.mark.parametrize(
    ("toml", "status"), [("", "verified"), ('[severities]\nrejected_elsewhere = "error"', "rejected")]
)
def test_a_fault_that_the_gpu_hid_is_shown_and_can_be_made_to_reject(tmp_path, toml, status):
    folder = write_recipe(tmp_path / "v1", toml, a=[pair("k")])
    record(folder, "k", H200)
    record(folder, "k", CPU, codes=["shared_race"])
    row = rows_by_name(build(folder))["k"]
    assert (row["status"], codes(row)) == (status, ["rejected_elsewhere"])
    assert "shared_race" in row["findings"][0]["message"]


@pytest.mark.parametrize(("primary", "speedup"), [("H200", 2.0), ("gfx942", 3.0)])
def test_the_primary_device_speaks(tmp_path, primary, speedup):
    folder = write_recipe(tmp_path / "v1", f'[validation]\nprimary_device = "{primary}"', a=[pair("k")])
    record(folder, "k", H200, speedup=2.0)
    record(folder, "k", MI300X, speedup=3.0)
    assert rows_by_name(build(folder))["k"]["speedup"] == speedup


def test_only_the_edited_kernel_loses_its_evidence(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("kept"), pair("edited")])
    record(folder, "kept")
    record(folder, "edited")
    rows = rows_by_name(build(write_recipe(folder, a=[pair("edited", floor=1.0), pair("kept")])))
    assert (rows["kept"]["status"], rows["edited"]["status"]) == ("verified", "unchecked")


@pytest.mark.parametrize(
    ("toml", "code", "status", "severity"),
    [
        ("", "input_mutated", "rejected", "error"),
        ('[severities]\ninput_mutated = "warning"', "input_mutated", "verified", "warning"),
        ("", "weak_task", "verified", "warning"),
        ('[severities]\nweak_task = "error"', "weak_task", "rejected", "error"),
        ("", "from_a_newer_judge", "rejected", "error"),
        (overrule("k", 'dismiss = ["input_mutated"]'), "input_mutated", "verified", "warning"),
        (overrule("k", 'dismiss = ["input_mutated"]'), "mismatch", "rejected", "error"),
        (overrule("k", 'status = "unchecked"'), "mismatch", "unchecked", "warning"),
        (overrule("k", 'status = "rejected"'), "weak_task", "rejected", "warning"),
    ],
)
def test_the_recipe_sets_policy_without_a_new_run(tmp_path, toml, code, status, severity):
    row = judged(tmp_path, toml, codes=[code], stage=Stage.TIMED)
    assert (row["status"], row["findings"][0]["severity"]) == (status, severity)
    assert row["speedup"] == (2.0 if status == "verified" else None)
    reasons = [finding["message"] for finding in row["findings"] if finding["code"] == "overruled"]
    assert reasons == (["We read it."] if "overrules" in toml else [])


@pytest.mark.slow
def test_an_overrule_cannot_invent_a_timing(tmp_path):
    row = judged(tmp_path, overrule("k", 'dismiss = ["mismatch"]'), codes=["mismatch"])
    assert (row["status"], row["speedup"]) == ("unchecked", None)
    assert codes(row) == ["mismatch", "incomplete", "overruled"]


@pytest.mark.slow
def test_an_overrule_finds_its_entry_by_id_or_within_a_subset(tmp_path):
    subsets = {"a": [pair("k")], "b": [pair("k")]}
    out = build(write_recipe(tmp_path / "v1", **subsets))
    by_id = overrule(release.show(out, "k", subset="b").entry.id, 'status = "rejected"')
    for toml in (by_id, overrule("k", 'subset = "b"\nstatus = "rejected"')):
        build(write_recipe(tmp_path / "v1", toml, **subsets))
        assert [release.show(out, "k", subset=name).entry.status for name in "ab"] == [
            "unchecked",
            "rejected",
        ]


@pytest.mark.parametrize("entry", ["misspelt", "hollow"])
def test_an_overrule_that_can_change_nothing_is_an_error(tmp_path, entry):
    rows = [pair("k"), pair("hollow", custom_code=None)]
    folder = write_recipe(tmp_path / "v1", overrule(entry, 'status = "unchecked"'), a=rows)
    for operation in (build, lambda folder: release.write_jobs(folder, tmp_path / "jobs.jsonl")):
        with pytest.raises(release.InputError, match=rf"release.toml, field overrules\[1\].entry: .*{entry}"):
            operation(folder)
    assert [path.name for path in tmp_path.iterdir()] == ["v1"]


def test_a_row_without_a_kernel_cannot_be_let_in(tmp_path):
    with pytest.raises(release.InputError, match=r"severities\.no_kernel"):
        build(write_recipe(tmp_path / "v1", '[severities]\nno_kernel = "info"', a=[pair("k")]))


@pytest.mark.slow
def test_an_older_protocol_counts_and_is_labelled(tmp_path):
    row = judged(tmp_path, protocol=PROTOCOL - 1)
    assert (row["status"], codes(row)) == ("verified", ["old_protocol"])
    assert f"protocol {PROTOCOL - 1} may differ" in (tmp_path / "out/VALIDATION_PROTOCOL.md").read_text()


@pytest.mark.slow
def test_what_was_not_judged_names_no_device(tmp_path):
    row = judged(tmp_path, "", CPU, codes=["needs_gpu"])
    assert (row["status"], row["device"], codes(row)) == ("unchecked", None, ["needs_gpu"])


def test_a_message_that_is_not_unicode_survives(tmp_path):
    row = judged(tmp_path, findings=(Fact("runtime_error", "bad \udc80 byte"),))
    assert row["findings"][0]["message"] == r"bad \udc80 byte"
