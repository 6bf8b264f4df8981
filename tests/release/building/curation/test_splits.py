import json
import re
import shutil

import pytest

import release
from release.building.curation.splits import unmerged_lock
from release.sources.recipe.loading import load_recipe
from tests.release.building.curation.samples import chain, kernel, recipe, row, rows_of, task
from tests.release.making import NO_DEVICE, build, codes, pair, record, rows_by_name, tree, write_rows

SPLITS = "[duplicates]\nthreshold = 0.6\n[splits]\ntest = 0.3\nvalidation = 0.2"


def many(numbers, size=64):
    return [
        row(f"k{n}_{size}", task(f"a{n}", f"b{n}", f"c{n}", size=size), f"import triton\nN = {n}, {size}")
        for n in numbers
    ]


def splits(out):
    return {name: each["split"] for name, each in rows_by_name(out).items()}


@pytest.mark.slow
def test_a_cluster_has_one_split_across_subsets_in_any_order(tmp_path):
    out = build(recipe(tmp_path / "forth", SPLITS, a=many(range(200)), b=many(range(200), size=8)))
    rows = rows_by_name(out)
    places = [
        {(rows[f"k{n}_{size}"]["split"], rows[f"k{n}_{size}"]["cluster_id"]) for size in (8, 64)}
        for n in range(200)
    ]
    assert {len(each) for each in places} == {1} and len(set().union(*places)) == 200
    for split, share in ("test", 0.3), ("validation", 0.2), ("train", 0.5):
        assert sum(name == split for [(name, _)] in places) / 200 == pytest.approx(share, abs=0.1)
    back = build(
        recipe(tmp_path / "back", SPLITS, b=many(range(200), size=8)[::-1], a=many(range(200))[::-1])
    )
    assert rows_of(back, "id, split, cluster_id") == rows_of(out, "id, split, cluster_id")


def test_similar_tasks_and_those_with_one_kernel_are_a_cluster(tmp_path):
    shared = [row(f"shared{n}", task(f"a{n}", f"b{n}"), kernel("one")) for n in range(5)]
    rows = rows_by_name(
        build(recipe(tmp_path, SPLITS, a=[row(f"chain{n}", chain(2 * n)) for n in range(10)] + shared))
    )
    assert len({(name[:5], each["split"], each["cluster_id"]) for name, each in rows.items()}) == 2
    assert rows["chain0"]["cluster_id"] != rows["shared0"]["cluster_id"]


@pytest.mark.slow
def test_the_lock_keeps_splits_when_shares_and_rows_change(tmp_path):
    before = splits(out := build(first := recipe(tmp_path, SPLITS, a=many(range(30)))))
    built = tree(out)
    assert tree(build(first)) == built and built["v1/splits.lock"] == (first / "splits.lock").read_bytes()
    second = recipe(
        tmp_path, "[splits]\ntest = 0.99", "v2", a=many(range(10, 40)) + many(range(10, 30), size=8)
    )
    shutil.copy(first / "splits.lock", second)
    after = splits(build(second))
    assert all(after[f"k{n}_64"] == after[f"k{n}_8"] == before[f"k{n}_64"] for n in range(10, 30))
    assert {after[f"k{n}_64"] for n in range(30, 40)} == {"test"}
    assert len(json.loads((second / "splits.lock").read_text())["tasks"]) == 60  # absent tasks are remembered


@pytest.mark.slow
def test_a_lock_that_was_left_behind_is_pointed_out(tmp_path):
    notes = []

    class Listener(release.Progress):
        note = notes.append

    for version in ("v1", "v2", "v2"):
        folder = recipe(tmp_path, SPLITS, version, a=many([1]))
        release.build(folder, tmp_path / "out", settings=NO_DEVICE, progress=Listener())
    [note] = notes
    assert f"copy {tmp_path}/out/v1/splits.lock to {folder}" in note


@pytest.mark.slow
def test_a_new_row_between_two_splits_is_set_aside(tmp_path):
    ends = [row("left", chain(0), split="test"), row("right", chain(14), split="validation")]
    build(recipe(tmp_path, SPLITS, a=ends))
    out = build(
        folder := recipe(tmp_path, SPLITS, a=[*ends, row("between", chain(7)), row("beyond", chain(16))])
    )
    rows, found = rows_by_name(out), splits(out)
    assert [found[name] for name in ("left", "right", "beyond")] == ["test", "validation", "validation"]
    assert (found["between"], codes(rows["between"])[0]) == ("rejected", "bridges_splits")
    assert rows["between"]["findings"][0]["message"] == "It would link the splits test and validation."
    built = tree(out)
    assert tree(build(folder)) == built


@pytest.mark.slow
def test_what_a_source_holds_out_draws_its_task_along_and_never_reaches_train(tmp_path):
    toml = "[splits]\ntest = 0.000001"
    build(recipe(tmp_path, toml, a=[row("trained", task("exp", "log"))]))
    held = [row("held", split="dev"), row("late", task("exp", "log"), split="dev")]
    out = build(recipe(tmp_path, toml, a=[row("trained", task("exp", "log")), row("variant")], b=held))
    assert splits(out) == {"trained": "train", "late": "rejected", "held": "dev", "variant": "dev"}


def test_only_a_build_that_succeeds_writes_the_lock(tmp_path):
    folder = recipe(tmp_path, f"{SPLITS}\n[[gates.counts]]\nrows = 9", a=many(range(3)))
    release.validate(folder, settings=NO_DEVICE)
    with pytest.raises(release.CheckFailed):
        build(folder)
    assert not (folder / "splits.lock").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<<<<<<< HEAD", "not a lock file"),
        ("[]", "not a lock file"),
        ('{"format": 2}', "format 2"),
        ('{"format": null}', "not a lock file"),
        ('{"format": 1, "tasks": {"ID": "test", "ID": "train"}}'.replace("ID", "0" * 32), "two splits"),
        (json.dumps({"format": 1, "tasks": {"0" * 32: "TEST"}}), "expected a task_id and a split"),
        ('{"format": 1}', "split of each task_id"),
        (json.dumps({"format": 1, "tasks": {"0" * 32: "../x"}}), "expected a task_id and a split"),
    ],
)
def test_a_damaged_lock_is_refused(tmp_path, text, cause):
    ((folder := recipe(tmp_path, SPLITS, a=many([1]))) / "splits.lock").write_text(text)
    with pytest.raises(release.InputError, match=rf"splits\.lock.*{cause}"):
        build(folder)


@pytest.mark.slow
def test_a_curated_release_rebuilds_to_the_same_rows(tmp_path):
    exam = '[[benchmarks]]\nname = "Exam"\nsources = ["exam.jsonl"]\n'
    toml = SPLITS.replace("[splits]", 'exact = "reject"\nnear = "mark"\n[splits]')
    ends = [row("left", chain(0), split="test"), row("right", chain(14), split="validation")]
    build(recipe(tmp_path, "[splits]\ntest = 0.9", a=[*many(range(8)), *ends]))
    rows = [
        *many(range(8)) * 3,
        *ends * 2,
        row("between", chain(7)),
        row("near", code=kernel("path").replace("BLOCK=64", "BLOCK=8")),
        row("path", code=kernel("path") + "# /home/alice/kernels/relu.py\n"),
        *[row("tested", task("erf", "cos"))] * 2,
        row("hollow", kernel_code=None),
    ]
    folder = recipe(tmp_path, f"{toml}\n{exam}", a=rows, unnamed=[pair(None)])
    write_rows(folder / "exam.jsonl", [{"reference_code": task("erf", "cos")}])
    record(folder, "k0_64", codes=["mismatch"])
    first = rows_of(out := build(folder), "* EXCLUDE (release_version)")
    assert {"duplicate", "bridges_splits", "contaminated", "redacted"} <= {
        c for each in first for c in codes(each)
    }
    again = build(release.init(tmp_path / "v2", [out]).parent, tmp_path / "again")
    assert rows_of(again, "* EXCLUDE (release_version)") == first


def lock_file(folder, out, **by_name):
    tasks = {rows_by_name(out)[name]["task_id"]: split for name, split in by_name.items()}
    (folder / "splits.lock").write_text(json.dumps({"format": 1, "tasks": tasks}))


def test_no_policy_lets_a_task_onto_both_sides(tmp_path):
    rows = [row("held", split="test"), row("other", split="validation")]
    overrule = '[[overrules]]\nentry = "other"\nreason = "Ours."\n'
    out = build(recipe(tmp_path, f'{SPLITS}\n{overrule}status = "unchecked"', a=rows))
    assert splits(out) == {"held": "test", "other": "rejected"}
    for policy in (f'{overrule}dismiss = ["bridges_splits"]', '[severities]\nbridges_splits = "warning"'):
        with pytest.raises(release.InputError, match=r"splits\.lock"):
            build(recipe(tmp_path, f"{SPLITS}\n{policy}", a=rows))


@pytest.mark.slow
def test_a_held_out_kernel_does_not_reach_train_under_a_locked_task(tmp_path):
    rows = [row("trained", task("exp")), row("held", task("cos", "sin", "tan"))]
    out = build(folder := recipe(tmp_path, SPLITS, a=rows))
    lock_file(folder, out, trained="train", held="test")
    build(recipe(tmp_path, SPLITS, a=[*rows, row("crossed", task("exp"), kernel("held"))]))
    assert splits(out) == {"trained": "train", "held": "test", "crossed": "rejected"}


def test_renamed_copies_of_a_kernel_without_a_task_share_a_split(tmp_path):
    asked = {"at": "Write it.", "offset": "Please give me some Triton code for this."}
    rows = [
        {"name": name, "instruction": words, "kernel_code": re.sub(r"\bat\b", name, kernel(1))}
        for name, words in asked.items()
    ]
    one, other = rows_of(build(recipe(tmp_path, SPLITS.replace("\n", '\nrenamed = "mark"\n', 1), a=rows)))
    assert one["kernel_id"] != other["kernel_id"] and one["cluster_id"] == other["cluster_id"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "held", [{"Split": " Test"}, {"extra_info": {"split": "test"}}, {"metadata": '{"split": "test"}'}]
)
def test_a_row_of_any_format_can_hold_itself_out(tmp_path, held):
    out = build(
        recipe(tmp_path, a=[pair("held", **held), pair("fold", split=3), pair("l1", split="level_1")])
    )
    assert splits(out) == {"held": "test", "fold": "train", "l1": "train"}
    again = build(release.init(tmp_path / "v2", [out]).parent, tmp_path / "again")
    assert rows_of(again, "id, split") == rows_of(out, "id, split")


def test_a_lock_that_missed_a_version_is_pointed_out(tmp_path):
    out = build(first := recipe(tmp_path, SPLITS, a=many([1])))
    second, third = (recipe(tmp_path, SPLITS, version, a=many([1, 2])) for version in ("v2", "v3"))
    for folder in (second, third):
        shutil.copy(first / "splits.lock", folder)
    build(second)
    behind = [unmerged_lock(load_recipe(folder), out) for folder in (first, second, third)]
    assert behind == [None, None, out / "v2/splits.lock"]


def test_a_lock_that_is_a_link_stays_one(tmp_path):
    build(first := recipe(tmp_path, SPLITS, a=many([1])))
    ((second := recipe(tmp_path, SPLITS, "v2", a=many([2]))) / "splits.lock").symlink_to("../v1/splits.lock")
    build(second)
    assert len(json.loads((first / "splits.lock").read_text())["tasks"]) == 2
